"""Each command and its Python call, for each method, on drawn footage."""

from functools import partial

import kinelex
from benchmarks.inputs import clip_table, model_file, recording, repeated
from benchmarks.measuring import SCRATCH, bare, command, cpu_seconds, times
from kinelex import Recognizer, load_dataset
from kinelex.datasets import list_videos
from kinelex.report import write_overlay

_METHODS = ("motion", "codebook", "structure")


def _cases(kind, source):
    """For one input: the command's name and method, its arguments, and the same as a Python call."""
    videos = list_videos([source])
    for method in _METHODS:
        path = model_file(method)
        model, fresh = Recognizer.load(path, n_jobs=1, cache=False), Recognizer(method, n_jobs=1, cache=False)
        if kind in ("clip", "clips"):
            yield "predict", method, (path, source), partial(model.predict, videos)
        else:
            yield "detect", method, (path, source), partial(model.timelines, videos)
        if kind == "clip" or (kind == "recording" and method == "motion"):
            yield "explain", method, (path, source, "-o", "o.mp4"), partial(_explain, model, source)
        if kind == "clips":
            data, chosen = load_dataset(source), (source, "--method", method)
            yield "train", method, (*chosen, "-o", "o.kinelex"), partial(fresh.fit, data)
        if kind == "clips" and method == "motion":  # the others read and fit just as in `train`, once a fold
            yield "evaluate", method, (*chosen, "--cv", 2), partial(kinelex.evaluate, fresh, data, cv=2)
        if kind == "clips" and method == "codebook":
            options = {"words": [200], "model": fresh, "cv": 2}
            yield "sweep", method, (source, "--words", 200, "--cv", 2), partial(kinelex.sweep, data, **options)
    if kind != "large":
        yield "extract", "dense", (source, "-o", "o.npz", "--features", "dense"), partial(_extract, videos)
    yield "info", "", (source,), partial(kinelex.info, source)


def _explain(model, video):
    write_overlay(SCRATCH / "o.mp4", model.explain(video))


def _extract(videos):
    kinelex.save_features(SCRATCH / "o.npz", [kinelex.extract(video, "dense", cache=False) for video in videos])


def _rows(kind, small, large):
    yield "Command", "Method", "Python, warm", "Whole process", "Peak", "Ten times the size", "Peak", "Growth"
    baselines = [bare(list_videos([source]), repeats) for source, repeats in ((small, 2), (large, 1))]
    for (name, method, few, call), (_, _, many, _) in zip(_cases(kind, small), _cases(kind, large), strict=True):
        warm = cpu_seconds(call, 3 if kind == "clip" else 1)
        runs = command(name, *few), command(name, *many)
        cells = [
            (times(run.cpu, baseline), f"{run.megabytes:.0f} MB") for run, baseline in zip(runs, baselines, strict=True)
        ]
        yield name, method, times(warm, baselines[0]), *cells[0], *cells[1], f"{runs[1].cpu / runs[0].cpu:.1f}×"


def one_clip():
    """A clip of 1 s, and one of 10 s. CPU time, and its multiple of bare decoding."""
    return _rows("clip", recording(seconds=1), recording(seconds=10))


def many_clips():
    """100 clips of 1.2 s, and 1,000."""
    return _rows("clips", clip_table(100), clip_table(1000))


def long_recording():
    """A recording of 56 s, and one of 9 minutes."""
    return _rows("recording", repeated(recording(), 2), repeated(recording(), 20))


def full_hd():
    """1080p H.264 of 4 s, and of 40 s."""
    return _rows("large", recording(1080, 4), repeated(recording(1080, 4), 10))


def ultra_hd():
    """4K H.264 of 2 s, and of 20 s."""
    return _rows("large", recording(2160, 2), repeated(recording(2160, 2), 10))


PARTS = (one_clip, many_clips, long_recording, full_hd, ultra_hd)
