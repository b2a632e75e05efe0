"""What releases stored. The files in `format-1` and `format-2` are never regenerated."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from squares import followed, moving_square, recording

from kinelex import Recognizer, load_features
from kinelex.model.file import MODEL_FILE, read_model

HERE = Path(__file__).parent
NAMES = ["motion", "codebook", "structure", "recordings"]


def stored(number, name):
    folder = HERE / f"format-{number}"
    return Recognizer.load(folder / f"{name}.kinelex"), json.loads((folder / "answers.json").read_text())[name]


@pytest.mark.parametrize("name", NAMES)
def test_format_1_loads_and_gives_the_same_answers(name):
    model, expected = stored(1, name)
    clips = [moving_square(1, 0.2), moving_square(0.2, 1)]
    np.testing.assert_allclose(model.predict_proba(clips), expected["probabilities"], atol=0.02)
    assert [[event.label, event.start, event.end] for event in model.detect(clips[0])] == expected["events"]


@pytest.mark.parametrize("name", [*NAMES, "followed"])
def test_format_2_loads_and_gives_the_same_answers(name):
    model, expected = stored(2, name)
    clips = [moving_square(1, 0.2), moving_square(0.2, 1), recording()]
    *clips, long = map(followed, clips) if name == "followed" else clips
    np.testing.assert_allclose(model.predict_proba(clips), expected["probabilities"], atol=0.02)
    events = [[event.label, event.start, event.end] for event in model.detect(long)]
    assert events == [pytest.approx(event, abs=0.02) for event in expected["events"]]  # half a frame


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize(("kind", "name"), [("dense", "motion"), ("stip", "structure")])
def test_features_load_whole(number, kind, name):
    (features,) = load_features(HERE / f"format-{number}" / f"{kind}.npz")
    model, expected = stored(number, name)
    assert len(features) == expected["points"]
    np.testing.assert_allclose(model.predict_proba([features]), expected["probabilities"][:1], atol=1e-4)


def test_a_model_with_a_network_opens():
    model, number = read_model(HERE / "format-2" / "network.kinelex")
    assert (number, model.labels, model.network.network) == (2, ("green", "red"), "microsoft/xclip-base-patch32")


def test_the_newest_files_hold_every_class_that_can_be_stored():
    contents = b"".join(path.read_bytes() for path in (HERE / f"format-{MODEL_FILE.format}").glob("*.kinelex"))
    found = {name.decode() for name in re.findall(rb'"class": ?"(\w+)"', contents)}
    assert found == {cls.stored_name for cls in MODEL_FILE.classes}
