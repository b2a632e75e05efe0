"""The views that are labelled, and stretches of them."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from kinelex._utils.parallel import map_threads
from kinelex.datasets.writing import link
from kinelex.errors import SettingError, VideoError
from kinelex.labelling.marks import ViewKey
from kinelex.types import Clip, Crop
from kinelex.video import VideoInfo, header, probe
from kinelex.video.source import known_rate

DECIMALS = 4  # of a time in the table


@dataclass(frozen=True, eq=False)
class OpenView:
    """A view that can be read, from `start` to `end`. `info` is of its whole video."""

    clip: Clip
    key: ViewKey
    info: VideoInfo
    fps: float
    start: float
    end: float

    @property
    def id(self) -> str:
        """The same in every run."""
        return hashlib.sha256(repr(tuple(self.key)).encode()).hexdigest()[:12]


class Stretch(NamedTuple):
    view: OpenView
    start: float
    end: float

    @property
    def clip(self) -> Clip:
        return replace(self.view.clip, start=self.start, end=self.end)


def key_of(clip: Clip, table: Path) -> ViewKey:
    if clip.path is None:
        raise SettingError("labels name their video by its path, so frames in memory cannot be labelled")
    return ViewKey(link(clip, table), str(clip.crop or ""), clip.subject or "")


def is_whole(clip: Clip) -> bool:
    return not (clip.crop or clip.subject)


def in_regions(clips: Iterable[Clip], regions: Mapping[str, Crop]) -> Iterator[Clip]:
    for clip in clips:
        if regions and is_whole(clip):
            yield from (replace(clip, crop=crop, subject=name) for name, crop in regions.items())
        else:
            yield clip


def open_views(clips: Iterable[Clip], table: Path) -> tuple[list[OpenView], list[str]]:
    """The views that can be read, and what is wrong with the others."""
    keyed = [(key_of(clip, table), clip) for clip in clips]
    by_key = dict(keyed)
    videos = {key.path: clip for key, clip in by_key.items()}
    infos = dict(zip(videos, map_threads(_info, list(videos.values())), strict=True))
    views = []
    problems = [
        f"{clip.title}: all but the last of its parts, since only one part of a video can be labelled; give it whole"
        for key, clip in keyed
        if not _covers(by_key[key], clip)
    ]
    for key, clip in by_key.items():
        info, crop = infos[key.path], clip.crop
        if isinstance(info, VideoError):
            problems.append(str(info))
        elif not info.fps or not info.duration:
            problems.append(f"{clip.name}: its length cannot be read")
        elif crop and (crop.x + crop.width > info.width or crop.y + crop.height > info.height):
            problems.append(f"{clip.name}: the region {crop} does not fit its picture of {info.width}×{info.height}")
        elif (clip.start or 0.0) >= info.duration:
            problems.append(f"{clip.name}: it ends before the start at {clip.start} s")
        else:
            end = round(min(info.duration, clip.end or math.inf), DECIMALS)
            views.append(OpenView(clip, key, info, info.fps, clip.start or 0.0, end))
    if not views:
        raise VideoError("\n  ".join(["there is no video to label:", *problems]))
    return views, [f"Left out: {problem}" for problem in dict.fromkeys(problems)]


def _covers(clip: Clip, other: Clip) -> bool:
    return (clip.start or 0.0) <= (other.start or 0.0) and (other.end or math.inf) <= (clip.end or math.inf)


def _info(clip: Clip) -> VideoInfo | VideoError:
    whole = Clip(clip.source, fps=clip.fps)
    try:
        claimed = header(whole)
        info = claimed if claimed.duration else probe(whole)
        known_rate(clip.name, info.fps)
    except VideoError as error:
        return error
    return info
