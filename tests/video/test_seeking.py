"""Long recordings are cut into spans, which must hold exactly the frames of reading from the beginning."""

from fractions import Fraction

import numpy as np
import pytest
import tifffile
from video.making import drifting, frames_of, write

from kinelex import Clip
from kinelex.video import header, read_frames
from kinelex.video.decoder import Decoder
from kinelex.video.reader import PastTheEndError

OPEN = {"x264-params": "open-gop=1:keyint=24:bframes=3:b-adapt=0:scenecut=0"}
KINDS = {
    "b-frames.mp4": {"options": {"g": "30"}},
    "open-gop.mp4": {"options": OPEN},
    "open-gop.mkv": {"options": OPEN, "rate": Fraction(30000, 1001)},
    "open-gop.avi": {"options": OPEN},
    "open-gop.ts": {"options": OPEN},
    "fragments.mp4": {"options": {"g": "30"}, "muxing": {"movflags": "frag_keyframe+empty_moov"}},
    "no-index.mkv": {"options": {"g": "30"}, "muxing": {"live": "1"}},
    "intra-refresh.mp4": {"options": {"x264-params": "intra-refresh=1:keyint=20"}},
    "one-key-frame.mp4": {"options": {"x264-params": "keyint=infinite:scenecut=0"}},
    "hevc.mp4": {"codec": "libx265", "options": {"g": "22"}},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "30"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "mpeg2.mov": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "raw.avi": {"codec": "rawvideo"},
    "late-and-uneven.mkv": {"options": {"g": "30"}, "times": 50 + np.tile([0.02, 0.03, 0.07], 70).cumsum()},
}


@pytest.mark.parametrize("name", KINDS)
def test_a_part_holds_the_frames_of_the_whole(name, tmp_path):
    path = write(tmp_path / name, drifting(200), **KINDS[name])
    whole = frames_of(path)
    for first in [1, *range(51, 76), 160, len(whole) - 1]:
        part = frames_of(path, start=first / 25, end=first / 25 + 0.4)
        np.testing.assert_array_equal(part, whole[first : first + 10], f"from frame {first}")


@pytest.mark.parametrize("name", ["open-gop.mp4", "open-gop.mkv", "open-gop.avi", "hevc.mp4", "mpeg4.avi", "raw.avi"])
def test_seeking_passes_over_the_earlier_frames(name, tmp_path, monkeypatch):
    path, decoded, picture = write(tmp_path / name, drifting(200), **KINDS[name]), [], Decoder._picture
    assert header(path).seekable
    monkeypatch.setattr(Decoder, "_picture", lambda self, frame: decoded.append(frame) or picture(self, frame))
    frames_of(path, start=6, end=6.2)
    assert 0 < len(decoded) < 80


def test_blocks_end_on_the_same_frames_wherever_reading_began(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", drifting(60))
    blocks = list(read_frames(Clip(tmp_path / "a.tif", start=0.8, fps=30), None, 25))
    assert [block.first for block in blocks] == [20, 32, 48]
    np.testing.assert_array_equal(blocks[1].frames, frames_of(tmp_path / "a.tif", fps=30)[32:48])


@pytest.mark.parametrize("start", [2.5, 1e15])
def test_a_start_past_the_end_says_where_that_is(start, tmp_path):
    with pytest.raises(PastTheEndError, match=r"ends at 2\.00 s"):
        frames_of(write(tmp_path / "a.mp4", drifting(50)), start=start)
