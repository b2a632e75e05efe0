"""Results go to standard output; progress and messages to standard error."""

import io
import json
import logging
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property, partial
from typing import Any

from kinelex._utils.progress import Advance, log, showing
from kinelex._utils.tables import printable


def set_encodings() -> None:
    """Redirected text is UTF-8, as in every file that kinelex writes. Windows would use a code page of 256 signs."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_settled = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_settled else "utf-8", errors="backslashreplace")


def command_line(words: Iterable[object]) -> str:
    """A command as it is typed on this system. Double quotes work in both cmd.exe and PowerShell."""
    if sys.platform != "win32":
        return shlex.join(map(str, words))
    return " ".join(word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"' for word in map(str, words))


def without_passwords(text: str) -> str:
    if ":/" not in text:
        return text
    from kinelex.video.addresses import redacted

    return redacted(text)


def show(*results: object) -> None:
    """Print results, with an empty line between them."""
    print("\n\n".join(map(printable, results)), flush=True)


def show_json(record: object) -> None:
    print(json.dumps(record), flush=True)


def tell(message: object) -> None:
    print(printable(without_passwords(str(message))), file=sys.stderr, flush=True)


def fail(cause: object) -> None:
    tell(f"kinelex: {cause}")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Note: " if record.levelno >= logging.WARNING else ""
        tell(prefix + record.getMessage())


class _Bars:
    """The bars of a terminal. Each vanishes when it is done."""

    @cached_property
    def _progress(self) -> Any:
        from rich import progress
        from rich.console import Console

        return progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            refresh_per_second=4,
            redirect_stdout=sys.stdout.isatty(),
        )

    @contextmanager
    def __call__(self, title: str, total: int) -> Iterator[Advance]:
        task = self._progress.add_task(title, total=total)
        self._progress.start()
        try:
            yield partial(self._progress.advance, task)
        finally:
            self._progress.remove_task(task)
            if not self._progress.tasks:
                self.close()

    def close(self) -> None:
        if "_progress" in vars(self):
            self._progress.stop()


@contextmanager
def reporting(quiet: bool) -> Iterator[None]:
    """Show the library's messages, and on a terminal its progress. Even `quiet` shows what affects the result."""
    handler, bars = _Messages(), _Bars()
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        with showing(bars) if sys.stderr.isatty() and not quiet else nullcontext():
            yield
    finally:
        bars.close()
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
