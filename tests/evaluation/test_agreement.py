import csv
import json
from itertools import combinations

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from report.samples import timeline
from sklearn.metrics import cohen_kappa_score, f1_score

from kinelex import Clip, KinelexError, agreement, load_dataset
from kinelex.cli import main
from kinelex.datasets import write_events
from kinelex.errors import DataError
from kinelex.evaluation.recordings import measure

pytestmark = pytest.mark.filterwarnings("error")
WATCHED = "a.mp4,0,100,[scored]"


def scorings_of(path):
    """Each scorer's bouts in each video, in milliseconds."""
    scorings = {}
    for row in csv.DictReader(path.read_text().splitlines(), delimiter=";"):
        if row["type"] != "NA":
            bout = round(1000 * float(row["from"])), round(1000 * float(row["to"])), row["type"]
            scorings.setdefault(row["Experimenter"], {}).setdefault(row["ID"], []).append(bout)
    return scorings


def check_by_the_millisecond(pair, first, second, label):
    """One behaviour's figures, worked out from a mark for every millisecond."""
    cells, totals, counts, delays = np.zeros(4), [], np.zeros(2), []
    for video in first:
        sides = first[video], second[video]
        low, high = max(min(b[0] for b in side) for side in sides), min(max(b[1] for b in side) for side in sides)
        marks, bouts = np.zeros((2, high), np.uint8), []
        for own, side in zip(marks, sides, strict=True):
            bouts.append(sorted((s, e) for s, e, name in side if name == label and e > low and s < high))
            for start, end in bouts[-1]:
                own[start:end] = 1
        cells += np.bincount(2 * marks[0, low:] + marks[1, low:], minlength=4)
        totals.append(marks[:, low:].sum(axis=1) / 1000)
        counts += [len(own) for own in bouts]
        delays += matched_delays(*bouts)
    found, totals = pair.behaviours[label], np.array(totals)
    assert found.f1 == pytest.approx(f1_score([0, 0, 1, 1], [0, 1, 0, 1], sample_weight=cells), abs=1e-9)
    assert found.kappa == pytest.approx(cohen_kappa_score([0, 0, 1, 1], [0, 1, 0, 1], sample_weight=cells), abs=1e-9)
    assert found.event_f1 == pytest.approx(2 * len(delays) / counts.sum(), abs=1e-9)
    assert found.onset_error == pytest.approx(np.median(np.abs(delays)) / 1000, abs=1e-9)
    assert found.seconds == pytest.approx(totals.sum(axis=0))
    # For two scorers, ICC(2,1) follows from the variances of their sums and differences.
    sums, differences = totals.sum(axis=1), totals[:, 1] - totals[:, 0]
    between, within, count = sums.var(ddof=1) / 2, differences.var(ddof=1) / 2, len(totals)
    icc = (between - within) / (between + within + differences.mean() ** 2 - 2 * within / count)
    assert found.total_seconds.icc == pytest.approx(icc, abs=1e-9)
    assert found.total_seconds.limits == pytest.approx(
        differences.mean() + np.array([-1.96, 1.96]) * differences.std(ddof=1)
    )


def matched_delays(first, second):
    def widened(bout):
        lacking = max(1000 - (bout[1] - bout[0]), 0) / 2
        return bout[0] - lacking, bout[1] + lacking

    def overlap(one, other):
        (a, b), (c, d) = widened(one), widened(other)
        return (min(b, d) - max(a, c)) / (max(b, d) - min(a, c))

    free, delays = sorted(first, key=widened), []
    for bout in sorted(second, key=widened):
        best = max(free, key=lambda other: overlap(bout, other), default=None)
        if best and overlap(bout, best) >= 0.25:
            free.remove(best)
            delays.append(bout[0] - best[0])
    return delays


def test_three_real_scorers(real_data):
    path = real_data / "formats/annotations/plus-maze-three-scorers.csv"
    pairs, scorings = agreement(path, columns={"path": "ID"}).pairs, scorings_of(path)
    assert [(pair.first, pair.second) for pair in pairs] == list(combinations(["Jin", "Oliver", "Sian"], 2))
    for pair in pairs:
        for label in ("Grooming", "Head Dip", "Protected Stretch", "Rearing", "Unprotected Stretch"):
            check_by_the_millisecond(pair, scorings[pair.first], scorings[pair.second], label)


BOUTS = st.lists(st.tuples(st.integers(0, 90), st.integers(1, 10), st.sampled_from("xy")), min_size=1, max_size=8)


@given(BOUTS, BOUTS, st.integers(20, 100), st.integers(0, 19))
def test_any_bouts_agree_as_their_seconds_do(first, second, end, start):
    frames, marks, known = [], np.zeros((2, 2, 100), bool), np.zeros((2, 100), bool)
    first = [(at % end, length, label) for at, length, label in first]  # each reaches into its scorer's time
    second = [(max(at, start), length, label) for at, length, label in second]
    for side, (bouts, watched) in enumerate([(first, (0, end)), (second, (start, 100))]):
        rows = [("a", *watched, "[scored]"), *(("a", at, at + length, label) for at, length, label in bouts)]
        frames.append(pandas.DataFrame(rows, columns=["path", "start", "end", "label"]))
        known[side, slice(*watched)] = True
        for at, length, label in bouts:
            marks[side, "xy".index(label), at : at + length] = known[side, at : at + length] = True
    marks = marks[..., known.all(axis=0)]
    if not marks.any():
        return
    (pair,), (swapped,) = agreement(*frames).pairs, agreement(*frames[::-1]).pairs
    for label, found in pair.behaviours.items():
        one, other = marks[:, "xy".index(label)]
        assert found.seconds == (one.sum(), other.sum())
        assert found.counts == swapped.behaviours[label].counts[::-1]
        assert found.f1 == pytest.approx(2 * (one & other).sum() / (one.sum() + other.sum()))
        assert found.kappa == pytest.approx(swapped.behaviours[label].kappa)
    assert pair.shared_seconds == marks.shape[-1]


def test_the_command_compares_a_person_with_a_models_file(table, tmp_path, capsys):
    anna = table("anna/anna.csv", WATCHED, "a.mp4,10,20,Groom", "a.mp4,40,50,Groom", "b.mp4,1,2,Groom")
    events = [(12.0, 20.0, "groom", 0.9), (70.0, 74.0, "groom", 0.8), (150.0, 160.0, "groom", 0.8)]
    write_events(tmp_path / "events.csv", [timeline(tmp_path / "videos/a.mp4", events, end=200.0, labels=("groom",))])
    assert main(["agreement", str(tmp_path / "events.csv"), str(anna), "--json"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out, parse_constant=pytest.fail)
    groom = result["behaviours"]["groom"]
    assert (result["first"], result["second"], result["shared_seconds"]) == ("anna.csv", "events.csv", 100)
    assert (groom["seconds"], groom["f1"], groom["event_f1"], groom["onset_bias"]) == ([20, 12], 0.5, 0.5, 2)
    assert result["kappa"] == groom["kappa"] == pytest.approx(2 * (800 - 240) / (20 * 88 + 12 * 80))
    assert groom["f1_interval"] is groom["total_seconds"]["icc"] is None
    assert "left out 1 recording" in printed.err and "by name" in printed.err
    assert "100.0 s of 1 recording" in result["methods"]["text"] and "kinelex" in result["methods"]["versions"]


def test_a_bout_is_matched_whole_but_timed_inside_the_shared_time(table):
    first, second = table("1.csv", WATCHED, "a.mp4,40,60,x"), table("2.csv", "a.mp4,0,42,[scored]", "a.mp4,40,42,x")
    found = agreement(first, second).pairs[0].behaviours["x"]
    assert (found.f1, found.seconds, found.event_f1) == (1, (2, 2), 0)


def test_a_model_stands_beside_each_pair_of_scorers(table, tmp_path):
    rows = [f"{WATCHED},", "a.mp4,10,20,x,Ben", "a.mp4,10,30,x,Anna", "a.mp4,0,100,[scored],Ben"]
    rows[0] += "Anna"
    table("all/people.csv", *rows, header="path,start,end,label,scorer")
    write_events(tmp_path / "all/events.csv", [timeline(tmp_path / "all/a.mp4", [(10.0, 15.0, "x", 0.9)], end=100.0)])
    found = {pair.name: pair.figures["f1"] for pair in agreement(tmp_path / "all").pairs}
    assert found == pytest.approx({"Anna and Ben": 2 / 3, "Anna and all": 0.4, "Ben and all": 2 / 3})
    assert [pair.name for pair in agreement(tmp_path / "all", scorer="ben").pairs] == ["Ben and all"]


def test_subjects_are_compared_one_by_one_where_both_name_them(table):
    header = "path,start,end,label,subject"
    first = table("1.csv", f"{WATCHED},", "a.mp4,10,20,x,male", "a.mp4,30,40,x,female", header=header)
    mixed_up = table("2.csv", f"{WATCHED},", "a.mp4,10,20,x,Female", "a.mp4,30,40,x,Male", header=header)
    result = agreement(first, mixed_up)
    assert result.pairs[0].figures["f1"] == 0
    assert set(result.to_frame("recordings").subject) == {"male", "female"}
    nameless = agreement(first, table("3.csv", WATCHED, "a.mp4,10,20,x", "a.mp4,30,40,x"))
    assert nameless.pairs[0].figures["f1"] == 1 and "merged the subjects" in " ".join(nameless.notes)


def test_videos_of_one_name_in_different_folders_are_not_mixed_up(table):
    first = table("1.csv", "cam1/a.mp4,1,2,x", "cam2/a.mp4,5,6,x")
    second = table("b/2.csv", "D:/cam3/a.mp4,5,6,x", "D:/cam1/a.avi,1,2,x")
    (pair,) = agreement(first, second, fully_annotated=True).pairs
    assert [each.recording.clip.name[-10:] for each in pair.recordings] == ["cam1/a.mp4"]


def test_a_label_that_one_side_lacks_counts_and_can_be_left_out(table):
    first, second = table("1.csv", WATCHED, "a.mp4,1,5,x", "a.mp4,7,9,y"), table("2.csv", WATCHED, "a.mp4,1,5,x")
    assert agreement(first, second).pairs[0].figures["f1"] == 0.5
    assert agreement(first, second, labels=["X"]).pairs[0].figures["f1"] == 1
    assert agreement(first, second, labels="y").pairs[0].figures["f1"] == 0


def test_examples_alone_give_no_figure_that_flatters(table):
    always = timeline("a.mp4", [(0.0, 28.0, "x", 1.0)], labels=("x",))
    result = agreement(table("1.csv", "a.mp4,1,5,x", "a.mp4,7,9,x"), always, examples_only=True)
    found = result.to_dict()
    assert found["f1"] is found["kappa"] is found["behaviours"]["x"]["f1"] is None
    assert found["behaviours"]["x"]["recall"] == 1 and "no F1" in str(result)


def test_frame_numbers_are_never_taken_for_seconds(table):
    frames = table("1.csv", "a.mp4,25,50,x", "a.mp4,75,100,x", header="path,start frame,end frame,label")
    seconds = table("2.csv", "a.mp4,1,2,x", "a.mp4,3,4,x")
    for data in (frames, load_dataset(frames)):
        with pytest.raises(DataError, match="--fps"):
            agreement(data, seconds)
    assert agreement(frames, seconds, fps=25).pairs[0].behaviours["x"].seconds == (2, 2)


def test_evaluate_shows_the_same_figures(table, tmp_path):
    random, rows, lines = np.random.default_rng(0), [], []
    for number in range(6):
        starts = np.arange(10, 90, 10) + random.uniform(0, 3, 8).round(2)
        rows += [(f"{number}.mp4", at, at + random.integers(0, 6), "xy"[i % 2]) for i, at in enumerate(starts)]
        events = [(at + random.uniform(-2, 2), at + 4, "xy"[i % 2], 0.5) for i, at in enumerate([3, *starts[1:]])]
        lines.append(timeline(Clip(str(tmp_path / f"{number}.mp4")), events, end=100.0, labels=("x", "y")))
    data = load_dataset(table("bouts.csv", *rows))
    about = {"method": "motion", "settings": {}, "split": "in 6 folds", "notes": ()}
    evaluation = measure(data.recordings, lines, ("x", "y"), np.arange(6), range(6), about)
    evaluated, agreed = evaluation.to_dict(), agreement(data, lines).to_dict()
    assert agreed["behaviours"] == evaluated["agreement"]["behaviours"]
    assert (agreed["f1"], agreed["intervals"]["f1"]) == (evaluated["behaviour_f1"], evaluated["interval"])
    assert (agreed["pooled_event_f1"], agreed["joint_kappa"]) == (evaluated["event_f1"], evaluated["kappa"])
    assert agreed["behaviours"]["x"]["seconds"] == list(evaluated["total_seconds"]["x"].values())
    assert len(evaluation.to_frame("recordings")) == 12 and "48 bouts" in evaluated["methods"]["text"]


def test_wrong_input_gets_our_own_error(table):
    good = table("1.csv", WATCHED, "a.mp4,1,5,x")
    unsigned = table("4.csv", "a,1,2,x,A", "a,1,3,x,B", "a,5,6,y,", header="path,start,end,label,scorer")
    for data, options, says in [
        ((), {}, "give two"),
        ((good,), {}, "only one"),
        ((good, 7), {}, "got int"),
        ((good, []), {}, "got list"),
        ((good, table("2.csv", "b.mp4,1,5,x")), {}, "no scored time"),
        ((good, table("3.csv", "a.mp4,x", header="path,label")), {}, "whole clips"),
        ((unsigned,), {}, "some bouts have none"),
        ((good, good), {"label": "x"}, "no option"),
        ((good, good), {"labels": ["z"]}, "no label"),
        ((good, good), {"scorer": "Eve"}, "no scorer"),
    ]:
        with pytest.raises(KinelexError, match=says):
            agreement(*data, **options)
