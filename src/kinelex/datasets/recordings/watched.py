"""Which time was watched: what files state, and whether it can be assumed where they state nothing."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from functools import reduce
from typing import NamedTuple

from kinelex._utils.tables import counted
from kinelex.datasets.dataset import SCORED
from kinelex.datasets.intervals import Interval, Intervals, intersect, subtract, total, union
from kinelex.datasets.recordings.scorings import Review, Scoring
from kinelex.datasets.spelling import fold
from kinelex.errors import DataError

# Fewer bouts than this, which fill less than this share of their span, look like examples picked here and there.
_FEW_BOUTS = 20
_SCATTERED_FILL = 0.25


class Completeness(Enum):
    """What the user says of the recordings whose files do not say what was watched."""

    FULLY_ANNOTATED = auto()
    PARTLY_ANNOTATED = auto()
    EXAMPLES_ONLY = auto()


def stated_time(scoring: Scoring, subject: str | None, notes: list[str]) -> Intervals | None:
    """The time that a scoring says was watched, for one subject or for all. None if it does not say."""
    if scoring.scored_marks:
        return subtract(_marked_time(scoring, subject, notes), scoring.gaps)
    if limits := [listing.watched for listing in scoring.listings if listing.watched is not None]:
        return union(*limits)
    return None if scoring.review is Review.BY_HAND else scoring.time_reviewed


def _marked_time(scoring: Scoring, subject: str | None, notes: list[str]) -> Intervals:
    by_subject: dict[str, list[Interval]] = defaultdict(list)
    for mark in scoring.scored_marks:
        marked: Intervals = ((mark.start, mark.end),)
        if mark.end == math.inf:
            marked = intersect(marked, scoring.time_read)
        elif mark.end == mark.start and scoring.review is not Review.BY_HAND:
            marked = scoring.time_read
        elif mark.end == mark.start:
            raise DataError(
                f"{SCORED} at {mark.start:g} s has no length; give it the start and end of the time watched"
            )
        by_subject[fold(mark.subject)] += marked
    for_all = by_subject.pop("", [])
    if subject:
        watched = union(for_all, by_subject.get(fold(subject), ()))
        if not watched:
            notes.append(f"{scoring.name}: only other subjects have {SCORED} time, so this one has no background")
        return watched
    # Merged subjects are known to do nothing only while all of them were watched.
    each = [union(for_all, own) for own in by_subject.values()] or [union(for_all)]
    if len(set(each)) > 1:
        notes.append(
            f"{scoring.name}: subjects differ in {SCORED} time; without --subject, only what they share counts"
        )
    return reduce(intersect, each)


class Coverage(NamedTuple):
    """How far a recording's annotations reach, in seconds. `spanned` is from the first to the last."""

    bouts: int
    annotated: float
    spanned: float
    video: float

    @classmethod
    def of(cls, scorings: Sequence[Scoring], length: float) -> "Coverage":
        """Every annotation counts, since those that an option drops show as well how the video was scored."""
        footage = [(0.0, length)]
        bouts = {(mark.start, mark.end) for scoring in scorings for mark in scoring.behaviour_marks}
        span = union(*(scoring.span for scoring in scorings))
        return cls(len(bouts), total(intersect(bouts, footage)), total(intersect(span, footage)), length)


def doubt_about(coverages: Sequence[Coverage]) -> str | None:
    """Why the gaps between these recordings' annotations cannot be taken for background, if there is a reason."""
    coverages = [coverage for coverage in coverages if coverage.video < math.inf]
    if not coverages:
        return None
    bouts, annotated, spanned, video = (sum(column) for column in zip(*coverages, strict=True))
    spans = [coverage.spanned for coverage in coverages]
    credible_spans = [_credible_span(coverage) for coverage in coverages]
    if spanned <= video / 2:
        reason = "the annotations span little of the footage"
    elif not _span_most(spans, coverages):
        reason = "in many recordings the annotations span little of the footage"
    elif bouts < _FEW_BOUTS and not _span_most(credible_spans, coverages):
        reason = "the annotations are few and far apart"
    else:
        return None
    return (
        f"it is not clear what was watched, since {reason}. In {counted(len(coverages), 'recording')} with no "
        f"{SCORED} time, {counted(int(bouts), 'bout')} fill {annotated:.1f} s of {video:.1f} s, and the first to the "
        f"last annotation of each spans {spanned:.1f} s ({spanned / video:.0%}). Say which holds:\n"
        "  --fully-annotated   (fully_annotated=True)   all unannotated time is background\n"
        "  --partly-annotated  (partly_annotated=True)  only that between a recording's first and last annotation is\n"
        "  --examples-only     (examples_only=True)     the bouts are examples, and nothing else is known\n"
        f"Or mark the time that was watched with bouts labelled {SCORED}."
    )


def _credible_span(coverage: Coverage) -> float:
    is_scattered = coverage.annotated < _SCATTERED_FILL * coverage.spanned
    return coverage.annotated if is_scattered else coverage.spanned


def _span_most(spans: Sequence[float], coverages: Sequence[Coverage]) -> bool:
    """Most of all the time, and most of the average recording, so that one long recording hides no others."""
    lengths = [coverage.video for coverage in coverages]
    shares = [span / length for span, length in zip(spans, lengths, strict=True)]
    return sum(spans) > sum(lengths) / 2 and statistics.fmean(shares) > 0.5
