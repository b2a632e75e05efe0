"""The main jobs on public data. The bars sit below the benchmarks' means, as each is one seed of a cheaper protocol."""

import pytest

from benchmarks.agreement import agreement
from kinelex import Dataset, Recognizer, evaluate, extract, load_dataset, load_features


def test_interest_points_agree_with_stipdet(real_data):
    for theirs in load_features(real_data / "stipdet/walk-samples-stip.txt"):
        *matched, hog, _, _ = agreement(extract(real_data / f"stipdet/{theirs.name}.avi"), theirs)
        assert min(matched) >= 0.85
        assert hog >= 0.95


@pytest.mark.parametrize(
    ("name", "method", "least"),
    [
        ("weizmann", "motion", 0.95),
        ("weizmann-9", "codebook", 0.85),
        ("ut-interaction", "structure", 0.7),
    ],
)
def test_clips_of_new_people(real_data, name, method, least):
    assert evaluate(Recognizer(method), load_dataset(real_data / f"{name}.csv"), cv="halves").accuracy >= least


def test_a_timeline_of_a_new_recording(real_data):
    data = load_dataset(real_data / "ceiling.csv")
    few = Dataset(recordings=tuple(data.recordings[row] for row in (0, 4, 7, 8)))
    result = evaluate(Recognizer(), few, cv=2)
    assert result.event_f1 > 0.6
    assert result.figures["kappa"] > 0.4
