"""How good the model is, judged only on stretches that were drawn at random, by models that had not seen them."""

import math
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kinelex.datasets.dataset import Bout, Recording
from kinelex.datasets.intervals import ALL_TIME, Interval, Intervals, intersect, subtract, total
from kinelex.errors import DataError
from kinelex.labelling.guessing import StoredGuesser, fit_model
from kinelex.labelling.library import STRETCH_STEPS, Library
from kinelex.labelling.views import OpenView, Stretch
from kinelex.timeline.judging import as_judged, f1_of, judge
from kinelex.timeline.uncertainty import FEWEST_GROUPS, interval
from kinelex.types import Array

FEWEST_CHECKS = 8
_FOLDS = 5
_FEWEST_SIGHTINGS = 3  # checks that show a behaviour, before anything is said of its trend
_NOTICEABLE = 0.05  # of F1
_MOST_CHECKS = 600  # more would cost time, and hardly narrow the interval

Trend = Literal["rising", "level", "unclear"]


@dataclass(frozen=True)
class BehaviourAccuracy:
    """F1 in time, with a 95% interval. Both are None until a check shows the behaviour; `checks` of them do.

    `f1_with_half` is that of models which learned from half as many labels, and `trend` compares the two.
    """

    checks: int
    f1: float | None = None
    interval: tuple[float, float] | None = None
    f1_with_half: float | None = None
    trend: Trend = "unclear"


@dataclass(frozen=True)
class Accuracy:
    """From `checks` random stretches. `held_out` says what their models had not seen: `videos` or `stretches`."""

    checks: int
    seconds: float
    held_out: str
    behaviours: dict[str, BehaviourAccuracy]


def measure(
    library: Library, recordings: Mapping[OpenView, Recording], checks: Sequence[Stretch], labels: Sequence[str]
) -> Accuracy:
    checks = [check for check in checks[:_MOST_CHECKS] if library.spans[check.view]]
    seconds = sum(check.end - check.start for check in checks)
    videos = [library.rows[check.view].identity for check in checks]
    units = np.unique([own.digest if own else "" for own in videos], return_inverse=True)[1]
    by_video = len(set(units.tolist())) >= FEWEST_GROUPS
    held_out = "videos" if by_video else "stretches"
    if len(checks) < FEWEST_CHECKS:
        return Accuracy(len(checks), seconds, held_out, {})
    if not by_video:
        units = np.arange(len(checks))
    tallies = np.zeros((2, len(checks), len(labels), 3))  # with all the labels, and with half
    for fold in range(_FOLDS):
        numbers = np.flatnonzero(units % _FOLDS == fold)
        tested = [checks[number] for number in numbers]
        hidden = _hidden(library, tested, by_video)
        training = {view: _without(recording, hidden[view]) for view, recording in recordings.items()}
        halved = {view: _without(own, _half(view, library.step, fold)) for view, own in training.items()}
        for own, taught in zip(tallies, (training, halved), strict=True):
            own[numbers] = _tallies(library, taught, recordings, tested, labels)
    with_all, with_half = tallies
    behaviours = {label: _summed_up(with_all[:, n], with_half[:, n], units) for n, label in enumerate(labels)}
    return Accuracy(len(checks), seconds, held_out, behaviours)


def _hidden(library: Library, tested: Sequence[Stretch], by_video: bool) -> dict[OpenView, list[Interval]]:
    """The time that must not be learned from: the tested videos, or the stretches and their neighbours in any view."""
    margin = STRETCH_STEPS * library.step
    hidden: dict[object, list[Interval]] = defaultdict(list)
    for check in tested:
        video = library.rows[check.view].identity
        hidden[video] += ALL_TIME if by_video else [(check.start - margin, check.end + margin)]
    return {view: hidden[library.rows[view].identity] for view in library.views}


def _half(view: OpenView, step: float, seed: int) -> Intervals:
    """Half of the stretches of the fixed grid, at random."""
    length = STRETCH_STEPS * step
    random = np.random.default_rng([seed, zlib.crc32(view.id.encode())])
    numbers = np.flatnonzero(random.random(math.ceil(view.end / length)) < 0.5).tolist()
    return tuple((number * length, (number + 1) * length) for number in numbers)


def _without(recording: Recording, time: Sequence[Interval]) -> Recording:
    return _within(recording, subtract(ALL_TIME, time)) if time else recording


def _within(recording: Recording, time: Intervals) -> Recording:
    bouts: list[Bout] = []
    for bout in recording.bouts:
        near = [(start, end) for start, end in time if start <= bout.end and bout.start < end]
        if bout.start == bout.end and near:
            bouts.append(bout)
        bouts += [replace(bout, start=start, end=end) for start, end in intersect([(bout.start, bout.end)], near)]
    return replace(recording, bouts=tuple(bouts), scored=intersect(recording.scored, time))


def _tallies(
    library: Library,
    training: Mapping[OpenView, Recording],
    recordings: Mapping[OpenView, Recording],
    tested: Sequence[Stretch],
    labels: Sequence[str],
) -> Array:
    """`(checks, labels, 3)` seconds: right, predicted and true. Labels too few for any model predict nothing."""
    try:
        guesser = StoredGuesser(library, fit_model(library, training))
    except DataError:
        guesser = None
    margin = 2 * STRETCH_STEPS * library.step  # for the smoothing to settle in
    tallies = np.zeros((len(tested), len(labels), 3))
    for own, (view, start, end) in zip(tallies, tested, strict=True):
        windows = library.around(view, ((start - margin, end + margin),))
        events = guesser.timeline_of(view, windows).events if guesser and windows else ()
        truth = _within(as_judged(recordings[view], view.end), ((start, end),))
        if total(truth.known):
            own[:] = judge(truth, events, labels).seconds
    return tallies


def _summed_up(tallies: Array, with_half: Array, units: Array) -> BehaviourAccuracy:
    """Of one behaviour, from `(checks, 3)` seconds."""
    sightings = int((tallies[:, 2] > 0).sum())
    if not sightings:
        return BehaviourAccuracy(0)
    return BehaviourAccuracy(
        checks=sightings,
        f1=_f1(tallies.sum(axis=0)),
        interval=interval(_f1, tallies, units, sightings),
        f1_with_half=_f1(with_half.sum(axis=0)),
        trend=_trend(tallies, with_half) if sightings >= _FEWEST_SIGHTINGS else "unclear",
    )


def _f1(tally: Array) -> float:
    return float(f1_of(tally))


def _trend(tallies: Array, with_half: Array) -> Trend:
    """By the gain from twice the labels, and its standard error from the jackknife over checks."""
    gain = _f1(tallies.sum(axis=0)) - _f1(with_half.sum(axis=0))
    gains = f1_of(tallies.sum(axis=0) - tallies) - f1_of(with_half.sum(axis=0) - with_half)
    error = math.sqrt((len(gains) - 1) * float(np.var(gains)))
    if gain > max(error, _NOTICEABLE / 2):
        return "rising"
    # A behaviour that is never found has not begun to rise, which is no reason to stop.
    return "level" if gain + error < _NOTICEABLE and tallies[:, 0].any() else "unclear"
