"""The tracker's results in the user's cache."""

from dataclasses import dataclass
from itertools import count

import numpy as np

from kinelex._utils.archive import FileKind, stored
from kinelex._utils.cache import code_version, user_cache
from kinelex.subjects.pages import Pages
from kinelex.subjects.tracks import POSE_FIELDS, Track, Tracks, poses_of
from kinelex.types import Array, Clip
from kinelex.video.identity import identify

_ENTRY_PAGES = 4


@stored("Entry", "times poses seen doubtful guessed is_last")
@dataclass(frozen=True)
class _Entry:
    """A stretch. `poses` are `(subjects, 4, t)`, and 0 where a subject is not seen, since archives hold no NaN."""

    times: Array
    poses: Array
    seen: Array
    doubtful: Array
    guessed: int
    is_last: bool


_KIND = FileKind("tracks", 1, [_Entry])


class TrackCache:
    """The entries of one video's regions, each with `subjects` subjects."""

    def __init__(self, video: Clip, subjects: int, *, enabled: bool) -> None:
        self._identity = identify(video, by_content=video.path is None) if enabled else None
        self._subjects = int(subjects)

    def load(self, clip: Clip) -> Tracks | None:
        if self._identity is None:
            return None
        cache, paths = user_cache("windows"), [Pages() for _ in range(self._subjects)]
        for first_page in count(0, _ENTRY_PAGES):
            entry = cache.load(_KIND, self._key(clip, first_page))
            if entry is None:
                return None
            poses = np.where(entry.seen[:, None], entry.poses, np.nan)
            for path, (x, y, angle, length), doubtful in zip(paths, poses, entry.doubtful, strict=True):
                path.append(poses_of(entry.times, x, y, angle, length, doubtful))
            if entry.is_last:
                break
        subjects = tuple(Track.of(str(number), path) for number, path in enumerate(paths, 1))
        return Tracks(clip, subjects, guessed=entry.guessed)

    def store(self, tracks: Tracks) -> None:
        if self._identity is None or tracks.error or not self._identity.is_current():
            return
        cache, pages = user_cache("windows"), len(tracks.subjects[0].pages)
        for first_page in range(0, pages, _ENTRY_PAGES):
            numbers = range(first_page, min(first_page + _ENTRY_PAGES, pages))
            rows = np.stack([np.concatenate([own.pages[number] for number in numbers]) for own in tracks])
            entry = _Entry(
                times=rows["time"][0],
                poses=np.nan_to_num(np.stack([rows[name] for name in POSE_FIELDS], axis=1)),
                seen=np.isfinite(rows["x"]),
                doubtful=rows["doubtful"],
                guessed=tracks.guessed,
                is_last=numbers.stop == pages,
            )
            cache.store(_KIND, self._key(tracks.clip, first_page), entry, rows.nbytes)

    def _key(self, clip: Clip, first_page: int) -> object:
        assert self._identity is not None
        return self._identity.key(clip), self._subjects, code_version("subjects"), first_page
