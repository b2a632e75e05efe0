import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

import kinelex as package

TRAIN = ("-o", "m.kinelex", "--components", 8, "--labels", "walk", "wave")
STALL = """
import hashlib, kinelex.training.clips as clips
def stall(*_):
    print("stalled", flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # one long call, in which Python sees no signal
clips.fit_streams = stall
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))"
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals, limits or folders")


@needs_posix
@pytest.mark.parametrize(("number", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_run_loses_nothing_and_leaves_its_features(start, footage, tmp_path, monkeypatch, number, status):
    monkeypatch.setenv("KINELEX_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "m.kinelex").write_text("earlier")
    process = start("train", footage.table, *TRAIN, before=STALL)
    assert process.stdout.readline() == "stalled\n"
    process.send_signal(signal.Signals[number])
    assert process.wait(timeout=30) == status
    assert "Traceback" not in process.stderr.read()
    assert (tmp_path / "m.kinelex").read_text() == "earlier"
    no_decoding = "import kinelex.features.streaming as streaming; streaming.read_views = None"
    assert start("train", footage.table, *TRAIN, before=no_decoding).wait() == 0


@needs_posix
def test_a_full_disk_leaves_earlier_outputs_whole(start, footage, model, tmp_path):
    for name, command in (
        ("m.kinelex", ("train", footage.table, *TRAIN)),
        ("e.csv", ("detect", model, footage.recording, "-o", "e.csv")),
    ):
        (tmp_path / name).write_text("earlier")
        process = start(*command, before=FULL_DISK)
        assert f"cannot write {name}" in process.communicate()[1]
        assert process.returncode == 1
        assert (tmp_path / name).read_text() == "earlier"
    assert not list(tmp_path.rglob("*.part"))


@needs_posix
def test_no_folder_to_cache_kernels_in(start, footage, model, tmp_path):
    # Files in the way stand for read-only folders, which would not stop root.
    copy = shutil.copytree(
        Path(package.__file__).parent, tmp_path / "kinelex", ignore=shutil.ignore_patterns("__pycache__")
    )
    for folder in [copy, *(path for path in copy.iterdir() if path.is_dir())]:
        (folder / "__pycache__").touch()
    kept = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    process = start("predict", model, footage.new_clip, env=kept | {"HOME": str(model), "NUMBA_OPT": "0"})
    out, err = process.communicate()
    assert (process.returncode, err.count("Compiling")) == (0, 1)
    assert "kick" in out


def test_forked_workers_give_what_one_thread_gives_and_end_with_their_parent(start, footage, model):
    crops = ("--crop", "0,0,150,120", "--crop", "10,0,150,120")
    command = ("predict", model, footage.table, *crops, "--json", "--no-cache")
    alone, forked = (start(*command, "--jobs", jobs).communicate()[0] for jobs in (1, 2))
    assert alone == forked
    assert alone.count("\n") == 60
    process = start(*command, "--jobs", 2)
    assert all(process.stdout.readline() for _ in range(5))
    process.kill()
    process.communicate(timeout=30)  # the pipes close only when no worker is left


def test_a_closed_pipe_is_no_error_to_print(start, footage, model):
    process = start("predict", model, footage.new_clip, "--json", "--quiet")
    process.stdout.close()
    assert process.stderr.read() == ""
    assert process.wait() == 1
