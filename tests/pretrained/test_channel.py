"""Learning with a network, and applying the model."""

import json
import subprocess
import sys

import numpy as np
import pytest

from kinelex import Clip, Dense, KinelexError, Labeller, Recognizer, Views, extract, info, load_dataset
from kinelex.cli import main
from kinelex.features.pretrained import Pretrained
from kinelex.video import write_video

ORDER = [None] * 50 + ["red"] * 150 + [None] * 75 + ["green"] * 150 + [None] * 75
BOUTS = [(2.0, 8.0, "red"), (11.0, 17.0, "green")]


@pytest.fixture
def seen(monkeypatch, transformers):
    """The number of pictures in each batch that a network got."""
    from kinelex.networks.encoder import Encoder

    batches, call = [], Encoder.__call__
    monkeypatch.setattr(Encoder, "__call__", lambda self, own: batches.append(len(own)) or call(self, own))
    return batches


@pytest.fixture(scope="module")
def recordings(ball, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for seed in range(5):
        write_video(folder / f"{seed}.mp4", ball(ORDER, seed), 25)
    rows = [f"{seed}.mp4,{start},{end},{label}" for seed in range(4) for start, end, label in BOUTS]
    (folder / "bouts.csv").write_text("\n".join(["path,start,end,label", *rows]))
    return folder


@pytest.fixture(scope="module")
def of_recordings(recordings, network):
    return Recognizer(pretrained=network).fit(load_dataset(recordings / "bouts.csv", fully_annotated=True))


def assert_finds_the_bouts(events):
    assert [event.label for event in events] == ["red", "green"]
    assert np.allclose([(event.start, event.end) for event in events], [bout[:2] for bout in BOUTS], atol=1)


@pytest.mark.parametrize("kind", ["vit", "clip", "resnet", "videomae"])
def test_any_encoder_tells_apart_what_motion_cannot(kind, tiny, coloured, ball):
    model = Recognizer(pretrained=tiny(kind)).fit(*coloured)
    labels = ["red", "green"] * 5
    new = [Clip(ball([label] * 30, 100 + seed), fps=25) for seed, label in enumerate(labels)]
    assert model.model_.summary.network_weight > 0
    assert model.predict(new).tolist() == labels
    assert model.explain(new[0]).verdicts[0].label == "red"


@pytest.mark.parametrize("name", [True, "facebook/dinov2-small"])
def test_real_networks(name, transformers, coloured, ball, tmp_path):
    Recognizer(pretrained=name).fit(*coloured).save(tmp_path / "m.kinelex")
    new = [Clip(ball([label] * 30, 99), fps=25) for label in ("green", "red")]
    assert Recognizer.load(tmp_path / "m.kinelex").predict(new).tolist() == ["green", "red"]
    assert info(tmp_path / "m.kinelex")["pretrained_weight"] > 0
    assert (tmp_path / "m.kinelex").stat().st_size < 5e6


def test_the_default_is_x_clips_own_tower_and_preprocessing(transformers, ball):
    import torch

    settings, picture = Pretrained.beside(Dense(), True, 12), ball(["red"], 0)[0]
    pixels = transformers.AutoImageProcessor.from_pretrained(settings.network)([picture] * 8, return_tensors="pt")
    with torch.inference_mode():
        tower = transformers.AutoModel.from_pretrained(settings.network).vision_model
        theirs = tower(pixels["pixel_values"][0]).pooler_output[0].numpy()
    assert np.corrcoef(settings.open()([picture])[0], theirs)[0, 1] > 0.999


def test_it_shares_the_decoding_and_its_vectors_are_cached(network, footage, decoded, seen, tmp_path, monkeypatch):
    monkeypatch.setenv("KINELEX_CACHE_DIR", str(tmp_path))
    data = load_dataset(footage.table)
    Recognizer(pretrained=network).fit(data)
    counts = len(decoded), len(seen)
    assert counts[0] == len(data.clips) <= counts[1]
    Recognizer(pretrained=network, random_state=1).fit(data)
    assert (len(decoded), len(seen)) == counts


@pytest.mark.parametrize("kind", ["clips", "recordings"])
def test_at_zero_the_model_is_the_one_without_and_needs_no_extra(kind, tiny, footage, tmp_path, capsys, monkeypatch):
    from safetensors.torch import load_file, save_file

    weights = (blind := tiny()) / "model.safetensors"
    save_file({name: 0 * values for name, values in load_file(weights).items()}, weights)
    data = footage.table if kind == "clips" else footage.bouts
    assert main(["train", str(data), "-o", str(tmp_path / "m.kinelex"), "--pretrained", str(blind)]) == 0
    assert "needs neither the network nor PyTorch" in " ".join(capsys.readouterr().out.split())
    monkeypatch.setitem(sys.modules, "torch", None)
    assert info(tmp_path / "m.kinelex")["pretrained_weight"] == 0
    plain = Recognizer().fit(load_dataset(data))
    found, expected = (model.detect(footage.recording) for model in (Recognizer.load(tmp_path / "m.kinelex"), plain))
    assert [event.label for event in found] == [event.label for event in expected] != []
    assert np.allclose([event.start for event in found], [event.start for event in expected], atol=1e-3)


def test_recordings(of_recordings, recordings, seen):
    assert_finds_the_bouts(of_recordings.detect(recordings / "4.mp4"))
    assert sum(seen) < 14  # of its 14 moments, those of the empty room are alike


def test_each_region_is_seen_alone(of_recordings, ball):
    swapped = [{"red": "green", "green": "red"}.get(colour) for colour in ORDER]
    both = Clip(np.concatenate([ball(ORDER, 7), ball(swapped, 8)], axis=2), fps=25)
    left, right = of_recordings.timelines(Views(grid="1x2").of(both))
    assert_finds_the_bouts(left.events)
    assert [event.label for event in right.events] == ["green", "red"]


def test_a_live_source(of_recordings, recordings, tmp_path):
    of_recordings.save(tmp_path / "m.kinelex")
    command = [sys.executable, "-m", "kinelex", "detect", tmp_path / "m.kinelex", "-"]
    piped = subprocess.run(command, input=(recordings / "4.mp4").read_bytes(), capture_output=True, check=True)
    assert [json.loads(line)["label"] for line in piped.stdout.splitlines()] == ["red", "green"]


def test_the_labeller(recordings, network, tmp_path):
    videos = [recordings / f"{seed}.mp4" for seed in range(5)]
    labeller = Labeller(videos, tmp_path / "labels.csv", pretrained=network)
    for video in videos[:4]:
        labeller.mark(Clip(video, 0, 20), BOUTS)
    assert [label for _, _, label in labeller.guess(Clip(videos[4], 0, 20))] == ["red", "green"]
    assert_finds_the_bouts(Recognizer.load(labeller.finish().model).detect(videos[4]))


def test_extracted_features_are_refused(of_recordings, coloured):
    with pytest.raises(KinelexError, match="needs the video, not its extracted features"):
        of_recordings.predict([extract(coloured[0][0], "dense")])
