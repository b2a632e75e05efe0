"""All parallel work is a map: over threads by default, and over a cluster inside a joblib Dask context.

Decoding, the kernels and BLAS all release the interpreter lock, so threads need no start-up and share their memory.
BLAS itself is held to one thread, which also makes results the same for any number of jobs.
"""

import os
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache, partial
from numbers import Integral
from pathlib import Path
from typing import Any

from kinelex._utils.cluster import count_threads, dask_backend, map_remote
from kinelex._utils.progress import bar
from kinelex.errors import ClusterError, SettingError
from kinelex.types import Clip

_jobs: ContextVar[int] = ContextVar("jobs", default=1)
may_fork: ContextVar[bool] = ContextVar("may_fork", default=False)
_FORK_FROM = 40  # items


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the pools is slow, and only an import can add one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SharedLimit:
    """BLAS has one thread count for the whole process, so it is restored only when its last user leaves."""

    def __init__(self) -> None:
        self._lock, self._users, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            pools = _thread_pools(len(sys.modules))
            if any(pool.num_threads > 1 for pool in pools.select(user_api="blas").lib_controllers):
                self._undo.enter_context(pools.select(user_api="blas").limit(limits=1))
            self._users += 1
        try:
            with pools.select(user_api="openmp").limit(limits=1):  # this one is each thread's own
                yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()


one_thread = _SharedLimit()


@contextmanager
def using_jobs(n_jobs: int | None) -> Iterator[None]:
    """Let maps inside this block use `n_jobs` workers, counted as joblib does: −1 is every core."""
    if n_jobs == 0 or not isinstance(n_jobs, int | Integral | None):
        raise SettingError(
            f"the number of jobs must be a whole number other than 0 (-1 uses every core), not {n_jobs!r}"
        )
    token = _jobs.set(int(n_jobs or 1))
    try:
        with one_thread():
            yield
    finally:
        _jobs.reset(token)


def on_cluster() -> bool:
    """Whether maps go to Dask workers, which share neither memory nor a working folder with this process."""
    return _jobs.get() != 1 and dask_backend() is not None


def workers() -> int:
    """How many items a map works on at once."""
    if _jobs.get() == 1:
        return 1
    if on_cluster():
        return count_threads(dask_backend())
    from joblib import effective_n_jobs

    return int(effective_n_jobs(_jobs.get()))


def _run[Item, Result](function: Callable[[Item], Result], number: int, item: Item) -> tuple[int, Result]:
    with using_jobs(1):
        return number, function(item)


def _with_joblib[Result](tasks: Sequence[Callable[[], Result]], local: bool) -> Iterator[Result]:
    from joblib import Parallel, delayed

    backend = {"backend": "threading"} if local else {"prefer": "threads"}
    parallel = Parallel(_jobs.get(), return_as="generator_unordered", batch_size=1, **backend)
    yield from parallel(delayed(task)() for task in tasks)


def _threads_then_forks[Result](tasks: Sequence[Callable[[], Result]], first: int) -> Iterator[Result]:
    """The `first` tasks load the kernels, or compile them, once for all the copies."""
    from kinelex._utils.forking import map_forked

    yield from _with_joblib(tasks[:first], local=True)
    yield from map_forked(tasks[first:], min(workers(), len(tasks) - first))


def _map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], title: str | None, local: bool, are_long: bool = False
) -> Iterator[tuple[int, Result]]:
    tasks = [partial(_run, function, number, item) for number, item in enumerate(items)]
    results: Iterator[tuple[int, Result]]
    if items and not local and on_cluster():
        results = map_remote(dask_backend(), tasks)
    elif len(items) < 2 or (not on_cluster() and workers() == 1):
        results = enumerate(map(function, items))
    elif may_fork.get() and are_long:
        results = _threads_then_forks(tasks, 0)
    elif may_fork.get() and not local and len(items) >= max(_FORK_FROM, 4 * workers()):
        results = _threads_then_forks(tasks, workers())
    else:
        results = _with_joblib(tasks, local)
    with bar(title, len(items)) as advance:
        for result in results:
            advance()
            yield result


def in_order[Result](numbered: Iterable[tuple[int, Result]]) -> Iterator[Result]:
    """Results that are numbered from 0, each as soon as those before it have come."""
    early: dict[int, Result] = {}
    due = 0
    for number, result in numbered:
        early[number] = result
        while due in early:
            yield early.pop(due)
            due += 1


def map_as_finished[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], title: str | None = None, *, are_long: bool = False
) -> Iterator[tuple[int, Result]]:
    """Each result with its item's number, as soon as it is there. With a `title` there is a progress bar.

    Items that `are_long` repay a process of their own, however few they are.
    """
    return _map(function, items, title, local=False, are_long=are_long)


def map_jobs[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], title: str | None = None
) -> Iterator[Result]:
    """The results in the items' order."""
    return in_order(map_as_finished(function, items, title))


def map_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], title: str | None = None
) -> Iterator[Result]:
    """The same, never leaving this process: for work on large arrays that are already here."""
    return in_order(_map(function, items, title, local=True))


class PortableClip:
    """A clip on its way to a worker, which finds it by its full path."""

    def __init__(self, clip: Clip) -> None:
        self._clip, self._folder = clip, Path.cwd()
        self._must_exist = on_cluster() and clip.path is not None and os.path.exists(clip.path)  # noqa: PTH110

    def clip(self) -> Clip:
        if not self._must_exist:
            return self._clip
        path = self._folder / self._clip.name
        if not path.exists():
            raise ClusterError(
                f"a worker on {socket.gethostname()} cannot see {path}; "
                "videos must lie on a shared file system, at the same path on every machine"
            )
        return replace(self._clip, source=path)
