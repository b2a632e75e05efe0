import numpy as np
from scipy.special import softmax
from scipy.stats import norm
from sklearn.utils.estimator_checks import parametrize_with_checks

from kinelex.classify import MultipleKernelSVC
from kinelex.coding import CompactCodebook, FisherEncoder, PredictiveSparseCoder


@parametrize_with_checks(
    [
        CompactCodebook(6),
        PredictiveSparseCoder(5, max_iter=3),
        FisherEncoder(3, max_iter=4),
        MultipleKernelSVC(C=10, cv=2),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_fisher_vector_is_its_formula():
    random = np.random.default_rng(0)
    X = (random.normal(size=(900, 6)) + 3 * random.normal(size=(3, 6)).repeat(300, axis=0)).astype(np.float32)
    encoder = FisherEncoder(3, n_dimensions=4, random_state=0).fit(X)
    mixture, some = encoder.mixture_, X[250:900:5]
    z = (some @ mixture.projection - mixture.shift)[:, None].astype(float)
    spreads = np.sqrt(mixture.variances)
    shares = softmax(norm.logpdf(z, mixture.means, spreads).sum(axis=2) + np.log(mixture.weights), axis=1)[..., None]
    shares = np.where(shares > np.exp(-5) * shares.max(axis=1, keepdims=True), shares, 0)
    shares /= shares.sum(axis=1, keepdims=True)
    u = (z - mixture.means) / spreads
    gradient = np.concatenate([(shares * u).mean(axis=0), (shares * (u**2 - 1)).mean(axis=0) / 2**0.5], axis=1)
    rooted = np.sign(gradient) * np.sqrt(np.abs(gradient) / np.sqrt(mixture.weights)[:, None])
    rooted /= np.sqrt(np.linalg.norm(rooted, axis=1, keepdims=True) + 1e-3)
    np.testing.assert_allclose(encoder.encode(some), rooted.ravel() / np.linalg.norm(rooted), atol=2e-3)


def test_a_mirror_image_negates_the_second_half_of_its_vector():
    X = np.random.default_rng(0).gamma(2, size=(500, 5)) * [1, 2, 3, 1, 1]
    order, signs = np.array([1, 0, 3, 2, 4]), np.array([1, 1, 1, 1, -1])
    encoder = FisherEncoder(4, n_places=1, mirror=(order, signs), random_state=0).fit(X)
    even, odd = np.split(encoder.encode(X[:80]), 2)
    np.testing.assert_allclose(encoder.encode(X[:80, order] * signs), [*even, *-odd], atol=2e-3)
    assert np.linalg.norm(odd) > 0.1
