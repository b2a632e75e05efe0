"""The hidden files that outputs are written to first. Each names its writer, so that a killed run's is removed."""

import hashlib
import os
import re
import secrets
import socket
import sys
import time
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

_NAME = re.compile(r"\.kinelex-(?:(?P<machine>[0-9a-f]{8})-(?P<process>[0-9]{1,9})-)?[0-9a-f]{12}\.part")
_ABANDONED_AFTER = 7 * 24 * 3600  # seconds without a write, where the writer cannot be asked after


def scratch_in(folder: Path) -> Path:
    _remove_abandoned(folder)
    return folder / f".kinelex-{_machine()}-{os.getpid()}-{secrets.token_hex(6)}.part"


@cache
def _machine() -> str:
    """The same for processes that can see each other. Containers and WSL may share a host's name, and cannot."""
    namespace = os.path.realpath("/proc/self/ns/pid").rpartition(":")[2] if sys.platform == "linux" else ""
    return hashlib.sha256(repr((socket.gethostname(), sys.platform, namespace)).encode()).hexdigest()[:8]


@lru_cache(maxsize=256)  # once a run, since a cache's folder is large and written to often
def _remove_abandoned(folder: Path) -> None:
    for file in folder.glob(".kinelex-*.part"):
        with suppress(OSError):  # another user's, or removed by another run
            if _is_abandoned(file):
                file.unlink()


def _is_abandoned(file: Path) -> bool:
    from psutil import pid_exists

    if not (name := _NAME.fullmatch(file.name)):
        return False
    if name["machine"] == _machine() and not pid_exists(int(name["process"])):
        return True
    return time.time() - file.stat().st_mtime > _ABANDONED_AFTER
