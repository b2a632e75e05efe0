"""With the cache, a recording is decoded once, wherever its events go."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from kinelex import Recognizer, Views
from kinelex.demo import draw_clip
from kinelex.subjects import following
from kinelex.video import write_video


@pytest.fixture
def video(footage, model, tmp_path):
    """A copy that no other test has detected in."""
    return shutil.copy(footage.new_clip, tmp_path / "day.mp4")


@pytest.mark.parametrize("first", [(), ("-o", "first.csv")])
def test_another_output_or_none_decodes_nothing(kinelex, model, video, decoded, first):
    events = kinelex("detect", model, video, "--json", *first).lines
    assert [event["label"] for event in events] == ["kick"]
    for output in (("-o", "second.csv"), ("-o", "second.eaf"), ()):
        assert kinelex("detect", model, video, "--json", *output).lines == events
    assert [event.label for event in Recognizer.load(model).detect(video)] == ["kick"]
    assert len(decoded) == 1


def test_python_decodes_once(model, video, decoded):
    recognizer = Recognizer.load(model)
    (first,), (again,) = (recognizer.timelines([video]) for _ in range(2))
    assert list(first.events) == list(again.events) == recognizer.detect(video) != []
    np.testing.assert_array_equal(again.probabilities, first.probabilities)
    assert recognizer.detect(video, min_duration=60) == []
    assert len(decoded) == 1


def test_without_the_cache_it_is_neither_written_nor_read(kinelex, model, video, decoded):
    for number, cache in enumerate((False, True, False), 1):
        Recognizer.load(model, cache=cache).detect(video)
        assert len(decoded) == number
    kinelex("detect", model, video, "-o", "e.csv", "--no-cache")
    assert len(decoded) == 4
    assert not Path(".e.csv.progress").exists()


def test_another_model_or_a_changed_video_is_decoded(trained, video, decoded):
    one, other = trained(), trained("codebook")
    decoded.clear()
    one.detect(video)
    other.detect(video)
    write_video(video, draw_clip("wave", 20), 25)
    assert [event.label for event in one.detect(video)] == ["wave"]
    assert len(decoded) == 3


def test_a_folder_to_resume_from_gets_what_the_cache_had(model, video, decoded, tmp_path):
    Recognizer.load(model).detect(video)
    for cache in (True, False):
        Recognizer.load(model, cache=cache).timelines([video], resume=tmp_path / "progress")
    assert len(decoded) == 1


def test_followed_subjects_are_neither_tracked_nor_decoded_again(tmp_path, decoded, monkeypatch):
    paths = [tmp_path / f"{figure}.mp4" for figure in range(4)]
    for figure, path in enumerate(paths):
        write_video(path, draw_clip("walk", figure, seconds=4), 25)
    views = Views(follow=1)
    tracked = [view for path in paths for view in views.of(path)]
    recognizer = Recognizer().fit(tracked, ["a", "b"] * 2)
    (first,) = recognizer.timelines(tracked[:1])
    decoded.clear()
    monkeypatch.delattr(following, "_tracked")
    (again,) = recognizer.timelines(views.of(paths[0]))
    assert not decoded
    np.testing.assert_array_equal(again.probabilities, first.probabilities)
