"""A recording for each view of a video, from all that is said about it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kinelex._utils.tables import counted
from kinelex.datasets.dataset import SCORED, Bout, Dataset, Recording, Subject
from kinelex.datasets.intervals import ALL_TIME, Intervals, intersect, subtract, union
from kinelex.datasets.listings import agreed_details
from kinelex.datasets.problems import MAX_LISTED, Problems, listed
from kinelex.datasets.recordings.conflicts import Account, conflict_message, cut_to, first_conflict, join_bouts
from kinelex.datasets.recordings.linking import Linked, by_view, check_grouping, missing_videos, settle_groups
from kinelex.datasets.recordings.placing import settle_times
from kinelex.datasets.recordings.scorings import Review, Scoring, gather_scorings, prevailing
from kinelex.datasets.recordings.watched import Completeness, Coverage, doubt_about, stated_time
from kinelex.datasets.selection import Selection
from kinelex.datasets.spelling import commonest_spellings, fold
from kinelex.datasets.unseen import seen_bouts
from kinelex.datasets.videos.names import NamePattern
from kinelex.errors import DataError

_HOW_TO_ACCEPT = (
    f"Correct a recording's events, or mark what you checked as {SCORED}: in a table, with a row that has only the "
    "path and that label; in BORIS or ELAN, with the behaviour or tier of that name. "
    "To learn them all unchecked, pass --accept-proposals (accept_proposals=True)."
)


def recordings_of(
    items: Sequence[Linked],
    selection: Selection,
    *,
    pattern: NamePattern | None,
    completeness: Completeness | None,
    accept_proposals: bool,
) -> Dataset:
    """The recordings, with the notes and objections that arise on the way."""
    notes: list[str] = []
    doubts = _settle_doubts(items, completeness)
    views = []
    detected: list[Scoring] = []
    overruled = 0
    for same in by_view(items):
        scorings = [each for each in gather_scorings(same) if _was_asked_for(each, selection, notes)]
        detected += [each for each in scorings if each.review in (Review.UNTOUCHED, Review.REVIEWED)]
        if kept := prevailing(scorings, accept_proposals=accept_proposals):
            views.append(kept)
            if not _is_proposal(kept) and not accept_proposals:
                overruled += any(each.review is Review.UNTOUCHED for each in scorings)
    items = [item for view in views for item in _items(view)]
    reviewed = [_items(view) for view in views if not _is_proposal(view)]
    settle_groups(items, pattern)
    check_grouping(reviewed, notes)
    timed = list({id(item): item for item in (*items, *_items(detected))}.values())
    settle_times(timed, notes)

    merger = _Merger(selection, completeness, _behaviours_by_document(views, selection), notes)
    recordings = []
    with Problems() as problems:
        for view in views:
            with problems.at(view[-1].name):
                recordings.append(merger.merge(view))
    recordings = [each for each in recordings if each.bouts or each.scored or each.proposal]
    if not recordings:
        raise DataError("\n".join(["no annotations are left", *notes[:5]]))
    missing = missing_videos(items)
    needed = missing_videos(item for view in reviewed for item in view)
    return Dataset(
        recordings=tuple(recordings),
        missing=tuple(missing.items()),
        notes=(*_review_notes(views, overruled), *notes),
        objections=(*doubts[:1], *merger.objections(recordings)),
        missing_in_proposals=tuple(name for name in missing if name not in needed),
        in_frame_numbers=tuple(dict.fromkeys(str(i.listing.file) for i in timed if i.listing.in_frame_numbers)),
        scorers=_scorers(views),
        detected=tuple(map(merger.as_detected, detected)),
    )


def _scorers(views: Sequence[Sequence[Scoring]]) -> tuple[str, ...]:
    names = [each.scorer for view in views if not _is_proposal(view) for each in view if each.behaviour_marks]
    spellings = commonest_spellings(names)
    return tuple(dict.fromkeys(spellings.get(name, "") for name in names))


def _settle_doubts(items: Sequence[Linked], completeness: Completeness | None) -> list[str]:
    """Withdraw watched time that a file leaves in doubt, and return the doubts that the user has not answered."""
    doubted = [item.listing for item in items if item.listing.doubt]
    if completeness is not Completeness.FULLY_ANNOTATED:
        for listing in doubted:
            listing.watched = None if completeness else ()
    return [] if completeness else [listing.doubt for listing in doubted if listing.doubt]


def _items(view: Sequence[Scoring]) -> list[Linked]:
    return [item for scoring in view for item in scoring.items]


def _is_proposal(view: Sequence[Scoring]) -> bool:
    return view[0].review is Review.UNTOUCHED


def _was_asked_for(scoring: Scoring, selection: Selection, notes: list[str]) -> bool:
    if not selection.has_scorer(scoring.scorer):
        return False
    marks = scoring.behaviour_marks
    if not marks or any(map(selection.has_subject, marks)):
        return True
    if scoring.review is Review.BY_HAND and any(mark.subject for mark in marks):
        return True
    # The bouts may be this subject's, so their time is no background.
    notes.append(f"{scoring.name}: left out the recordings in which it does not say which subject acts")
    return False


def _behaviours_by_document(views: Sequence[Sequence[Scoring]], selection: Selection) -> dict[str, set[str]]:
    behaviours: dict[str, set[str]] = defaultdict(set)
    for view in views:
        for scoring in view:
            marks = filter(selection.keeps, scoring.behaviour_marks)
            behaviours[scoring.name] |= {selection.bout(mark).label for mark in marks}
    return behaviours


def _review_notes(views: Sequence[Sequence[Scoring]], overruled: int) -> list[str]:
    notes = []
    if proposals := [view for view in views if _is_proposal(view)]:
        events = sum(len(view[0].behaviour_marks) for view in proposals)
        notes.append(
            f"left out of training and evaluation: the proposals for {counted(len(proposals), 'recording')} "
            f"({counted(events, 'event')} of a model), which nobody has changed or marked {SCORED}"
        )
    if overruled:
        notes.append(f"left out the untouched proposals for {counted(overruled, 'recording')} that a person has scored")
    empty = [view for view in views if not _is_proposal(view) and not any(each.behaviour_marks for each in view)]
    if names := [view[0].items[0].clip.title for view in empty]:
        notes.append(f"watched, with no bout, and so teaching only background: {listed(names, most=MAX_LISTED)}")
    return notes


@dataclass
class _Merger:
    """Merges one recording after another, and keeps what speaks against learning from them."""

    selection: Selection
    completeness: Completeness | None
    behaviours: dict[str, set[str]]  # that each document or scorer has in any recording
    notes: list[str]
    conflicts: list[str] = field(default_factory=list)
    coverages: list[Coverage] = field(default_factory=list)  # of the recordings whose files state nothing

    def merge(self, view: Sequence[Scoring]) -> Recording:
        recording = replace(_without_annotations(_items(view)), subjects=self._subjects(view))
        if _is_proposal(view):
            return replace(recording, bouts=_in_order(self._bouts(view[0])), proposal=True)
        length = max(item.length for item in _items(view))
        stated = [stated_time(scoring, self.selection.subject, self.notes) for scoring in view]
        accounts = [self._account(scoring, time, length) for scoring, time in zip(view, stated, strict=True)]
        if conflict := first_conflict(accounts, recording.clip.title):
            self.conflicts.append(conflict)
            bouts = [bout for account in accounts for bout in account.bouts]
        else:
            bouts = join_bouts(accounts)
        recording = replace(recording, bouts=_in_order(bouts))

        if any(time is not None for time in stated):
            return replace(recording, scored=union(*filter(None, stated)))
        if self.completeness is Completeness.FULLY_ANNOTATED:
            return replace(recording, scored=union(*(subtract(ALL_TIME, scoring.gaps) for scoring in view)))
        if self.completeness is Completeness.EXAMPLES_ONLY:
            return replace(recording, scored=self._time_of_dropped_behaviours(view))
        self.coverages.append(Coverage.of(view, length))
        return replace(recording, scored=union(*(scoring.span for scoring in view)), inferred=True)

    def as_detected(self, scoring: Scoring) -> Recording:
        """The model's side, which knows nothing of a subject while it is unseen."""
        by_subject = defaultdict(list)
        for bout in self._bouts(scoring):
            by_subject[bout.subject].append(bout)
        bouts = [part for name, own in by_subject.items() for part in seen_bouts(own, scoring.seen(name))]
        known = {name: intersect(read, scoring.seen(name)) for name, read in scoring.time_read_by_subject.items()}
        return replace(
            _without_annotations(scoring.items),
            bouts=_in_order(bouts),
            scored=intersect(scoring.time_read, scoring.seen(self.selection.subject)),
            proposal=scoring.review is Review.UNTOUCHED,
            subjects=tuple(each._replace(scored=known.get(fold(each.name))) for each in self._subjects([scoring])),
        )

    def _subjects(self, view: Sequence[Scoring]) -> tuple[Subject, ...]:
        details: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for item in _items(view):
            details[item.listing.subject] += item.listing.details
        watched = [mark.subject for scoring in view for mark in scoring.scored_marks if mark.subject]
        acting = [mark.subject for scoring in view for mark in scoring.behaviour_marks] if watched else []
        subjects = []
        for name in {fold(name): name for name in (*acting, *watched, *details)}.values():
            if name and self.selection.subject and fold(name) != fold(self.selection.subject):
                continue
            own = (pair for spelling, pairs in details.items() if fold(spelling) == fold(name) for pair in pairs)
            scored = union(*(stated_time(scoring, name, []) or () for scoring in view)) if name and watched else None
            subjects.append(Subject(name, tuple(pair for pair in agreed_details(own) if pair[1]), scored))
        return tuple(subjects)

    def _bouts(self, scoring: Scoring) -> list[Bout]:
        distinct: dict[object, Bout] = {}
        for bout in map(self.selection.bout, filter(self.selection.keeps, scoring.behaviour_marks)):
            distinct.setdefault((bout.start, bout.end, bout.label, bout.subject), bout)
        return list(distinct.values())

    def _account(self, scoring: Scoring, stated: Intervals | None, length: float) -> Account:
        bouts = self._bouts(scoring)
        if stated is not None and scoring.review is not Review.BY_HAND:
            bouts = list(cut_to(bouts, stated))  # beyond that, they are still only the model's
        annotated = [(bout.start, bout.end) for bout in bouts]
        footage = ((0.0, length),)
        if stated is not None:
            known = intersect(union(stated, annotated), footage)
            return Account(scoring.name, bouts, self.behaviours[scoring.name], watched=known, limits=known)
        watched = union(annotated) if self.completeness is Completeness.EXAMPLES_ONLY else scoring.span
        return Account(scoring.name, bouts, {bout.label for bout in bouts}, watched=watched, limits=footage)

    def _time_of_dropped_behaviours(self, view: Sequence[Scoring]) -> Intervals:
        marks = filter(self.selection.has_subject, (mark for scoring in view for mark in scoring.behaviour_marks))
        return union((mark.start, mark.end) for mark in marks if not self.selection.has_label(mark))

    def objections(self, recordings: Sequence[Recording]) -> list[str]:
        objections = []
        if all(recording.proposal for recording in recordings):
            objections.append(f"the data holds only a model's proposals, which nobody has reviewed. {_HOW_TO_ACCEPT}")
        if self.conflicts:
            objections.append(conflict_message(self.conflicts))
        if self.completeness is None and (doubt := doubt_about(self.coverages)):
            objections.append(doubt)
        return objections


def _without_annotations(items: Sequence[Linked]) -> Recording:
    clip = items[0].clip
    groups = list(dict.fromkeys(item.listing.group for item in items if item.listing.group))
    splits = list(dict.fromkeys(item.listing.split for item in items if item.listing.split))
    if len(groups) > 1:
        raise DataError(
            f"{clip.name} is in the groups {listed(groups)}, but a recording is never split; "
            "if that column tells who acts, name it with --columns subject=NAME"
        )
    if len(splits) > 1:
        raise DataError(f"{clip.name} is in both train and test; a recording is never split")
    group, split = next(iter(groups), None), next(iter(splits), None)
    return Recording(clip, bouts=(), scored=(), group=group, split=split)


def _in_order(bouts: list[Bout]) -> tuple[Bout, ...]:
    return tuple(sorted(bouts, key=lambda bout: (bout.start, bout.end, bout.label)))
