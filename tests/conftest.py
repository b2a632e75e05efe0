import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings
from patience import PATIENT_LIMITS
from small_methods import SMALL_METHODS

from kinelex import Recognizer, load_dataset
from kinelex.demo import write_footage
from kinelex.features import streaming

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
gc.set_threshold(100_000)  # as the command does: compiling and importing make many objects and little garbage
# A run in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KINELEX_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def decoded(monkeypatch):
    """The clips that were really decoded in this process."""
    calls, read = [], streaming.read_views
    monkeypatch.setattr(streaming, "read_views", lambda clip, views: calls.append(clip) or read(clip, views))
    return calls


@pytest.fixture
def patient(monkeypatch):
    for name, value in PATIENT_LIMITS.items():
        monkeypatch.setattr(f"kinelex.video.{name}", value)


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("KINELEX_DATA"):
        pytest.skip("KINELEX_DATA is not set")
    return Path(os.environ["KINELEX_DATA"]).resolve()


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    """The demo's files. Tests only read them."""
    return write_footage(tmp_path_factory.mktemp("footage"))


@pytest.fixture(scope="session")
def trained(footage, own_cache):
    """Gives a recogniser of the demo's clips for a method's name."""
    models = {}

    def trained(method="motion"):
        if method not in models:
            models[method] = Recognizer(method if method == "motion" else SMALL_METHODS[method]).fit(
                load_dataset(footage.table)
            )
        return models[method]

    return trained
