"""The demo and every command of the installed package, typed into this system's shell as a user would.

`make wine-check` and the GitHub workflow run this file by name. `make test` leaves it out.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from kinelex.cli import _COMMANDS

DEMO = "R&D démo"  # a name that needs quotes in every shell
only_windows = pytest.mark.skipif(sys.platform != "win32", reason="is about Windows")


class Shell:
    def __init__(self, folder):
        self.folder = folder
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        self._how = {"shell": True, "cwd": folder, "env": os.environ | {"PATH": path}, "encoding": "utf-8"}

    def __call__(self, line, status=0):
        result = subprocess.run(line, capture_output=True, stdin=subprocess.DEVNULL, **self._how)
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result.stdout + result.stderr

    @contextmanager
    def running(self, line):
        with subprocess.Popen(line, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, **self._how) as process:
            shell = psutil.Process(process.pid)
            try:
                yield process
            finally:
                for started in [shell, *shell.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):  # on Windows, Python ends with the launcher that started it
                        started.kill()

    def rows(self, name):
        with (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    return Shell(tmp_path_factory.mktemp("smoke"))


@pytest.fixture(scope="module", autouse=True)
def demo(shell):
    """What it printed. Its files are also in `demo`."""
    printed = shell(f'kinelex demo -o "{DEMO}"')
    shutil.copytree(shell.folder / DEMO, shell.folder / "demo")
    return printed


def suggested(demo, command):
    return re.search(rf"^  (kinelex {command} .*)", demo, re.MULTILINE)[1]


@contextmanager
def open_in_excel(path):
    """Excel keeps a file open for writing, and lets others only read it."""
    import _winapi

    share_read = 1
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    handle = _winapi.CreateFile(str(path), access, share_read, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)


def test_every_command_has_a_test():
    assert all(f"test_{command}" in globals() for command in _COMMANDS)


def test_demo(demo):
    assert re.search(r"new-clip\.mp4: kick", demo)
    assert re.findall(r"^(\w+) +0:", demo, re.MULTILINE) == ["walk", "wave", "squat", "jump", "kick"]
    assert "\\u" not in demo.replace("\\users", "")


def test_train(shell, demo):
    assert "15 bouts" in shell(suggested(demo, "train"))


def test_predict(shell):
    table = shell("kinelex predict demo/model.kinelex demo/clips/wave/*.mp4")
    assert len(re.findall(r"\.mp4 +wave ", table)) == 6


def test_detect(shell, demo):
    line = suggested(demo, "detect")
    shell(line)
    assert [row["label"] for row in shell.rows("events.csv")] == ["walk", "wave", "squat", "jump", "kick"]
    assert "1 of 1 recordings were already done" in shell(f"{line} --bin 10s --scores --report events.html")


@pytest.mark.parametrize("output", ["e.eaf", "e.boris", "e.jsonl"])
def test_results_are_read_back(shell, output):
    shell(f"kinelex detect demo/model.kinelex demo/new-clip.mp4 -o {output}")
    assert "kick" in shell(f"kinelex summarize {output}")


def test_detect_from_standard_input(shell):
    import av

    with av.open(shell.folder / "demo/new-clip.mp4") as source, av.open(shell.folder / "clip.ts", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.dts is not None:
                packet.stream = stream
                target.mux(packet)
    shell("kinelex detect demo/model.kinelex - -o live.csv < clip.ts")
    assert "kick" in [row["label"] for row in shell.rows("live.csv")]


def test_evaluate(shell, demo):
    table = shell(suggested(demo, "evaluate") + " --cv 2")
    assert all(re.search(rf"{method} .*\d%", table) for method in ("motion", "codebook", "structure"))


def test_sweep(shell):
    assert re.search(r"\d%", shell("kinelex sweep demo/clips.csv --words 20 --keep 1 0.8 --cv 2 --report sweep.html"))


def test_agreement(shell):
    shell("kinelex detect demo/model.kinelex demo/days -o days.csv")
    assert "κ" in shell("kinelex agreement demo/bouts.csv days.csv --fully-annotated --report agreement.html")


def test_summarize(shell):
    shell("kinelex summarize demo/bouts.csv --fully-annotated -o summary.csv --report summary.html")
    assert len(shell.rows("summary.csv")) >= 15


def test_extract(shell):
    shell("kinelex extract demo/clips/wave/figure1_wave.mp4 -o points.txt")
    assert len((shell.folder / "points.txt").read_text().splitlines()) > 10


def test_track(shell):
    shell("kinelex track demo/clips/walk/figure1_walk.mp4 --follow 1 -o tracks.csv --overlay tracks.mp4")
    assert len(shell.rows("tracks.csv")) > 20


def test_explain(shell):
    assert "kick" in shell("kinelex explain demo/model.kinelex demo/new-clip.mp4 -o why.mp4")


def test_info(shell):
    assert "motion" in shell("kinelex info demo/model.kinelex")


def test_label(shell, demo):
    with shell.running(suggested(demo, "label") + " --no-browser") as process:
        address = urlsplit(process.stdout.readline().split()[-1])

        def fetch(path, request=None):
            connection = HTTPConnection(address.netloc, timeout=600)
            connection.request("GET" if request is None else "POST", address.path + path, json.dumps(request))
            response = connection.getresponse()
            assert response.status == 200
            return response.read() if request is None else json.load(response)

        def mark(start):
            stretch = {"view": view, "start": start - 2, "end": start + 3}
            return fetch("ask/edit", stretch | {"kind": "mark", "bouts": [[start, start + 3, "walk"]]})

        assert b"<html" in fetch("")
        view = fetch("ask/views", {})["answer"][0]["id"]
        assert b"ftyp" in fetch(f"piece/{view}/0/25/120")
        assert "answer" in mark(2)
        if sys.platform == "win32":
            with open_in_excel(shell.folder / DEMO / "labels.csv"):
                refusal = mark(7)
            assert "open in another program" in refusal["error"] and not refusal["final"]
        assert "answer" in mark(7)
        while (state := fetch("ask/state", {})["answer"])["encoding"]:
            assert not state["failure"]
            time.sleep(0.5)
        assert fetch("ask/suggest", {"count": 2, "avoid": []})["answer"]
    assert [row["label"] for row in shell.rows(f"{DEMO}/labels.csv")].count("walk") == 2


@only_windows
def test_an_output_that_excel_has_open(shell):
    line = "kinelex detect demo/model.kinelex demo/{} -o open.csv"
    shell(line.format("new-clip.mp4"))
    with open_in_excel(shell.folder / "open.csv"):
        messages = shell(line.format("recording.mp4"), status=1)
    assert "Note: open.csv is open in another program" in messages
    assert (len(shell.rows("open.csv")), len(shell.rows("open-new.csv"))) == (1, 5)


@only_windows
@pytest.mark.parametrize("name", ["e.eaf", "e.csv", "e.boris"])
def test_a_video_on_another_drive(shell, name):
    if Path.cwd().drive == shell.folder.drive:
        pytest.skip("the checkout and the temporary folder are on one drive")
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        shell(f'kinelex detect demo/model.kinelex demo/new-clip.mp4 -o "{Path(folder, name)}"')
        facts = shell(f'kinelex info "{Path(folder, name)}" --accept-proposals')
    assert "kick" in facts and "not found" not in facts
