"""Outputs that cannot be replaced, as on Windows while Excel has them open. The new file is kept beside the old."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from kinelex._utils.progress import warn
from kinelex.errors import OutputError

_WAITS = (0.02, 0.1, 0.4)  # seconds; virus scanners and indexers hold a file for a moment


@dataclass
class _Run:
    spares: dict[Path, Path] = field(default_factory=dict)  # by the output that each stands in for
    warned: set[Path] = field(default_factory=set)


_runs: list[_Run] = []  # not a context variable, since all of a command's threads write for it
_keeps_spares: ContextVar[bool] = ContextVar("keeps_spares", default=True)


@contextmanager
def writing_all_outputs() -> Iterator[None]:
    """Inside this block, an output in use stops nothing. The error that says where its new file is comes at the end."""
    _runs.append(run := _Run())
    try:
        yield
    except BaseException:
        for pair in run.spares.items():
            warn(_kept_aside(*pair))
        raise
    finally:
        _runs.pop()
    if run.spares:
        raise OutputError("\n".join(_kept_aside(*pair) for pair in run.spares.items()))


@contextmanager
def without_spares() -> Iterator[None]:
    """For a writer that keeps its content and tries again: a file in use is an error, and nothing is put beside it."""
    token = _keeps_spares.set(False)
    try:
        yield
    finally:
        _keeps_spares.reset(token)


def warn_if_in_use(path: Path) -> None:
    """Give the user the time of the work to close it."""
    if not _runs or path in _runs[-1].warned:
        return
    try:
        path.rename(path)  # changes nothing, but needs the access that replacing it needs
    except OSError:
        _runs[-1].warned.add(path)
        warn(f"{path} is open in another program, and cannot be written until it is closed there")


def put_in_place(scratch: Path, target: Path, *, is_result: bool) -> None:
    """Replace `target`. If that cannot be done, a result is kept under another name."""
    target = _following_its_output(target)
    try:
        _replace(scratch, target)
    except OSError as error:
        if not target.is_file():
            raise
        if not (is_result and _keeps_spares.get()):
            raise OutputError(f"cannot write {target}: it is open in another program, or protected") from error
        spare = _free_name(target)
        _replace(scratch, spare)
        if not _runs:
            raise OutputError(_kept_aside(target, spare)) from error
        _runs[-1].spares[target] = spare


def _replace(scratch: Path, target: Path) -> None:
    for wait in _WAITS:
        with suppress(PermissionError):
            scratch.replace(target)
            return
        time.sleep(wait)
    scratch.replace(target)


def _following_its_output(target: Path) -> Path:
    """A hidden file `.NAME.more` describes the file NAME, so it goes where that file's new version went."""
    output = target.with_name(target.stem.removeprefix(".") or target.name)
    if _runs and target.name.startswith(".") and (spare := _runs[-1].spares.get(output)):
        return spare.with_name(f".{spare.name}{target.suffix}")
    return target


def _free_name(target: Path) -> Path:
    marks = (f"new{number if number > 1 else ''}" for number in count(1))
    names = (target.with_name(f"{target.stem}-{mark}{target.suffix}") for mark in marks)
    return next(name for name in names if not name.exists())


def _kept_aside(target: Path, spare: Path) -> str:
    return (
        f"{target} is open in another program, or protected, so it stays as it was. "
        f"What was written for it is in {spare.name}, beside it."
    )
