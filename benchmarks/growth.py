"""Ten times the regions, subjects and behaviours, on drawn footage."""

from functools import partial

import numpy as np

from benchmarks.inputs import filmed, grey_frames, model_file, recording, repeated
from benchmarks.measuring import SCRATCH, command, cpu_seconds
from kinelex import Clip, Recognizer, Views, load_dataset, track
from kinelex.datasets import write_csv
from kinelex.demo import FPS, SCRIPT
from kinelex.video import write_video

_LENGTH = 24  # pixels, of a drawn animal


def _rack():
    """Twenty cages in 4 rows, each at another moment of the same script."""
    cage = grey_frames(Clip(recording()))
    frames = (
        np.block([[cage[(number + 30 * (5 * row + column)) % len(cage)] for column in range(5)] for row in range(4)])
        for number in range(len(cage))
    )
    write_video(path := SCRATCH / "cages.mp4", frames, FPS)
    return path


def _arena(count):
    """Half a minute of animals that circle, and rest from 10 s to 20 s."""
    random = np.random.default_rng(count)
    centres = random.uniform(80, 400, count) + 1j * random.uniform(80, 400, count)
    phases = random.uniform(0, 2 * np.pi, count)
    y, x = np.indices((2 * _LENGTH, 2 * _LENGTH)) - _LENGTH

    def frame(number):
        picture = np.full((480, 480, 2), 60, np.uint8)
        turns = np.exp(1j * (phases + (min(number, 10 * FPS) + max(number - 20 * FPS, 0)) / 20))
        for place, turn in zip(centres + 50 * turns, turns, strict=True):
            body = (x + 1j * y) / turn / _LENGTH
            top, left = round(place.imag) - _LENGTH, round(place.real) - _LENGTH
            picture[top : top + len(y), left : left + len(x)][np.hypot(body.real / 0.2, body.imag / 0.5) < 1] = 190
        return picture

    return filmed(SCRATCH / f"arena-{count}.mp4", map(frame, range(30 * FPS)))


def _regions():
    video, path = _rack(), model_file("motion")
    model = Recognizer.load(path, n_jobs=1, cache=False)
    for count in (2, 20):
        views = Views(grid="4x5").of(video)[:count]
        crops = [word for view in views for word in ("--crop", view.crop)]
        yield partial(model.timelines, views), ("detect", path, video, *crops)


def _tracking():
    for count in (2, 20):
        video = _arena(count)
        yield partial(track, video, count, cache=False), ("track", video, "--follow", count, "-o", "tracks.csv")


def _subjects():
    rows = [(_arena(2), 10, 20, "rest", name) for name in "12"]
    write_csv(table := SCRATCH / "rests.csv", ["path", "start", "end", "label", "subject"], rows)
    model = Recognizer(n_jobs=1, cache=False).fit(load_dataset(table, fully_annotated=True, views=Views(follow=2)))
    model.save(path := SCRATCH / "rests.kinelex")

    def detect(video, count):
        model.timelines(Views(follow=count, cache=False).of(video))

    for count in (2, 20):
        video = _arena(count)
        yield partial(detect, video, count), ("detect", path, video, "--follow", count)


def _behaviours():
    """Five actions under one name each, and under ten."""
    video, script = repeated(recording(), 20), SCRIPT[1:]
    starts = np.cumsum([0, *(seconds for _, seconds in script)])
    for names in (1, 10):
        rows = [
            (video, 28 * turn + start, 28 * turn + start + seconds, f"{action}{turn % names}")
            for turn in range(20)
            for start, (action, seconds) in zip(starts.tolist(), script, strict=False)
            if action
        ]
        write_csv(table := SCRATCH / f"behaviours-{names}.csv", ["path", "start", "end", "label"], rows)
        data = load_dataset(table, fully_annotated=True)
        yield partial(Recognizer(n_jobs=1, cache=False).fit, data), ("train", table, "--fully-annotated", "-o", "b")


def tenfold():
    """CPU time in Python, and the peak memory of the command."""
    yield "Work", "Few", "Peak", "Ten times as many", "Peak", "Growth"
    for title, cases in {
        "detect in 2 and 20 regions": _regions,
        "track of 2 and 20 subjects": _tracking,
        "detect of 2 and 20 subjects": _subjects,
        "train of 5 and 50 behaviours": _behaviours,
    }.items():
        costs = [(cpu_seconds(call, 2), command(*arguments).megabytes) for call, arguments in cases()]
        cells = (cell for seconds, peak in costs for cell in (f"{seconds:.2f} s", f"{peak:.0f} MB"))
        yield title, *cells, f"{costs[1][0] / costs[0][0]:.1f}×"


PARTS = (tenfold,)
