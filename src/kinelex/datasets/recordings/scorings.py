"""Whose labels a recording has: a person's, or a model's that a person has or has not reviewed."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, reduce

from kinelex.datasets.intervals import ALL_TIME, Intervals, intersect, subtract, union
from kinelex.datasets.listings import Listing, Mark, first_to_last, is_scored
from kinelex.datasets.problems import quoted
from kinelex.datasets.recordings.linking import Linked
from kinelex.datasets.spelling import fold
from kinelex.datasets.stamps import LabelledInterval, ProposalStamp
from kinelex.video.addresses import is_live


class Review(Enum):
    BY_HAND = auto()  # never was a proposal
    REVIEWED = auto()  # a proposal that was changed, marked or accepted
    EMPTIED = auto()  # a proposal whose events were all deleted
    UNTOUCHED = auto()


def review_of(listings: Sequence[Listing]) -> Review:
    """What became of the listings of one recording in one document. Their times must be as the file has them."""
    marks = [mark for listing in listings for mark in listing.marks]
    if not any(listing.stamp for listing in listings):
        if not any(mark.detected for mark in marks):
            return Review.BY_HAND
        untouched = all(mark.detected and not is_scored(mark.label) for mark in marks)
        return Review.UNTOUCHED if untouched else Review.REVIEWED
    by_stamp = _events_by_stamp(listings)
    if all(stamp and stamp.matches(events) for stamp, events in by_stamp.items()):
        return Review.UNTOUCHED
    all_events = [event for events in by_stamp.values() for event in events]
    if any(stamp and stamp.matches(all_events) for stamp in by_stamp):  # only cells of stamps were cleared
        return Review.UNTOUCHED
    return Review.REVIEWED if marks else Review.EMPTIED


def _events_by_stamp(listings: Sequence[Listing]) -> dict[ProposalStamp | None, list[LabelledInterval]]:
    """There are several stamps in a live record, and where the tables of two runs were pasted together."""
    by_stamp: dict[ProposalStamp | None, list[LabelledInterval]] = defaultdict(list)
    for listing in listings:
        by_stamp[listing.stamp] += [(mark.start, mark.end, mark.label) for mark in listing.marks]
    return by_stamp


@dataclass
class Scoring:
    """All that one scorer says about one recording in one document."""

    document: str
    scorer: str
    items: list[Linked]
    review: Review

    @property
    def name(self) -> str:
        return f"{self.document} (scorer {quoted(self.scorer)})" if self.scorer else self.document

    @property
    def listings(self) -> list[Listing]:
        return [item.listing for item in self.items]

    @property
    def behaviour_marks(self) -> list[Mark]:
        return [mark for listing in self.listings for mark in listing.marks if not is_scored(mark.label)]

    @property
    def scored_marks(self) -> list[Mark]:
        return [mark for listing in self.listings for mark in listing.marks if is_scored(mark.label)]

    @property
    def gaps(self) -> Intervals:
        return union(*(listing.gaps for listing in self.listings))

    def seen(self, subject: str | None = None) -> Intervals:
        """The time in which the tracker had not lost a subject, or any."""
        own = (listing for listing in self.listings if not subject or fold(listing.subject) == fold(subject))
        return subtract(ALL_TIME, union(*(listing.unseen for listing in own)))

    @property
    def span(self) -> Intervals:
        """From the first annotation to the last, whichever behaviours and subjects are kept."""
        spans = [first_to_last(self.behaviour_marks), *(listing.span for listing in self.listings)]
        return subtract(filter(None, spans), self.gaps)

    @cached_property
    def time_read_by_subject(self) -> dict[str, Intervals]:
        """By folded name, for those with a stamp. They differ where a live run was killed during a bout."""
        stamped = defaultdict(list)
        for listing in self.listings:
            if listing.stamp:
                stamped[fold(listing.subject)].append(listing.stamp.time_read)
        gaps = self.gaps
        return {subject: subtract(times, gaps) for subject, times in stamped.items()}

    @property
    def time_read(self) -> Intervals:
        """The time that `detect` read for a proposal, of all its subjects. Without a stamp, it is the whole video."""
        return reduce(intersect, self.time_read_by_subject.values(), subtract(ALL_TIME, self.gaps))

    @property
    def time_reviewed(self) -> Intervals:
        """What changes to a proposal vouch for. A live record grows, so there they vouch for nothing after the last."""
        if not any(is_live(name) for listing in self.listings for name in listing.names):
            return self.time_read
        by_stamp = _events_by_stamp(self.listings)
        changed = (events for stamp, events in by_stamp.items() if not (stamp and stamp.matches(events)))
        last_change = max((end for events in changed for _, end, _ in events), default=math.inf)
        return intersect(self.time_read, ((0.0, last_change),))


def gather_scorings(items: Sequence[Linked]) -> list[Scoring]:
    """The scorings among the items of one recording."""
    by_document = defaultdict(list)
    for item in items:
        by_document[item.listing.document or str(item.listing.file)].append(item)
    return [
        Scoring(document, scorer, own, review_of([item.listing for item in own]))
        for document, in_document in by_document.items()
        for scorer, own in _by_scorer(in_document)
    ]


def _by_scorer(items: list[Linked]) -> list[tuple[str, list[Linked]]]:
    """Where only one scorer is named, the rows that name none are that scorer's too."""
    by_name = defaultdict(list)
    for item in items:
        by_name[fold(item.listing.scorer)].append(item)
    if len(by_name.keys() - {""}) <= 1:
        return [(max(item.listing.scorer for item in items), items)]
    return [(own[0].listing.scorer, own) for own in by_name.values()]


def prevailing(scorings: list[Scoring], *, accept_proposals: bool) -> list[Scoring]:
    """Those of a recording's scorings that count: a proposal gives way to anything that a person wrote."""
    if written := [scoring for scoring in scorings if scoring.review in (Review.BY_HAND, Review.REVIEWED)]:
        return written
    untouched = [scoring for scoring in scorings if scoring.review is Review.UNTOUCHED]
    emptied = [scoring for scoring in scorings if scoring.review is Review.EMPTIED]
    if not all(map(_is_from_tool, untouched)):  # rows that left one table may only have moved to another
        emptied = list(filter(_is_from_tool, emptied))
    if emptied:
        return emptied
    if not accept_proposals:
        return untouched[:1]
    return [Scoring(each.document, each.scorer, each.items, Review.REVIEWED) for each in untouched]


def _is_from_tool(scoring: Scoring) -> bool:
    return scoring.listings[0].from_tool
