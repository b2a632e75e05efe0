import pytest

import kinelex
from kinelex.errors import VideoError

# Width and height as displayed, frames and seconds.
FILES = {
    "discard_first_keyframe.mp4": (64, 64, 25, 1.0),
    "h265_10bits.mp4": (200, 200, 30, 1.0),
    "ios9.mov": (720, 1280, 14, 0.467),
    "no_duration.webm": (1280, 720, 74, 4.939),
    "test_non_zero_start.mp4": (199, 112, 12, 0.4),
    "testsrc2_odd_height_and_width_vp9.mp4": (321, 241, 25, 1.0),
    "weird_aspect.small.mpg": (501, 288, 36, 1.48),
}
SOUND = "nasa_13013.mp4.audio.mp3"


@pytest.mark.parametrize("name", FILES)
def test_an_awkward_file_is_read_rightly(name, real_data, model):
    path = real_data / "formats/video" / name
    info = kinelex.info(path)
    assert [info[key] for key in ("width", "height", "frames", "duration")] == pytest.approx(FILES[name], abs=1e-3)
    (timeline,) = model.timelines([path])
    assert timeline.error is None and timeline.end == pytest.approx(info["duration"], abs=0.05)


def test_the_only_other_file_is_sound(real_data):
    assert {path.name for path in (real_data / "formats/video").iterdir()} == {*FILES, SOUND}
    with pytest.raises(VideoError, match="no video"):
        kinelex.info(real_data / "formats/video" / SOUND)
