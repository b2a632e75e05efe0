"""Clocks, and the baseline that costs are multiples of."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

import kinelex

SCRATCH = Path(tempfile.mkdtemp(prefix="kinelex-bench-"))
atexit.register(shutil.rmtree, SCRATCH)
os.environ["KINELEX_CACHE_DIR"] = str(SCRATCH / "cache")

# A child inherits its parent's peak memory, so a small process stands between this one and the command.
_LAUNCHER = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status > 0)
"""


class NoData(Exception):
    pass


def data_path(name):
    if "KINELEX_DATA" not in os.environ:
        raise NoData
    return Path(os.environ["KINELEX_DATA"], name).resolve()


def dataset(name):
    return kinelex.load_dataset(data_path(f"{name}.csv"))


def cpu_seconds(work, repeats=3):
    """The least CPU time of several calls."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def bare(videos, repeats=3):
    """Bare decoding: the CPU time that PyAV, with one thread, takes to decode the files and discard the frames."""

    def decode():
        for video in videos:
            with av.open(str(getattr(video, "path", video))) as container:
                container.streams.video[0].codec_context.thread_count = 1
                for _ in container.decode(video=0):
                    pass

    return cpu_seconds(decode, repeats)


def in_turn(work, videos, repeats=3):
    """The CPU time of `work(video)` on all videos, and that of their bare decoding.

    A shared machine's speed drifts, so the two take turns on each video, and each counts with its least time.
    """
    seconds = [[(cpu_seconds(partial(work, v), 1), bare([v], 2)) for _ in range(repeats)] for v in videos]
    return np.min(seconds, axis=1).sum(axis=0)


class Run(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    out: str


def python(*arguments, repeats=1, **environment):
    """The quickest of several whole processes."""
    runs = []
    for _ in range(repeats):
        line = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, cwd=SCRATCH, env=os.environ | environment)
        if done.returncode:
            sys.exit(done.stderr)
        out, _, usage = done.stdout.rstrip().rpartition("\n")
        runs.append(Run(*map(float, usage.split()), out))
    return min(runs)


def command(*arguments, jobs=1, **options):
    """A `kinelex` command, without the feature cache."""
    running = [] if arguments[0] == "info" else ["--jobs", jobs, "--no-cache"]
    return python("-m", "kinelex", *arguments, *running, **options)


def times(seconds, baseline):
    return f"{seconds:.2f} s, {seconds / baseline:.{2 if seconds < 3 * baseline else 1}f}×"
