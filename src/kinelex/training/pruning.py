"""A stream that counts for nothing is left out of the model, which then does not pay for it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kinelex.classify.scorers import LinearScorer, Scorer
from kinelex.encodings.base import Streams
from kinelex.model.model import Model
from kinelex.types import Array


def of_streams(rows: Array, streams: Streams, used: Sequence[bool]) -> Array:
    """The columns of the `used` streams."""
    return rows if all(used) else rows.compress(np.repeat(used, [stream.length for stream in streams]), axis=1)


def scorer_of_streams(scorer: Scorer, streams: Streams, used: Sequence[bool]) -> Scorer:
    if not isinstance(scorer, LinearScorer):
        return scorer
    return replace(scorer, weights=of_streams(scorer.weights, streams, used))


def without_unused_network(model: Model) -> Model:
    """For a model of recordings, whose other streams still tell the gate when something goes on."""
    if model.network is None or model.summary.network_weight:
        return model
    used = [stream.extractor is not model.network for stream in model.streams]
    gate = replace(model.segmenter.gate, needs=model.segmenter.gate.needs[:, :-1].copy())
    return replace(
        model,
        streams=model.streams[:-1],
        scorers=tuple(scorer_of_streams(scorer, model.streams, used) for scorer in model.scorers),
        segmenter=replace(model.segmenter, gate=gate),
    )
