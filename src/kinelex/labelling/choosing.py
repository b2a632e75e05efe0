"""Which stretches to show: those that cover the footage, those the model is unsure of, and those like a behaviour."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from kinelex.datasets.intervals import Intervals, seconds_inside, subtract, union
from kinelex.labelling.guessing import Guesser
from kinelex.labelling.library import STRETCH_STEPS, EncodedSpan, Library
from kinelex.labelling.views import DECIMALS, OpenView, Stretch
from kinelex.types import Array, Timeline

SHORTEST_STEPS = 3  # a gap between scored stretches that is shorter is not worth a look
_POOL_STEPS = 45_000  # that one round weighs; each round draws others
_MOST_CANDIDATES, _MOST_REFERENCES = 300, 1500
_DOUBT_POWER = 3.0


class Taken:
    """The time that must not be shown: what was seen, and what has been chosen since."""

    def __init__(self, seen: Mapping[OpenView, Intervals], step: float) -> None:
        self.time, self._step = dict(seen), step

    def add(self, stretch: Stretch) -> None:
        self.time[stretch.view] = union(self.time[stretch.view], [(stretch.start, stretch.end)])

    def gaps(self, stretch: Stretch) -> list[Stretch]:
        """The parts that are free and long enough, with their edges on frames."""
        view = stretch.view
        start, end = max(on_frame(view, stretch.start), view.start), min(on_frame(view, stretch.end), view.end)
        shortest = min(SHORTEST_STEPS * self._step, 0.9 * (view.end - view.start))
        return [Stretch(view, a, b) for a, b in subtract([(start, end)], self.time[view]) if b - a >= shortest]

    def claim(self, stretch: Stretch) -> Stretch | None:
        """Take the longest free part, if there is any."""
        longest = max(self.gaps(stretch), key=lambda gap: gap.end - gap.start, default=None)
        if longest:
            self.add(longest)
        return longest


def on_frame(view: OpenView, time: float) -> float:
    return view.end if time >= view.end else round(round(time * view.fps) / view.fps, DECIMALS)


@lru_cache(maxsize=1)
def _random_order(views: tuple[OpenView, ...], length: float, seed: int) -> list[Stretch]:
    drawn = []
    for view in views:
        first, stop = math.floor(view.start / length), math.ceil(view.end / length)
        lots = np.random.default_rng([seed, zlib.crc32(view.id.encode())]).random(stop).tolist()
        for number in range(first, stop):
            start, end = on_frame(view, number * length), on_frame(view, (number + 1) * length)
            drawn.append((lots[number], Stretch(view, max(start, view.start), end)))
    return [stretch for _, stretch in sorted(drawn, key=lambda pair: pair[0])]


def random_order(library: Library) -> Sequence[Stretch]:
    """All the stretches of the fixed grid, shuffled. A view's own keep their order whatever other views there are."""
    return _random_order(tuple(library.views), STRETCH_STEPS * library.step, library.recipe.seed)


def pool(library: Library, taken: Taken, random: np.random.Generator) -> list[EncodedSpan]:
    """Spans with free time, as many as can be weighed in a moment."""
    spans, chosen, steps = library.all_spans(), [], 0
    for number in random.permutation(len(spans)):
        if steps < _POOL_STEPS and taken.gaps(whole(spans[number], library.step)):
            chosen.append(spans[number])
            steps += len(spans[number].windows.active)
    return chosen


def whole(span: EncodedSpan, step: float) -> Stretch:
    return Stretch(span.view, span.windows.first * step, span.windows.stop * step)


class _Candidates(NamedTuple):
    stretches: list[Stretch]
    looks: Array
    free: Array  # the share of each that is not taken
    doubts: Array


def informative(
    library: Library, spans: Sequence[EncodedSpan], guesser: Guesser | None, taken: Taken, random: np.random.Generator
) -> Iterator[Stretch]:
    """Each next stretch is the one that stands best for doubtful footage which nothing chosen stands for yet.

    This is greedy facility location, in which each stretch counts as much as the model doubts it.
    """
    if not spans:
        return
    stretches, looks, free, doubts = _candidates(library, spans, guesser, taken)
    weights = free * (doubts + 1e-3) ** _DOUBT_POWER
    order = np.argsort(-weights * random.uniform(0.99, 1, len(weights)))
    order = order[free[order] > 0]
    candidates, references = order[:_MOST_CANDIDATES], order[:_MOST_REFERENCES]
    if not len(candidates):
        return
    similarities = _similarities(looks[candidates], looks[references])
    covered = np.zeros(len(references))
    if guesser is None and (free < 0.5).any():  # with a model, its doubts already say what is covered
        covered = _similarities(looks[free < 0.5][:_MOST_REFERENCES], looks[references]).max(axis=0)
    merits = weights[candidates].copy()
    for _ in candidates:
        gains = np.maximum(similarities - covered, 0) @ weights[references]
        best = int(((gains + 1e-9) * merits).argmax())
        merits[best] = -1
        if stretch := taken.claim(stretches[candidates[best]]):
            covered = np.maximum(covered, similarities[best])
            yield stretch


def _candidates(library: Library, spans: Sequence[EncodedSpan], guesser: Guesser | None, taken: Taken) -> _Candidates:
    stretches, free, doubts = [], [], []
    for span in spans:
        view = span.view
        edges = (span.windows.first + STRETCH_STEPS * np.arange(len(span.looks) + 1)) * library.step
        edges = edges.clip(view.start, view.end)
        times = np.column_stack([edges[:-1], edges[1:]])
        stretches += [Stretch(view, start, end) for start, end in times.tolist()]
        unseen = subtract([(view.start, view.end)], taken.time[view])
        free.append(seconds_inside(times, unseen) / (STRETCH_STEPS * library.step))
        timelines = guesser.timelines(view, edges[0] + 1e-6, edges[-1] - 1e-6) if guesser else []
        doubts.append(_doubts(timelines[0], edges) if timelines else np.ones(len(times)))
    looks = library.comparable(np.concatenate([span.looks for span in spans]))
    return _Candidates(stretches, looks, np.concatenate(free), np.concatenate(doubts))


def _doubts(timeline: Timeline, edges: Array) -> Array:
    """Between each two edges, the mean of one less the margin between the two likeliest states."""
    of_steps = np.zeros(len(timeline.probabilities))
    for group in timeline.exclusive or [timeline.labels]:
        own = timeline.probabilities[:, [timeline.labels.index(label) for label in group]]
        ranked = np.sort(np.column_stack([own, 1 - own.sum(axis=1)]), axis=1)
        of_steps = np.maximum(of_steps, 1 - ranked[:, -1] + ranked[:, -2])
    times = timeline.start + timeline.step * np.arange(len(of_steps) + 1)
    passed = np.interp(edges, times, np.concatenate([[0], np.cumsum(of_steps)]) * timeline.step)
    return np.asarray(np.diff(passed) / np.maximum(np.diff(edges), 1e-9))


def _similarities(first: Array, second: Array) -> Array:
    """A Gaussian of the distance, as wide as the looks are spread."""
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.asarray(np.exp(-np.maximum(squares, 0) / max(float(second.var(axis=0).sum()), 1e-6)))


def likeliest(
    timelines: Sequence[tuple[OpenView, Timeline]], label: str, length: float, taken: Taken
) -> Iterator[Stretch]:
    """Stretches of about this length around the free moments at which a behaviour is most probable.

    Peaks come first. The flank of a bout that was seen is probable too, but shows nothing new.
    """
    chances, times, owners = [np.empty(0)], [np.empty(0)], []
    for view, timeline in timelines:
        edges = timeline.start + timeline.step * np.arange(len(timeline.probabilities) + 1)
        unseen = subtract([(view.start, view.end)], taken.time[view])
        is_free = seconds_inside(np.column_stack([edges[:-1], edges[1:]]), unseen) > 0.99 * timeline.step
        own = timeline.probabilities[:, timeline.labels.index(label)]
        is_flank = own < maximum_filter1d(own, max(round(length / timeline.step), 3) | 1)
        chances.append((own - is_flank)[is_free])
        times.append(edges[:-1][is_free] + timeline.step / 2)
        owners += [view] * int(is_free.sum())
    moments = np.concatenate(times)
    for index in np.argsort(-np.concatenate(chances), kind="stable"):
        moment = float(moments[index])
        for gap in taken.gaps(Stretch(owners[index], moment - length / 2, moment + length / 2)):
            if gap.start <= moment < gap.end:
                taken.add(gap)
                yield gap
