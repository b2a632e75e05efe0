"""Damage that shows only in a container's bytes. FFmpeg skips over it, or stops at it, without complaint."""

import os
import re
from typing import BinaryIO, NamedTuple

_SLACK = 32  # bytes; too few for a frame, but enough for a writer's careless padding
_SEGMENT, _CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
# What Matroska allows at the top, in a segment and in a cluster.
_ELEMENT = re.compile(
    b"[\xa0\xa3\xa7\xab\xaf\xbf\xe7\xec]|\x58\x54|\x1a\x45\xdf\xa3|\x11\x4d\x9b\x74|\x15\x49\xa9\x66|\x16\x54\xae\x6b"
    b"|\x1c\x53\xbb\x6b|\x19\x41\xa4\x69|\x10\x43\xa7\x70|\x12\x54\xc3\x67|" + _SEGMENT + b"|" + _CLUSTER
)
_FOUR_LETTERS = re.compile(rb"[\w ]{4}")
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


class _Chunk(NamedTuple):
    """Its whole `length` if known, and for one that holds others, where the first of them lies."""

    length: int | None
    inside: int | None = None


def _avi_chunk(head: bytes) -> _Chunk | None:
    if len(head) < 8 or not _FOUR_LETTERS.match(head):
        return None
    length = int.from_bytes(head[4:8], "little")
    return _Chunk(None, 12) if head[:4] in (b"RIFF", b"LIST") else _Chunk(8 + length + length % 2)


def _flv_chunk(head: bytes) -> _Chunk | None:
    is_tag = head[:1] in (b"\x08", b"\x09", b"\x12") and head[8:11] == bytes(3)
    return _Chunk(15 + int.from_bytes(head[1:4])) if is_tag else None


def _matroska_chunk(head: bytes) -> _Chunk | None:
    if not (found := _ELEMENT.match(head)):
        return None
    at = found.end()  # of the length, whose leading zeros say how many bytes it takes
    if at == len(head) or head[at] == 0:
        return None
    width = 9 - head[at].bit_length()
    unknown = (1 << 7 * width) - 1  # all ones: written live
    length = int.from_bytes(head[at : at + width]) & unknown
    inside = at + width if found[0] in (_SEGMENT, _CLUSTER) else None
    return _Chunk(None if length == unknown else at + width + length, inside)


_PARSERS = {"avi": _avi_chunk, "flv": _flv_chunk, "matroska": _matroska_chunk}
_BEFORE = {"avi": 8, "flv": 0}  # bytes from a frame's chunk to the position that FFmpeg gives; in Matroska it varies


class Integrity:
    """Follows a file's chain of chunks alongside the demuxer, and compares its length with what it declares."""

    def __init__(self, file: BinaryIO, container_format: str) -> None:
        self._file, self._format, self._size = file, container_format.split(",")[0], file.seek(0, os.SEEK_END)
        self._parse, self._before = _PARSERS.get(self._format), _BEFORE.get(self._format)
        self._end = self._declared_end()
        self.restart()

    def restart(self) -> None:
        """Call before reading from another place."""
        self._at: int | None = None  # the next chunk, while the chain is being followed
        self._is_first = True

    def leads_to(self, position: int | None) -> bool:
        """Whether whole chunks lead from the previous packet to the one at `position`."""
        if self._parse is None or position is None or 0 < self._end <= position:  # trailing bytes may hold old frames
            return True
        if self._before is None:
            return self._leads_past(position)
        return self._leads_to_chunk(position - self._before)

    def _leads_past(self, position: int) -> bool:
        """Where a packet's own chunk cannot be found from its position, the chain is followed from the file's start."""
        if self._is_first:
            self._at, self._is_first = self._walk(0, position, leap=True), False
            return True
        if self._at is None:
            return True
        self._at = self._walk(self._at, position)
        return self._at is not None

    def _leads_to_chunk(self, own: int) -> bool:
        assert self._parse is not None
        at = self._at
        self._at = own if own >= 0 and self._parse(self._read(own, 16)) else None
        if at is None or self._at is None or own <= at:
            return True
        end = self._walk(at, own - _SLACK)
        return end is not None and end <= own + _SLACK

    def ends_badly(self, more_is_claimed: bool) -> bool:
        """Whether the file stops inside a chunk or, if `more_is_claimed`, goes on with something other than chunks."""
        if self._at is None:
            return more_is_claimed and self._format != "mov" and self.ends_in_zeros()
        end = self._walk(self._at, (self._end or self._size) - _SLACK)
        return more_is_claimed if end is None else end > self._size + 1

    def ends_in_zeros(self) -> bool:
        """Whether the file ends as an interrupted download does."""
        return not any(self._read(max(self._size - 4096, 0), 4096))

    def is_cut_off(self) -> bool:
        """Whether the file is shorter than its container declares."""
        return self._end > self._size + (self._format == "avi")  # whose last pad byte is optional

    def _read(self, at: int, length: int) -> bytes:
        self._file.seek(min(at, self._size))
        return self._file.read(length)

    def _walk(self, at: int, stop: int, leap: bool = False) -> int | None:
        """The first chunk from `stop` on, or None if the chain breaks. `leap` passes over groups that end earlier."""
        assert self._parse is not None
        while at < stop:
            if (chunk := self._parse(self._read(at, 16))) is None:
                return None
            passes = chunk.inside is None or (leap and chunk.length and at + chunk.length <= stop)
            if (step := chunk.length if passes else chunk.inside) is None:
                return None
            at += step
        return at

    def _declared_end(self) -> int:
        """Where the container says that the file ends, or 0 if it does not."""
        head, end = self._read(0, 4096), 0
        if self._format == "avi":
            while (head := self._read(end, 8))[:4] == b"RIFF":  # files over 1 GB hold several
                if (length := int.from_bytes(head[4:], "little")) in (0, 0xFFFFFFFF):  # written to a pipe
                    break
                end += 8 + length + length % 2
        elif self._format == "mov":
            while end < self._size:
                head = self._read(end, 16)
                length = int.from_bytes(head[8:] if head[:4] == b"\0\0\0\1" else head[:4])
                if length < 8 or (end + length > self._size and head[4:8] not in (b"mdat", b"moof", b"moov")):
                    break  # a box that runs to the end, or trailing bytes
                end += length
        elif self._format == "matroska" and (at := head.find(_SEGMENT)) >= 0:
            segment = _matroska_chunk(head[at:])
            end = at + segment.length if segment and segment.length else 0
        elif self._format == "asf" and (at := head.find(_ASF_PROPERTIES)) >= 0:
            is_broadcast = int.from_bytes(head[at + 88 : at + 89]) & 1  # then the size means nothing
            end = 0 if is_broadcast else int.from_bytes(head[at + 40 : at + 48], "little")
        elif self._format == "mpegts":
            length, sync_at = (188, 0) if head[:1] == b"G" else (192, 4)  # camcorders put a time before each packet
            last = self._size - self._size % length
            end = last + length if self._read(last + sync_at, 1) == b"G" else 0
        return end
