"""The pretrained channel, beside plain X-CLIP in the same run. These parts need the extra `pretrained`."""

from functools import cache

import av
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import bare, cpu_seconds, dataset, times
from kinelex import Recognizer, evaluate
from kinelex.evaluation.splits import split
from kinelex.networks import DEFAULT_NETWORK
from kinelex.training.examples import training_set

_SEEDS = 3
_CLIP_SETS = ("weizmann", "ut-interaction", "jhmdb")


@cache
def _x_clip():
    import torch
    import transformers

    torch.set_num_threads(1)
    processor = transformers.AutoImageProcessor.from_pretrained(DEFAULT_NETWORK)
    return processor, transformers.AutoModel.from_pretrained(DEFAULT_NETWORK, dtype=torch.float32).eval()


def _embed(clip):
    """X-CLIP as published: its video embedding of 8 frames of 224 pixels, in `float32`."""
    import torch

    processor, model = _x_clip()
    with av.open(clip.path) as container:
        container.streams.video[0].codec_context.thread_count = 1
        frames = list(container.decode(video=0))
    chosen = np.linspace(0, len(frames) - 1, 8).round().astype(int)
    pixels = processor([frames[number].to_ndarray(format="rgb24") for number in chosen], return_tensors="pt")
    with torch.inference_mode():
        return model.get_video_features(**pixels).pooler_output[0].numpy()


def x_clip():
    """Frozen X-CLIP under a logistic regression, in the folds that `evaluate` uses."""
    for name in _CLIP_SETS:
        data = dataset(name)
        vectors, labels = np.array([_embed(clip) for clip in data.clips]), np.array(data.labels)
        accuracies = []
        for seed in range(_SEEDS):
            predicted = np.empty_like(labels)
            for train, test in split(training_set(data, None, None, skip_missing=False), "auto", seed).folds:
                classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
                predicted[test] = classifier.fit(vectors[train], labels[train]).predict(vectors[test])
            accuracies.append(100 * np.mean(predicted == labels))
        yield name, f"{np.mean(accuracies):.1f}% ± {np.std(accuracies, ddof=1):.1f}"


def with_network():
    """The default method with and without `pretrained`, in five folds of groups."""
    for name in ("jhmdb", "weizmann", "ut-interaction", "ceiling-all"):
        for pretrained in (True, None):
            result = evaluate(Recognizer(pretrained=pretrained), dataset(name), cv=5, repeats=_SEEDS)
            yield name, bool(pretrained), *(f"{figure} {result.shown(figure)}" for figure in result.figures)


def network_cost():
    """Labelling every eighth JHMDB clip, and UT-Interaction, on one thread in a warm process."""
    data = dataset("jhmdb")
    model = Recognizer(pretrained=True).fit(data).set_params(n_jobs=1, cache=False)
    clips = data.clips[::8]
    _embed(clips[0])
    peer = cpu_seconds(lambda: [_embed(clip) for clip in clips], 1)
    yield "Plain X-CLIP on JHMDB, over bare decoding", times(peer, bare(clips))
    yield "kinelex with the network, over plain X-CLIP", times(cpu_seconds(lambda: model.predict(clips), 2), peer)
    clips = dataset("ut-interaction").clips
    peer = cpu_seconds(lambda: [_embed(clip) for clip in clips], 1)
    yield "Plain X-CLIP on UT-Interaction, over bare decoding", times(peer, bare(clips))


PARTS = (x_clip, with_network, network_cost)
