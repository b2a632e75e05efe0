"""Which view an annotation or a row is about: its subject picks one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from kinelex._utils.parallel import map_threads
from kinelex._utils.progress import warn
from kinelex._utils.tables import counted
from kinelex.datasets.listings import Mark, actor_of, is_scored
from kinelex.datasets.problems import Problems, listed, quoted
from kinelex.datasets.recordings.linking import Linked, by_view
from kinelex.datasets.spelling import fold
from kinelex.errors import DataError, VideoError
from kinelex.types import Clip, Crop

if TYPE_CHECKING:
    from kinelex.subjects.views import Views

_MOST_NAMES = 100  # that a message lists


def named(clip: Clip, subjects: Collection[str], views: "Views | None") -> Clip:
    """A clip under the name that its rows' `subjects` give it, if they agree on one and mean no part of it."""
    if views and not clip.crop and (views.grid or views.tracks or len(views.crops) > 1):
        return clip
    if views and (views.follow or 1) > 1:  # those of the region `cage` are `cage-1`, `cage-2`…
        subjects = [re.sub("(^|-)[0-9]+$", "", name) for name in subjects if re.search("(^|-)[0-9]+$", name)]
    if len(set(map(fold, subjects))) != 1:
        return clip
    return replace(clip, subject=min(subjects) or None)


def views_of(clips: Sequence[Clip], views: "Views") -> list[list[Clip]]:
    """Each clip's views. One that cannot be divided stays whole, and fails where it is read, not here."""
    by_video = defaultdict(list)
    for clip in clips:
        by_video[clip.name, clip.fps].append(clip)
    mapper = map_threads if views.follows else map
    found: dict[Clip, list[Clip]] = {}
    for own in mapper(partial(_views_in_video, views), list(by_video.values())):
        found |= own
    return [found[clip] for clip in clips]


def _views_in_video(views: "Views", clips: Sequence[Clip]) -> dict[Clip, list[Clip]]:
    found: dict[Clip, list[Clip]] = {clip: [] for clip in clips}
    try:
        regions = [(clip, region) for clip in clips for region in views.regions(clip)]
        for (clip, _), own in zip(regions, views.within([region for _, region in regions]), strict=True):
            found[clip] += own
    except VideoError as error:
        warn(f"cannot find the views of {error}")
        return {clip: [clip] for clip in clips}
    return found


def pick(subject: str, views: Sequence[Clip]) -> Clip:
    """The view of this name. A lone view needs none."""
    if not views:
        raise DataError("no subject is seen in its video")
    if len(views) == 1 and not (subject and views[0].subject):
        return views[0]
    for view in views:
        if subject and fold(view.subject or "") == fold(subject):
            return view
    if not (names := [view.subject for view in views if view.subject]):
        raise DataError("no view has a name to pick it by; name the regions, as in --crop left=0,0,320,240")
    fault = f"the subject {quoted(subject)} has no view" if subject else "the subject is not given"
    raise DataError(f"{fault}; the views of {views[0].name} are {listed(names, most=_MOST_NAMES)}")


def counted_views(views: Sequence[Clip]) -> str:
    """`3 recordings`, or `8 views of 2 videos` where several subjects or regions share one."""
    videos = len({view.path or id(view.source) for view in views})
    if len({(view.path or id(view.source), view.crop, view.subject) for view in views}) == videos:
        return counted(len(views), "recording")
    return f"{counted(len(views), 'view')} of {counted(videos, 'video')}"


def by_subject(
    items: Sequence[Linked], views: "Views | None", subject: str | None, *, all_watched: bool
) -> list[Linked]:
    """An item for each listing and each view that it speaks of, or only for the view of one `subject`.

    With `all_watched`, a listing also speaks of the views that it does not name.
    """
    if not (views and (views.crops or views.grid)):
        items = list(_into_named_crops(items))
    groups = by_view(items)
    if views is None or not views.divides:  # subjects merge, and only a crop that is one subject's own takes its name
        for group in groups:
            names = {item.listing.subject for item in group if item.listing.crop} - {""}
            for item in group:
                item.clip = named(item.clip, names, views)
        return list(items)
    divided = [item for item in items if not item.found]
    groups = [group for group in groups if group[0].found]
    clips = [named(group[0].clip, _subjects_in(group), views) for group in groups]
    with Problems() as problems:
        for group, own_views in zip(groups, views_of(clips, views), strict=True):
            shares_group = len({item.listing.group for item in group}) == 1
            for item in group:
                divided += _divide(item, own_views, subject, problems, all_watched, shares_group)
    return divided


def _into_named_crops(items: Sequence[Linked]) -> Iterator[Linked]:
    """A row without a crop is about the crop that its subject names, or if it only marks time, about all of them."""
    crops: dict[tuple[str, str], dict[str, Crop]] = defaultdict(dict)
    for item in items:
        if item.listing.crop and item.listing.subject and not item.listing.whole_clip:
            crops[item.listing.document, item.clip.name][fold(item.listing.subject)] = item.listing.crop
    for item in items:
        listing = item.listing
        by_name = {} if listing.crop else crops.get((listing.document, item.clip.name), {})
        if fold(listing.subject) in by_name:
            own = [by_name[fold(listing.subject)]]
        elif by_name and not listing.subject and listing.marks and all(is_scored(m.label) for m in listing.marks):
            own = list(dict.fromkeys(by_name.values()))
        else:
            yield item
            continue
        for crop in own:
            yield replace(item, clip=replace(item.clip, crop=crop), listing=replace(listing, crop=crop))


def _subjects_in(items: Iterable[Linked]) -> set[str]:
    names = {item.listing.subject for item in items}
    names |= {actor_of(mark) for item in items for mark in item.listing.marks}
    return names - {""}


def _divide(
    item: Linked, views: Sequence[Clip], only: str | None, problems: Problems, all_watched: bool, shares_group: bool
) -> Iterator[Linked]:
    listing = item.listing
    marks: dict[Clip, list[Mark]] = {}
    for_all = []
    for mark in listing.marks:
        subject = actor_of(mark) or listing.subject
        if not subject and is_scored(mark.label):
            for_all.append(mark)
        elif not (only and subject and fold(subject) != fold(only)):
            with problems.at(mark.origin):
                if listing.subject and fold(subject) != fold(listing.subject):
                    raise DataError(f"this is the record of {quoted(listing.subject)}, not of {quoted(subject)}")
                marks.setdefault(pick(subject, views), []).append(mark)
    if listing.subject and not listing.marks:
        with problems.at(listing.origin):
            marks[pick(listing.subject, views)] = []
    states_time = bool(for_all or listing.watched or listing.stamp) and not listing.subject
    fills_in = all_watched and not (listing.whole_clip or listing.stamp or listing.watched)
    for view in views:
        if only and view.subject and fold(view.subject) != fold(only):
            continue
        if view in marks:
            yield replace(item, clip=view, listing=replace(listing, marks=[*marks[view], *for_all]))
        elif states_time or fills_in:
            group = listing.group if shares_group else None
            yield replace(item, clip=view, listing=replace(listing, marks=list(for_all), group=group))
