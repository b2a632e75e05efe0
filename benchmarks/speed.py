"""Costs on one thread, beside bare decoding or a peer."""

import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.inputs import clip_table, filmed, grey_frames, model_file, recording
from benchmarks.measuring import SCRATCH, bare, command, cpu_seconds, data_path, dataset, in_turn, python, times
from kinelex import Recognizer, Views, extract
from kinelex._utils.arrays import unit_rows
from kinelex.coding import PredictiveSparseCoder, sparse_encode
from kinelex.coding.codebook import kmeans_words
from kinelex.features.points import join
from kinelex.report import write_overlay
from kinelex.video import write_video


def interest_points():
    """The 90 Weizmann clips at their own size."""
    clips = dataset("weizmann").clips
    yield "Python", times(*in_turn(partial(extract, cache=False), clips))
    baseline = bare(clips, 7)
    for name in ("f.npz", "f.txt"):
        yield f"-o {name}", times(command("extract", data_path("weizmann"), "-o", name).cpu, baseline)


def lasso():
    """Codes a second for Weizmann's descriptors over 1,000 words, beside SPAMS."""
    import spams

    descriptors = join([extract(clip) for clip in dataset("weizmann").clips]).descriptors()
    words = unit_rows(kmeans_words(descriptors, 1000, 0))
    X = unit_rows(descriptors[np.random.default_rng(0).permutation(len(descriptors))[:10_000]])
    yield "alpha", "Non-zeros", "kinelex", "SPAMS", "Ratio", "Objective, relative"
    for alpha in (0.05, 0.02):
        ours = partial(sparse_encode, X, words, alpha)
        theirs = partial(spams.lasso, X.T, D=np.asfortranarray(words.T), lambda1=alpha, numThreads=1)
        # In single precision, in which it is timed, SPAMS stops a little short of the optimum.
        exact = spams.lasso(X.T.astype(float), D=np.asfortranarray(words.T, float), lambda1=alpha, numThreads=1)
        codes = (ours().astype(float), exact.T)
        mine, reference = (np.square(X - z @ words).sum() / 2 + alpha * abs(z).sum() for z in codes)
        fast, slow = len(X) / cpu_seconds(ours), len(X) / cpu_seconds(theirs)
        yield (
            alpha,
            codes[0].nnz // len(X),
            round(fast),
            round(slow),
            f"{fast / slow:.1f}×",
            f"{mine / reference - 1:.0e}",
        )


def structure():
    """On UT-Interaction."""
    data = dataset("ut-interaction")
    half = [row for row, group in enumerate(data.groups) if group in sorted(set(data.groups))[:5]]
    rows = [[column[row] for row in half] for column in (data.clips, data.labels, data.groups)]
    model = Recognizer("structure", n_jobs=1).fit(*rows)
    yield "Fitting on 30 clips, features cached", times(cpu_seconds(lambda: model.fit(*rows)), bare(data.clips))

    (stream,) = model.model_.streams
    encoding, videos = stream.encoding, [extract(clip, stream.extractor) for clip in rows[0]]
    X = encoding.points.inputs(join(videos))
    coder, new = PredictiveSparseCoder(random_state=0).fit(X[:-3000]), X[-3000:]
    ratio = cpu_seconds(lambda: coder.solve(new)) / cpu_seconds(lambda: coder.transform(new))
    cosine = np.median((unit_rows(coder.solve(new)) * unit_rows(coder.transform(new))).sum(axis=1))
    yield "The encoder beside the exact solve", f"{ratio:.0f}× faster; median cosine {cosine:.2f}"

    def cost(count):
        """A recording of one clip `count` times over, so that each point has as many neighbours."""
        video = max(videos, key=len)
        long = join([replace(video, time=video.time + turn * video.end) for turn in range(count)])
        work = partial(encoding.statistics, long, np.zeros(len(long), np.int64), 1, whole=False)
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([cpu_seconds(work), peak])

    yield "Ten times the points", "{:.1f}× the time, {:.1f}× the memory".format(*cost(30) / cost(3))


def motion():
    """The default method."""
    data = dataset("ut-interaction")
    model = Recognizer(n_jobs=1, cache=False).fit(data)
    yield "Labelling UT-Interaction, warm", times(*in_turn(lambda clip: model.predict([clip]), data.clips))
    run = command("train", data_path("weizmann.csv"), "-o", "w.kinelex", repeats=2)
    yield "kinelex train on Weizmann", times(run.cpu, bare(dataset("weizmann").clips, 7))
    yield "Its model file", f"{(SCRATCH / 'w.kinelex').stat().st_size / 1e6:.1f} MB"
    data = dataset("ceiling")
    model.fit(data).save(SCRATCH / "c.kinelex")
    yield "detect on the ceiling recordings", times(*in_turn(model.detect, data.clips, 2))
    baseline = bare(data.clips, 2)
    yield "The same, whole process", times(command("detect", "c.kinelex", data_path("ceiling")).cpu, baseline)


def stillness():
    """`detect` on ceiling footage in which nothing moves nine tenths of the time, with the model of all behaviours."""
    data = dataset("ceiling-all")
    model = Recognizer(n_jobs=1, cache=False).fit(data)
    frames = grey_frames(data.clips[0])
    scene = [frames[min(at + number, at + 250)] for at in (200, 450, 700) for number in range(2500)]
    for name, noise in (("A sensor's noise", 2.5), ("Frozen frames", 0.0)):
        video = filmed(SCRATCH / f"still-{noise}.mp4", (frame[..., None].repeat(2, 2) for frame in scene), noise=noise)
        yield name, times(*in_turn(model.detect, [video], 5))


def overlay():
    """`explain` on three ceiling recordings, with the overlay."""
    data = dataset("ceiling")
    model = Recognizer(n_jobs=1, cache=False).fit(data)
    model.save(SCRATCH / "c.kinelex")
    for clip in data.clips[::5]:
        warm, baseline = in_turn(lambda clip: write_overlay(SCRATCH / "o.mp4", model.explain(clip)), [clip], 2)
        run = command("explain", "c.kinelex", clip.path, "-o", "o.mp4")
        yield f"Python: {times(warm, baseline)}", f"Whole process: {times(run.cpu, baseline)}"


def large_frames():
    """`detect` on H.264, with the default method."""
    model = Recognizer.load(model_file("motion"), n_jobs=1, cache=False)
    for rows, seconds in ((1080, 28), (2160, 8)):
        video = recording(rows, seconds)
        rate = f"{video.stat().st_size * 8e-6 / seconds:.0f} Mbit/s"
        yield f"{rows}p", rate, times(cpu_seconds(partial(model.detect, video), 2), bare([video], 2))


def crops():
    """`detect` on 24 ceiling recordings laid out in one 1920×960 video."""
    data = dataset("ceiling")
    model = Recognizer(n_jobs=1).fit(data).set_params(cache=False)
    tiles = [grey_frames(clip)[:750].copy() for clip in data.clips]
    frames = (
        np.block([[tiles[(6 * row + column) % len(tiles)][index] for column in range(6)] for row in range(4)])
        for index in range(min(map(len, tiles)))
    )
    write_video(video := SCRATCH / "rack.mp4", frames, 25)
    views = Views(grid="4x6").of(video)
    one = cpu_seconds(lambda: model.timelines(views[:1]), 2)
    yield "One crop, over bare decoding", times(one, bare([video], 2))
    yield "24 crops, over one", times(cpu_seconds(lambda: model.timelines(views), 2), one)
    same = sum(list(line.events) == model.detect(line.clip) for line in model.timelines(views))
    yield "Crops with the same events as alone", f"{same} of {len(views)}"


def start():
    """Whole processes, by the wall clock."""
    clip, model = recording(seconds=2), model_file("motion")
    command("predict", model, clip)
    baseline = python("-c", "import av, numba", repeats=7).wall
    yield "import av, numba", times(baseline, baseline)
    yield "kinelex --help", times(python("-m", "kinelex", "--help", repeats=5).wall, baseline)
    yield "kinelex predict, one short clip", times(command("predict", model, clip, repeats=7).wall, baseline)
    for method in ("motion", "codebook", "structure"):
        train = ("train", clip_table(10), "-o", "m.kinelex", "--method", method)
        cold, warm = (command(*train, NUMBA_CACHE_DIR=str(SCRATCH / f"kernels-{method}")).wall for _ in range(2))
        yield f"Compiling for {method}", f"{cold - warm:.0f} s"


def report():
    """`evaluate` on JHMDB, with and without its page, on all cores."""
    alone, both = (command("evaluate", data_path("jhmdb.csv"), *more, jobs=-1) for more in ([], ["--report", "r.html"]))
    yield times(both.wall, alone.wall), f"{(SCRATCH / 'r.html').stat().st_size / 1e6:.1f} MB"


PARTS = (interest_points, lasso, structure, motion, stillness, overlay, large_frames, crops, start, report)
