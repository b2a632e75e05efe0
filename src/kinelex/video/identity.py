"""Knowing a video again: by its bytes, or more cheaply by its files' sizes and times of change."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from kinelex.errors import VideoError
from kinelex.types import Array, Clip
from kinelex.video.kinds import frame_files

_REMEMBER_FROM = 2**24  # bytes; smaller files are hashed anew each time

Stamp = tuple[int, ...]


@dataclass(frozen=True)
class Identity:
    """A video's `digest`, and the stamps that its files had before that was taken."""

    digest: str
    stamps: tuple[tuple[Path, Stamp], ...] = ()

    def key(self, clip: Clip) -> tuple[object, ...]:
        """All that decides which frames a clip of this video has."""
        suffix = Path(clip.name).suffix.lower()  # which can decide how the bytes are read
        return self.digest, suffix, clip.start, clip.end, clip.fps, clip.crop, clip.focus and clip.focus.digest

    def is_current(self) -> bool:
        """Whether what was read since is what the digest stands for."""
        try:
            return all(_stamp(file) == stamp for file, stamp in self.stamps)
        except OSError:
            return False


def identify(video: Clip, *, by_content: bool = True) -> Identity | None:
    """The same digest for two videos exactly when their bytes are the same. None for one that cannot be read.

    Without `by_content` the digest is of the paths and stamps, which takes no time even for hundreds of hours.
    """
    if video.path is None:
        return Identity(_hash_array(np.ascontiguousarray(video.source))) if by_content else None
    try:
        stamps = tuple((file.resolve(), _stamp(file)) for file in _source_files(Path(video.path)))
        parts = [_hash_file(*pair) if by_content else repr(pair).encode() for pair in stamps]
    except OSError, VideoError:  # reading it will say why
        return None
    return Identity(hashlib.sha256(b"".join(parts)).hexdigest(), stamps) if stamps else None


def _source_files(path: Path) -> list[Path]:
    if path.is_dir():
        return frame_files(path)
    return [path] if path.is_file() else []


def _stamp(file: Path) -> Stamp:
    """A file's size, and what else changes whenever its bytes do."""
    stat = file.stat()
    return stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns


def _hash_array(frames: Array) -> str:
    digest = hashlib.sha256(f"{frames.dtype}{frames.shape}".encode())
    if frames.dtype.kind in "buif" and frames.size:
        digest.update(frames.data)
    return digest.hexdigest()


def _hash_file(path: Path, stamp: Stamp) -> bytes:
    hash_bytes = _remembered_hash if stamp[0] > _REMEMBER_FROM else _remembered_hash.__wrapped__
    return hash_bytes(path, stamp)


@lru_cache(maxsize=1024)
def _remembered_hash(path: Path, stamp: Stamp) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
