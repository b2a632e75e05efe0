"""Ctrl-C."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STATUS = 130
_GRACE = 1.5  # seconds
_STOPS = (signal.SIGINT, signal.SIGTERM)


def stop_promptly() -> None:
    """Python handles a signal only between its own steps, so a watcher ends a process that is inside a long call."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def watch() -> None:
        while receiver.recv(1)[0] not in _STOPS:
            pass
        time.sleep(_GRACE)
        os._exit(STATUS)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def calling(stop: Callable[[], None]) -> Iterator[None]:
    """Inside this block, Ctrl-C calls `stop` instead of raising."""
    earlier = {number: signal.signal(number, lambda *_: stop()) for number in _STOPS}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
