import csv
import shutil
import subprocess
import sys
from pathlib import Path

import av
import pytest

from kinelex import Recognizer, load_features
from kinelex.demo import ACTIONS, draw_clip
from kinelex.video import write_video

QUICK = ("--components", 8, "--dimensions", 16)


@pytest.fixture
def clips(footage):
    return footage.table.parent / "clips"


def imported(*arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "kinelex", *map(str, arguments)],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.split("|")[-1].strip().split(".")[0] for line in run.stderr.splitlines()}


def test_commands_import_only_what_they_use(model, footage):
    assert not imported("--help") & {"numba", "sklearn", "av", "matplotlib", "numpy"}
    applying = imported("predict", model, footage.new_clip)
    applying |= imported("detect", model, footage.new_clip, "--no-cache")
    assert "av" in applying
    assert not applying & {"sklearn", "matplotlib"}


@pytest.mark.parametrize(
    "options",
    [
        QUICK,
        ("--method", "codebook", "--words", 150, "--keep", 0.8, "--weighting", "max-l1"),
        ("--method", "structure", "--atoms", 48, "--layers", "both", "--blocks", "1x1x2"),
    ],
)
def test_train_predict_info(kinelex, clips, footage, options):
    trained = kinelex("train", clips, "--names", "{group}_{label}", "-o", "m", *options)
    assert "an estimate" in trained.out
    assert "flatter" not in trained.out
    (line,) = kinelex("predict", "m", footage.new_clip, "--json").lines
    assert (line["label"], list(line["probabilities"])) == ("kick", list(ACTIONS))
    assert line["confidence"] == pytest.approx(Recognizer.load("m").predict_proba([footage.new_clip]).max())
    (facts,) = kinelex("info", "m", "--json").lines
    assert (facts["labels"], facts["groups"]) == (dict.fromkeys(ACTIONS, 6), 6)
    assert ("Kernel weights" in kinelex("info", "m").out) == ("structure" in options)


def test_the_preset_is_the_method_as_printed(kinelex, clips):
    kinelex(
        "train", clips, "--labels", "walk,wave", "-o", "m", "--method", "structure", "--preset", "paper", "--atoms", 16
    )
    settings = kinelex("info", "m", "--json").lines[0]["settings"]
    assert (settings["literal"], settings["pooling"], settings["channels"], settings["atoms"]) == (
        True,
        "max",
        ["hog"],
        16,
    )


def test_unreadable_clips(kinelex, clips, model):
    shutil.copytree(clips, "data")
    Path("data/walk/empty.mp4").touch()
    Path("data/wave/text.avi").write_text("no video")
    for command in (("train", "data", "-o", "m"), ("evaluate", "data", "--cv", 2)):
        failed = kinelex(*command, *QUICK, status=1)
        assert all(part in failed.err for part in ("empty.mp4", "text.avi", "--skip-unreadable"))
        skipped = kinelex(*command, *QUICK, "--skip-unreadable", "--quiet")
        assert "text.avi" in skipped.err
        assert "flatter" in skipped.out + skipped.err
    bad, good = kinelex("predict", model, "data/wave/text.avi", "data/wave/figure1_wave.mp4", "--json", status=1).lines
    assert (set(bad), good["label"]) == ({"path", "error"}, "wave")


def test_abstaining(kinelex, model, footage):
    write_video("still.mp4", draw_clip(None, 20), 25)
    assert [line["label"] for line in kinelex("predict", model, "still.mp4", footage.new_clip, "--json").lines] == [
        None,
        "kick",
    ]
    assert "unknown" in kinelex("predict", model, footage.new_clip, "--min-confidence", 1).out


def test_evaluate_and_sweep(kinelex, footage):
    (result,) = kinelex(
        "evaluate", footage.table, "--method", "codebook", "--words", 60, "--cv", "halves", "--json"
    ).lines
    assert {"accuracy", "precision", "recall", "f1", "words"} <= set(result)
    assert {"path", "label", "predicted", "group", "fold"} <= set(result["predictions"][0])
    assert result["accuracy"] == sum(p["label"] == p["predicted"] for p in result["predictions"]) / 30
    both = kinelex(
        "evaluate",
        footage.table,
        "--method",
        "motion",
        "--method",
        "codebook",
        *QUICK,
        "--words",
        60,
        "--cv",
        2,
        "--report",
        "r.html",
    )
    assert both.out.count("95% interval") == 2
    assert "--words 60" in Path("r.html").read_text(encoding="utf-8")
    swept = ("sweep", footage.table, "--words", 20, 40, "--keep", "1,0.7", "--cv", "halves")
    assert len(kinelex(*swept, "--json").lines[0]["cells"]) == 32
    assert "K-means" in kinelex(*swept).out


def test_extract_keeps_the_videos_own_size_and_its_output_can_be_labelled(kinelex, footage, model, clips):
    kinelex("extract", footage.new_clip, "missing.avi", "-o", "f.txt", "--levels", 1, "--first-level", 2, status=1)
    assert Path("f.txt").read_text().splitlines()[1] == "# new-clip"
    (found,) = load_features("f.txt")
    assert (found.height, set(found.scale[:, 0])) == (360, {64, 128})
    kinelex("extract", "missing.avi", "-o", "f.txt", status=1)
    assert kinelex("info", "f.txt", "--json").lines[0]["videos"][0]["points"] == len(found)
    kinelex("extract", clips / "wave", "-o", "f.npz", "--features", "dense")
    assert [line["label"] for line in kinelex("predict", model, "f.npz", "--json").lines] == ["wave"] * 6


def test_explain_writes_h264(kinelex, model, footage):
    assert "kick" in kinelex("explain", model, footage.new_clip, "-o", "why.mp4").out
    with av.open("why.mp4") as video:
        assert [frame.format.name for frame in video.decode(video=0)] == ["yuv420p"] * 75
    assert (
        kinelex("info", footage.new_clip, "--json").lines[0].items()
        >= {"width": 480, "height": 360, "frames": 75, "duration": 3}.items()
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("train DATA", 2, "-o"),
        ("train DATA -o m --words 5", 2, "--words is a setting of --method codebook"),
        ("train DATA -o m --method codebook --keep 7", 2, "keep must be"),
        ("train DATA -o m --method structure --blocks two", 2, "cannot use 'two'"),
        ("train DATA -o m --columns label", 2, "ROLE=NAME"),
        ("train DATA -o m --labels swim", 1, "no label"),
        ("train DATA -o m --jobs 0", 2, "jobs"),
        ("train nowhere -o m", 1, "no such file"),
        ("evaluate DATA --cv 1", 2, "cv is"),
        ("evaluate DATA --cv 7", 1, "smaller --cv"),
        ("predict CLIP CLIP", 1, "cannot load the model"),
        ("predict MODEL CLIP --crop 1,2,3", 2, "a crop is"),
        ("predict MODEL .", 1, "no videos"),
        ("predict MODEL rtsp://me:secret@127.0.0.1:9/", 2, "only `kinelex detect`"),
        ("info MODEL rtsp://me:secret@127.0.0.1:9/", 2, "unrecognized"),
        ("detect rtsp://me:secret@127.0.0.1:9/ MODEL", 1, "cannot load the model"),
        ("detect MODEL CLIP -o events.doc", 2, "end it in"),
        ("detect MODEL --scores CLIP CLIP", 2, "must end in .csv"),
        ("detect MODEL CLIP --threshold swim=0.5", 2, "the model knows"),
        ("detect MODEL CLIP --threshold high", 2, "cannot use"),
        ("extract CLIP -o f.txt --features dense", 2, ".npz"),
        ("train DATA -o DATA", 1, "also an input"),
        ("train DATA -o .", 1, "is a folder"),
        ("train DATA -o CLIP/m", 1, "cannot write"),
        ("detect MODEL DATA -o DATA", 1, "also an input"),
        ("explain MODEL CLIP -o CLIP", 1, "also an input"),
    ],
)
def test_mistakes_get_a_message(kinelex, model, footage, arguments, status, message):
    names = {"DATA": footage.table, "MODEL": model, "CLIP": footage.new_clip, "CLIP/m": footage.new_clip / "m"}
    result = kinelex(*(names.get(word, word) for word in arguments.split()), status=status)
    assert message in result.err
    assert "secret" not in result.err
    assert (result.out, list(Path().iterdir())) == ("", [])


def test_users_text_stays_text(kinelex, clips, footage):
    labels = dict(zip(ACTIONS, ["[bold]a&b", "=1+1", "走る", "<script>", "$x$"], strict=True))
    for action, label in labels.items():
        shutil.copytree(clips / action, Path("data", label))
    assert all(label in kinelex("train", "data", "-o", "m", *QUICK).out for label in labels.values())
    shutil.copy(footage.new_clip, "\x1b[2Jclip.mp4")
    shown = kinelex("predict", "m", "\x1b[2Jclip.mp4").out
    assert "=1+1" in shown
    assert "\x1b" not in shown
    kinelex("detect", "m", footage.recording, "-o", "e.csv")
    written = {row["label"] for row in csv.DictReader(Path("e.csv").read_text(encoding="utf-8").splitlines())}
    assert written == {*labels.values(), "'=1+1"} - {"=1+1"}
