"""The loop in Python."""

import csv
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from kinelex import Clip, Recognizer, load_dataset
from kinelex.datasets import Bout, Recording
from kinelex.datasets.intervals import intersect, total
from kinelex.errors import DataError, OutputError, VideoError
from kinelex.labelling import accuracy
from kinelex.labelling.behaviours import Tally
from kinelex.labelling.choosing import Taken, likeliest
from kinelex.labelling.suggesting import Suggester
from kinelex.training.scoring import median_steps
from kinelex.types import Event, Timeline


def answer(labeller, truth, clips):
    for clip in clips:
        labeller.mark(clip, truth(clip.path, clip.start, clip.end))


def test_suggestions_never_repeat_and_end_with_the_footage(labeller_of, truth):
    labeller, shown = labeller_of(), []
    labeller.skip(Clip(labeller.views[0].clip.source, 0, 5))
    while clips := labeller.suggest(12, checks=True):
        answer(labeller, truth, clips)
        shown += clips
    for view in labeller.views:
        own = [(clip.start, clip.end) for clip in shown if clip.path == view.clip.path]
        assert sum(end - start for start, end in own) == pytest.approx(total(own))
        assert total(own) > 0.9 * (view.end - 5 * (view is labeller.views[0]))
    assert not intersect([(0, 5)], labeller.all_marks()[0][1].known)


def test_the_same_seed_gives_the_same_suggestions(labeller_of):
    first, second = ([(clip.path, clip.start) for clip in labeller_of().suggest(4)] for _ in range(2))
    assert first == second


@pytest.fixture
def taught(labeller_of, truth):
    """A labeller in which the first two recordings are scored."""
    labeller = labeller_of()
    answer(labeller, truth, [replace(view.clip, start=0, end=view.end) for view in labeller.views[:2]])
    return labeller


def test_guesses_are_what_the_recogniser_detects(taught, decoded):
    third = taught.views[2].clip
    guessed = taught.guess(third)
    decoded.clear()
    recognizer = taught.recognizer()
    assert not decoded
    events = recognizer.detect(third)
    assert len(events) >= 3
    assert [bout[2] for bout in guessed] == [event.label for event in events]
    assert [bout[0] for bout in guessed] == pytest.approx([event.start for event in events], abs=0.13)


def test_a_hunt_finds_its_behaviour_first_and_a_no_teaches_nothing_else(taught, truth):
    best, other = taught.suggest(2, like="Squat")
    assert total(bout[:2] for bout in truth(best.path, best.start, best.end) if bout[2] == "squat") > 1
    taught.sort("squat", [(best, taught.likeliest(best, "squat")), (other, [])])
    marks = taught.all_marks()[2][1]
    assert marks.behaviours == ["squat"] and not intersect(marks.known, [(other.start, other.end)])
    assert not intersect(
        [(c.start, c.end) for c in taught.suggest(9, like="squat", wait=False)], [(other.start, other.end)]
    )


def test_a_hunt_takes_a_lower_peak_before_the_flank_of_one_that_was_seen(labeller_of):
    view, moments = labeller_of().views[0], np.arange(0.05, 20, 0.1)
    chances = np.exp(-((moments - 5) ** 2) / 4) + 0.3 * np.exp(-((moments - 15) ** 2))
    timeline = Timeline(view.clip, (), ("dart",), 0.0, 20.0, 0.1, chances[:, None])
    first, second = islice(likeliest([(view, timeline)], "dart", 1.5, Taken({view: ((4.0, 6.0),)}, 0.1)), 2)
    assert first.start < 15 < first.end
    assert second.end == 4 or second.start == 6


@pytest.mark.parametrize(("seconds", "is_hunted"), [(0.4, True), (4.0, False)])
def test_a_brief_behaviour_is_hunted_though_the_model_sees_it_everywhere(labeller_of, seconds, is_hunted):
    labeller = labeller_of()
    view = labeller.views[0]
    timeline = Timeline(view.clip, (Event(0, 20, "dart", 0.9),), ("dart",), 0.0, 20.0, 0.1, np.ones((200, 1)))
    suggester = Suggester(labeller.library, {}, {"dart": Tally(2, 2 * seconds, seconds)}, None)
    assert suggester._rare([(view, timeline)]) == ["dart"] * is_hunted


def test_finish_prefers_the_person_and_its_events_cannot_pass_for_labels(taught):
    third = taught.views[2].clip
    taught.mark(Clip(third.source, 0, 6), [(0.5, 1, "wave")])
    paths = taught.finish()
    with paths.events.open() as file:
        rows = [row for row in csv.DictReader(file) if row["path"].endswith("day3.mp4")]
    assert [(row["start"], row["marked_by"]) for row in rows if float(row["start"]) < 6] == [("0.5", "person")]
    assert sum(row["marked_by"] == "model" for row in rows) >= 3
    assert not load_dataset(paths.events).reviewed().recordings
    assert set(Recognizer.load(paths.model).classes_) == set(taught.behaviours)
    paths.events.write_text("".join(paths.events.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(OutputError, match="corrections"):
        taught.finish()


def test_accuracy_is_of_random_stretches_that_its_models_never_saw(labeller_of, truth, monkeypatch):
    labeller = labeller_of()
    answer(labeller, truth, labeller.checks(3))
    assert not labeller.accuracy().behaviours
    answer(labeller, truth, labeller.checks(100))
    tallies, rounds = accuracy._tallies, []

    def spy(library, training, recordings, tested, labels):
        rounds.append([intersect(training[view].known, [(start - 1, end + 1)]) for view, start, end in tested])
        return tallies(library, training, recordings, tested, labels)

    monkeypatch.setattr(accuracy, "_tallies", spy)
    result = labeller.accuracy()
    assert len(rounds) == 10 and not any(map(any, rounds))
    assert result.seconds > 78 and len(result.behaviours) == 5
    assert all(own.interval[0] <= own.f1 <= own.interval[1] for own in result.behaviours.values())
    assert max(own.f1 for own in result.behaviours.values()) > 0.5


def test_a_given_model_guesses_from_the_start(labeller_of, trained, tmp_path, days):
    trained().save(tmp_path / "given.kinelex")
    labeller = labeller_of([days[0].clip], model=tmp_path / "given.kinelex")
    assert len(labeller.behaviours) == 5
    assert days[0].bouts[1].label in [bout[2] for bout in labeller.guess(Clip(days[0].clip.source, 7, 10))]


def test_too_few_labels_and_unreadable_videos_are_named(labeller_of, days, tmp_path):
    (tmp_path / "broken.mp4").write_text("not a video")
    with pytest.raises(VideoError, match=r"broken\.mp4"):
        labeller_of([tmp_path / "broken.mp4"])
    labeller = labeller_of([tmp_path / "broken.mp4", *(day.clip for day in days)])
    assert len(labeller.views) == 3 and "broken.mp4" in labeller.problems[0]
    assert labeller.guess(days[0].clip) is None
    with pytest.raises(DataError):
        labeller.recognizer()


def test_bouts_that_stretches_cut_off_are_not_taken_for_brief():
    bouts = (Bout(1, 3, "cut"), Bout(11, 12, "whole"))
    in_stretches = Recording(Clip("a.mp4"), bouts, ((0, 3), (10, 13)))
    assert median_steps([in_stretches], ["cut", "whole"], 1.0).tolist() == [4, 1]
    assert median_steps([replace(in_stretches, scored=((1, 12),))], ["cut", "whole"], 1.0).tolist() == [2, 1]


def test_a_part_of_a_video_has_only_its_own_bouts(labeller_of, days):
    labeller_of().mark(days[0].clip, [(bout.start, bout.end, bout.label) for bout in days[0].bouts])
    labeller = labeller_of([replace(days[0].clip, start=8, end=20)])
    assert sum(tally.bouts for tally in labeller.tallies().values()) == 3
    (finished,) = load_dataset(labeller.finish().events, accept_proposals=True).recordings
    assert [(bout.start, bout.end) for bout in finished.bouts] == [(8, 10), (12, 15), (17, 20)]


def test_of_two_parts_of_a_video_the_one_left_out_is_named(labeller_of, days):
    first, second = (replace(days[0].clip, start=start, end=start + 5) for start in (0, 10))
    (problem,) = labeller_of([first, second]).problems
    assert "day1.mp4" in problem and "one part" in problem
    assert not labeller_of([first, days[0].clip, days[0].clip]).problems
