"""Results on disk, found by what they were made from and by the code that made them."""

import hashlib
import math
import os
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import platformdirs

from kinelex._utils.archive import ArchiveError, FileKind
from kinelex._utils.files import writing
from kinelex.errors import OutputError, SettingError

# Each folder has its own share of the cap, so that bulky features never push out the small windows.
_SHARES = {"features": 0.8, "windows": 0.2}


@cache
def code_version(*packages: str) -> str:
    """Changes with the source of these packages of kinelex, or with the decoder, so that no entry is ever stale."""
    root = Path(__file__).parent.parent
    sources = sorted(file for package in ("video", "_utils", *packages) for file in (root / package).glob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources)) + version("av").encode()).hexdigest()


def _cap() -> float:
    text = os.environ.get("KINELEX_CACHE_GB", "5")
    try:
        return float(text) * 2**30
    except ValueError:
        raise SettingError(f"KINELEX_CACHE_GB must be a number, not {text!r}") from None


def user_cache(name: str) -> "Cache":
    """One folder of the user's cache: `features`, or `windows` for what is small."""
    root = Path(os.environ.get("KINELEX_CACHE_DIR") or platformdirs.user_cache_path("kinelex"))
    return Cache(root.absolute() / name, _SHARES[name] * _cap())


@dataclass(frozen=True)
class Cache:
    """A folder as one job sees it. A job never evicts what it has used, so one too large keeps its first part.

    The cache is only ever a saving: whatever goes wrong with it, the result is computed instead.
    """

    folder: Path
    cap: float = math.inf  # bytes
    opened: float = field(default_factory=time.time)

    def load(self, kind: FileKind, key: object) -> Any:
        """What was stored under the key, or None."""
        entry = self._entry(kind, key)
        try:
            value, _ = kind.read(entry)
        except ArchiveError:
            return None
        _touch(entry)
        return value

    def store(self, kind: FileKind, key: object, value: object, size: int) -> None:
        """Keep a value of about `size` bytes, if there is room."""
        with suppress(OutputError):
            self.write(kind, key, value, size)

    def write(self, kind: FileKind, key: object, value: object, size: int) -> None:
        """The same, with an error that says why a value cannot be kept."""
        entry = self._entry(kind, key)
        with writing(self.folder):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not _ledger(self).reserve(size + 4096):
                raise OutputError(f"the cache in {self.folder} has no room; raise KINELEX_CACHE_GB")
        kind.write(entry, value, durable=False)
        _touch(entry)

    def _entry(self, kind: FileKind, key: object) -> Path:
        name = hashlib.sha256(repr((kind.name, kind.format, key)).encode()).hexdigest()[:40]
        return self.folder / f"{name}.npz"


def _touch(entry: Path) -> None:
    """Mark an entry as used now."""
    with suppress(OSError):
        os.utime(entry, (time.time(), time.time()))


class _Ledger:
    """Room under the cap. The folder is listed once for each tenth of the cap written, not for each entry."""

    def __init__(self, owner: Cache) -> None:
        self._owner, self._lock = owner, threading.Lock()
        self._room, self._full = 0.0, False

    def reserve(self, size: int) -> bool:
        with self._lock:
            if self._room < size <= self._owner.cap and not self._full:
                wanted = max(size, self._owner.cap / 10)
                self._room = min(self._evict(wanted), wanted)
                self._full = self._room < wanted
            if self._room < size:
                return False
            self._room -= size
            return True

    def _evict(self, wanted: float) -> float:
        entries = []
        for file in self._owner.folder.iterdir():
            if file.suffix in (".npz", ".part"):
                with suppress(OSError):  # another run may remove it first
                    stat = file.stat()
                    entries.append((stat.st_mtime, stat.st_size, file))
        room = self._owner.cap - sum(size for _, size, _ in entries)
        for used, size, file in sorted(entries):
            if room >= wanted or used >= self._owner.opened:
                break
            with suppress(PermissionError):  # on Windows, while another run reads it
                file.unlink(missing_ok=True)
                room += size
        return room


_ledger = lru_cache(maxsize=8)(_Ledger)
