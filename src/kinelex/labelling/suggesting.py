"""One round of suggestions: how checks, hunts for rare behaviours and informative stretches take turns."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice

import numpy as np

from kinelex.datasets.intervals import Interval, intersect, total, union
from kinelex.errors import DataError
from kinelex.labelling.behaviours import Tally
from kinelex.labelling.choosing import Taken, informative, likeliest, on_frame, pool, random_order, whole
from kinelex.labelling.guessing import Guesser, guessed_bouts
from kinelex.labelling.library import STRETCH_STEPS, EncodedSpan, Library
from kinelex.labelling.marks import ABSENT, Marks
from kinelex.labelling.views import OpenView, Stretch
from kinelex.types import Timeline

_CHECK_SHARE = 0.2  # of the scored time
_BEFORE_CHECKS = 6  # stretches that are scored first
_RARE = 0.1  # of the footage, by the model's own account
_HUNT_SHARE = 0.2  # of the suggestions, where some behaviours are rare and others are not
_HUNT_BOUTS = 3  # a candidate is as long as this many usual bouts
_LONGEST_CORE = 2  # usual bouts
_SHORTEST_HUNT_STEPS = 9


class Suggester:
    """Of the marks and the model at one moment."""

    def __init__(
        self, library: Library, marks: Mapping[OpenView, Marks], tallies: Mapping[str, Tally], guesser: Guesser | None
    ) -> None:
        self.library, self._marks, self._tallies, self._guesser = library, marks, tallies, guesser
        self._drawn = random_order(library)
        self._length = STRETCH_STEPS * library.step
        self._seen = sum(total(intersect(own.seen, [(view.start, view.end)])) for view, own in marks.items())

    def _taken(self, avoided: Sequence[Stretch], label: str = "") -> Taken:
        seen = {view: union(own.seen, own.of(ABSENT + label)) for view, own in self._marks.items()}
        taken = Taken(seen, self.library.step)
        for stretch in avoided:
            taken.add(stretch)
        return taken

    @cached_property
    def answered_checks(self) -> list[Stretch]:
        """The drawn stretches up to the first that is still open. So no choice of anyone's decides which they are."""
        taken, answered = self._taken(()), []
        for stretch in self._drawn:
            if taken.gaps(stretch):
                break
            if intersect(self._marks[stretch.view].known, [(stretch.start, stretch.end)]):
                answered.append(stretch)
        return answered

    def _open_checks(self, taken: Taken) -> Iterator[Stretch]:
        for stretch in self._drawn:
            while gap := taken.claim(stretch):
                yield gap

    def next_checks(self, count: int, avoided: Sequence[Stretch]) -> list[Stretch]:
        return list(islice(self._open_checks(self._taken(avoided)), count))

    def checks_among(self, waiting: Sequence[Stretch]) -> list[Stretch]:
        """Those of some unanswered stretches that are the next in the random order."""
        found = []
        for check in self._open_checks(self._taken(())):
            time = [(check.start, check.end)]
            same = [own for own in waiting if own.view is check.view and intersect([(own.start, own.end)], time)]
            if not same:
                break
            found += same
        return found

    def choose(self, count: int, avoided: Sequence[Stretch], with_checks: bool) -> list[Stretch]:
        taken = self._taken(avoided)
        random = np.random.default_rng([self.library.recipe.seed, round(1000 * self._seen), len(avoided)])
        spans = pool(self.library, taken, random)
        checks = self._open_checks(taken)
        useful = chain(informative(self.library, spans, self._guesser, taken, random), checks)
        timelines = self._timelines(spans)
        rare = self._rare(timelines)
        hunts = {label: chain(likeliest(timelines, label, self._hunt_length(label), taken), useful) for label in rare}
        hunt_share = 1.0 if self._guesser and len(rare) == len(self._guesser.model.labels) else _HUNT_SHARE
        chosen: list[Stretch] = []
        while len(chosen) < count:
            source: Iterator[Stretch] = useful
            if with_checks and self._is_check_due([*avoided, *chosen]):
                source = checks
            elif rare and random.random() < hunt_share:
                needs = np.array([1 / (1 + self._tally(label).bouts) for label in rare])
                source = hunts[rare[random.choice(len(rare), p=needs / needs.sum())]]
            if (stretch := next(source, None)) is None:
                break
            chosen.append(stretch)
        return chosen

    def _is_check_due(self, waiting: Sequence[Stretch]) -> bool:
        shown = self._seen + sum(own.end - own.start for own in waiting)
        checks = self.checks_among(waiting)
        checked = sum(own.end - own.start for own in (*self.answered_checks, *checks))
        is_spaced = not any(own in checks for own in waiting[-2:])  # also where many are owed, as after an import
        return is_spaced and checked < _CHECK_SHARE * (shown - _BEFORE_CHECKS * self._length)

    def _timelines(self, spans: Sequence[EncodedSpan]) -> list[tuple[OpenView, Timeline]]:
        if self._guesser is None:
            return []
        places = [whole(span, self.library.step) for span in spans]
        if not places:  # a given model has timelines before anything is encoded
            places = [Stretch(view, view.start, view.end) for view in self._marks]
        found = ((view, own) for view, start, end in places for own in self._guesser.timelines(view, start, end))
        return list(dict.fromkeys(found))

    def _rare(self, timelines: Sequence[tuple[OpenView, Timeline]]) -> list[str]:
        """Those that fill little of the footage, or whose bouts are brief beside a stretch."""
        if not timelines:
            return []
        rare = []
        footage = sum(own.end - own.start for _, own in timelines)
        for label in timelines[0][1].labels:
            found = sum(e.end - e.start for _, own in timelines for e in own.events if e.label == label)
            if found < _RARE * footage or self._hunt_length(label) < self._length:
                rare.append(label)
        return rare

    def _tally(self, label: str) -> Tally:
        tally = self._tallies.get(label)
        return tally if tally and tally.bouts else Tally(0, 0.0, self._length)

    def _hunt_length(self, label: str) -> float:
        shortest = _SHORTEST_HUNT_STEPS * self.library.step
        return min(max(_HUNT_BOUTS * self._tally(label).usual, shortest), self._length)

    def hunt(self, label: str, count: int, avoided: Sequence[Stretch]) -> list[Stretch]:
        """Through all the footage."""
        if self._guesser is None or label not in self._guesser.model.labels:
            raise DataError(f"there is no model of {label} yet; mark a bout of it, and some time without it")
        timelines = self._timelines(self.library.all_spans())
        return list(islice(likeliest(timelines, label, self._hunt_length(label), self._taken(avoided, label)), count))

    def core(self, stretch: Stretch, label: str) -> list[Interval]:
        """The model's events, or a usual bout in the middle where it has none of a likely length."""
        guessed = self._guesser and guessed_bouts(self._guesser, stretch)
        events = [(start, end) for start, end, own in guessed or () if own == label]
        if 0 < total(events) <= _LONGEST_CORE * self._tally(label).usual:
            return events
        middle, half = (stretch.start + stretch.end) / 2, self._tally(label).usual / 2  # of a point event, 0
        start, end = on_frame(stretch.view, middle - half), on_frame(stretch.view, middle + half)
        return [(max(start, stretch.start), min(end, stretch.end))]
