"""Results that must not be read without their notes."""

from html import escape

from kinelex._utils.tables import Tabulated, printable


class Noted(Tabulated):
    """A notebook or a prompt shows the `notes` below the tables. `str` has none, since commands warn of them."""

    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n\n".join([str(self), *map(printable, self.notes)])

    def _repr_html_(self) -> str:
        notes = (f'<p class="tex2jax_ignore mathjax_ignore">{escape(note)}</p>' for note in self.notes)
        return "".join([super()._repr_html_(), *notes])
