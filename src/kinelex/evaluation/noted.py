"""Results that must not be read without their notes."""

from html import escape

from kinelex._utils.tables import Tabulated, printable


class Noted(Tabulated):
    """The `notes` are shown below the tables."""

    notes: tuple[str, ...]

    def without_notes(self) -> str:
        """For commands, which warn of the notes on standard error."""
        return super().__str__()

    def __str__(self) -> str:
        notes = (f"Note: {printable(note)}" for note in self.notes)
        return "\n\n".join([self.without_notes(), *notes])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        notes = (f'<p class="tex2jax_ignore mathjax_ignore">{escape(note)}</p>' for note in self.notes)
        return "".join([super()._repr_html_(), *notes])
