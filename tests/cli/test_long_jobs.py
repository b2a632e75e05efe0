"""What a stopped job keeps, and what it leaves behind."""

import errno
import os
import shutil
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex import Clip
from kinelex._utils.cache import Cache
from kinelex._utils.files import atomic_path
from kinelex._utils.parallel import in_order
from kinelex.applying.recordings import detect_recordings
from kinelex.timeline.events import Rules

SLOW_FILE = """
import time, kinelex.features.streaming as streaming, kinelex._utils.parallel as parallel
import kinelex.applying.resuming as resuming
read, store = streaming.read_views, resuming.Journal.store
streaming.read_views = lambda clip, views: time.sleep(999) if clip.name.endswith("2.mp4") else read(clip, views)
resuming.Journal.store = lambda *arguments: (store(*arguments), print("saved", flush=True))
if not {forks}:
    parallel._threads_then_forks = lambda tasks, first: parallel._with_joblib(tasks, local=True)
"""
STALLED_SAVE = """
import time, numpy
def stall(*_, **__):
    print("saving", flush=True)
    time.sleep(999)
numpy.savez = stall
"""


@pytest.fixture
def days(footage, tmp_path):
    (tmp_path / "days").mkdir()
    return [
        shutil.copy(footage.table.parent / "clips/wave/figure1_wave.mp4", tmp_path / f"days/{n}.mp4") for n in range(8)
    ]


@given(st.integers(0, 12).flatmap(lambda count: st.permutations(range(count))))
def test_results_are_put_in_order(numbers):
    assert list(in_order((number, -number) for number in numbers)) == [-number for number in sorted(numbers)]


@pytest.mark.parametrize("forks", [False, True][: 1 + (sys.platform == "linux")])
def test_recordings_behind_a_slow_one_are_kept(kinelex, start, model, days, decoded, forks):
    command = ("detect", model, "days", "-o", "e.csv", "--jobs", 2)
    process = start(*command, before=SLOW_FILE.format(forks=forks))
    deadline = threading.Timer(120, process.kill)
    deadline.start()
    lines = [process.stdout.readline() for _ in range(7)]
    deadline.cancel()
    process.kill()
    assert lines == ["saved\n"] * 7
    assert "7 of 8 recordings were already done" in kinelex(*command).err
    assert [Path(clip.name).name for clip in decoded] == ["2.mp4"]
    assert [line.split(",")[0] for line in Path("e.csv").read_text().splitlines()[1:]] == [
        f"days/{n}.mp4" for n in range(8)
    ]


def test_resuming_does_not_depend_on_the_size_of_the_cache(kinelex, model, days, monkeypatch):
    monkeypatch.setenv("KINELEX_CACHE_GB", "0")
    assert "not being saved" not in kinelex("detect", model, "days", "-o", "e.csv").err
    assert "8 of 8 recordings were already done" in kinelex("detect", model, "days", "-o", "e.csv").err
    with_no_output = kinelex("detect", model, "days", "--quiet").err
    assert with_no_output.count("not being saved") == 1
    assert "KINELEX_CACHE_GB" in with_no_output


def test_a_full_disk_is_told_and_saving_catches_up(kinelex, model, days, monkeypatch):
    tries, save = [], np.savez

    def full_at_first(*arguments, **arrays):
        tries.append(None)
        if len(tries) <= 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        save(*arguments, **arrays)

    monkeypatch.setattr(np, "savez", full_at_first)
    command = ("detect", model, "days", "-o", "e.csv")
    (note,) = (line for line in kinelex(*command, "--quiet").err.splitlines() if "not being saved" in line)
    assert "No space left" in note
    assert "8 of 8 recordings were already done" in kinelex(*command).err


def test_a_recording_in_any_of_the_folders_is_not_read_again(trained, days, tmp_path, decoded, caplog):
    (tmp_path / "in the way").touch()
    unusable, one, other = (Cache(tmp_path / name) for name in ("in the way", "one", "other"))
    clips = [Clip(days[0])]
    model = trained().model_
    decoded.clear()
    (first,) = detect_recordings(model, clips, Rules(), unusable, one)
    (again,) = detect_recordings(model, clips, Rules(), other, one)
    assert (len(decoded), again.events) == (1, first.events)
    assert "not being saved" not in caplog.text


def test_a_killed_run_s_scratch_file_goes_and_a_living_run_s_stays(start, model, days, tmp_path):
    command = ("detect", model, days[0], "-o", "e.csv")
    living, killed = (start(*command, before=STALLED_SAVE) for _ in range(2))
    assert living.stdout.readline() == killed.stdout.readline() == "saving\n"
    killed.kill()
    killed.communicate()
    assert len(list(tmp_path.rglob("*.part"))) == 2
    assert start(*command).wait() == 0
    assert len(list(tmp_path.rglob("*.part"))) == 1


def test_another_machine_s_scratch_file_goes_only_when_it_is_old(tmp_path):
    names = [f".kinelex-00000000-999999999-{digit * 12}.part" for digit in "ab"]
    recent, old, foreign = (tmp_path / name for name in (*names, ".kinelex-notes.part"))
    for file, days_ago in ((recent, 1), (old, 8), (foreign, 8)):
        file.touch()
        os.utime(file, (time.time() - days_ago * 24 * 3600,) * 2)
    with atomic_path(tmp_path / "result") as scratch:
        scratch.touch()
    assert set(tmp_path.iterdir()) == {recent, foreign, tmp_path / "result"}
