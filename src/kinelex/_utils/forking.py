"""A map over forked copies of this process.

Threads take turns at the interpreter for about a fifth of the work of reading a small video, which holds two cores to
1.6 times one. A copy has an interpreter of its own, and starts at once with the model and the kernels loaded. Forking
is only safe in a program that knows all its threads, so only the command line turns it on, and only on Linux.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from kinelex._utils.progress import log
from kinelex.errors import KinelexError

_inherited: list[Callable[[], Any]] = []


def map_forked(tasks: Sequence[Callable[[], Any]], workers: int) -> Iterator[Any]:
    """The tasks' results, as they finish. The tasks are inherited, so only the results are pickled."""
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _begin, (tasks,))
    try:
        for future in as_completed(pool.submit(_work, index) for index in range(len(tasks))):
            yield future.result()
        pool.shutdown()
    except BrokenProcessPool as error:
        raise KinelexError("a worker was killed, perhaps for lack of memory; try fewer --jobs") from error
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _begin(tasks: Sequence[Callable[[], Any]]) -> None:
    _inherited[:] = tasks
    log.disabled = True  # the progress bar's thread may have held the terminal's lock at the fork
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(index: int) -> Any:
    return _inherited[index]()
