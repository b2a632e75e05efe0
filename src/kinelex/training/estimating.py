"""Training's estimate of how well a model of recordings will do: the heads too are fitted without what they judge."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from kinelex.datasets.dataset import Recording
from kinelex.model.summary import Estimate
from kinelex.timeline.events import EventStream
from kinelex.timeline.heads import Segmenter, Steps
from kinelex.timeline.judging import f1_of, judge, mean_f1, shows_false_alarms, without_examples
from kinelex.timeline.uncertainty import balanced_cases, interval
from kinelex.training.targets import Segment
from kinelex.types import Array, Event

_ROUNDS = 4  # in which the folds are judged by heads of the others


def held_out_events(
    segments: Sequence[Segment],
    steps: Sequence[Steps],
    fit_segmenter: Callable[[list[int]], Segmenter],
    labels: Sequence[str],
    step: float,
) -> dict[int, list[Event]]:
    """Each row's events, from its segments' held-out `steps`. `fit_segmenter` learns from the segments numbered."""
    events: dict[int, list[Event]] = {}
    rounds = [segment.fold % _ROUNDS for segment in segments]
    for own in sorted(set(rounds)):
        segmenter = fit_segmenter([number for number, other in enumerate(rounds) if other != own])
        for number in np.flatnonzero(np.equal(rounds, own)).tolist():
            segment = segments[number]
            stream = EventStream(segmenter, labels, step, segment.first)
            found, _ = stream.push(steps[number], end=(segment.first + len(segment)) * step)
            events.setdefault(segment.row, []).extend(found)
    return {row: _joined(own) for row, own in events.items()}


def _joined(events: list[Event]) -> list[Event]:
    """Events that were cut where one stretch of a recording gave way to the next, whole again."""
    whole: list[Event] = []
    for event in sorted(events, key=lambda event: (event.label, event.start)):
        if whole and (whole[-1].label, whole[-1].end) == (event.label, event.start):
            whole[-1] = replace(whole[-1], end=event.end)
        else:
            whole.append(event)
    return whole


def estimate(
    recordings: Sequence[Recording], events: dict[int, list[Event]], labels: Sequence[str], units: Array, held_out: str
) -> Estimate:
    """The recordings are `as_judged`, and `units` numbers those that were held out together."""
    is_measurable = shows_false_alarms(recordings)
    if is_measurable:
        recordings = [without_examples(recording) for recording in recordings]
    judgements = [judge(recording, events.get(row, ()), labels) for row, recording in enumerate(recordings)]
    seconds = np.array([judgement.seconds for judgement in judgements])
    whole = seconds.sum(axis=0)
    recall = tuple((whole[:, 0] / np.maximum(whole[:, 2], 1e-12)).clip(0, 1).tolist())
    if not is_measurable:
        return Estimate(f1=None, interval=None, by_label=None, recall=recall, held_out=held_out)
    cases = balanced_cases(np.sum([judgement.counts[:, 2] for judgement in judgements], axis=0))
    is_judged = np.array([bool(recording.known) for recording in recordings])
    return Estimate(
        f1=min(mean_f1(whole), 1.0),
        interval=None if held_out == "stretches" else interval(mean_f1, seconds[is_judged], units[is_judged], cases),
        by_label=tuple(f1_of(whole).clip(0, 1).tolist()),
        recall=recall,
        held_out=held_out,
    )
