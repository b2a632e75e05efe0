import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist

from kinelex.coding import CompactCodebook
from kinelex.coding.words import heaviest_words, nearest_kept_words, nearest_words, word_weights

# With the axes as words, word j alone leaves the residual ‖f‖² − 2·zⱼ·fⱼ + zⱼ².
SAMPLES = np.array([[0.2, 0.9, 0, 0], [0, 0.3, -1, 0], [0.5, 0.4, 0.1, 0.1], [0, 0, 0, -1], [0, 0, 0, 0]])
CODES = np.array(
    [
        [0.6, 0.5, 0, 0],  # word 1 explains most, word 0 is largest, and 90% of 1.1 takes both
        [0, 0.2, -0.8, 0],  # word 2 explains most, word 1 is largest, and the sum is below 0
        [0.5, 0.42, 0.04, 0.04],  # words 0 and 1 reach 90% of 1.0
        [0, 0, 0, -0.7],  # no coefficient is positive
        [0, 0, 0, 0],
    ]
)


@pytest.mark.parametrize(
    ("weighting", "expected"),
    [
        ("src-l1", [0.5, 0.5, 0.8, 0.7]),
        ("src-l0", [1, 1, 1, 1]),
        ("max-l1", [1.1, 0.2, 0, 0]),
        ("max-l0", [2, 1, 0, 0]),
        ("maxs-l1", [1.1, 1.12, 0, 0]),
        ("maxs-l0", [2, 3, 0, 0]),
    ],
)
def test_worked_example(weighting, expected):
    np.testing.assert_allclose(word_weights(csr_matrix(CODES), SAMPLES, np.eye(4), weighting), expected)


@pytest.mark.parametrize(
    ("keep", "kept"), [(0.5, [1]), (0.51, [1, 3]), (0.8, [1, 3]), (0.99, [0, 1, 3]), (1, [0, 1, 2, 3])]
)
def test_the_cut_keeps_the_fewest_words_that_hold_the_share(keep, kept):
    assert heaviest_words(np.array([2.0, 5, 0, 3]), keep).tolist() == kept


def test_points_go_to_their_nearest_kept_word():
    random = np.random.default_rng(0)
    samples, words, kept = random.normal(size=(1500, 6)), random.normal(size=(20, 6)), random.random((3, 20)) < 0.5
    distances = cdist(samples, words)
    assert (nearest_words(samples, words) == distances.argmin(axis=1)).all()
    for marks, counts in zip(kept, nearest_kept_words(samples, words, kept), strict=True):
        assert (counts == np.bincount(np.where(marks, distances, np.inf).argmin(axis=1), minlength=20)).all()


def test_compaction_drops_the_words_of_rare_patterns():
    random = np.random.default_rng(0)
    X = np.repeat(np.eye(4), [400, 400, 30, 30], axis=0) + random.normal(0, 0.02, (860, 4))
    codebook = CompactCodebook(40, keep=0.6, random_state=0).fit(X)
    assert len(codebook.words_) < 30
    assert codebook.weights_[codebook.kept_].sum() >= 0.6 * codebook.weights_.sum()
    assert codebook.transform(X).sum(axis=1).tolist() == [1] * len(X)
