"""Standard input as a file that FFmpeg can read."""

import io
import os
import shutil
import tempfile
from typing import IO

from kinelex.errors import VideoError

_BEFORE_CONTENT = (b"ftyp", b"free", b"wide", b"skip", b"uuid")  # boxes that may open an MP4 or MOV file
_LARGEST_BOX = 2**20


class _Pipe(io.RawIOBase):
    """Standard input, whose `head` has been read already. It takes no lock, which would hold up Python's exit."""

    def __init__(self, head: bytes) -> None:
        self._head = io.BytesIO(head)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        return self._head.read(size) or os.read(0, size)


def standard_input() -> IO[bytes] | io.RawIOBase:
    """An ordinary MP4 has its index at the end, and nothing in it can be decoded before. It is stored for a while."""
    head = box = _read(8)
    while box[4:] in _BEFORE_CONTENT and 8 <= (length := int.from_bytes(box[:4])) <= _LARGEST_BOX:
        content = _read(length - 8)
        box = _read(8)
        head += content + box
    if box[4:] != b"mdat":
        return _Pipe(head)
    try:
        stored = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as its container
        shutil.copyfileobj(_Pipe(head), stored)
        stored.seek(0)
    except OSError as error:
        raise VideoError(
            f"-: this MP4 has its index at the end, and cannot be stored until that comes ({error.strerror}); "
            "give the file's name instead"
        ) from error
    return stored


def _read(size: int) -> bytes:
    data = b""
    while len(data) < size and (more := os.read(0, size - len(data))):
        data += more
    return data
