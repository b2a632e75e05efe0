"""Writing files so that a crash, a full disk or a slip of the hand loses nothing."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kinelex._utils.in_use import put_in_place, warn_if_in_use
from kinelex._utils.scratch import scratch_in
from kinelex.errors import OutputError
from kinelex.types import PathLike


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror or error}") from error


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


@contextmanager
def atomic_path(path: PathLike, *, durable: bool = True) -> Iterator[Path]:
    """Give a scratch path to write to, which replaces `path` only once the block has succeeded.

    A file that is not `durable` can be made again, so it is neither flushed to the disk nor kept when `path` is in use.
    """
    with writing(path):
        if _is_stream(Path(path)):  # such as /dev/null, which must not be replaced by a file
            yield Path(path)
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = scratch_in(target.parent)
        try:
            yield scratch
            if durable:
                with scratch.open("rb+") as written:
                    os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, scratch)
            put_in_place(scratch, target, is_result=durable)
        finally:
            scratch.unlink(missing_ok=True)


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse, before any work, outputs that cannot be written or that would replace an input or each other."""
    paths = [Path(output) for output in outputs if output is not None]
    sources = [Path(source) for source in inputs if source is not None]
    if len({path.resolve() for path in paths}) < len(paths):
        raise OutputError("two outputs have the same path; give each its own")
    for path in paths:
        with writing(path):
            if path.is_dir():
                raise OutputError(f"cannot write {path}: it is a folder")
            if _is_stream(path):
                continue
            if path.exists():
                if any(source.exists() and path.samefile(source) for source in sources):
                    raise OutputError(f"{path} is also an input; choose another name for the output")
                if not os.access(path, os.W_OK):
                    raise OutputError(f"cannot write {path}: it is read-only")
                warn_if_in_use(path)
            folder = next(parent for parent in path.resolve().parents if parent.exists())
            trial = scratch_in(folder)  # not `tempfile`, which on Windows tries a forbidden folder for hours
            trial.touch()
            trial.unlink()
