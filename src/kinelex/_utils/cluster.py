"""A map over a Dask cluster, which ends with an error when the cluster is lost.

joblib's context names the cluster, but its map waits for ever once no worker is left, or a task keeps killing them.
"""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Any

from kinelex.errors import ClusterError

_CONNECT_SECONDS = 5
_PATIENCE = 20.0  # seconds with no sign of a worker, in which Dask can start one again
_ASK_EVERY = 1.0  # seconds
_ANSWER_SECONDS = 3
_TALKATIVE = ("distributed", "distributed.client", "tornado", "asyncio")  # a traceback for each call that a loss breaks
_TASKS_PER_THREAD = 2  # one at work and one on its way


def dask_backend() -> Any:
    """The backend of joblib's Dask context, inside one. Otherwise None."""
    if "distributed" not in sys.modules:
        return None
    from joblib.parallel import get_active_backend

    backend, _ = get_active_backend()
    return backend if type(backend).__name__ == "DaskDistributedBackend" else None


class _Watch:
    """Asks the scheduler for its workers' heartbeats. A machine that loses power or its network closes nothing."""

    def __init__(self, backend: Any) -> None:
        self._client = backend.client
        self._allowed = backend.wait_for_workers_timeout or 0  # longer, for a cluster that grows on demand
        self._heartbeat: float | None = None
        self._asked = self._alive = time.monotonic()
        self.threads = 0

    @property
    def patience(self) -> float:
        return max(_PATIENCE, self._allowed)

    def saw_a_result(self) -> None:
        self._alive = time.monotonic()

    def check_if_due(self) -> None:
        if time.monotonic() > self._asked + _ASK_EVERY:
            self._check()

    def wait_for_workers(self) -> None:
        self._check()
        while not self.threads:
            time.sleep(_ASK_EVERY)
            self._check()

    def _check(self) -> None:
        workers = self._workers()
        self._asked = time.monotonic()
        if workers:
            self.threads = sum(worker["nthreads"] for worker in workers)
            heartbeat = max(worker["last_seen"] for worker in workers)
            if heartbeat != self._heartbeat:
                self._heartbeat, self._alive = heartbeat, self._asked
        if self._asked > self._alive + self.patience:
            if workers is None:
                raise _scheduler_lost()
            raise ClusterError(
                f"the Dask cluster has had no worker for {self.patience:.0f} s; start some, and run again"
            )

    def _workers(self) -> list[dict[str, Any]] | None:
        """None if the scheduler does not answer."""
        scheduler = self._client.scheduler
        if scheduler is None or self._client.status != "running":
            raise _scheduler_lost()
        try:
            facts = self._client.sync(scheduler.identity, callback_timeout=_ANSWER_SECONDS)
        except OSError, RuntimeError:  # the latter from a client that is closing
            return None
        return list(facts["workers"].values())


def _scheduler_lost() -> ClusterError:
    return ClusterError("the Dask scheduler was lost; start the cluster again, and run again")


def count_threads(backend: Any) -> int:
    watch = _Watch(backend)
    watch.wait_for_workers()
    return watch.threads


def map_remote(backend: Any, tasks: Sequence[Callable[[], Any]]) -> Iterator[Any]:
    """The tasks' results, as they finish. Items travel inside their task, so that no worker has the only copy."""
    from distributed import as_completed

    client, watch = backend.client, _Watch(backend)
    watch.wait_for_workers()
    finished = as_completed(loop=client.loop, with_results=True, raise_errors=False)
    waiting, running = iter(tasks), set[Any]()
    try:
        while True:
            for task in islice(waiting, max(_TASKS_PER_THREAD * watch.threads - len(running), 0)):
                future = _submit(backend, task)
                running.add(future)
                finished.add(future)
            if not running:
                return
            if not finished.has_ready():
                watch.check_if_due()
                time.sleep(0.01)
                continue
            future, outcome = next(finished)
            running.remove(future)
            yield _result(future, outcome)
            watch.saw_a_result()
    finally:
        for future in running:
            future.release()


def _submit(backend: Any, task: Callable[[], Any]) -> Any:
    if backend.client.status != "running":
        raise _scheduler_lost()
    return backend.client.submit(task, **{"pure": False} | backend.submit_kwargs)


def _result(future: Any, outcome: Any) -> Any:
    from distributed import KilledWorker

    if isinstance(outcome, BaseException) or future.cancelled():
        raise _scheduler_lost()
    if future.status != "error":
        return outcome
    _, error, traceback = outcome
    if isinstance(error, KilledWorker):
        raise ClusterError("one task ended several Dask workers in turn, perhaps for lack of memory") from error
    raise error.with_traceback(traceback)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Send the maps inside this block to the Dask scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError as error:
        raise ClusterError('a cluster needs Dask: in the kinelex folder, run pip install ".[cluster]"') from error
    from joblib import parallel_config

    with ExitStack() as stack:
        for name in _TALKATIVE:
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ClusterError(f"no Dask scheduler answers at {address} ({error})") from error
        stack.callback(_close, client)
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            raise ClusterError(f"the Dask scheduler at {address} has no workers") from error
        with parallel_config(backend="dask", client=client):
            yield


def _close(client: Any) -> None:
    with suppress(OSError):  # a lost scheduler does not say goodbye
        client.close(timeout=_ANSWER_SECONDS)
