"""More cores, more hours, more machines."""

import math
import pickle
import tempfile
from functools import cache

from benchmarks.inputs import repeated
from benchmarks.measuring import SCRATCH, command, data_path, dataset, python
from kinelex import Recognizer, info
from kinelex.applying.recordings import scoring_job
from kinelex.datasets import write_csv
from kinelex.features.reading import run_jobs
from kinelex.features.spans import Span


@cache
def _ceiling():
    """The model of the ceiling recordings, the recording with the most bouts, and its length."""
    data = dataset("ceiling")
    Recognizer(cache=False).fit(data).save(path := SCRATCH / "ceiling.kinelex")
    busiest = max(data.recordings, key=lambda recording: len(recording.bouts))
    return path, busiest, info(busiest.clip.path)["duration"]


def _lasting(minutes, name=""):
    _, recording, seconds = _ceiling()
    return repeated(data_path(recording.clip.path), math.ceil(60 * minutes / seconds), name)


def cores():
    """Wall-clock seconds of whole processes, on one core and on two."""
    jhmdb = data_path("jhmdb.csv")
    for name, arguments in {
        "train on JHMDB": ("train", jhmdb, "-o", "j.kinelex"),
        "predict on JHMDB": ("predict", "j.kinelex", jhmdb, "--json"),
        "detect on one 14-minute recording": ("detect", _ceiling()[0], _lasting(12), "--json"),
    }.items():
        one, two = (command(*arguments, jobs=jobs) for jobs in (1, 2))
        same = "same output" if one.out == two.out else "DIFFERENT output"
        yield name, f"{one.wall:.1f} s", f"{two.wall:.1f} s", f"{one.wall / two.wall:.2f}×", same


def hours():
    """Long recordings, on all cores: one ceiling recording, played over and over."""
    model, recording, seconds = _ceiling()
    for minutes in (12, 120):
        run = command("detect", model, _lasting(minutes), jobs=-1)
        yield (
            f"detect on {math.ceil(60 * minutes / seconds) * seconds / 60:.0f} minutes",
            f"{run.cpu:.0f} s of CPU",
            f"{run.megabytes:.0f} MB",
        )
    for count in (1, 10):
        rows = [
            (_lasting(60, f"-{hour}"), bout.start + turn * seconds, bout.end + turn * seconds, bout.label)
            for hour in range(count)
            for turn in range(math.ceil(3600 / seconds))
            for bout in recording.bouts
        ]
        write_csv(SCRATCH / "hours.csv", ["path", "start", "end", "label"], rows)
        run = command("train", "hours.csv", "-o", "hours.kinelex", jobs=-1)
        yield f"train on {count} h", f"{run.cpu:.0f} s of CPU", f"{run.megabytes:.0f} MB"


def traffic():
    """What travels to and from a cluster's worker in `detect`."""
    path, recording, seconds = _ceiling()
    model = Recognizer.load(path).model_
    (result,) = run_jobs([scoring_job(model, Span(recording.clip, 0, None))], None)
    yield "To the worker, for each span", f"{len(pickle.dumps(model)) / 1e6:.1f} MB"
    yield "Back, for an hour of video", f"{len(pickle.dumps(result)) * 3600 / seconds / 1e6:.2f} MB"
    yield (
        "Read from disk, for an hour",
        f"{data_path(recording.clip.path).stat().st_size * 3600 / seconds / 1e6:.0f} MB",
    )


def detect_again():
    """`detect` on the ceiling recordings with the cache: CPU time of whole processes, and its share of the first's."""
    model, recording, _ = _ceiling()
    command("detect", model, data_path(recording.clip.path))  # so that the first run is not one that compiles
    folder = tempfile.mkdtemp(dir=SCRATCH)
    line = ("-m", "kinelex", "detect", model, data_path("ceiling"), "--json", "--jobs", 1)
    first = python(*line, "-o", f"{folder}/first.csv", KINELEX_CACHE_DIR=folder)
    yield "First run", f"{first.cpu:.2f} s", "", ""
    for name, output in {
        "Again, to another output": ("-o", f"{folder}/second.csv"),
        "Again, to another format": ("-o", f"{folder}/second.eaf"),
        "Again, with no output": (),
    }.items():
        again = python(*line, *output, KINELEX_CACHE_DIR=folder)
        same = "same events" if again.out == first.out else "DIFFERENT events"
        yield name, f"{again.cpu:.2f} s", f"{again.cpu / first.cpu:.2f}", same


PARTS = (cores, hours, traffic, detect_again)
