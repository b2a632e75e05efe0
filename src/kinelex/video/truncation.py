"""Whether a file is shorter than its container declares. FFmpeg decodes such a file without complaint."""

from pathlib import Path
from typing import BinaryIO


def is_cut_off(path: Path, container_format: str) -> bool:
    size = path.stat().st_size
    with path.open("rb") as file:
        if container_format == "avi":
            return _riff_end(file) > size + 1  # the last pad byte is optional
        if container_format.startswith("mov"):
            return _boxes_end(file, size) > size
        if container_format.startswith("matroska"):
            return _segment_end(file) > size
        if container_format == "mpegts":
            return _ends_inside_packet(file, size)
    return False


def _ends_inside_packet(file: BinaryIO, size: int) -> bool:
    length, sync_at = (188, 0) if file.read(1) == b"G" else (192, 4)  # camcorders put a time before each packet
    file.seek(size - size % length + sync_at)
    return file.read(1) == b"G"


def _riff_end(file: BinaryIO) -> int:
    end = 0
    while (head := file.read(8))[:4] == b"RIFF":  # files over 1 GB hold several
        length = int.from_bytes(head[4:], "little")
        if length in (0, 0xFFFFFFFF):  # written to a pipe, so never filled in
            break
        end = file.seek(end + 8 + length + length % 2)
    return end


def _boxes_end(file: BinaryIO, size: int) -> int:
    end = 0
    while end < size:
        file.seek(end)
        head = file.read(16)
        length = int.from_bytes(head[:4])
        if length == 1:
            length = int.from_bytes(head[8:])
        if length < 8 or (end + length > size and head[4:8] not in (b"mdat", b"moof", b"moov")):
            break  # a box that runs to the end, or trailing bytes
        end += length
    return end


def _segment_end(file: BinaryIO) -> int:
    head = file.read(4096)
    at = head.find(b"\x18\x53\x80\x67") + 4
    if not 4 <= at < len(head) or head[at] == 0:
        return 0
    width = 9 - head[at].bit_length()
    unknown = (1 << 7 * width) - 1  # all ones: written live
    length = int.from_bytes(head[at : at + width]) & unknown
    return 0 if length == unknown else at + width + length
