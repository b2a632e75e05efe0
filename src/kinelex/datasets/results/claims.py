"""Keeping a second run on this computer from adding to a record, where it would count each event twice."""

from contextlib import suppress
from pathlib import Path

import psutil

from kinelex.errors import OutputError


def claim(record: Path) -> None:
    """Name this process in a file beside the record. Unlike a lock, that works on any network drive."""
    with suppress(OSError, ValueError, psutil.Error):  # nobody has claimed it, or their run was killed
        stated = _file_of(record).read_text(encoding="utf-8")
        other = psutil.Process(int(stated.partition(" ")[0]))
        if other != psutil.Process() and stated == _identity(other) and other.status() != psutil.STATUS_ZOMBIE:
            raise OutputError(
                f"another run (process {other.pid}) is adding to {record}; stop it, or choose another name"
            )
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        _file_of(record).write_text(_identity(psutil.Process()), encoding="utf-8")


def release(record: Path) -> None:
    with suppress(OSError):
        _file_of(record).unlink()


def _file_of(record: Path) -> Path:
    return record.with_name(f".{record.name}.writer")


def _identity(process: psutil.Process) -> str:
    """With its start, since numbers are used again."""
    return f"{process.pid} {process.create_time():.2f}\n"
