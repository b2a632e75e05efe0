"""Folds that keep groups, recordings and identical files whole."""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from kinelex._utils.validation import require
from kinelex.errors import DataError
from kinelex.training.examples import TrainingSet
from kinelex.types import Array, natural_key

_MOST_GROUPS_LEFT_OUT = 12
_FOLDS = 5
_HOW_TO_GROUP = "give each video's animal, person or session in a `group` column, or with --names '{group}_{label}'"


@dataclass(frozen=True)
class Split:
    """`(train, test)` rows, how they were made in words, and what the reader should know about them."""

    folds: list[tuple[Array, Array]]
    description: str
    notes: tuple[str, ...] = ()


def check_cv(cv: str | int) -> str | int:
    cv = int(cv) if isinstance(cv, str) and cv.isdecimal() else cv
    is_count = isinstance(cv, int | np.integer) and cv >= 2
    require(
        is_count or cv in ("auto", "group", "clip", "halves"),
        f"cv is auto, group, clip, halves, or 2 folds or more; got {cv!r}",
    )
    return cv


def split(data: TrainingSet, cv: str | int, seed: int) -> Split:
    if cv == "auto" and any(row.split for row in data.rows):
        return _fixed(data)
    kind = "recording" if data.recordings else "clip"
    unit = "group" if data.group_count and cv != "clip" else kind
    units = data.files if cv == "clip" else data.units
    count = len(set(units.tolist()))
    if unit == "clip" and cv in ("group", "halves"):
        raise DataError(f"--cv {cv} needs groups: {_HOW_TO_GROUP}")
    if count < 2:
        raise DataError(f"an evaluation holds out whole {unit}s and needs two or more (identical files count as one)")
    if cv == "auto":
        cv = "group" if count <= _MOST_GROUPS_LEFT_OUT and unit != "clip" else min(_FOLDS, count)
    if cv in ("group", "clip"):
        names = [(row.group or "") if cv == "group" else "" for row in data.rows]
        tests = [units == number for number in _in_natural_order(units, names)]
        description = f"leaving out one {unit} at a time ({count} folds)"
    elif cv == "halves":
        in_order = _in_natural_order(units, [row.group or row.video.name for row in data.rows])
        first = np.isin(units, in_order[: count // 2])
        tests = [~first, first]
        description = f"on each half of the {count} {unit}s after training on the other"
    else:
        if int(cv) > count:
            raise DataError(f"{cv} folds need as many {unit}s, and there are {count}; choose a smaller --cv")
        tests = _dealt(units, None if data.recordings else [row.label for row in data.rows], int(cv), seed)
        description = f"in {len(tests)} folds of {unit}s"
    folds = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
    if unit == "group":
        notes = _ungrouped(data)
    elif data.group_count:
        notes = [_may_flatter(f"{kind.title()}s of one group lie on both sides of each split", "use --cv group")]
    else:
        notes = [_may_flatter("No groups are known", _HOW_TO_GROUP)]
    return Split(folds, description, (*notes, *_untaught(data, folds)))


def _may_flatter(cause: str, remedy: str) -> str:
    return f"{cause}, so this score may flatter. For a score on new subjects, {remedy}."


def _ungrouped(data: TrainingSet) -> list[str]:
    """A video without a group counts as a group of its own, though it may show the subject of another."""
    grouped_units = data.units[[row.group is not None for row in data.rows]]
    count = np.isin(data.units, grouped_units, invert=True).sum()
    if not count:
        return []
    kind = "recordings" if data.recordings else "clips"
    return [_may_flatter(f"No group is known for {count} of the {len(data)} {kind}", _HOW_TO_GROUP)]


def _in_natural_order(units: Array, names: list[str]) -> list[int]:
    """Each unit once, by the first of its rows' names."""
    order = sorted(range(len(units)), key=lambda row: natural_key(names[row]))
    return list(dict.fromkeys(units[order].tolist()))


def _dealt(units: Array, labels: list[str] | None, count: int, seed: int) -> list[Array]:
    stratified = labels is not None and np.unique(labels, return_counts=True)[1].max() >= count
    splitter = (StratifiedGroupKFold if stratified else GroupKFold)(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a small class is noted by `_untaught`
        tests = [test for _, test in splitter.split(units, labels, units) if len(test)]
    return [np.isin(np.arange(len(units)), test) for test in tests]


def _fixed(data: TrainingSet) -> Split:
    train, test, notes = data.fixed_split()
    if not len(train) or not len(test):
        raise DataError("the split column needs both train and test rows, of different videos")
    if not data.group_count:
        notes.append(f"No groups are known, so this score may flatter. To check, {_HOW_TO_GROUP}.")
    elif np.isin(data.units[train], data.units[test]).any():
        notes.append("Some groups lie on both sides of the given split, so this score may flatter.")
    else:
        notes += _ungrouped(data)
    if untested := sorted(data.take(train).names - data.take(test).names):
        notes.append(f"The test part has no {', '.join(untested)}, so the figures do not show how well it is found.")
    folds = [(train, test)]
    return Split(folds, "on the table's own train and test split", (*notes, *_untaught(data, folds)))


def _untaught(data: TrainingSet, folds: list[tuple[Array, Array]]) -> list[str]:
    lacking = sorted({label for train, test in folds for label in data.take(test).names - data.take(train).names})
    if not lacking:
        return []
    return [f"A fold tests {', '.join(lacking)} without having been taught it. Add examples of it from more groups."]
