"""An evaluation's scores for each named view. Views of one name in several videos are pooled."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kinelex._utils.tables import Table, duration, percent, two_decimals
from kinelex.datasets.dataset import Recording
from kinelex.datasets.intervals import intersect, total
from kinelex.datasets.videos.lengths import header_length
from kinelex.evaluation import metrics
from kinelex.evaluation.metrics import Score
from kinelex.evaluation.pair_tables import in_seconds
from kinelex.evaluation.pairs import Compared, Pair
from kinelex.evaluation.reliability import for_json
from kinelex.timeline.judging import f1_of, mean_f1
from kinelex.types import Timeline, natural_key

_SLIVER = 0.05  # seconds by which a track and its video may end apart


class SubjectScore(NamedTuple):
    """`behaviours` has the scores in time of those that are true or predicted. With none, the means are NaN.

    `doubtful_seconds` are those of the scored time. `unseen_seconds` are those of the whole clips, and were not scored.
    """

    recordings: int
    behaviour_f1: float
    event_f1: float
    recall: float
    bouts: int
    true_seconds: float
    predicted_seconds: float
    scored_seconds: float
    doubtful_seconds: float
    unseen_seconds: float
    behaviours: dict[str, Score]

    def to_dict(self) -> dict[str, Any]:
        return dict(for_json(self))


def subject_scores(pair: Pair, timelines: Sequence[Timeline]) -> dict[str, SubjectScore]:
    by_name = defaultdict(list)
    for compared, timeline in zip(pair.recordings, timelines, strict=True):
        if timeline.clip.subject:
            by_name[timeline.clip.subject].append((compared, timeline))
    return {name: _score(pair, by_name[name]) for name in sorted(by_name, key=natural_key)}


def _score(pair: Pair, views: Sequence[tuple[Compared, Timeline]]) -> SubjectScore:
    seconds = np.sum([compared.seconds for compared, _ in views], axis=0)
    counts = np.sum([compared.counts for compared, _ in views], axis=0)
    behaviours = {}
    for label, (right, predicted, true) in zip(pair.labels, seconds.tolist(), strict=True):
        if true or (predicted and pair.has_background):
            score = metrics.score(right, predicted, true)
            behaviours[label] = score._replace(
                precision=score.precision if predicted and pair.has_background else math.nan,
                recall=score.recall if true else math.nan,
                f1=score.f1 if pair.has_background else math.nan,
            )
    recalls = [score.recall for score in behaviours.values() if not math.isnan(score.recall)]
    has_f1 = pair.has_background and bool(behaviours)
    doubtful = unseen = 0.0
    for compared, timeline in views:
        if focus := timeline.clip.focus:
            doubtful += total(intersect(focus.marked("doubtful"), compared.shared))
            unseen += total(intersect(focus.marked("unseen"), [(timeline.clip.start or 0.0, timeline.end)]))
    return SubjectScore(
        recordings=len(views),
        behaviour_f1=min(mean_f1(seconds), 1.0) if has_f1 else math.nan,
        event_f1=float(f1_of(counts.sum(axis=0))) if has_f1 else math.nan,
        recall=float(np.mean(recalls)) if recalls else math.nan,
        bouts=int(counts[:, 2].sum()),
        true_seconds=round(float(seconds[:, 2].sum()), 3),
        predicted_seconds=round(float(seconds[:, 1].sum()), 3),
        scored_seconds=round(sum(total(compared.shared) for compared, _ in views), 3),
        doubtful_seconds=round(doubtful, 3),
        unseen_seconds=round(unseen, 3),
        behaviours=behaviours,
    )


def subject_table(scores: dict[str, SubjectScore], *, are_followed: bool) -> Table:
    header = ["Subject", "F1", "Recall", "Bouts", "Event F1", "True time", "Predicted"]
    rows = []
    for name, own in scores.items():
        figures = [two_decimals(own.behaviour_f1), percent(own.recall), str(own.bouts), two_decimals(own.event_f1)]
        times = [own.true_seconds, own.predicted_seconds]
        if are_followed:
            times += [own.doubtful_seconds, own.unseen_seconds]
        rows.append([name, *figures, *map(in_seconds, times)])
    title = "By subject, as means over the behaviours"
    if any(own.recordings > 1 for own in scores.values()):
        title += "; each name is pooled over its videos"
    return Table(title, [*header, "In doubt", "Unseen"] if are_followed else header, rows)


def notes_on_followed(annotated: Sequence[Recording]) -> list[str]:
    """How much of the recordings, as they were annotated, the tracks left unjudged or in doubt."""
    unseen = missed = doubtful = 0.0
    for recording in annotated:
        if focus := recording.clip.focus:
            clip = recording.clip
            end = min(clip.end or math.inf, header_length(clip) or focus.track.span[1])
            lost = intersect(focus.marked("unseen"), [(clip.start or 0.0, end)])
            unseen += total(intersect(lost, recording.known))
            missed += total(intersect(lost, [(bout.start, bout.end) for bout in recording.bouts]))
            doubtful += total(intersect(focus.marked("doubtful"), recording.known))
    notes = []
    if unseen > _SLIVER * len(annotated):
        notes.append(
            f"Subjects were not seen for {duration(unseen)} of the annotated time, {duration(missed)} of it in bouts. "
            "That time was neither learned nor judged, so the figures flatter a behaviour that hides its subject."
        )
    if doubtful:
        notes.append(f"Identity was in doubt for {duration(doubtful)} of the annotated time; names may swap there.")
    return notes
