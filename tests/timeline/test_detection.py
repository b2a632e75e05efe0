from dataclasses import replace

import numpy as np
import pytest
from small_methods import QUICK, SMALL_METHODS

from kinelex import Clip, KinelexError, Recognizer, evaluate, load_dataset
from kinelex.applying import recordings
from kinelex.datasets import Bout, Dataset, Recording
from kinelex.demo import SCRIPT, draw_clip, draw_recording
from kinelex.features import spilling

every_method = pytest.mark.parametrize("method", ["motion", "codebook", "structure"])
NEW = [(None, 2), ("squat", 4), (None, 3), ("walk", 3), (None, 2), ("wave", 4)]


def filmed(script, figure):
    return np.stack(list(draw_recording(script, figure)))[..., 1]


def assert_follows(events, script, slack):
    ends = np.cumsum([seconds for _, seconds in script])
    bouts = [(action, end - seconds, end) for (action, seconds), end in zip(script, ends, strict=True) if action]
    assert [event.label for event in events] == [bout[0] for bout in bouts]
    np.testing.assert_allclose([(event.start, event.end) for event in events], [bout[1:] for bout in bouts], atol=slack)


@every_method
def test_from_annotations_to_a_timeline(method, annotated):
    model = Recognizer(SMALL_METHODS[method]).fit(load_dataset(annotated))
    assert_follows(model.detect(Clip(filmed(NEW, 20), fps=25)), NEW, 0.9 if method == "motion" else 1.3)
    assert model.predict([Clip(draw_clip("wave", 20), fps=25)]).tolist() == ["wave"]


@every_method
def test_a_model_of_clips_detects_too_and_reports_nothing_where_nothing_moves(method, trained, footage):
    assert_follows(trained(method).detect(footage.recording), SCRIPT, 1.0)
    assert trained(method).detect(Clip(draw_clip(None, 20, seconds=4), fps=25)) == []


@every_method
def test_spans_in_parallel_give_the_same_timeline(method, trained, footage, monkeypatch):
    monkeypatch.setattr(recordings, "_SHORTEST_SPAN", 5.0)
    recognizers = (Recognizer(n_jobs=jobs, cache=False)._adopt(trained(method).model_) for jobs in (1, 3))
    one, three = (recognizer.timelines([footage.recording])[0] for recognizer in recognizers)
    assert one.events == three.events
    np.testing.assert_allclose(one.probabilities, three.probabilities, atol=1e-4)


def test_a_part_keeps_the_videos_own_seconds(trained, footage):
    (event,) = trained().detect(Clip(footage.recording, start=6, end=12))
    assert (event.label, event.start, event.end) == ("wave", pytest.approx(7, abs=0.5), pytest.approx(11, abs=0.5))


def test_rules_by_behaviour(trained, footage):
    def labels(**rules):
        return [event.label for event in trained().detect(footage.recording, **rules)]

    assert labels(threshold={"wave": 1.0}) == ["walk", "squat", "jump", "kick"]
    assert labels(min_duration={"*": 10, "kick": 1}) == ["kick"]
    with pytest.raises(KinelexError, match="the model knows"):
        labels(threshold={"swim": 0.5})


def test_evaluation_is_by_recording(annotated):
    result = evaluate(Recognizer(QUICK), load_dataset(annotated), cv=2)
    assert sorted(recording.fold for recording in result.recordings) == [0, 0, 1, 1]
    assert min(result.event_f1, result.f1, result.figures["kappa"]) > 0.85
    assert result.total_seconds["wave"] == (24, pytest.approx(24, abs=4))
    assert result.behaviour_f1 == pytest.approx(np.mean([result.classes[label].f1 for label in result.labels]))
    assert [recording.timeline.end for recording in result.recordings] == [32] * 4
    facts = result.to_dict()
    assert (facts["scored_seconds"], facts["video_seconds"], facts["interval"]) == (4 * 28, 4 * 32, None)


def test_what_overlaps_in_training_overlaps_in_the_output():
    left, right = [(None, 2), ("wave", 6), (None, 5)], [(None, 5), ("jump", 6), (None, 2)]
    clips = [Clip(np.concatenate([filmed(left, n), filmed(right, n + 9)], axis=2), fps=25) for n in range(4)]
    bouts = (Bout(2, 8, "wave"), Bout(5, 11, "jump"))
    model = Recognizer(QUICK).fit(Dataset(recordings=tuple(Recording(clip, bouts, ((0, 13),)) for clip in clips[:3])))
    events = model.detect(clips[3])
    assert [event.label for event in events] == ["wave", "jump"]
    np.testing.assert_allclose([(event.start, event.end) for event in events], [(2, 8), (5, 11)], atol=1.2)


def test_point_events_in_one_recording():
    def scene(figure):
        return Clip(filmed([(None, 3), ("jump", 1)] * 5 + [(None, 2)], figure), fps=25)

    moments = 3.5 + 4 * np.arange(5)
    recording = Recording(scene(0), tuple(Bout(time, time, "hop") for time in moments), ((3.5, 19.5),))
    events = Recognizer(QUICK).fit(Dataset(recordings=(recording,))).detect(scene(1))
    np.testing.assert_allclose([(event.start + event.end) / 2 for event in events], moments, atol=0.6)


def test_time_outside_the_scored_part_is_not_taught_as_background(annotated):
    data = load_dataset(annotated)
    first_half = [replace(r, bouts=r.bouts[:3], scored=((2, 15),)) for r in data.recordings]
    model = Recognizer(QUICK).fit(Dataset(recordings=tuple(first_half)))
    assert [event.label for event in model.detect(data.clips[0])] == [bout.label for bout in data.recordings[0].bouts]


@pytest.mark.parametrize(("room", "passes"), [(2**30, 1), (0, 3)])
def test_each_recording_is_decoded_once_if_there_is_room_to_keep_its_features(
    annotated, room, passes, decoded, monkeypatch
):
    monkeypatch.setattr(spilling, "_CAP", room)
    model = Recognizer(QUICK, cache=False).fit(load_dataset(annotated))
    assert len(decoded) == 4 * passes
    assert_follows(model.detect(Clip(filmed(NEW, 20), fps=25)), NEW, 0.9)
