"""Features set aside between a job's two passes, so that it decodes once and its memory does not grow."""

import mmap
import pickle
import tempfile
import weakref
from typing import IO, NamedTuple

from kinelex.features.points import Features

_CAP = 2**31  # bytes


class SpillFile:
    """A temporary file without a name: no other program reaches it, and even a killed job leaves nothing behind."""

    def __init__(self) -> None:
        self.file: IO[bytes] | None = None
        self._used = 0

    def put(self, streams: tuple[Features, ...]) -> "Spilled | None":
        """None where there is no room, and the video has to be read again."""
        if self._used + sum(features.nbytes for features in streams) > _CAP:
            return None
        try:
            if self.file is None:
                self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self.file.close)
            start = self.file.seek(self._used)
            content = pickle.dumps(streams, pickle.HIGHEST_PROTOCOL)
            if self.file.write(content) < len(content):
                raise OSError("the disk is full")
        except OSError:
            self._used = _CAP
            return None
        self._used += len(content) + -len(content) % mmap.ALLOCATIONGRANULARITY
        return Spilled(self, start, len(content))


class Spilled(NamedTuple):
    owner: SpillFile
    start: int
    length: int

    def load(self) -> tuple[Features, ...]:
        """Mapping the file needs no position in it, so threads and forks can do this at once."""
        assert self.owner.file is not None
        with mmap.mmap(self.owner.file.fileno(), self.length, access=mmap.ACCESS_READ, offset=self.start) as content:
            streams: tuple[Features, ...] = pickle.loads(content)
        return streams
