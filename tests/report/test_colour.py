import av
import numpy as np
import pytest
import tifffile
from PIL import Image

from kinelex import Clip
from kinelex.errors import VideoError
from kinelex.video import read_frames, write_video
from kinelex.video.colour import colour_frames


def quarters(count=4):
    frames = np.zeros((count, 32, 48, 3), np.uint8)
    frames[:, :16, :24, 0], frames[:, :16, 24:, 1], frames[:, 16:, :24, 2] = 255, 255, 255
    return frames


@pytest.mark.parametrize("kind", ["array", "floats", "mp4", "folder", "tiff"])
def test_every_source_keeps_its_colours(tmp_path, kind):
    frames = quarters()
    write_video(tmp_path / "a.mp4", frames, 10)
    tifffile.imwrite(tmp_path / "a.tif", frames.astype(np.uint16) * 16, photometric="rgb")
    (tmp_path / "f").mkdir()
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / "f" / f"{index}.png")
    files = {"mp4": tmp_path / "a.mp4", "folder": tmp_path / "f", "tiff": tmp_path / "a.tif"}
    shown = np.stack(
        list(colour_frames(Clip({"array": frames, "floats": frames / 255, **files}[kind], fps=10), 32, 10))
    )
    np.testing.assert_allclose(shown[:, 8::16, 12::24], frames[:, 8::16, 12::24], atol=8)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_turned_wide_pixels_and_a_crop_show_what_the_model_sees(tmp_path, degrees):
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("libx264", 10, width=48, height=32)
        stream.codec_context.sample_aspect_ratio = 2
        stream.set_display_rotation(degrees)
        for frame in quarters():
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    for crop in (None, (4, 8, 24, 20)):
        clip = Clip(tmp_path / "a.mp4", crop=crop)
        seen, shown = next(read_frames(clip, 40)).frames[0], next(colour_frames(clip, 40, 10))
        assert shown.shape[:2] == seen.shape
        assert np.abs(shown @ [0.299, 0.587, 0.114] / 255 - seen).mean() < 0.02


def test_frames_are_those_on_screen_at_each_tick():
    numbered = np.arange(20, dtype=np.uint8)[:, None, None] * np.ones((8, 8), np.uint8)

    def shown(rate, **span):
        return [frame[0, 0, 0] for frame in colour_frames(Clip(numbered, fps=10, **span), 8, rate)]

    assert shown(10) == list(range(20))
    assert shown(5, start=0.7, end=1.5) == [7, 9, 11, 13]
    assert shown(20, start=1.8) == [18, 18, 19, 19]
    with pytest.raises(VideoError, match="ends before"):
        shown(10, start=5)
