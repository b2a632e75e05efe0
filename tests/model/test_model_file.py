import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinelex import Clip, KinelexError, Recognizer, info, load_features
from kinelex.demo import draw_clip
from kinelex.errors import ModelError
from kinelex.model.file import MODEL_FILE

STORED = Path(__file__).parent / "format-1"
NAMES = ["motion", "codebook", "structure", "recordings"]


@pytest.mark.parametrize("method", NAMES[:3])
def test_a_saved_model_answers_as_before(method, trained, tmp_path):
    trained(method).save(tmp_path / "m")
    loaded, clips = Recognizer.load(tmp_path / "m"), [Clip(draw_clip("jump", 20), fps=25)]
    assert np.array_equal(loaded.predict_proba(clips), trained(method).predict_proba(clips))
    assert loaded.method.name == method


def parts(name):
    with np.load(STORED / f"{name}.kinelex") as file:
        arrays = dict(file)
    return json.loads(arrays.pop("json").tobytes()), arrays


def packed(header, arrays, save=np.savez):
    file = io.BytesIO()
    save(file, json=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return file.getvalue()


class Trap:
    def __reduce__(self):
        return pytest.fail, ("code ran",)


def test_bad_files_get_a_message(tmp_path, monkeypatch):
    whole, (header, arrays) = (STORED / "motion.kinelex").read_bytes(), parts("motion")
    weights = "model.scorer.weights"
    at = zipfile.ZipFile(io.BytesIO(whole)).getinfo(f"{weights}.npy").header_offset + 400
    for content, message in [
        (b"", "cut off"),
        (whole[: len(whole) // 2], "cut off"),
        (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], "altered"),
        (pickle.dumps(Trap()), "another kind of file"),
        (packed(header, arrays | {weights: np.array([Trap()])}), "wrong type"),
        (packed(header, arrays | {weights: arrays[weights] * np.nan}), "not finite"),
        (packed(header, arrays | {weights: arrays[weights][:, 1:]}), "does not fit"),
        (packed(header, arrays, np.savez_compressed), "repacked"),
        (packed(header | {"format": 3}, arrays), "upgrade kinelex"),
        ((STORED / "dense.npz").read_bytes(), "holds 'features'"),
    ]:
        (tmp_path / "m").write_bytes(content)
        with pytest.raises(ModelError, match=message):
            Recognizer.load(tmp_path / "m")
    with (tmp_path / "m").open("wb") as file:
        file.truncate(MODEL_FILE.most_bytes + 1)
    with pytest.raises(ModelError, match="past the limit"):
        Recognizer.load(tmp_path / "m")


def slots(item):
    for key, part in item.items() if isinstance(item, dict) else enumerate(item) if isinstance(item, list) else ():
        yield item, key
        yield from slots(part)


@settings(max_examples=300)
@given(st.sampled_from(NAMES), st.data())
def test_any_one_change_gives_answers_or_our_error(tmp_path_factory, name, data):
    header, arrays = parts(name)
    if data.draw(st.integers(0, 3)):
        owner, key = data.draw(st.sampled_from(list(slots(header))))
        owner[key] = data.draw(
            st.sampled_from([None, True, -1, 0, 2, 0.5, 1e300, float("nan"), "", "x", [], [0], {}, {"dict": {}}])
        )
    else:
        key = data.draw(st.sampled_from(list(arrays)))
        change = data.draw(
            st.sampled_from([lambda a: a[1:], lambda a: a[..., 1:], lambda a: a[None], np.zeros_like, np.ravel])
        )
        arrays[key] = change(arrays[key])
    path = tmp_path_factory.getbasetemp() / "changed.kinelex"
    path.write_bytes(packed(header, arrays))
    try:
        model = Recognizer.load(path, cache=False)
        info(path)
        features = load_features(STORED / f"{model.model_.extractors[0].kind}.npz")
        assert np.isfinite(model.predict_proba(features)).all()
    except KinelexError as error:
        assert str(error)
