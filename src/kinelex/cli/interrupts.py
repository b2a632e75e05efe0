"""Ctrl-C, and the other signals that ask a program to end."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STATUS = 130
_GRACE = 1.5  # seconds
_GRACE_TO_FINISH = 30.0  # for a command that ends in its own way
_is_finishing = threading.Event()


def _stops() -> list[signal.Signals]:
    """A closing terminal sends SIGHUP, or on Windows SIGBREAK. Under `nohup` that is ignored, and stays so."""
    hangups = [number for number in signal.Signals if number.name in ("SIGHUP", "SIGBREAK")]
    return [signal.SIGINT, signal.SIGTERM, *(each for each in hangups if signal.getsignal(each) != signal.SIG_IGN)]


def stop_promptly() -> None:
    """Python handles a signal only between its own steps, so a watcher ends a process that is inside a long call."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())
    stops = _stops()
    for number in set(stops) - {signal.SIGINT}:
        signal.signal(number, signal.default_int_handler)

    def watch() -> None:
        while receiver.recv(1)[0] not in stops:
            pass
        time.sleep(_GRACE_TO_FINISH if _is_finishing.is_set() else _GRACE)
        os._exit(STATUS)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def calling(stop: Callable[[], None]) -> Iterator[None]:
    """Inside this block, Ctrl-C calls `stop` instead of raising, and leaves time to finish."""
    _is_finishing.set()
    earlier = {number: signal.signal(number, lambda *_: stop()) for number in _stops()}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
        _is_finishing.clear()
