"""What a model file and a network's files can and cannot make kinelex do."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
from sklearn.base import clone

from kinelex import KinelexError, Recognizer, info
from kinelex.cli import main
from kinelex.model.file import save_model
from kinelex.networks import DEFAULT_NETWORK


@pytest.fixture(scope="module")
def model(network, coloured):
    return Recognizer(pretrained=network).fit(*coloured).model_


@pytest.fixture
def naming(model, tmp_path):
    """Writes the model as if its network had this name."""

    def write(name):
        *others, last = model.streams
        last = replace(last, extractor=replace(last.extractor, network=str(name)))
        save_model(tmp_path / "m.kinelex", replace(model, streams=(*others, last)))
        return tmp_path / "m.kinelex"

    return write


@pytest.fixture
def hub(network, monkeypatch, tmp_path):
    """A stand-in for Hugging Face, on which every name is the small network."""
    import huggingface_hub

    hub = SimpleNamespace(asked=[], downloaded=[], error=None)
    hub.files = ["config.json", "model.safetensors", "pytorch_model.bin", "own.py", "onnx/config.json"]
    real = huggingface_hub.snapshot_download

    def snapshot_download(name, allow_patterns, local_files_only):
        return network if name in hub.downloaded else real(name, local_files_only=True, cache_dir=tmp_path)

    def model_info(name, files_metadata):
        hub.asked.append(name)
        if hub.error:
            raise hub.error
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=file, size=21e6) for file in hub.files])

    def hf_hub_download(name, file):
        assert (network / file).is_file()
        hub.downloaded += [name] * (file == "model.safetensors")
        return network / file

    for stand_in in (snapshot_download, model_info, hf_hub_download):
        monkeypatch.setattr(huggingface_hub, stand_in.__name__, stand_in)
    return hub


def test_a_strangers_model_starts_no_download_until_the_user_names_its_network(naming, hub, coloured, caplog):
    path = naming("stranger/net")
    assert info(path)["pretrained"] == "stranger/net"
    with pytest.raises(KinelexError, match="give --pretrained stranger/net"):
        Recognizer.load(path)
    assert not hub.asked
    loaded = Recognizer.load(path, pretrained="stranger/net")
    assert loaded.predict(coloured[0][:2]).tolist() == coloured[1][:2]
    assert hub.downloaded == ["stranger/net"]
    assert "42 MB" in caplog.text

    again = clone(Recognizer.load(path))
    hub.downloaded.clear()
    with pytest.raises(KinelexError, match="not on this computer"):
        again.fit(*coloured)
    assert not hub.downloaded


def test_the_default_is_downloaded_once(naming, hub):
    for _ in range(2):
        Recognizer.load(naming(DEFAULT_NETWORK))
    assert hub.downloaded == [DEFAULT_NETWORK]


def test_no_connection(naming, hub):
    hub.error = ConnectionError("no route")
    with pytest.raises(KinelexError, match=r"no route.*--pretrained FOLDER"):
        Recognizer.load(naming(DEFAULT_NETWORK))


def test_other_kinds_of_weights_are_not_downloaded(hub, coloured):
    hub.files = ["config.json"]
    with pytest.raises(KinelexError, match=r"has no model\.safetensors"):
        Recognizer(pretrained="old/net").fit(*coloured)
    assert not hub.downloaded


def test_a_folder_that_moved_is_named_again_and_must_hold_the_same_weights(naming, network, tiny, footage, capsys):
    call = ["predict", str(naming(network / "gone" / "away")), str(footage.recording)]
    assert main(call) == 1
    assert "--pretrained FOLDER" in " ".join(capsys.readouterr().err.split())
    assert main([*call, "--pretrained", str(tiny(seed=1))]) == 1
    assert "other weights" in " ".join(capsys.readouterr().err.split())
    assert main([*call, "--pretrained", str(network)]) == 0


def test_a_folder_on_another_computer_is_not_touched(naming):
    with pytest.raises(KinelexError, match="on another computer"):
        Recognizer.load(naming("\\\\nowhere.invalid\\share"))


def _pickled(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")


def _pickled_shard(folder):
    _pickled(folder)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {"a": "pytorch_model.bin"}}))


def _own_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))


def _more_layers(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))


def _cut_off(folder):
    (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:-100])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_pickled, "has no model.safetensors"),
        (_pickled_shard, "has no model.safetensors"),
        (_own_code, "custom code"),
        (_more_layers, "lacks weights"),
        (_cut_off, "does not load"),
    ],
)
def test_a_network_that_is_unsafe_or_not_whole_is_refused(spoil, message, network, coloured, tmp_path):
    spoil(folder := shutil.copytree(network, tmp_path / "net"))
    with pytest.raises(KinelexError, match=message):
        Recognizer(pretrained=folder).fit(*coloured)
    assert not (folder / "ran").exists()


def test_a_network_of_text_is_refused(tiny, coloured):
    with pytest.raises(KinelexError, match="does not load as an image or video encoder"):
        Recognizer(pretrained=tiny("text")).fit(*coloured)
