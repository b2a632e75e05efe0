"""A small table of results that shows itself in a terminal, a notebook or a page."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kinelex.types import Event

# On Windows a redirected `print` cannot encode a line-drawing sign, and PowerShell garbles it in a pipe.
_RULE = "-" if sys.platform == "win32" else "─"


def printable(text: object) -> str:
    """Text that cannot steer a terminal: control characters are spelled out."""
    return "".join(c if c.isprintable() or c == "\n" or c in "\u00a0\u3000" else ascii(c)[1:-1] for c in str(text))


def percent(fraction: float | None) -> str:
    return "–" if fraction is None or math.isnan(fraction) else f"{100 * fraction:.1f}%"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def two_decimals(value: float | None) -> str:
    return "–" if value is None or math.isnan(value) else f"{value:z.2f}"


def time_shares(in_bouts: float, background: float, unknown: float) -> str:
    """Seconds of footage, in a sentence."""
    whole = in_bouts + background + unknown
    return (
        f"Of {clock(whole)} of video, {clock(in_bouts)} is in bouts, {clock(background)} is background, "
        f"and {clock(unknown)} is unknown."
    )


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def clock(seconds: float | None) -> str:
    """A time as `1:15.5` or `2:01:15.5`."""
    if seconds is None:
        return "–"
    minutes, tenths = divmod(round(seconds * 10), 600)
    return (f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)) + f":{tenths / 10:04.1f}"


@dataclass(frozen=True)
class Table:
    """Cells are plain text. The first `text_columns` are aligned left, and the numbers after them right."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1

    def __str__(self) -> str:
        from rich.cells import cell_len

        lines = [[printable(cell).replace("\n", " ") for cell in row] for row in (self.header, *self.rows) if row]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        if self.header:
            lines.insert(1, [_RULE * width for width in widths])

        def padded(index: int, cell: str) -> str:
            gap = " " * (widths[index] - cell_len(cell))
            return cell + gap if index < self.text_columns else gap + cell

        body = ("  ".join(padded(*pair) for pair in enumerate(line)).rstrip() for line in lines)
        return "\n".join(filter(None, [printable(self.title), *body]))

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            sides = ["left" if index < self.text_columns else "right" for index in range(len(cells))]
            parts = (
                f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{''.join(parts)}</tr>"

        body = "".join(row("td", cells) for cells in self.rows)
        # The classes keep a notebook from typesetting a label such as $x$.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(self.title)}</caption>'
            f"<thead>{row('th', self.header)}</thead><tbody>{body}</tbody></table>"
        )


def event_table(title: str, events: Sequence["Event"]) -> Table:
    rows = [[event.label, clock(event.start), clock(event.end), percent(event.confidence)] for event in events]
    header = ["Label", "Start", "End", "Confidence"]
    if any(event.doubtful or event.unseen for event in events):
        header += ["In doubt", "Unseen"]
        for row, event in zip(rows, events, strict=True):
            row += [percent(event.doubtful), percent(event.unseen)]
    return Table(title, header, rows) if rows else Table(title, [], [["no events"]])


class Tabulated:
    """A result that prints as its `headline` and `tables`."""

    def headline(self) -> str:
        raise NotImplementedError

    def tables(self) -> list[Table]:
        raise NotImplementedError

    def __str__(self) -> str:
        return "\n\n".join([printable(self.headline()), *map(str, self.tables())])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        headline = f'<p class="tex2jax_ignore mathjax_ignore">{escape(self.headline())}</p>'
        return "".join([headline, *(table._repr_html_() for table in self.tables())])
