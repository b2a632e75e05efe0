"""What pages hold, read without a browser."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from urllib.parse import unquote

import matplotlib
import pytest
from bs4 import BeautifulSoup
from report.samples import ODD, clip_result, recording_result, sweep_result, timeline

from kinelex import Clip, Recognizer, evaluate, extract, load_dataset
from kinelex.errors import OutputError, SettingError
from kinelex.report import previews, write_report
from kinelex.report.pages import lanes
from kinelex.report.pages.evaluation import learning_verdict
from kinelex.report.wording import method_names, time_ticks


@pytest.fixture
def written(tmp_path):
    def written(result, **options):
        write_report(tmp_path / "out" / "page.html", result, **options)
        page = BeautifulSoup((tmp_path / "out" / "page.html").read_text("utf-8"), "html.parser")
        return page, json.loads(page.select_one("#data").text)

    return written


def test_a_real_evaluation_of_extracted_features(written, footage):
    examples = [example for example in load_dataset(footage.table).examples if example.label in ("wave", "kick")]
    features, labels = [extract(example.clip) for example in examples], [example.label for example in examples]
    result = evaluate(Recognizer(n_jobs=1), features, labels, cv=2, details=True)
    page, data = written(result)
    assert sum(int(cell.text) for cell in page.select(".matrix button")) == 12
    titles = {title.text for title in page.select(".plots h3")}
    assert titles >= {"Would more labelling help?", "ROC curves", *result.details.class_vectors}
    assert "Accuracy by group" not in titles
    assert not data["previews"] and {link for _, link in data["files"]} == {None}
    assert str(footage.table.parent) not in str(page)


def test_a_page_names_no_folder_or_password_it_does_not_need(written, videos, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    monkeypatch.chdir(tmp_path)
    camera, event = "rtsp://ada:secret@camera/1", [(0.0, 1.0, ODD[0], 0.9)]
    lines = [timeline(videos[1], event, error=f"{videos[1]}: broken"), timeline(camera, event, error=f"{camera}: lost")]
    page, data = written(lines, command=f"kinelex detect /home/ada/m {camera} /home/adam --report {tmp_path}/p.html")
    assert page.select_one("footer code").text == "kinelex detect ~/m rtsp://***@camera/1 /home/adam --report ./p.html"
    assert "secret" not in str(page) and str(videos[1].parent) not in str(page)
    (name, link), (_, no_link) = data["files"]
    assert name == videos[1].name and no_link is None
    assert link.startswith("../") and (tmp_path / "out" / unquote(link)).samefile(videos[1])


def test_hundreds_of_hours_make_a_bounded_page(written, tmp_path, monkeypatch):
    monkeypatch.setattr(lanes, "MOST_BUTTONS", 100)
    monkeypatch.setattr(lanes, "MOST_RECORDINGS", 10)
    events = [(40.0 * n, 40.0 * n + 20, ODD[0], n / 1000) for n in range(1000)]
    page, _ = written([timeline(tmp_path / f"{n}.avi", events if n else events[:5], end=80_000) for n in range(11)])
    assert "10,005 events in 244.4 h of 11 recordings" in page.select_one(".headline").text
    assert "10 of 11 recordings" in page.text and "100 events can be played" in page.text
    assert len(page.select(".recording")) == 10 and len(page.select(".track button")) == 100
    assert min(float(button["data-confidence"]) for button in page.select(".track button")) == 0.99
    assert page.select_one(".total").text == "1000×, 5.6 h"
    steps = re.findall(r"H(\d+)V(\d)", page.select_one(".track path")["d"])
    assert steps == [("0", "4"), ("198", "9"), ("400", "9")]  # half full, up to the events that have buttons


def test_previews_go_to_files_that_browsers_cannot_play_until_the_page_is_full(
    written, videos, unplayable, monkeypatch
):
    monkeypatch.setattr(lanes, "_SPARE_PREVIEWS", 1)
    events = [(n / 4, n / 4 + 0.3, ODD[0], 0.5) for n in range(3)]
    lines = [timeline(videos[0], events), timeline(unplayable, events)]

    def previewed():
        data = written(lines)[1]
        return [data["files"][data["videos"][int(number)][0]][0].split("/")[-1] for number in data["previews"]]

    assert previewed() == ["old.mp4"] * 3 + [videos[0].name]
    monkeypatch.setattr(previews, "_MOST_BYTES", 1)
    assert previewed() == ["old.mp4"]


@pytest.mark.parametrize(
    ("result", "says"),
    [
        ([], "Found 0 events"),
        (timeline("gone\udcff.mp4", end=0.0, error="gone\udcff.mp4: no such file"), "no such file"),
        (timeline(Clip("gone.mp4", end=float("inf")), [(3.0, 3.0, "unlisted", 1.0)]), "unlisted"),
        (sweep_result(), "97.5% with 100 kept"),
        ([recording_result("gone.mp4"), recording_result("gone.mp4")], "motion #2"),
    ],
)
def test_thin_results_still_make_a_page(written, result, says):
    assert says in written(result)[0].text


def test_a_page_ignores_the_callers_style_and_is_the_same_each_time(written):
    first = written(recording_result("gone.mp4"))[0]
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert written(recording_result("gone.mp4"))[0] == first
        assert matplotlib.rcParams["text.usetex"]


def test_the_page_of_detect_loads_neither_matplotlib_nor_scikit_learn(tmp_path):
    code = "import sys, kinelex; kinelex.report.write_report('p.html', []); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout.split()
    assert "jinja2" in loaded and not {"matplotlib", "sklearn"} & set(loaded)


def test_wrong_calls_are_refused_and_leave_an_earlier_page(tmp_path):
    (path := tmp_path / "page.html").write_text("earlier")
    with pytest.raises(SettingError, match="RecordingEvaluation, Timeline"):
        write_report(path, [recording_result("a.mp4"), timeline("a.mp4")])
    with pytest.raises(OutputError):
        write_report(path / "below.html", [])
    assert path.read_text() == "earlier"


@pytest.mark.parametrize(("half", "answer"), [(0.3, "Probably:"), (0.47, "Perhaps:"), (0.5, "Probably not:")])
def test_the_learning_curve_gets_an_answer(half, answer):
    result = clip_result([Clip("a.mp4")])
    details = replace(result.details, learning_curve=((4, 0.0), (8, half), (12, 0.5), (16, 0.5)))
    assert learning_verdict(replace(result, details=details)).startswith(answer)


def test_one_method_twice_is_told_apart_by_its_settings():
    result = recording_result("a.mp4")
    runs = [replace(result, settings={"seed": 0, "words": words}) for words in (10, 20)]
    assert method_names([*runs, replace(result, method="other")]) == ["motion (words=10)", "motion (words=20)", "other"]


def test_ticks_fall_on_round_times():
    assert time_ticks(1, 1.9, 2) == {1.0: "0:01.0", 1.5: "0:01.5"}
    assert time_ticks(100, 7300, 3) == {3600: "1:00:00", 7200: "2:00:00"}
    assert len(time_ticks(0, 1e7)) == 6


def test_a_page_of_repeats_says_what_is_the_first_seeds(written):
    once = clip_result([Clip("a.mp4")], labels=("x", "y"), details=False)
    page, _ = written(replace(once, runs=once.runs * 3))
    assert "means over 3 seeds" in page.select_one(".seeds").text
    assert "first seed's" in page.select_one(".seeds").text
