"""Accuracy on the public data sets, as means over three seeds."""

from fractions import Fraction

import av
import numpy as np

from benchmarks.agreement import agreement
from benchmarks.measuring import SCRATCH, data_path, dataset
from kinelex import Codebook, Recognizer, Structure, compare, evaluate, extract, load_features, sweep
from kinelex.coding import WEIGHTINGS

_SEEDS = 3


def stipdet():
    """Agreement with the output that ships with stipdet 2.0."""
    yield "Video", "Ours matched", "Theirs matched", "HOG cosine", "HOF cosine", "HOF, same frames"
    for theirs in load_features(data_path("stipdet/walk-samples-stip.txt")):
        figures = agreement(extract(data_path(f"stipdet/{theirs.name}.avi")), theirs)
        yield theirs.name, *(f"{figure:.3f}" for figure in figures)


def default_method():
    """`motion`, groups kept whole."""
    for name in ("weizmann", "ut-interaction", "jhmdb"):
        result = evaluate(Recognizer(), dataset(name), repeats=_SEEDS)
        yield name, *(f"{figure} {result.shown(figure)}" for figure in result.figures)


def three_methods():
    """Each method with its defaults, in the same five folds of whole groups."""
    methods = ("motion", "codebook", "structure")
    yield "Data", *methods
    for name in ("weizmann", "ut-interaction"):
        results = compare(list(map(Recognizer, methods)), dataset(name), cv=5, repeats=_SEEDS)
        yield name, *(result.shown("accuracy") for result in results)


def _reencoded(clip, number, scale=1, rate=None, gain=1.0, quality=18):
    path = SCRATCH / f"changed-{number}.mp4"
    with av.open(clip.path) as source, av.open(str(path), "w") as target:
        frames, own = (
            [frame.to_ndarray(format="rgb24") for frame in source.decode(video=0)],
            source.streams.video[0].average_rate,
        )
        height, width = (side * scale // 2 * 2 for side in frames[0].shape[:2])
        stream = target.add_stream("libx264", rate or Fraction(own), {"crf": str(quality)}, width=width, height=height)
        for at in np.arange(0, len(frames) - 0.5, float(own) / rate if rate else 1):
            picture = av.VideoFrame.from_ndarray((frames[round(at)] * gain).round().astype(np.uint8), "rgb24")
            target.mux(stream.encode(picture))
        target.mux(stream.encode())
    return path


def robustness():
    """The share of clips that keep their label, under models of the other half of the groups."""
    changes = {
        "twice the size": {"scale": 2},
        "15 frames a second": {"rate": 15},
        "60 frames a second": {"rate": 60},
        "a quarter as bright": {"gain": 0.25},
        "H.264 at CRF 35": {"quality": 35},
    }
    for name in ("weizmann", "ut-interaction"):
        data = dataset(name)
        clips, labels = np.array(data.clips), np.array(data.labels)
        first = np.isin(data.groups, sorted(set(data.groups))[::2])
        halves = [
            (Recognizer(random_state=seed).fit(clips[~test], labels[~test]), test)
            for test in (first, ~first)
            for seed in range(_SEEDS)
        ]
        before = [model.predict(clips[test]) for model, test in halves]
        for title, change in changes.items():
            changed = np.array([_reencoded(clip, number, **change) for number, clip in enumerate(clips)])
            after = [model.predict(changed[test]) for model, test in halves]
            yield name, title, f"{np.mean(np.concatenate(before) == np.concatenate(after)):.1%}"


def _sweep_rows(result):
    yield "Words", "α", "Kept", "Balanced", "Raw", "K-means", "Random", *WEIGHTINGS
    for words, keep in dict.fromkeys(cell[:2] for cell in result.cells):
        cells = {cell.selection: cell for cell in result.cells if cell[:2] == (words, keep)}
        size, balanced, raw = np.mean([cells[weighting][3:] for weighting in WEIGHTINGS], axis=0)
        accuracies = (balanced, raw, cells["kmeans"].accuracy, cells["random"].accuracy)
        each = (f"{cells[weighting].accuracy:.1%} ({cells[weighting].size:.0f})" for weighting in WEIGHTINGS)
        yield words, keep, round(size), *(f"{accuracy:.1%}" for accuracy in accuracies), *each


def codebook_by_clip():
    """Wei et al.'s protocol: the 81 Weizmann clips, one clip left out."""
    return _sweep_rows(sweep(dataset("weizmann-9"), words=[1000], keep=[1, 0.7], cv="clip", repeats=_SEEDS))


def codebook_by_person():
    """The whole of their tables, one person left out, over two seeds."""
    return _sweep_rows(sweep(dataset("weizmann-9"), cv="group", repeats=2))


def structure_variants():
    """UT-Interaction in halves."""
    yield "Variant", "Precision", "Recall"
    for name, method in {
        "Both layers": Structure(),
        "Layer 1": Structure(layers=1),
        "Layer 2": Structure(layers=2),
        "Both, λ of 0.1, 0.2 or 0.4 by cross-validation": Structure(alpha=(0.05, 0.1, 0.2)),
        "Both, max over 2×1×2 blocks": Structure(pooling="max", blocks=(2, 1, 2)),
        "As printed": Structure.as_printed(),
        "Bag of 250 words, χ²": Codebook(words=250, keep=1, classifier="svm"),
    }.items():
        result = evaluate(
            Recognizer(method, features=Structure.default_stip), dataset("ut-interaction"), cv="halves", repeats=_SEEDS
        )
        yield name, result.shown("precision"), result.shown("recall")


PARTS = (
    stipdet,
    default_method,
    three_methods,
    robustness,
    codebook_by_clip,
    codebook_by_person,
    structure_variants,
)
