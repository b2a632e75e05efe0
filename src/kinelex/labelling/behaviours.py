"""The names of behaviours, and what the marks say about each."""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple

from kinelex.datasets.dataset import SCORED
from kinelex.datasets.intervals import total
from kinelex.datasets.spelling import fold, tidy
from kinelex.errors import SettingError
from kinelex.labelling.marks import ABSENT, Change, Marks, is_aside

_LONGEST_NAME = 100


class Tally(NamedTuple):
    """Of one behaviour's marked bouts. `usual` is their median length in seconds."""

    bouts: int
    seconds: float
    usual: float


class Renaming(NamedTuple):
    """`edit` is its own number, if it changed any mark, and `earlier` are those of the edits before it."""

    old: str
    new: str
    merges: bool
    edit: int | None
    earlier: frozenset[int]

    def applied_to(self, change: Change) -> Change:
        prefix = ABSENT if change.label.startswith(ABSENT) else ""
        name = fold(change.label.removeprefix(prefix))
        if self.merges and name in (fold(self.old), fold(self.new)):  # whose time is whose is no longer known
            raise SettingError(f"cannot undo an edit from before {self.old} was merged with {self.new}")
        return change._replace(label=prefix + self.new) if name == fold(self.old) else change


def spelled(name: object, known: Iterable[str]) -> str:
    """A behaviour's name, as it is already spelled if it is among the `known`."""
    text = tidy(str(name))
    if not text or len(text) > _LONGEST_NAME:
        raise SettingError(f"a behaviour's name must have 1 to {_LONGEST_NAME} characters")
    if fold(text) == SCORED or is_aside(fold(text)) or text.startswith("#"):
        raise SettingError(f"{text} cannot be the name of a behaviour")
    return next((own for own in known if fold(own) == fold(text)), text)


def tally(label: str, marks: Sequence[Marks]) -> Tally:
    lengths = [end - start for own in marks for start, end in own.of(label)]
    seconds = sum(total(own.of(label)) for own in marks)
    return Tally(len(lengths), seconds, median(lengths or [0.0]))
