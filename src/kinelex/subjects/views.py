"""What to analyse in each video: the whole picture, named regions, or boxes that follow subjects."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from kinelex import video as videos
from kinelex._utils.progress import warn
from kinelex._utils.validation import require
from kinelex.subjects.focus import Course, Focus
from kinelex.subjects.regions import Region, grid_cells, parse_grid, parse_regions
from kinelex.types import Clip, Crop, PathLike, as_clip

if TYPE_CHECKING:
    from kinelex.subjects.tracks import Tracks

_MOSTLY_SEEN = 0.9


class Views:
    """Divides videos into views, each a `Clip` with a `subject` name.

    Args:
        crops: Regions, as `{"left": (0, 0, 320, 240)}`, or as a list of crops or of texts such as `left=0,0,320,240`.
        grid: Rows and columns, as `"4x6"` or `(4, 6)`, over the picture or within the one crop.
        follow: The number of subjects to follow in each region.
        tracks: A file or folder of tracks to follow instead, by kinelex, SLEAP or DeepLabCut.
        cache: Keep the tracker's results in the cache.
    """

    def __init__(
        self,
        crops: Mapping[str, Any] | Iterable[Any] = (),
        *,
        grid: str | tuple[int, int] | None = None,
        follow: int | None = None,
        tracks: PathLike | None = None,
        cache: bool = True,
    ) -> None:
        self.crops = parse_regions(crops)
        self.grid = None if grid is None else parse_grid(grid)
        self.follow = follow
        self.tracks = tracks
        self.cache = cache
        require(follow is None or tracks is None, "give either --follow or --tracks")
        require(self.grid is None or len(self.crops) < 2, "a --grid lies over the picture or within one --crop")

    @property
    def follows(self) -> bool:
        return self.follow is not None or self.tracks is not None

    @property
    def divides(self) -> bool:
        """Whether it gives anything but one view without a name."""
        return self.follows or bool(self.grid) or len(self.crops) > 1 or any(region.name for region in self.crops)

    def unfollowed(self) -> "Views":
        """The same regions, whose views take no time to find."""
        regions = copy(self)
        regions.follow = regions.tracks = None
        return regions

    def of(self, video: Clip | PathLike) -> list[Clip]:
        """The views of one video."""
        return [view for own in self.within(self.regions(as_clip(video))) for view in own]

    def regions(self, clip: Clip) -> list[Clip]:
        """A clip's regions. Its own crop stands in for the `crops`, and is not divided if it has a name."""
        if clip.crop and clip.subject:
            return [clip]
        regions = self._regions(clip, self.crops)
        if clip.crop:
            same = [region for region in regions if region.crop == clip.crop]
            regions = same or self._regions(clip, [Region(None, clip.crop)])
        if len(regions) == 1 and not regions[0].name:
            return [replace(clip, crop=regions[0].crop)]
        return [replace(clip, crop=crop, subject=name) for name, crop in regions] or [clip]

    def _regions(self, clip: Clip, crops: list[Region]) -> list[Region]:
        if self.grid is None:
            return crops
        if crops:
            area = crops[0].crop
        else:
            picture = videos.header(clip)
            area = Crop(0, 0, picture.width, picture.height)
        return [Region(name, cell.of(area)) for name, cell in grid_cells(*self.grid).items()]

    def within(self, regions: Sequence[Clip]) -> list[list[Clip]]:
        """The views in each of one video's regions: the region itself, or a box for each of its subjects."""
        if not self.follows:
            return [[region] for region in regions]
        return [_followed(tracks) for tracks in self.tracks_in(regions)]

    def tracks_in(self, regions: Sequence[Clip]) -> list["Tracks"]:
        """The tracks in each of one video's regions, with a name for each subject that no other has."""
        if self.tracks is not None:
            from kinelex.subjects.reading import read_regions

            return read_regions(self.tracks, regions)
        from kinelex.subjects.following import track_regions

        count: Any = self.follow
        found = track_regions(regions[0], [region.crop for region in regions], count, cache=self.cache)
        named = []
        for number, (region, tracks) in enumerate(zip(regions, found, strict=True), 1):
            name = region.subject or (f"region{number}" if len(regions) > 1 else None)
            named.append(replace(tracks.within(name) if name else tracks, clip=region))
        names = [name for tracks in named for name in tracks.names]
        require(len(set(names)) == len(names), f"{regions[0].name}: two regions have the same name; give each its own")
        return named


def _followed(tracks: "Tracks") -> list[Clip]:
    views = []
    courses = {subject.name: Course(subject.bridged()) for subject in tracks if subject.seen_share}
    for name in tracks.names:
        view, course = replace(tracks.clip, subject=name), courses.get(name)
        if course is None or not np.isfinite(course.track.body_length):
            warn(f"{view.title}: this subject is never seen, so it has no view and no results")
            continue
        if (seen := course.track.seen_share) < _MOSTLY_SEEN:
            warn(f"{view.title}: this subject is seen in only {seen:.0%} of the frames")
        companions = tuple(other for other in courses.values() if other is not course)
        views.append(replace(view, focus=Focus(course, companions)))
    return views
