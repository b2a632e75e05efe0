"""A real scheduler and two worker processes, on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import dask
import joblib
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from small_methods import QUICK

from kinelex import Labeller, Recognizer, Views, load_dataset
from kinelex._utils import cluster as clusters
from kinelex._utils.archive import fingerprint
from kinelex._utils.parallel import map_jobs, using_jobs
from kinelex.applying import recordings, resuming
from kinelex.datasets import list_videos
from kinelex.demo import draw_clip
from kinelex.errors import ClusterError
from kinelex.video import write_video

SMALL = ("--components", 8, "--dimensions", 16, "--no-cache")


@contextmanager
def dask_process(kind, folder, *arguments):
    command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *map(str, arguments), "--host", "127.0.0.1"]
    options = ["--nthreads", "1", "--no-nanny"] if kind == "worker" else ["--port", "0"]
    options += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    process = subprocess.Popen([*command, *options], cwd=folder, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, trained):
    trained()  # compiles the kernels once, before the workers would both do so
    folder = tmp_path_factory.mktemp("workers")
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler,
        Client(scheduler, set_as_default=False) as client,
        dask_process("worker", folder, scheduler.scheduler_address) as one,
        dask_process("worker", folder, scheduler.scheduler_address) as other,
    ):
        client.wait_for_workers(2, timeout=120)
        yield client, [one, other]


@pytest.fixture(scope="module")
def cages(tmp_path_factory):
    """A table of two videos' cages, side by side, with a walker in each."""
    folder = tmp_path_factory.mktemp("cages")
    for day in range(2):
        pair = [draw_clip("walk", 2 * day + side, seconds=6) for side in range(2)]
        write_video(folder / f"day{day}.mp4", np.concatenate(pair, axis=2), 25)
    rows = [
        f"day{day}.mp4,{cage},{bout}\n" for day in range(2) for cage in ("A1", "A2") for bout in ("0,2,in", "3,5,out")
    ]
    (folder / "bouts.csv").write_text("path,subject,start,end,label\n" + "".join(rows))
    return folder


def tasks_done(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def test_commands_give_what_they_give_locally(kinelex, cluster, footage, model, monkeypatch):
    client, _ = cluster
    monkeypatch.setattr(recordings, "_SHORTEST_SPAN", 5.0)
    monkeypatch.chdir(footage.table.parent)  # the workers have another working folder
    for command in (
        ("evaluate", "clips.csv", "--cv", 2, *SMALL),
        ("predict", model, "clips/wave", "new-clip.mp4", "--no-cache"),
        ("detect", model, "recording.mp4", "--no-cache"),
    ):
        before = sum(tasks_done(client).values())
        assert kinelex(*command, "--json", "--cluster", client.scheduler.address).out == kinelex(*command, "--json").out
        assert sum(tasks_done(client).values()) >= before + 2


def test_regions_and_tracks_give_what_they_give_locally(kinelex, cluster, cages, monkeypatch, tmp_path):
    client, _ = cluster
    monkeypatch.setattr(recordings, "_SHORTEST_SPAN", 2.0)
    monkeypatch.chdir(cages)
    tracks = tmp_path / "tracks.csv"
    kinelex("track", "day0.mp4", "day1.mp4", "--grid", "1x2", "--follow", 1, "-o", tracks)
    for views in (("--grid", "1x2"), ("--grid", "1x2", "--follow", 1), ("--grid", "1x2", "--tracks", tracks)):
        outputs = []
        for where in ((), ("--cluster", client.scheduler.address)):
            before = sum(tasks_done(client).values())
            model, scores = tmp_path / "m.kinelex", tmp_path / "scores.csv"
            kinelex("train", "bouts.csv", "-o", model, *views, *SMALL, *where)
            events = kinelex("detect", model, ".", *views, "--scores", scores, "--json", "--no-cache", *where).lines
            outputs.append((fingerprint(Recognizer.load(model).model_), events, scores.read_text()))
        assert sum(tasks_done(client).values()) >= before + 4
        assert len({(event["path"], event["subject"]) for event in events}) == 4
        assert outputs[0] == outputs[1]


@pytest.mark.parametrize("views", [Views(grid="1x2"), Views(grid="1x2", follow=1)], ids=["regions", "followed"])
def test_the_labeller_encodes_what_it_encodes_locally(cluster, cages, views, tmp_path):
    client, _ = cluster

    def encoded():
        labeller = Labeller(list_videos([cages], views=views), tmp_path / "labels.csv", method=QUICK, cache=False)
        labeller.encode()
        return [vectors for span in labeller.library.all_spans() for vectors in span.windows.vectors]

    before = sum(tasks_done(client).values())
    with joblib.parallel_config(backend="dask", client=client):
        remote = encoded()
    assert sum(tasks_done(client).values()) >= before + 2
    assert len(remote) >= 4 and all(vectors.any() for vectors in remote)
    np.testing.assert_equal(remote, encoded())


@pytest.mark.skipif(sys.platform == "win32", reason="there is no /dev/fd")
def test_a_video_that_a_worker_cannot_see(kinelex, cluster, footage, model):
    with footage.new_clip.open("rb") as file:
        path = Path("/dev/fd", str(file.fileno() + 500))  # a path that only this process has
        os.dup2(file.fileno(), int(path.name))
        result = kinelex("predict", model, path, "--cluster", cluster[0].scheduler.address, status=1)
        os.close(int(path.name))
    assert "cannot see" in result.err


def test_a_scheduler_that_is_not_there(kinelex, footage, model):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = kinelex(
            "predict", model, footage.new_clip, "--cluster", f"127.0.0.1:{unused.getsockname()[1]}", status=1
        )
    assert "no Dask scheduler answers" in result.err


def test_a_worker_killed_partway_changes_nothing(cluster, footage):
    client, workers = cluster
    data, before = load_dataset(footage.table), sum(tasks_done(client).values())

    def kill_partway():
        while sum(tasks_done(client).values()) < before + 8:
            time.sleep(0.02)
        workers[0].kill()

    threading.Thread(target=kill_partway, daemon=True).start()
    with joblib.parallel_config(backend="dask", client=client):
        remote = Recognizer(QUICK, cache=False).fit(data)
    assert workers[0].poll() is not None
    assert fingerprint(remote.model_) == fingerprint(Recognizer(QUICK).fit(data).model_)


@pytest.mark.parametrize("ending", ["kill", "suspend"])
@pytest.mark.parametrize(("lost", "message"), [("scheduler", "scheduler was lost"), ("worker", "has had no worker")])
def test_a_lost_cluster_is_an_error_that_keeps_what_is_done(
    kinelex, footage, model, tmp_path, monkeypatch, caplog, lost, message, ending
):
    """A suspended process stands for a machine that loses its power: it closes no connection."""
    for number in range(8):
        shutil.copy(footage.new_clip, f"{number}.mp4")
    command, file = ("detect", model, ".", "-o", "e.csv"), tmp_path / "scheduler.json"
    with (
        dask_process("scheduler", tmp_path, "--scheduler-file", file) as scheduler,
        dask_process("worker", tmp_path, "--scheduler-file", file) as worker,
        monkeypatch.context() as patch,
    ):
        with Client(scheduler_file=str(file), set_as_default=False, timeout=120) as client:
            client.wait_for_workers(1, timeout=120)
            address = client.scheduler.address
        victim, stored, store = (
            psutil.Process((scheduler if lost == "scheduler" else worker).pid),
            [],
            resuming.Journal.store,
        )

        def lose_at_the_second(*arguments):
            stored.append(store(*arguments))
            if len(stored) == 2:
                patch.setattr(clusters._Watch, "patience", 1.0)
                patch.setattr(clusters, "_ANSWER_SECONDS", 1.0)
                for process in [*victim.children(), victim]:  # on Windows, a virtual environment's Python has a child
                    getattr(process, ending)()

        patch.setattr(resuming.Journal, "store", lose_at_the_second)
        assert message in kinelex(*command, "--cluster", address, status=1).err
    assert not [record for record in caplog.records if record.exc_info]
    assert f"{len(stored)} of 8 recordings were already done" in kinelex(*command).err


def test_a_task_that_kills_its_workers_is_an_error(tmp_path):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as scheduler,
        Client(scheduler, set_as_default=False) as client,
        dask_process("worker", tmp_path, scheduler.scheduler_address),
    ):
        client.wait_for_workers(1, timeout=120)
        with joblib.parallel_config(backend="dask", client=client), using_jobs(-1):
            with pytest.raises(ValueError, match="invalid literal"):
                list(map_jobs(int, ["x"]))
            with pytest.raises(ClusterError, match="lack of memory"):
                list(map_jobs(os._exit, [1]))
