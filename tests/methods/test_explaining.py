import numpy as np
import pytest

from kinelex import Clip
from kinelex.applying.explaining import label_scores
from kinelex.demo import SCRIPT, draw_clip


def blanked(frames, still, places):
    """The frames with the empty stage faded in over each place."""
    t, y, x = np.ogrid[: len(frames), : frames.shape[1], : frames.shape[2]]
    cover = np.zeros(frames.shape)
    for start, end, top, left, bottom, right in places * [25, 25, *frames.shape[1:], *frames.shape[1:]]:
        outside = [
            np.maximum(low - at, at + 1 - high).clip(0)
            for at, low, high in ((t, start, end), (y, top, bottom), (x, left, right))
        ]
        cover = np.maximum(
            cover, (1 - outside[0] / 4).clip(0) * (1 - outside[1] / 6).clip(0) * (1 - outside[2] / 6).clip(0)
        )
    return Clip((frames + cover * (still - frames)).astype(np.uint8), fps=25)


@pytest.mark.parametrize("method", ["motion", "codebook", "structure"])
def test_blanking_the_places_for_lowers_the_score_more_than_blanking_others(method, trained):
    model, random, wins = trained(method), np.random.default_rng(0), []
    for action, other in (("wave", "kick"), ("squat", "wave"), ("jump", "squat")):
        # Two figures side by side, so that some places speak against the label.
        frames = np.concatenate([draw_clip(action, 20)[..., 1], draw_clip(other, 21)[..., 1]], axis=2).astype(float)
        explanation = model.explain(Clip(frames.astype(np.uint8), fps=25), action)
        order = np.argsort(-explanation.effects)
        count = min((explanation.effects > 0).sum(), len(order) // 3)
        assert explanation.effects.min() < 0 < count
        choices = (order[:count], random.permutation(order[count:])[:count])
        clips = [blanked(frames, np.median(frames, axis=0), explanation.places[rows]) for rows in choices]
        without_for, without_others = label_scores(model.model_, model.transform(clips), action)
        wins.append(without_for < without_others)
    assert wins == [True] * 3


def test_a_recording_is_explained_event_by_event(trained, footage):
    explanation = trained().explain(footage.recording)
    assert [event.label for event in explanation.verdicts] == [action for action, _ in SCRIPT if action]
    middles = explanation.places[:, :2].mean(axis=1)
    for event in explanation.verdicts:
        assert explanation.effects[(middles > event.start) & (middles < event.end)].max() > 0
    assert middles.min() >= explanation.verdicts[0].start


def test_a_recording_too_long_to_hold_gets_the_same_explanation(trained, footage, monkeypatch):
    held = trained().explain(footage.recording)
    monkeypatch.setattr("kinelex.applying.explaining._MOST_HELD", 1)
    read_twice = trained().explain(footage.recording)
    assert list(held.verdicts) == list(read_twice.verdicts) == trained().detect(footage.recording)
    np.testing.assert_array_equal(held.effects, read_twice.effects)
