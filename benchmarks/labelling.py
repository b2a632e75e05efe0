"""A simulated person answers the labeller from real annotations."""

import resource
import tempfile
from copy import deepcopy
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.measuring import cpu_seconds, data_path
from kinelex import Clip, Labeller, load_dataset
from kinelex.datasets import Bout, Dataset, Recording
from kinelex.datasets.intervals import intersect, subtract
from kinelex.evaluation.recordings import measure
from kinelex.labelling.guessing import StoredGuesser
from kinelex.labelling.library import STRETCH_STEPS, EncodedSpan, Library
from kinelex.labelling.views import open_views
from kinelex.timeline.judging import as_judged, f1_of, judge
from kinelex.training.examples import Row
from kinelex.training.windows import SPAN_STEPS
from kinelex.video import write_video
from kinelex.video.identity import identify

SHARES = (0.1, 0.2, 0.4)
FOLDS = 5
BETWEEN_REFITS = 5


class Person:
    """Answers from the annotations of some recordings. Of time that they leave unknown, it cannot tell."""

    def __init__(self, recordings, folder, seed=0):
        self.truth = {own.clip.path: own for own in recordings}
        self.labeller = Labeller([own.clip for own in recordings], Path(tempfile.mkdtemp(dir=folder)) / "labels.csv")
        self.labeller.encode()
        self.labeller.library.recipe = replace(self.labeller.library.recipe, seed=seed)  # other draws, same windows
        self.footage = sum(view.end for view in self.labeller.views)
        self.watched = 0.0

    def answer(self, clip):
        truth, time = self.truth[clip.path], [(clip.start, clip.end)]
        self.watched += clip.end - clip.start
        for start, end in intersect(time, truth.known):
            bouts = [(b.start, b.end, b.label) for b in truth.bouts if b.start < end and start < b.end]
            if end - start > 1e-3:
                self.labeller.mark(Clip(clip.source, start, end), bouts)
        for start, end in subtract(time, truth.known):
            if end - start > 1e-3:
                self.labeller.skip(Clip(clip.source, start, end))

    def work(self, choose, share):
        while self.watched < share * self.footage and (clips := choose(self)):
            for clip in clips:
                if self.watched < share * self.footage:
                    self.answer(clip)


def _in_order(person):
    for view, marks in person.labeller.all_marks():
        for start, end in subtract([(view.start, view.end)], marks.seen):
            if end - start > 0.01:
                return [Clip(view.clip.source, start, min(start + 2.88, end))]
    return []


WAYS = {
    "In order": _in_order,
    "At random": lambda person: person.labeller.checks(BETWEEN_REFITS),
    "Suggested": lambda person: person.labeller.suggest(BETWEEN_REFITS),
}


class LeftOut:
    """Recordings that a labeller never sees, encoded once with its dictionaries."""

    def __init__(self, recordings, labeller):
        self.recordings = recordings
        self.library = Library(open_views([own.clip for own in recordings], labeller.path)[0], labeller.library.recipe)
        self.library.encoder = labeller.library.encoder
        self.library.encode()

    def timelines(self, labeller):
        guesser = StoredGuesser(self.library, labeller.recognizer().model_)
        return [guesser.timeline_of(view, [s.windows for s in spans]) for view, spans in self.library.spans.items()]


def _folds(recordings):
    for fold in range(FOLDS):
        tested = recordings[fold::FOLDS]
        yield [own for own in recordings if own not in tested], tested


def _labels(recordings):
    return tuple(sorted({bout.label for own in recordings for bout in own.bouts}))


def _kappa(results):
    recordings, timelines = zip(*results, strict=True)
    numbers = np.arange(len(recordings))
    about = {"method": "motion", "settings": {}, "split": "", "notes": ()}
    return measure(recordings, timelines, _labels(recordings), numbers, numbers, about).runs[0]["kappa"]


def _ceiling():
    return list(load_dataset(data_path("ceiling-all.csv")).recordings)


def suggestions(ways=tuple(WAYS), seed=0):
    """κ on recordings left out, five folds, by the share of the others' time that a simulated person scored"""
    yield "Stretches", *(f"{share:.0%}" for share in SHARES)
    results, everything = {(way, share): [] for way in ways for share in SHARES}, []
    with tempfile.TemporaryDirectory() as folder:
        for given, tested in _folds(_ceiling()):
            person = Person(given, folder)
            left_out = LeftOut(tested, person.labeller)
            person.work(lambda own: [Clip(v.clip.source, v.start, v.end) for v in own.labeller.views], 1.0)
            everything += zip(tested, left_out.timelines(person.labeller), strict=True)
            for way in ways:
                person = Person(given, folder, seed)
                for share in SHARES:
                    person.work(WAYS[way], share)
                    results[way, share] += zip(tested, left_out.timelines(person.labeller), strict=True)
    for way in ways:
        yield way, *(f"{_kappa(results[way, share]):.3f}" for share in SHARES)
    yield "All of it", f"{_kappa(everything):.3f}", "", ""


def hunting(starts=8):
    """Startles of `sablefish.csv` that a quarter of the footage shows, from two that were marked"""
    recordings = load_dataset(data_path("sablefish.csv"), fully_annotated=True).recordings
    startles = [(own.clip, bout) for own in recordings for bout in own.bouts]
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(starts):
            person = Person(recordings, folder, seed)
            for number in np.random.default_rng(seed).choice(len(startles), 2, replace=False):
                clip, bout = startles[number]
                middle = (bout.start + bout.end) / 2
                person.answer(Clip(clip.source, max(middle - 1, 0), middle + 1))
            person.work(WAYS["Suggested"], 0.25)
            known = {view.clip.path: marks.known for view, marks in person.labeller.all_marks()}
            middles = [(clip.path, (bout.start + bout.end) / 2) for clip, bout in startles]
            found.append(sum(any(a <= middle <= b for a, b in known[path]) for path, middle in middles))
    yield "Startles", "Found, mean", "Each start"
    yield len(startles), f"{np.mean(found):.1f}", " ".join(map(str, found))


def _true_f1(recordings, timelines, labels):
    pairs = zip(recordings, timelines, strict=True)
    seconds = sum(judge(as_judged(own, line.end), line.events, labels).seconds for own, line in pairs)
    return {label: f1_of(own) for label, own in zip(labels, seconds, strict=True) if own[2]}


def intervals(seed=0):
    """How often the interval that the labeller shows holds a behaviour's true F1, and what follows each trend"""
    recordings = _ceiling()
    labels = _labels(recordings)
    shares = SHARES[1:]
    shown, left_out_results, rows = [], {share: [] for share in (*shares, 2 * shares[-1])}, {}
    with tempfile.TemporaryDirectory() as folder:
        for given, tested in _folds(recordings):
            person = Person(given, folder, seed)
            labeller, left_out = person.labeller, LeftOut(tested, person.labeller)
            for share in left_out_results:
                person.work(lambda own: own.labeller.suggest(4 * BETWEEN_REFITS, checks=True), share)
                timelines = left_out.timelines(labeller)
                left_out_results[share] += zip(tested, timelines, strict=True)
                if share not in shares:
                    continue
                truth = _true_f1(tested, timelines, labels)
                for label, own in labeller.accuracy().behaviours.items():
                    if own.interval:
                        shown.append((share, label, own, truth.get(label)))
    pooled = {share: _true_f1(*zip(*own, strict=True), labels) for share, own in left_out_results.items()}
    rows["The fold's own recordings left out"] = [(own, true) for _, _, own, true in shown if true is not None]
    rows["All folds' recordings left out"] = [(own, pooled[share][label]) for share, label, own, _ in shown]
    yield "True F1 from", "Intervals", "Hold it", "Mean width", "Shown less true"
    for name, pairs in rows.items():
        holds = np.mean([own.interval[0] <= true <= own.interval[1] for own, true in pairs])
        width = np.mean([own.interval[1] - own.interval[0] for own, _ in pairs])
        yield (
            name,
            len(pairs),
            f"{holds:.0%}",
            f"{width:.2f}",
            f"{np.mean([own.f1 - true for own, true in pairs]):+.2f}",
        )
    yield from _trends([(own.trend, pooled[2 * share][label] - pooled[share][label]) for share, label, own, _ in shown])


def _trends(verdicts):
    """From each trend that was shown, with the gain in true F1 from then scoring twice as much."""
    yield "Trend", "Shown", "Mean gain from twice the labels", "Gains over 0.025", ""
    for trend in ("rising", "level", "unclear"):
        if gains := [gain for own, gain in verdicts if own == trend]:
            yield trend, len(gains), f"{np.mean(gains):+.3f}", sum(gain > 0.025 for gain in gains), ""


def _ten_hours(folder):
    """A labeller of ten videos of an hour, whose windows are those of the ceiling's first minutes, over and over."""
    source = Person(_ceiling()[:5], folder)
    library, videos = source.labeller.library, [Path(folder, f"{number}.mp4") for number in range(10)]
    for number, video in enumerate(videos):
        write_video(video, [np.full((16, 16), 20 * number, np.uint8)] * 360, 0.1)
    labeller = Labeller(videos, Path(folder, "long.csv"), rate=25, n_jobs=1)
    long, recordings, random = labeller.library, [], np.random.default_rng(0)
    spans = cycle([span for span in library.all_spans() if span.windows.first == 0])
    for view in labeller.views:
        first, bouts, scored = 0, [], []
        while (first + SPAN_STEPS) * long.step < view.end + 180:
            span, offset = next(spans), first * long.step
            count = len(span.windows.active) // STRETCH_STEPS * STRETCH_STEPS
            (windows,) = library.around(span.view, ((0, (count - 3) * long.step),))
            moved = replace(deepcopy(windows), first=first, end=offset + windows.stop * long.step)
            long.spans[view].append(EncodedSpan(view, moved))
            for start in np.arange(0, count, STRETCH_STEPS) * long.step:
                if random.random() < 0.05 and offset + start + 3 < view.end:
                    scored.append((offset + start, offset + start + STRETCH_STEPS * long.step))
                    for bout in source.truth[span.view.clip.path].bouts:
                        inside = intersect([(offset + bout.start, offset + bout.end)], scored[-1:])
                        bouts += [Bout(*part, bout.label) for part in inside]
            first += windows.stop
        recordings.append(Recording(view.clip, tuple(bouts), tuple(scored)))
        long.rows[view] = Row(view.clip, identify(view.clip))
    long.encoder, long.is_complete = library.encoder, True
    labeller.start_from(Dataset(recordings=tuple(recordings)))
    return labeller


def refitting():
    """A mark, a refit and five suggestions, with ten hours encoded and half an hour scored"""
    with tempfile.TemporaryDirectory() as folder:
        labeller = _ten_hours(folder)
        clips = labeller.suggest(5, checks=True)

        def one_round():
            labeller.mark(clips.pop())
            labeller.suggest(5, checks=True)

        seconds = cpu_seconds(one_round)
        scored = sum(map(labeller.scored_seconds, labeller.views))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    yield "Scored", "CPU time", "Peak memory of the process"
    yield f"{scored / 60:.0f} min", f"{seconds:.2f} s", f"{peak:.0f} MB"


PARTS = (suggestions, hunting, intervals, refitting)
