"""The videos of a page: what it calls them, how it links them, and which get a preview."""

import math
import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from kinelex._utils.tables import clock
from kinelex.datasets.videos.locate import is_url
from kinelex.datasets.writing import link
from kinelex.features.points import Video
from kinelex.report.previews import clip_preview, make_previews
from kinelex.types import Clip, PathLike
from kinelex.video.addresses import redacted

MOST_PREVIEWS = 900
_BOX_STEP, _BOX_SECONDS = 0.2, 6.0  # a followed box is given this often, and for no longer than this


def in_turns[Item](lists: Iterable[Sequence[Item]]) -> list[Item]:
    """The first of each list, then the second of each, and so on."""
    return [item for turn in zip_longest(*lists) for item in turn if item is not None]


def _file(video: Video) -> Path | None:
    name = video.path if isinstance(video, Clip) else video.name
    return Path(os.path.abspath(name)) if name and not is_url(name) else None  # noqa: PTH100


def _end(video: Video) -> float | None:
    return round(float(video.end), 3) if video.end and video.end < math.inf else None


def _box(video: Video) -> dict[str, Any] | None:
    """Where a view lies: its `size`, and its top left `corners`, of which a followed one has one each `step`."""
    if not isinstance(video, Clip):
        return None
    if video.focus:
        start, side = video.start or 0.0, video.focus.side
        seconds = min((video.end or math.inf) - start, _BOX_SECONDS)
        x, y, _ = video.focus.pose(start + _BOX_STEP * np.arange(math.ceil(seconds / _BOX_STEP) + 1))
        corners = (np.column_stack([x, y]) - side / 2).round().astype(int).tolist()
        return {"size": [round(side)] * 2, "corners": corners, "step": _BOX_STEP}
    return {"size": video.crop[2:], "corners": [video.crop[:2]]} if video.crop else None


class Media:
    """Numbers the videos that a page shows. Names leave out the folder that they all share."""

    def __init__(self, page: PathLike, videos: Iterable[Video]) -> None:
        self._page = page
        try:
            self._folder: str | None = os.path.commonpath([file.parent for file in map(_file, videos) if file])
        except ValueError:  # no files, or files on several drives
            self._folder = None
        self._numbers: dict[Hashable, int] = {}
        self._videos: list[Video] = []
        self._previews: dict[int, str] = {}

    def name(self, video: Video) -> str:
        if file := _file(video):
            return file.relative_to(self._folder).as_posix() if self._folder else file.name
        return redacted(video.name) or "<features>"

    def title(self, video: Video) -> str:
        """The name, and which part of the video it is."""
        if not isinstance(video, Clip):
            return self.name(video)
        span = f"{clock(video.start or 0)}–{clock(end) if (end := _end(video)) else 'end'}"
        title = self.name(video) + video.title.removeprefix(video.name)
        return f"{title}, {span}" if video.start or video.end else title

    def tidied(self, message: str, video: Video) -> str:
        """A message about a video, without the path that it starts with."""
        return redacted(message.removeprefix(f"{video.name}: ").replace(video.name, self.name(video)))

    def number(self, video: Video) -> int:
        key: Hashable = id(video)
        if isinstance(video, Clip):
            key = (video.path or id(video.source), video.start, video.end, video.crop, video.subject)
        if key not in self._numbers:
            self._numbers[key] = len(self._videos)
            self._videos.append(video)
        return self._numbers[key]

    def part(self, clip: Clip, start: float, end: float) -> int:
        """The number of an interval of a recording."""
        return self.number(replace(clip, start=max(start, 0.0), end=max(end, start + 1e-3)))

    def preview(self, numbers: Iterable[int]) -> None:
        """Make previews of these videos, the first being the most wanted."""
        clips = {n: video for n in numbers if isinstance(video := self._videos[n], Clip) and not is_url(video.name)}
        wanted = list(clips)[:MOST_PREVIEWS]
        made = make_previews(clip_preview, [clips[number] for number in wanted])
        self._previews |= {number: preview for number, preview in zip(wanted, made, strict=True) if preview}

    def _link(self, clip: Clip) -> str | None:
        file = _file(clip)
        return quote(os.fsencode(link(clip, self._page))) if file and os.path.isfile(file) else None  # noqa: PTH113

    def for_script(self) -> dict[str, Any]:
        """`files` are `[name, link]`, and `videos` are `[file's number, start, end]`. `boxes` has the views."""
        numbers: dict[Hashable, int] = {}
        files: list[list[str | None]] = []
        videos = []
        for video in self._videos:
            clip = video if isinstance(video, Clip) else None
            key = (clip.title, clip.crop) if clip else (video.name, "features")
            if key not in numbers:
                numbers[key] = len(files)
                name = self.title(replace(clip, start=None, end=None) if clip else video)
                files.append([name, self._link(clip) if clip else None])
            videos.append([numbers[key], round(float(video.start or 0), 3), _end(video)])
        boxes = {number: box for number, video in enumerate(self._videos) if (box := _box(video))}
        return {"files": files, "videos": videos, "boxes": boxes, "previews": self._previews}
