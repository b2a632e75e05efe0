"""Several scorings of one recording: where they contradict each other, and how they merge if they do not."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from kinelex._utils.tables import counted
from kinelex.datasets.dataset import Bout
from kinelex.datasets.intervals import Interval, Intervals, intersect, subtract, union
from kinelex.datasets.listings import actor_of
from kinelex.datasets.problems import quoted

_ROUNDING = 0.011  # seconds by which two copies of one time may differ
_POINT_RADIUS = 2 * _ROUNDING


class Account(NamedTuple):
    """One scoring's bouts, and the time in which it has all the bouts of the behaviours that it `scores`.

    `limits` is the time beyond which it may have cut a bout short.
    """

    name: str
    bouts: list[Bout]
    scores: set[str]
    watched: Intervals
    limits: Intervals


def cut_to(bouts: Iterable[Bout], intervals: Intervals) -> Iterator[Bout]:
    """The parts of bouts that lie in the intervals."""
    for bout in bouts:
        first = bisect_left(intervals, bout.start, key=lambda interval: interval[1])
        for i in range(first, len(intervals)):
            start = max(bout.start, intervals[i][0])
            end = min(bout.end, intervals[i][1])
            if start > end:
                break
            if start < end or bout.start == bout.end:
                yield replace(bout, start=start, end=end)


def first_conflict(accounts: Sequence[Account], video: str) -> str | None:
    """Where two accounts score the same behaviour, subject and time differently."""
    for first, second in combinations(accounts, 2):
        watched = intersect(first.watched, second.watched)
        shared = tuple((start, end) for start, end in watched if end - start > _ROUNDING)
        if not shared:
            continue
        limits = intersect(first.limits, second.limits)
        for label in sorted(first.scores & second.scores):
            ours = [bout for bout in first.bouts if bout.label == label]
            theirs = [bout for bout in second.bouts if bout.label == label]
            for own, other in _by_shared_subject(ours, theirs):
                if differences := _differences(_time_of(own, shared, limits), _time_of(other, shared, limits)):
                    at = max(differences[0][0], 0.0)
                    return f"{first.name} and {second.name} score {quoted(label)} differently in {video}, at {at:.1f} s"
    return None


def conflict_message(conflicts: Sequence[str]) -> str:
    lines = list(conflicts[:3])
    if len(conflicts) > len(lines):
        lines.append(f"... and so in {counted(len(conflicts) - len(lines), 'more video')}")
    advice = "Keep one of the two, or pick a scorer with --scorer NAME (scorer=NAME) where the data names them."
    return "\n".join([*lines, advice])


def _by_shared_subject(ours: list[Bout], theirs: list[Bout]) -> Iterator[tuple[list[Bout], list[Bout]]]:
    """A bout that names no subject may be anybody's."""
    our_subjects = set(map(actor_of, ours))
    their_subjects = set(map(actor_of, theirs))
    if "" in our_subjects | their_subjects or not (ours and theirs):
        yield ours, theirs
        return
    for subject in sorted(our_subjects & their_subjects):
        yield [bout for bout in ours if bout.subject == subject], [bout for bout in theirs if bout.subject == subject]


def _time_of(bouts: list[Bout], shared: Intervals, limits: Intervals) -> Intervals:
    """The time of the bouts that reach into the shared time."""
    reaching = [bout for bout in bouts if any(cut_to([bout], shared))]
    return union(map(_extent, cut_to(reaching, limits)))


def _extent(bout: Bout) -> Interval:
    if bout.end > bout.start:
        return bout.start, bout.end
    return bout.start - _POINT_RADIUS, bout.end + _POINT_RADIUS


def _differences(first: Intervals, second: Intervals) -> list[Interval]:
    either_alone = union(subtract(first, second), subtract(second, first))
    return [(start, end) for start, end in either_alone if end - start > _ROUNDING]


def join_bouts(accounts: Sequence[Account]) -> list[Bout]:
    """The bouts of accounts that agree. What two of them both hold, wholly or in part, becomes one bout."""
    if len(accounts) == 1:
        return accounts[0].bouts
    in_order = sorted(
        ((bout, owner) for owner, account in enumerate(accounts) for bout in account.bouts),
        key=lambda pair: pair[0].start,
    )
    joined: list[Bout] = []
    owners: list[int] = []
    running: dict[str, list[int]] = defaultdict(list)  # by label, the joined bouts that may reach the next
    for bout, owner in in_order:
        running[bout.label] = [i for i in running[bout.label] if joined[i].end + _ROUNDING >= bout.start]
        twin = next((i for i in running[bout.label] if owners[i] != owner and _is_same(joined[i], bout)), None)
        if twin is None:
            running[bout.label].append(len(joined))
            joined.append(bout)
            owners.append(owner)
        else:
            earlier = joined[twin]
            joined[twin] = replace(earlier, end=max(earlier.end, bout.end), subject=actor_of(earlier) or bout.subject)
    return joined


def _is_same(earlier: Bout, later: Bout) -> bool:
    if len({actor_of(earlier), actor_of(later)} - {""}) > 1:
        return False
    return earlier.end - later.start > _ROUNDING or later.start - earlier.start <= _ROUNDING
