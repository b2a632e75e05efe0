from itertools import groupby, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex.datasets import Bout, Recording
from kinelex.timeline.clips import clip_segmenter
from kinelex.timeline.events import EventStream
from kinelex.timeline.heads import Durations, Gate, Head, Segmenter, Steps
from kinelex.timeline.viterbi import Viterbi
from kinelex.training.heads import _state_weights
from kinelex.training.scoring import suited_scales
from kinelex.training.targets import exclusive_groups
from kinelex.training.windows import SCALES


@given(st.integers(0, 10**6))
def test_viterbi_finds_the_best_of_all_paths_whose_bouts_last_long_enough(seed):
    random = np.random.default_rng(seed)
    evidence, shortest = 2 * random.normal(size=(7, 3)), random.integers(1, 4, 3)
    transitions = random.normal(size=(3, 3)).astype(np.float32)

    def merit(path):
        runs = [(state, len(list(run))) for state, run in groupby(path)]
        total = evidence[range(7), path].sum() + sum(transitions[a[0], b[0]] for a, b in pairwise(runs))
        for number, (state, length) in enumerate(runs):
            if length < shortest[state] and 0 < number < len(runs) - 1:
                return -np.inf
            # The first bout may have begun at any time before.
            stays = [max(length + age - shortest[state], 0) for age in range(shortest[state] if number == 0 else 1)
                     if length + age >= shortest[state] or len(runs) == number + 1]  # fmt: skip
            total += max(count * transitions[state, state] for count in stays)
        return total

    path = Viterbi(Durations(transitions, shortest)).push(evidence, ended=True)
    assert merit(path) == pytest.approx(max(map(merit, product(range(3), repeat=7))), abs=1e-5)


@given(st.integers(0, 10**6), st.lists(st.integers(0, 40), max_size=5), st.integers(0, 3))
def test_events_do_not_depend_on_how_scores_arrive(seed, cuts, hold):
    random = np.random.default_rng(seed)
    steps = Steps(random.normal(size=(8, 2)).repeat(5, axis=0).astype(np.float32), random.random((40, 1)) < 0.7)
    plain = clip_segmenter(5.0, np.ones((2, 1)))
    segmenter = Segmenter(plain.heads, Gate(plain.gate.needs, hold), briefest=1, refines=True)

    def events(edges):
        stream = EventStream(segmenter, "ab", 0.5, 0)
        found = [e for a, b in pairwise([0, *edges, 40]) for e in stream.push(steps.take(slice(a, b)))[0]]
        return found + stream.push(steps.take(slice(0)), 19.8)[0]

    whole = events([])
    assert events(sorted(cuts)) == whole
    assert all(0 <= event.start < event.end <= 19.8 and 0 < event.confidence <= 1 for event in whole)


@given(st.floats(3, 6), st.floats(9, 12))
def test_edges_are_placed_between_steps(start, end):
    head = Head(
        states=np.array([[False], [True]]),
        offsets=(0,),
        weights=np.array([[0, 1]], np.float32),
        bias=np.zeros(2, np.float32),
        durations=Durations(np.zeros((2, 2), np.float32), np.ones(2, np.int64)),
        thresholds=np.zeros(2, np.float32),
        evidence_weight=1.0,
    )
    middles = np.arange(16) + 0.5
    steps = Steps(np.minimum(middles - start, end - middles)[:, None].astype(np.float32), np.ones((16, 1), bool))
    segmenter = Segmenter((head,), Gate(np.zeros((1, 1), bool), 0), briefest=0, refines=True)
    (event,), _ = EventStream(segmenter, "a", 1.0, 0).push(steps, 16.0)
    assert (event.start, event.end) == pytest.approx((start, end), abs=0.01)


def test_each_behaviour_gets_the_windows_that_suit_it():
    lengths = np.array([scale.length for scale in SCALES])
    suited = suited_scales(np.array([1, 25, 60, 5000]))
    assert [lengths[own].tolist() for own in suited] == [[1, 9], [9, 21], [9, 21, 45], [21, 45]]


def test_only_behaviours_that_exclude_each_other_are_decoded_together():
    bouts = (Bout(0, 30, "a"), Bout(10, 20, "b"), Bout(29.5, 50, "c"))
    assert exclusive_groups([Recording(None, bouts, ())], "abc") == [[0, 2], [1]]


@given(st.lists(st.integers(1, 10**6), min_size=2, max_size=8))
def test_behaviours_are_evened_out_more_against_background_than_among_each_other(counts):
    steps = np.array(counts, float)
    totals = _state_weights(steps) * steps
    assert totals[1:].sum() / totals[0] == pytest.approx(np.sqrt(steps[1:] / steps[0]).sum())
    assert totals[1] / totals[-1] == pytest.approx((steps[1] / steps[-1]) ** 0.75)
