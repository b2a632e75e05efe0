"""The way from a video to a network's vectors, with a stand-in for the network."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinelex import Clip, Codebook, KinelexError, Recognizer, extract
from kinelex.features.embedding import EmbeddingStream
from kinelex.features.points import join
from kinelex.features.pretrained import Pretrained
from kinelex.features.spans import Planner
from kinelex.types import Crop
from kinelex.video import View, read_views

SETTINGS = Pretrained("net", "0", length=3, frames=1, spacing=5, size=32, rate=25.0, framing="region")


def embedded(clip, network=SETTINGS, prompt=False):
    """The features, and the sizes of the batches."""
    batches, stretches, stream = [], [], None

    def mean_colours(pictures):
        batches.append(len(pictures))
        colours = np.array([picture.mean(axis=(0, 1)) for picture in pictures], np.float32)
        return colours.reshape(-1, network.frames, 3).mean(axis=1)

    for _, block in read_views(clip, [View(None, 32, 25.0, snapshot_interval=network.spacing)]):
        stream = stream or EmbeddingStream(network, block, mean_colours, prompt=prompt)
        stretches.append(stream.push(block))
    stretches.append(stream.finish())
    assert all(((own.start <= own.time) & (own.time < own.end)).all() for own in stretches)
    return join(stretches), batches


def test_snapshots_are_the_regions_own_colours_and_leave_the_grey_frames_alone():
    frames = np.random.default_rng(0).integers(0, 256, (40, 48, 64, 3), np.uint8)
    clip, view = Clip(frames, start=0.12, fps=25), View(Crop(8, 4, 40, 32), 16, 25.0)
    blocks = [block for _, block in read_views(clip, [view._replace(snapshot_interval=12)])]
    taken = {block.first + row: picture for block in blocks for row, picture in block.snapshots}
    assert list(taken) == [3, 12, 24, 36]
    assert all(np.array_equal(picture, frames[number, 4:36, 8:48]) for number, picture in taken.items())
    for block, (_, plain) in zip(blocks, read_views(clip, [view]), strict=True):
        assert np.array_equal(block.frames, plain.frames)


def test_a_picture_that_only_has_noise_is_not_looked_at_again_but_a_small_change_is():
    random = np.random.default_rng(0)
    frames = np.tile(np.linspace(20, 220, 320)[:, None], (80, 240, 1, 3))
    frames[52:, 100:106, 40:46] = 200
    noisy = (frames + random.normal(0, 3, frames.shape)).round().astype(np.uint8)
    features, batches = embedded(Clip(noisy, fps=25))
    vectors = features.channels["pretrained"]
    assert batches == [2]
    assert np.flatnonzero(np.diff(vectors, axis=0).any(axis=1)).tolist() == [10]


@settings(max_examples=15)
@given(st.integers(0, 2**16), st.integers(1, 70), st.sampled_from([1, 4]))
def test_a_span_has_the_vectors_of_one_pass(seed, first, group):
    stream = replace(SETTINGS, frames=group, spacing=2)
    levels = 100 + np.random.default_rng(seed).integers(-1, 3, 300).cumsum() // 2  # a drift, mostly too slow to notice
    frames = np.zeros((300, 16, 16, 3), np.uint8)
    frames[:, :8] = levels[:, None, None, None]
    clip = Clip(frames, fps=25)
    span = Planner(0.16, 1, 0.0, (stream,), stream.run).span(clip, first, None)
    whole, part = (embedded(own, stream)[0].between(first * 0.16, 99) for own in (clip, span.part))
    assert np.array_equal(whole.time, part.time)
    assert np.array_equal(whole.channels["pretrained"], part.channels["pretrained"])


def test_a_file_is_batched_and_a_live_source_is_not_kept_waiting():
    clip = Clip(np.random.default_rng(0).integers(0, 256, (160, 16, 16, 3), np.uint8), fps=25)
    (batched, batches), (prompt, small) = embedded(clip), embedded(clip, prompt=True)
    assert batches == [16, 16]
    assert max(small) <= 4
    assert np.array_equal(batched.channels["pretrained"], prompt.channels["pretrained"])


def test_what_cannot_take_a_network_is_refused_before_any_is_opened(coloured):
    clips, labels = coloured
    with pytest.raises(KinelexError, match="adds to the method motion"):
        Recognizer(Codebook(), pretrained=True).fit(clips, labels)
    with pytest.raises(KinelexError, match="needs the videos themselves"):
        Recognizer(pretrained=True).fit([extract(clip, "dense") for clip in clips], labels)
    for wrong in ("", 3):
        with pytest.raises(KinelexError, match="pretrained must be"):
            Recognizer(pretrained=wrong).fit(clips, labels)


def test_without_the_extra_the_message_says_what_to_install(coloured, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(KinelexError, match=r'pip install "\.\[pretrained\]"'):
        Recognizer(pretrained=True).fit(*coloured)


def test_without_the_option_nothing_of_it_is_imported(footage, tmp_path):
    code = (
        "import sys; from kinelex.cli import main\n"
        "assert main(['train', sys.argv[1], '-o', 'm.kinelex']) == main(['predict', 'm.kinelex', sys.argv[1]]) == 0\n"
        "assert not {'torch', 'transformers', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, footage.table], cwd=tmp_path, check=True, capture_output=True)
