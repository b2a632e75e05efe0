"""Finding the videos that tables and annotation files name, often by a path from another computer."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from kinelex.datasets.problems import listed
from kinelex.datasets.spelling import fold
from kinelex.errors import VideoError
from kinelex.video.kinds import find_videos, is_video, visible_entries

_MAX_DEPTH = 40
_NOT_FOUND = "was not found; put it beside the file, or name its folder with --videos"


class VideoMatch(NamedTuple):
    """A path for the video called `name`. If there is a `problem`, no video lies there."""

    name: str
    source: str
    problem: str | None = None


def is_url(name: str) -> bool:
    return bool(re.match(r"(?!file:)[a-z][a-z0-9+.-]{1,20}://", name, re.IGNORECASE))


def _local(name: str) -> str:
    path = re.sub(r"^file:(//(localhost)?(?=/)|/(?=\.))?", "", name).replace("\\", "/")
    return re.sub("^/(?=[A-Za-z]:/)", "", path)  # an address has a slash before the drive


def _parts(name: str) -> list[str]:
    return [fold(part) for part in _local(name).split("/") if part not in ("", ".")][-_MAX_DEPTH:]


def _exists(path: Path) -> bool:
    # Unlike Path's methods, these do not raise on a name that is too long or forbidden.
    return os.path.isfile(path) or os.path.isdir(path)  # noqa: PTH112, PTH113


def _shortest(path: Path) -> str:
    short = os.path.normpath(path)
    return short if short == str(path) or os.path.realpath(short) == os.path.realpath(path) else str(path)


class VideoFinder:
    """Looks under `videos`, beside the naming file, then below `data_folder`. Lists each folder once."""

    def __init__(self, videos: Path | None = None, data_folder: Path | None = None) -> None:
        self._videos = videos
        self._data_folder = data_folder
        self._folders: dict[Path, dict[str, list[Path]]] = {}
        self._located: dict[tuple[Path, tuple[str, ...]], VideoMatch] = {}
        self._claims: dict[tuple[Path, str, str], list[str]] = {}

    def locate(self, file: Path, names: Sequence[str]) -> VideoMatch:
        """The video that `file` calls by any of `names`; with no names, the one named like the file."""
        key = (file, tuple(names))
        if key not in self._located:
            self._located[key] = self._locate(file, names)
        return self._located[key]

    def _locate(self, file: Path, names: Sequence[str]) -> VideoMatch:
        shown = re.sub("(?<=://)[^/]*@", "", names[0]) if names else _stems(file)[-1]
        nowhere = os.path.join(file.parent, _local(shown).replace("\0", ""))  # noqa: PTH118 - keeps "./"
        if names and all(map(is_url, names)):
            return VideoMatch(shown, nowhere, "is a network address, which is never opened; download it first")
        unescaped = [unquote(name, errors="surrogateescape") for name in names]
        for name in dict.fromkeys([*names, *unescaped] or _stems(file)):
            found = [] if is_url(name) else self._search(file.parent, name, as_written=bool(names))
            if len(found) > 1:
                return VideoMatch(shown, nowhere, f"could be any of {listed(map(str, found), most=4)}")
            if found:
                source = _shortest(found[0])
                if self._is_taken(file, name, found[0]):
                    return VideoMatch(shown, nowhere, f"was not found, and {source} stands for another path")
                return VideoMatch(shown, source)
        return VideoMatch(shown, nowhere, _NOT_FOUND)

    def _is_taken(self, file: Path, name: str, video: Path) -> bool:
        """Whether a match by name would merge two videos of one computer, as cam1/a.mp4 and cam2/a.mp4."""
        folders = [part for part in _parts(name)[:-1] if part != ".."]
        if not folders:
            return False
        computer = folders[0] if re.match("/|[A-Za-z]:", _local(name)) else ""
        first = self._claims.setdefault((file, computer, str(video)), folders)
        return first != folders and folders[-1] != fold(video.absolute().parent.name)

    def _search(self, folder: Path, name: str, *, as_written: bool) -> list[Path]:
        roots = [self._videos, folder] if self._videos else [folder]
        if as_written and not _local(name).startswith("//"):  # Windows would ask the network for a share
            for path in (root / spelling for root in roots for spelling in (name, _local(name))):
                if "\0" not in name and _exists(path) and (not path.is_dir() or is_video(path)):
                    return [path]
        parts = _parts(name)
        for dropped in range(len(parts)):
            for root in roots:
                if found := self._follow(root, parts[dropped:]):
                    return found
        return self._anywhere(parts) if parts else []

    def _follow(self, root: Path, parts: list[str]) -> list[Path]:
        paths = [root]
        for part in parts:
            if part == "..":
                paths = [path / part for path in paths]
            else:
                paths = [entry for path in paths for entry in self._contents(path).get(part, ())]
        return [path for path in paths if _exists(path) and is_video(path)]

    def _contents(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._folders:
            try:
                self._folders[folder] = _by_name(visible_entries(folder))
            except VideoError:
                self._folders[folder] = {}
        return self._folders[folder]

    @cached_property
    def _by_tail(self) -> dict[tuple[str, ...], list[Path]]:
        """Every video below the searched folder, under each ending of its path."""
        root = self._videos or self._data_folder
        index = defaultdict(list)
        for name, paths in _by_name(list(find_videos(root)) if root else []).items():
            for path in paths:
                parts = (*map(fold, path.parent.parts), name)
                for dropped in range(len(parts)):
                    index[parts[dropped:]].append(path)
        return index

    def _anywhere(self, parts: list[str]) -> list[Path]:
        tails = (tuple(parts[dropped:]) for dropped in range(len(parts)))
        tail = next((tail for tail in tails if tail in self._by_tail), ())
        found = self._by_tail.get(tail, [])[:100]
        # Where there is a folder `walk`, its neighbour's run/1.avi is not the lost walk/1.avi.
        if len(found) == len(tail) == 1 < len(parts) and parts[-2] in self._contents(found[0].parent.parent):
            return []
        return found


def _by_name(paths: list[Path]) -> dict[str, list[Path]]:
    """Paths under their folded names, with and without the extension."""
    index = defaultdict(list)
    for path in paths:
        for name in {fold(path.name), fold(path.stem)}:
            index[name].append(path)
    return index


def _stems(file: Path) -> list[str]:
    """Names for the video of `day.txt`, `day.mp4.txt`, `day.audacity.txt` or `day_labels.txt`."""
    ending = r"(\.[a-z][a-z_-]*|[ _-](labels?|annotations?|events|frames|predictions|no.focal.subject))$"
    return [file.stem, re.sub(ending, "", file.stem, flags=re.IGNORECASE)]
