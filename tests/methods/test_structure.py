from dataclasses import replace

import numpy as np
import pytest

from kinelex import Recognizer, Stip, Structure
from kinelex.features.points import no_points

KINDS = np.random.default_rng(0).random((4, 162)) ** 4


def arranged(partners, seed, gap=3.0):
    """Twelve couples of points on a grid. Whatever the `partners`, each kind of point occurs six times."""
    random = np.random.default_rng(seed)
    kinds = np.array(partners * 6).ravel()
    places = np.array([(y, x) for y in (15, 50, 85) for x in (10, 35, 60, 85)])[random.permutation(12)]
    position = places.repeat(2, axis=0) + np.tile([[0, 0], [0, gap]], (12, 1))
    values = (KINDS[kinds] * random.uniform(0.8, 1.2, (24, 162))).astype(np.float32)
    return replace(
        no_points(Stip(), 100, 100, 25.0),
        time=np.ones(24),
        position=position.astype(np.float32),
        scale=np.ones((24, 2), np.float32),
        strength=np.ones(24, np.float32),
        offset=np.zeros((24, 2), np.float32),
        channels={"hog": values[:, :72], "hof": values[:, 72:]},
        end=2.0,
    )


def made_up(seeds, **options):
    layouts = {"near": [(0, 1), (2, 3)], "far": [(0, 2), (1, 3)]}
    labels = [list(layouts)[seed % 2] for seed in seeds]
    return [arranged(layouts[label], seed, **options) for label, seed in zip(labels, seeds, strict=True)], labels


def accuracy(method):
    return Recognizer(method).fit(*made_up(range(16))).score(*made_up(range(100, 160)))


def test_layer_2_separates_arrangements_that_layer_1_cannot():
    assert accuracy(Structure(atoms=24, layers=1)) < 0.7
    assert accuracy(Structure(atoms=24, layers=2)) > 0.95
    assert accuracy(Structure(atoms=24)) > 0.9


@pytest.mark.parametrize(
    "method",
    [
        Structure(atoms=24, layers=2, pooling="max", kernel="linear"),
        Structure(atoms=24, layers=2, kernel="chi2", channels="hof", blocks=(1, 1, 2)),
        Structure.as_printed(atoms=24, layers=2, blocks=(1, 1, 1), kernel="linear"),
    ],
)
def test_variants_learn_too(method):
    assert accuracy(method) > 0.7


def test_alpha_is_chosen_by_held_out_accuracy():
    model = Recognizer(Structure(atoms=24, layers=2, alpha=[8.0, 0.1])).fit(*made_up(range(16)))
    assert model.model_.summary.choices["alpha"] == 0.1


def test_points_without_neighbours_and_clips_without_points():
    videos, labels = made_up(range(4), gap=12.0)
    model = Recognizer(Structure(atoms=8)).fit(videos, labels)
    vectors = model.transform([videos[0], videos[0].take(slice(0))])
    assert vectors[0, :16].any()
    assert not vectors[0, 16:].any()
    assert not vectors[1].any()
    assert np.isfinite(model.predict_proba([videos[0].take(slice(0))])).all()
