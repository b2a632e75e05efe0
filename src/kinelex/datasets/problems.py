"""Telling the user about several faults at once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from kinelex.errors import DataError, SettingError

MAX_LISTED = 10


class UnknownLayoutError(DataError):
    """A file is no kind of table or annotation. In a folder, such a file is a stray note."""


class Problems:
    """Collects faults, each with its file and row, and raises them together on leaving a `with` block."""

    def __init__(self) -> None:
        self._messages: list[str] = []
        self._count = 0

    def __enter__(self) -> "Problems":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None and self._count:
            if unlisted := self._count - len(self._messages):
                self._messages.append(f"... and {unlisted} more")
            raise DataError("\n".join(self._messages))

    def add(self, origin: str, message: str) -> None:
        self._count += 1
        if self._count <= MAX_LISTED:
            self._messages.append(f"{origin}: {message}")

    @contextmanager
    def at(self, origin: str) -> Iterator[None]:
        """Record a fault that the block raises, and go on."""
        try:
            yield
        except (DataError, SettingError) as error:
            self.add(origin, str(error))


def quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listed(names: Iterable[str], most: int = 30) -> str:
    names = list(names)
    text = ", ".join(map(quoted, names[:most]))
    return f"{text} and {len(names) - most} more" if len(names) > most else text
