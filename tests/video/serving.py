"""Cameras on loopback, and reading from live sources."""

import socket
import threading
from contextlib import suppress

import pytest
from patience import PATIENCE

from kinelex import Clip, Views
from kinelex.applying.live import Gap, LiveDetector
from kinelex.errors import VideoError
from kinelex.timeline.events import Rules
from kinelex.video import View

SMALL = [View(None, 32, 25)]
OK = b"HTTP/1.0 200 OK\r\n\r\n"


class Camera:
    """Answers each connection in turn with its list of steps: bytes to send, or something to wait for."""

    def __init__(self, *connections):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(PATIENCE)
        self.place, self.requests = f"127.0.0.1:{self._listener.getsockname()[1]}", []
        self.url = f"http://{self.place}/live"
        threading.Thread(target=self._serve, args=(connections,), daemon=True).start()

    def _serve(self, connections):
        with self._listener, suppress(OSError):
            for steps in connections:
                with self._listener.accept()[0] as client, suppress(ConnectionError):
                    self.requests.append(client.recv(65536))
                    for step in steps:
                        client.sendall(step) if isinstance(step, bytes) else step()
            # Keeps the port, so that a reconnecting reader cannot reach whatever takes it next.
            self._listener.settimeout(5)
            while True:
                self._listener.accept()[0].close()


class Hold(threading.Event):
    """A step that keeps a connection open and silent."""

    reached = expired = False

    def __call__(self):
        self.reached = True
        self.expired = not self.wait(PATIENCE)


class OneView(LiveDetector):
    def run(self):
        return (item if isinstance(item, Gap) else item[1] for item in super().run())


def detector(model, source, **options):
    return OneView(model.model_, Clip(source), Views(), Rules(), **options)


def until_error(items, match):
    found = []
    with pytest.raises(VideoError, match=match):
        for item in items:
            found.append(item)
    return found
