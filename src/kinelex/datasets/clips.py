"""Examples, from listings that each give a whole clip its label."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kinelex.datasets.dataset import SCORED, Dataset, Example
from kinelex.datasets.listings import Listing, ReadContext, is_scored
from kinelex.datasets.problems import quoted
from kinelex.datasets.recordings.conflicts import conflict_message
from kinelex.datasets.recordings.linking import by_view, check_grouping, link_video, missing_videos, settle_groups
from kinelex.datasets.selection import Selection
from kinelex.datasets.spelling import fold
from kinelex.datasets.subjects import by_subject
from kinelex.datasets.videos.names import NamePattern
from kinelex.errors import DataError

if TYPE_CHECKING:
    from kinelex.subjects.views import Views


def examples_of(
    listings: Sequence[Listing],
    selection: Selection,
    pattern: NamePattern | None,
    context: ReadContext,
    views: "Views | None",
) -> Dataset:
    """The examples, with the notes and objections that arise on the way."""
    notes = [
        f"{listing.origin}: skipped, as {SCORED} marks time in recordings and is no class"
        for listing in listings
        if is_scored(listing.marks[0].label)
    ]
    wanted = [each for each in listings if selection.has_scorer(each.scorer) and selection.keeps(each.marks[0])]
    if not wanted:
        raise DataError("\n".join(["no labelled clips are left", *notes[:5]]))
    items = [link_video(listing, context) for listing in wanted]
    items = by_subject(items, views, selection.subject, all_watched=False)
    settle_groups(items, pattern)
    check_grouping([[item] for item in items], notes)

    conflicts = []
    repeats = set()
    for first, *others in by_view(items):
        for other in others:
            if fold(other.listing.scorer) == fold(first.listing.scorer):
                continue
            if fold(other.listing.marks[0].label) == fold(first.listing.marks[0].label):
                repeats.add(other.listing.origin)
            else:
                conflicts.append(
                    f"{_name(first.listing)} and {_name(other.listing)} label {first.clip.name} differently"
                )
    examples = []
    for item in items:
        listing = item.listing
        if listing.origin not in repeats:
            label = selection.bout(listing.marks[0]).label
            examples.append(Example(item.clip, label, listing.group, listing.split, listing.origin))
    return Dataset(
        examples=tuple(examples),
        missing=tuple(missing_videos(items).items()),
        notes=tuple(notes),
        objections=(conflict_message(conflicts),) if conflicts else (),
    )


def _name(listing: Listing) -> str:
    return f"{listing.origin} (scorer {quoted(listing.scorer)})"
