"""What a result must say about its own figures."""

import numpy as np
import pytest
from report.samples import timeline

from kinelex import Clip, agreement, load_dataset, summarize, sweep
from kinelex.cli import main
from kinelex.datasets import Bout, Recording
from kinelex.errors import DataError, SettingError
from kinelex.evaluation.recordings import measure
from kinelex.evaluation.splits import split
from kinelex.timeline.judging import without_examples
from kinelex.training.estimating import estimate
from kinelex.training.examples import Row, TrainingSet

SCORERS = "path,start,end,label,scorer"


def notes_on_split(labels, groups, sides=None, cv="auto"):
    cells = zip(labels, groups, sides or [None] * len(labels), strict=True)
    rows = [Row(Clip("a.mp4"), None, label, None, group, side) for label, group, side in cells]
    return " ".join(split(TrainingSet(tuple(rows)), cv, 0).notes)


@pytest.mark.parametrize(("cv", "sides"), [("auto", None), (2, None), ("auto", ["train"] * 4 + ["test"] * 2)])
def test_clips_without_a_group_among_others_may_flatter(cv, sides):
    notes = notes_on_split("xyxyxy", ["ann", "ann", None, None, None, None], sides, cv)
    assert "No group is known for 4 of the 6 clips, so this score may flatter" in notes
    assert not notes_on_split("xyxyxy", "aabbcc", sides, cv)


def test_a_class_that_a_fixed_split_never_tests_is_named():
    assert "test part has no z" in notes_on_split("xyzxy", "aaabb", ["train"] * 3 + ["test"] * 2)


def judged_always_on(path, tmp_path):
    """What `evaluate`, `agreement` and `train` say of a detector that is always on."""
    data = load_dataset(path, examples_only=True)
    always = [timeline(tmp_path / f"{name}.mp4", [(0.0, 28.0, "x", 1.0)], labels=("x",)) for name in "abc"]
    about = {"method": "motion", "settings": {}, "split": "in 3 folds", "notes": ()}
    events = {row: line.events for row, line in enumerate(always)}
    return (
        measure(data.recordings, always, ("x",), np.arange(3), range(3), about),
        agreement(data, always),
        estimate(data.recordings, events, ("x",), np.arange(3), "recordings"),
    )


def test_examples_beside_watched_time_do_not_raise_the_f1(table, tmp_path):
    rows = "a.mp4,0,9,[scored]", "a.mp4,1,2,x", "a.mp4,9,20,x", "b.mp4,1,19,x", "c.mp4,1,19,x"
    evaluation, agreed, estimated = judged_always_on(table("1.csv", *rows), tmp_path)
    assert [evaluation.behaviour_f1, agreed.pairs[0].figures["f1"], estimated.f1] == pytest.approx([0.2] * 3)
    assert len(evaluation.recordings) == len(agreed.pairs[0].recordings) == 1
    for result in (evaluation, agreed):
        assert "Not judged: 3 bouts outside the scored time" in " ".join(result.notes)


def test_a_behaviour_with_only_examples_gets_no_f1_from_a_little_background(table, tmp_path):
    rows = "a.mp4,0,1,[scored]", "a.mp4,1,20,x", "b.mp4,1,19,x", "c.mp4,1,19,x"
    evaluation, agreed, estimated = judged_always_on(table("1.csv", *rows), tmp_path)
    assert "behaviour_f1" not in evaluation.figures
    assert np.isnan(agreed.pairs[0].behaviours["x"].f1)
    assert (estimated.f1, estimated.recall, evaluation.recall) == (None, (1.0,), 1.0)
    for result in (evaluation, agreed):
        assert "No bout of 'x' lies in scored time" in " ".join(result.notes)


def test_a_point_event_on_the_edge_of_scored_time_is_no_example():
    points = tuple(Bout(time, time, "x") for time in (1.0, 2.0, 5.0, 5.01))
    assert without_examples(Recording(Clip("a.mp4"), points, ((2.0, 5.0),))).bouts == points[1:3]


def test_the_methods_of_examples_claim_no_figure_that_is_missing(table):
    examples = table("1.csv", *(f"{name}.mp4,1,5,x" for name in "abcde"))
    text = agreement(examples, examples, examples_only=True).methods()["text"]
    assert "false alarms were not" in text
    assert not any(figure in text for figure in ("F1", "κ", "Wilson", "ICC"))


def test_a_notebook_shows_the_notes(table):
    first = table("1.csv", "a,1,2,<x>", "a,3,4,y")
    agreed = agreement(first, table("2.csv", "a,0,1,y", "a,3,4,y"))
    assert "only one of them has '<x>'" in repr(agreed)
    assert "only one of them has &#x27;&lt;x&gt;" in agreed._repr_html_()
    assert "was taken as scored" in repr(summarize(first))


def test_a_dataset_cannot_be_taken_apart_by_scorer(table):
    apart = load_dataset(table("1.csv", "a,1,2,x,Anna", "a,3,4,y,Ben", header=SCORERS))
    assert [row["count"] for row in summarize(apart).totals] == [1, 1]
    with pytest.raises(DataError, match="give its path"):
        summarize(apart, scorer="Ben")
    with pytest.raises(DataError, match="give its path"):
        agreement(load_dataset(table("2.csv", "a,1,2,x,Anna", "a,1,3,x,Ben", header=SCORERS)))


def test_options_that_come_too_late_are_named(table):
    path = table("1.csv", "a,1,2,x", "a,3,4,x")
    assert "examples_only had no effect" in " ".join(summarize(load_dataset(path), examples_only=True).notes)
    assert "subject had no effect" in " ".join(summarize(timeline("a.mp4"), subject="A1").notes)
    assert "no effect" not in " ".join(summarize(path, timeline("a.mp4"), examples_only=True).notes)


def test_a_sweep_counts_only_the_clips_that_it_tested(footage, table):
    clips = load_dataset(footage.table, labels=["kick", "wave"]).examples
    rows = [(e.clip.path, e.label, "test" if e.group == "figure2" else "train") for e in clips]
    result = sweep(load_dataset(table("1.csv", *rows, header="path,label,split")), words=[4], keep=[1])
    assert "Accuracy is on 2 clips" in result.methods()["text"]


@pytest.mark.parametrize("settings", [{"words": 100}, {"keep": 0.7}, {"words": []}])
def test_a_sweep_needs_lists(settings):
    with pytest.raises(SettingError, match=next(iter(settings))):
        sweep([], **settings)


def test_print_shows_the_notes_and_a_command_shows_them_once(table, capsys):
    path = table("1.csv", "a,1,2,x", "a,3,4,x")
    assert "was taken as scored" in str(summarize(path))
    assert main(["summarize", str(path)]) == 0
    out, err = capsys.readouterr()
    assert (out.count("was taken as scored"), err.count("was taken as scored")) == (0, 1)
