import tracemalloc
from dataclasses import replace

import av
import numpy as np
import pytest
from report.samples import ODD

from kinelex import Clip, Event
from kinelex.applying.explaining import Explanation
from kinelex.report import overlay_frames, write_overlay
from kinelex.report.overlay import _caption_text
from kinelex.video.colour import colour_frames

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
CAPTION = 40


def explained(frames=10, verdicts=((0, 2, "walk", 0.9),), places=(), effects=(), **view):
    clip = Clip(np.broadcast_to(np.uint8(128), (frames, 31, 41)), fps=5, **view)
    verdicts = tuple(Event(*verdict) for verdict in verdicts)
    return Explanation(
        clip, verdicts, np.reshape(places, (-1, 6)), np.array(effects, float), np.full(len(effects), "dense")
    )


def tint(frame, y, x):
    """1 where a place is blue, −1 where it is orange, and 0 where it is unmarked."""
    red, _, blue = frame[CAPTION + int(360 * y), int(frame.shape[1] * x)].astype(int)
    return np.sign(blue - red) * (abs(blue - red) > 10)


def test_the_file_is_plain_h264_with_marks_where_and_when_they_belong(tmp_path):
    places = [(1.4, 2, 0, 0, 0.5, 0.5), (1, 1.4, 0.5, 0.5, 1, 1), (1, 2, 0, 0.5, 0.5, 1)]
    write_overlay(tmp_path / "o.mp4", explained(places=places, effects=[1, -0.8, 0.01], start=1))
    with av.open(tmp_path / "o.mp4") as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.codec_context.pix_fmt, stream.average_rate) == ("h264", "yuv420p", 5)
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(stream)]
    assert [tint(frame, 0.3, 0.3) for frame in frames] == [0, 0, 1, 1, 1]
    assert [tint(frame, 0.8, 0.8) for frame in frames] == [-1, -1, 0, 0, 0]
    assert not any(tint(frame, 0.3, 0.8) for frame in frames)


@pytest.mark.parametrize(
    ("codec", "pixels", "matrix", "levels", "degrees"),
    [
        ("libx264", "yuv420p", "ITU601", "MPEG", 0),
        ("libx264", "yuv420p", "ITU601", "MPEG", 90),
        ("libx264", "yuv420p", "ITU709", "MPEG", 0),
        ("libx264", "yuv420p", "ITU709", "JPEG", 0),
        ("ffv1", "yuv444p10le", "ITU709", "JPEG", 0),
        ("ffv1", "gray", "ITU601", "JPEG", 0),
        ("mjpeg", "yuvj422p", "ITU601", "JPEG", 0),
    ],
)
def test_the_picture_keeps_its_colours_and_its_way_up(tmp_path, codec, pixels, matrix, levels, degrees):
    patches = np.array([[(200, 40, 30), (30, 190, 60)], [(20, 20, 20), (225, 225, 225)]], np.uint8)
    frame = av.VideoFrame.from_ndarray(patches.repeat(120, axis=0).repeat(120, axis=1), "rgb24")
    frame = frame.reformat(format=pixels, dst_colorspace=matrix, dst_color_range=levels)
    with av.open(tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream(codec, 5, width=240, height=240, pix_fmt=pixels)
        stream.codec_context.colorspace = 1 if matrix == "ITU709" else 5
        stream.codec_context.color_range = 2 if levels == "JPEG" else 1
        if degrees:
            stream.set_display_rotation(degrees)
        for frame.pts in range(3):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    clip = Clip(tmp_path / "a.mkv")
    shown = next(overlay_frames(replace(explained(), clip=clip), 5))[-240:]
    np.testing.assert_allclose(shown[60::120, 60::120], next(colour_frames(clip, 240, 5))[60::120, 60::120], atol=5)


def test_each_event_of_a_recording_has_its_own_caption_and_scale():
    verdicts = [(0, 0.4, "walk", 0.9), (1.2, 1.6, "walk", 0.6), (1.6, 2, "run", 0.6)]
    places = [(0, 0.4, 0, 0, 1, 1), (1.6, 2, 0, 0, 1, 1)]
    frames = list(overlay_frames(explained(10, verdicts, places, [100, 0.1]), 5))
    captions = [frame[:CAPTION].tobytes() for frame in frames]
    assert len({captions[i] for i in (0, 4, 6, 8)}) == 4 and captions[0] == captions[1]
    assert [tint(frames[i], 0.5, 0.5) for i in (0, 4, 8)] == [1, 0, 1]


def test_any_label_or_none_is_written_clear_of_the_key():
    verdicts = [[(0, 2, label, 0.5)] for label in (*ODD, "x", "W" * 200)] + [[]]
    captions = [next(overlay_frames(explained(verdicts=own), 5))[:CAPTION] for own in verdicts]
    assert len({caption.tobytes() for caption in captions}) == len(verdicts)
    assert len({caption[:, -150:].tobytes() for caption in captions}) == 1


def test_memory_does_not_grow_with_length(tmp_path):
    write_overlay(tmp_path / "o.mp4", explained(2))
    tracemalloc.start()
    write_overlay(tmp_path / "o.mp4", explained(60))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * 400 * 476 * 3


def test_a_models_own_marks_fall_on_the_figure(trained, footage):
    explanation = trained().explain(footage.new_clip)
    plain = Explanation(explanation.clip, explanation.verdicts, np.empty((0, 6)), np.empty(0), np.empty(0, str))
    marked, unmarked = (np.stack(list(overlay_frames(one, 2))) for one in (explanation, plain))
    changed = (marked != unmarked).any(axis=(0, 3))
    figure = (unmarked[:, CAPTION:].sum(axis=3) < 200).any(axis=0)
    assert 0 < changed.mean() < 0.4 and changed[CAPTION:][figure].mean() > 0.4


@pytest.mark.parametrize(("confidence", "text"), [(0.994, "99%"), (0.996, ">99%"), (1.0, ">99%")])
def test_a_caption_never_claims_certainty(confidence, text):
    assert _caption_text([Event(0, 1, "walk", confidence)], True) == f"walk  {text}"
