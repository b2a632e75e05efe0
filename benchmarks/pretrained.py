"""The pretrained channel, beside plain X-CLIP in the same run. These parts need the extra `pretrained`."""

from functools import cache
from itertools import product

import av
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measuring import bare, cpu_seconds, dataset, in_turn, times
from kinelex import Recognizer, evaluate
from kinelex.evaluation.splits import split
from kinelex.networks import DEFAULT_NETWORK
from kinelex.training.examples import training_set

_SEEDS = 3
# Its own preprocessing keeps the middle square. Where actors reach the edges, it also gets the whole picture.
_CLIP_SETS = (*product(("weizmann", "ut-interaction"), (False, True)), ("jhmdb", False))


@cache
def _x_clip():
    import torch
    import transformers

    torch.set_num_threads(1)
    processor = transformers.AutoImageProcessor.from_pretrained(DEFAULT_NETWORK)
    return processor, transformers.AutoModel.from_pretrained(DEFAULT_NETWORK, dtype=torch.float32).eval()


def _embed(clip, is_whole=False):
    """X-CLIP as published, on 8 frames of 224 pixels in `float32`: three vectors that one might take from it."""
    import torch

    processor, model = _x_clip()
    with av.open(clip.path) as container:
        container.streams.video[0].codec_context.thread_count = 1
        frames = list(container.decode(video=0))
    chosen = np.linspace(0, len(frames) - 1, 8).round().astype(int)
    pictures = [frames[number].to_ndarray(format="rgb24") for number in chosen]
    pixels = processor(pictures, return_tensors="pt", **({"size": {"height": 224, "width": 224}} if is_whole else {}))
    seen = []
    with torch.inference_mode(), model.vision_model.register_forward_hook(lambda *call: seen.append(call[-1])):
        video = model.get_video_features(**pixels).pooler_output[0].numpy()
    pooled, patches = seen[0].pooler_output.mean(0).numpy(), seen[0].last_hidden_state[:, 1:].mean((0, 1)).numpy()
    return {"video embedding": video, "pooled frames": pooled, "pooled frames and patches": np.r_[pooled, patches]}


def _accuracy(data, vectors):
    labels, accuracies = np.array(data.labels), []
    for seed in range(_SEEDS):
        predicted = np.empty_like(labels)
        for train, test in split(training_set(data, None, None, skip_missing=False), "auto", seed).folds:
            classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
            predicted[test] = classifier.fit(vectors[train], labels[train]).predict(vectors[test])
        accuracies.append(100 * np.mean(predicted == labels))
    return f"{np.mean(accuracies):.1f}% ± {np.std(accuracies, ddof=1):.1f}"


def x_clip():
    """Frozen X-CLIP under a logistic regression, in the folds that `evaluate` uses. Quote its best vector."""
    for name, is_whole in _CLIP_SETS:
        data = dataset(name)
        embedded = [_embed(clip, is_whole) for clip in data.clips]
        for kind in embedded[0]:
            yield (
                name,
                "whole picture" if is_whole else "middle square",
                kind,
                _accuracy(data, np.array([own[kind] for own in embedded])),
            )


def with_network():
    """The default method with `pretrained`, in five folds. Other parts have the same folds without it."""
    for name in ("jhmdb", "weizmann", "ut-interaction", "ceiling-all"):
        result = evaluate(Recognizer(pretrained=True), dataset(name), cv=5, repeats=_SEEDS)
        yield name, *(f"{figure} {result.shown(figure)}" for figure in result.figures)


def network_cost():
    """Labelling every eighth JHMDB clip, on one thread in a warm process."""
    data = dataset("jhmdb")
    model = Recognizer(pretrained=True, n_jobs=1, cache=False).fit(data.clips[1::4], data.labels[1::4])
    assert model.model_.network
    clips = data.clips[::8]
    _embed(clips[0])
    peer = cpu_seconds(lambda: [_embed(clip) for clip in clips], 1)
    yield "Plain X-CLIP on JHMDB, over bare decoding", times(peer, bare(clips))
    yield "kinelex with the network, over plain X-CLIP", times(cpu_seconds(lambda: model.predict(clips), 2), peer)


def beside_x_clip():
    """Labelling UT-Interaction without a network, and plain X-CLIP, over bare decoding."""
    data = dataset("ut-interaction")
    model = Recognizer(n_jobs=1, cache=False).fit(data)
    _embed(data.clips[0])
    yield "kinelex", times(*in_turn(lambda clip: model.predict([clip]), data.clips))
    yield "X-CLIP", times(*in_turn(_embed, data.clips, 1))


PARTS = (x_clip, with_network, network_cost, beside_x_clip)
