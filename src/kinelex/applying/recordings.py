"""Timelines of recordings. A long one is cut into spans that overlap by the filters' reach and run in parallel."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from kinelex._utils.cache import Cache
from kinelex._utils.parallel import in_order, workers
from kinelex._utils.progress import say
from kinelex.applying.inputs import refusals, warn_if_unlike
from kinelex.applying.resuming import Journal
from kinelex.applying.scoring import Scored, StepScorer
from kinelex.features.reading import Job, jobs_as_finished
from kinelex.features.spans import Span, seekable_lengths
from kinelex.model.model import Model
from kinelex.timeline.events import EventStream, Rules
from kinelex.types import Clip, Event, Timeline
from kinelex.video.reader import PastTheEndError

_SHORTEST_SPAN, _LONGEST_SPAN = 30.0, 900.0  # seconds
_MOST_SPANS = 1000  # of one recording, whose header may claim any length


def detect_recordings(model: Model, clips: Sequence[Clip], rules: Rules, *saved: Cache | None) -> Iterator[Timeline]:
    """Each recording's timeline, in order. One that cannot be read to its end has an `error`.

    A recording is kept in each of `saved` as soon as it is finished, and one that is in any of them is not read again.
    """
    rules.check(model.labels)
    journal = Journal(model, [cache for cache in saved if cache], clips)
    for clip, scored in zip(clips, in_order(_scores(model, clips, journal)), strict=True):
        timeline = to_timeline(model, clip, scored, rules)
        warn_if_unlike(clip.title, timeline.unlike)
        yield timeline


def _scores(model: Model, clips: Sequence[Clip], journal: Journal) -> Iterator[tuple[int, Scored]]:
    """Each recording's number and scores, as it finishes."""
    known = {number: scored for number, clip in enumerate(clips) if (scored := journal.load(clip))}
    if known:
        say(f"{len(known)} of {len(clips)} recordings were already done by an earlier run; using those results.")
    for number, refusal in enumerate(refusals(model, clips)):
        if refusal:
            known[number] = StepScorer(model, clips[number].name, 0).finish(refusal)
    yield from known.items()
    waiting = [number for number in range(len(clips)) if number not in known]
    plans = dict(zip(waiting, _plan(model, [clips[number] for number in waiting]), strict=True))
    spans = [(number, span) for number, plan in plans.items() for span in plan]
    parts: dict[int, dict[int, Scored]] = {number: {} for number in waiting}
    jobs = [scoring_job(model, span) for _, span in spans]
    for job, part in jobs_as_finished(jobs, None, "Detecting", are_long=True):
        number, _ = spans[job]
        parts[number][job] = part
        if len(parts[number]) == len(plans[number]):
            (scored, *_) = join_spans(plans[number], [part for _, part in sorted(parts.pop(number).items())])
            journal.store(clips[number], scored)
            yield number, scored


def _plan(model: Model, clips: Sequence[Clip]) -> list[list[Span]]:
    """Spans that keep all workers busy. How a recording is cut changes no result."""
    planner = model.grid.planner(model.streams)
    lengths = seekable_lengths(clips) if workers() > 1 else [0.0] * len(clips)
    videos = len({clip.path or id(clip.source) for clip in clips})
    share_among = 1 if videos >= 4 * workers() else workers()
    plans = []
    for clip, length in zip(clips, lengths, strict=True):
        seconds = min(length, clip.end or math.inf) - (clip.start or 0.0)
        count = share_among * math.ceil(seconds / _LONGEST_SPAN / share_among)
        count = min(count, int(seconds / _SHORTEST_SPAN), _MOST_SPANS)
        plans.append(
            planner.spans(clip, length if count > 1 else 0.0, math.ceil(seconds / max(count, 1) / planner.step))
        )
    return plans


def scoring_job(model: Model, span: Span) -> Job[Scored]:
    return Job(span.part, model.extractors, partial(StepScorer, model, span.part.name, span.first, span.stop))


def join_spans(spans: Sequence[Span], results: Iterable[Scored]) -> list[Scored]:
    """One recording's spans, joined where they touch, up to where it really ends or breaks."""
    runs: list[list[Scored]] = []
    for span, part in zip(spans, results, strict=True):
        if runs and isinstance(part.error, PastTheEndError):
            break
        if runs and runs[-1][-1].stop == part.first:
            runs[-1].append(part)
        else:
            runs.append([part])
        if part.stop != span.stop:
            break
    return [Scored.join(run) for run in runs]


def of_view(clip: Clip, event: Event) -> Event:
    """An event with its view's name, and with what is uncertain of a followed subject."""
    event = replace(event, subject=clip.subject)
    if clip.focus is None:
        return event
    shares = clip.focus.marks(event.start, event.end)
    return replace(event, doubtful=shares["doubtful"], unseen=shares["unseen"])


def to_timeline(model: Model, clip: Clip, scored: Scored, rules: Rules) -> Timeline:
    step, start = model.grid.step, clip.start or 0.0
    events, probabilities = EventStream(model.segmenter, model.labels, step, scored.first).push(
        scored.steps(model), scored.end
    )
    inside = (of_view(clip, replace(event, start=max(event.start, start))) for event in events if event.end > start)
    skipped = max(math.floor(start / step + 1e-9) - scored.first, 0)  # scoring begins on the grid's period
    began = (scored.first + skipped) * step
    return Timeline(
        clip=clip,
        events=tuple(sorted(filter(rules.allow, inside), key=lambda event: (event.start, event.label))),
        labels=model.labels,
        start=began,
        end=max(scored.end, began),
        step=step,
        probabilities=probabilities[skipped:],
        error=None if scored.error is None else str(scored.error),
        unlike=scored.unlike(model),
        exclusive=model.exclusive,
    )
