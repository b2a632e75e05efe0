"""However a scene is stored, it gives the same picture, label and events."""

from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pytest
import tifffile
from PIL import Image
from video.making import add_video, assert_same_events, fill, frames_of, write

import kinelex
from kinelex import Clip
from kinelex.errors import OutputError
from kinelex.video.images import TiffStack

WAVE = {"start": 1.0, "end": 3.0}


def at(scene, times):
    """The scene at other moments, with motion between its frames filled in."""
    where = np.minimum(np.asarray(times) * 25, len(scene) - 1.001)
    before, share = where.astype(int), (where % 1)[:, None, None]
    return (scene[before] * (1 - share) + scene[before + 1] * share).round().astype(np.uint8)


def at_rate(rate, codec="libx264", **options):
    return lambda path, scene: write(path, at(scene, np.arange(0, 7, 1 / float(rate))), codec, rate=rate, **options)


def stored(codec="libx264", **options):
    return lambda path, scene: write(path, scene, codec, **options)


def turned(degrees, mirror=False):
    def make(path, scene):
        frames = np.rot90(scene[:, :, ::-1] if mirror else scene, -degrees // 90, (1, 2))
        return write(path, frames, turn=(degrees, mirror))

    return make


def uneven(path, scene):
    times = np.r_[0, np.random.default_rng(0).choice([0.02, 0.04, 0.06], 200).cumsum()]
    return write(path, at(scene, times[times < 7]), times=times)


def interlaced(path, scene):
    fields = at(scene, np.arange(350) / 50).repeat(2, axis=1).repeat(2, axis=2)
    frames = fields[::2].copy()
    frames[:, 1::2] = fields[1::2, 1::2]
    return write(path, frames, "mpeg2video", options={"flags": "+ildct+ilme", "bf": "2"})


def two_streams(path, scene):
    with av.open(str(path), "w") as container:
        preview, main = add_video(container, (32, 32)), add_video(container, (160, 120))
        preview.disposition, main.disposition = av.stream.Disposition(0), av.stream.Disposition.default
        fill(container, preview, scene[:1].repeat(len(scene), axis=0))
        fill(container, main, scene)
    return path


def cover_first(path, scene):
    with av.open(str(path), "w") as container:
        cover, main = add_video(container, (640, 480), "mjpeg"), add_video(container, (160, 120))
        cover.disposition = av.stream.Disposition.attached_pic
        fill(container, cover, scene[:1])
        fill(container, main, scene)
    return path


def latin_title(path, scene):
    data = write(path, scene, "mpeg4").read_bytes()
    assert b"TITLE" in data
    path.write_bytes(data.replace(b"TITLE", b"M\xe4us\xe9"))
    return path


def stack(**options):
    def make(path, scene):
        tifffile.imwrite(path, scene, **options)
        return Clip(path, fps=None if "imagej" in options else 25)

    return make


def lzw_stack(path, scene):
    first, *others = map(Image.fromarray, scene)
    first.save(path, save_all=True, append_images=others, compression="tiff_lzw")
    return Clip(path, fps=25)


def folder(suffix):
    def make(path, scene):
        path.mkdir()
        for index, frame in enumerate(scene):
            Image.fromarray(frame).save(path / f"frame {index}{suffix}")
        for stray in (".DS_Store", f"._frame 1{suffix}", "Thumbs.db", "notes 1.txt"):
            (path / stray).write_bytes(b"stray")
        return Clip(path, fps=25)

    return make


def one_cage(path, scene):
    cages = np.concatenate([scene[::-1], scene], axis=2)
    cages = np.concatenate([cages, cages[::-1]], axis=1)
    return Clip(write(path, np.rot90(cages, -1, (1, 2)), turn=(90,)), crop=(160, 0, 160, 120))


def sliver(scene):
    return 2000 + scene.astype(np.uint16) * 2


def sliver_stack(path, scene):
    return stack()(path, sliver(scene))


KINDS = {
    "h264.mp4": stored(),
    "h264.mkv": stored(),
    "h264.avi": stored(),
    "h264.flv": stored(),
    "h264.mts": stored(form="mpegts", muxing={"mpegts_m2ts_mode": "1"}),
    "no-timestamps.h264": stored(),
    "10-bit-hevc.mov": stored("libx265", pixels="yuv420p10le"),
    "vp8.webm": stored("libvpx"),
    "odd-size-vp9.webm": stored("libvpx-vp9", size=(215, 161)),
    "b-frames-mpeg4.avi": stored("mpeg4", options={"bf": "2"}),
    "mjpeg.avi": stored("mjpeg"),
    "rgb.avi": stored("rawvideo", pixels="bgr24"),
    "packed.avi": stored("rawvideo", pixels="yuyv422"),
    "mpeg2.mpg": stored("mpeg2video"),
    "wmv2.wmv": stored("wmv2"),
    "prores.mov": stored("prores", pixels="yuv422p10le"),
    "grey.gif": stored("gif", pixels="gray"),
    "turned-90.mp4": turned(90),
    "turned-180.mp4": turned(180),
    "turned-270.mov": turned(270),
    "mirrored.mp4": turned(0, mirror=True),
    "mirrored-and-turned.mp4": turned(90, mirror=True),
    "wide-pixels.mp4": stored(size=(120, 120), aspect=Fraction(4, 3)),
    "narrow-pixels.ts": stored(size=(240, 120), aspect=Fraction(2, 3)),
    "15-fps.mp4": at_rate(15),
    "ntsc.mkv": at_rate(Fraction(30000, 1001)),
    "60-fps.mp4": at_rate(60),
    "30-fps.h264": at_rate(30),
    "variable-rate.mkv": uneven,
    "late-start.mkv": stored(times=1000 + np.arange(175) / 25),
    "late-start.mp4": stored(times=8 + np.arange(175) / 25),
    "interlaced.mpg": interlaced,
    "audio-first.mp4": stored(sound=True),
    "two-streams.mkv": two_streams,
    "cover-art.mp4": cover_first,
    "latin-1-title.avi": latin_title,
    "ÉTÉ: 100%d #1?.MP4": stored(form="mp4"),
    "cages.mp4": one_cage,
    "plain.tif": stack(),
    "imagej.tif": stack(imagej=True, metadata={"axes": "TYX", "finterval": 0.04}),
    "lzw.tiff": lzw_stack,
    "pngs": folder(".png"),
    "tiffs": folder(".TIF"),
    "dim.mp4": lambda path, scene: write(path, scene // 6 + 10, options={"crf": "8"}),
    "dim-16-bit.mkv": lambda path, scene: write(path, sliver(scene), "ffv1", pixels="gray16le"),
    "dim-16-bit.tif": sliver_stack,
}


@pytest.fixture(scope="module")
def events(model, scene):
    found = model.detect(Clip(scene, fps=25))
    assert {"wave", "squat"} <= {event.label for event in found}
    return found


@pytest.mark.parametrize("name", KINDS)
def test_same_picture_label_and_events(name, scene, model, events, tmp_path):
    clip = kinelex.types.as_clip(KINDS[name](tmp_path / name, scene))
    options = {"fps": clip.fps, "crop": clip.crop}
    frames = frames_of(clip.source, 120, **options)
    assert abs(len(frames) - len(scene)) <= 1 and frames.shape[1:] == scene.shape[1:]
    if not name.startswith("dim"):
        error = np.abs(frames[:174] - scene[:174] / 255)
        assert error.mean() < 0.015
        assert (error > 0.2).mean() < (0.0015 if name.startswith(("15-", "variable")) else 0.0005)  # a late frame shows
    assert model.predict([Clip(clip.source, **WAVE, **options)]) == ["wave"]
    assert_same_events(model.detect(clip), events, within=0.5)


def test_a_comb_leaves_no_stripes(tmp_path):
    frames = np.zeros((4, 360, 480), np.uint8)
    frames[:, ::2] = 200  # three rows to each of ours: two of one field and one of the other, by turns
    path = write(tmp_path / "comb.ts", frames, options={"flags": "+ildct+ilme"})
    assert np.ptp(frames_of(path, 120)) < 0.03


def test_info_gives_the_displayed_size_and_the_frames_that_decode(scene, tmp_path):
    path = write(tmp_path / "a.mp4", scene[:30], size=(100, 120), aspect=Fraction(2), turn=(90,))
    info = kinelex.info(path)
    assert (info["width"], info["height"], info["frames"], info["duration"]) == (120, 200, 30, 1.2)
    tifffile.imwrite(tmp_path / "a.tif", scene[:7])
    info = kinelex.info(tmp_path / "a.tif")
    assert (info["frames"], info["duration"]) == (7, None)


def test_what_the_writer_writes_reads_back(scene, tmp_path):
    kinelex.video.write_video(tmp_path / "a.mp4", scene[:20, :119, :159], 25)
    assert np.abs(frames_of(tmp_path / "a.mp4") - scene[:20, :118, :158] / 255).mean() < 0.015


def test_a_video_of_no_frames_is_refused(tmp_path):
    with pytest.raises(OutputError, match="there are no frames"):
        kinelex.video.write_video(tmp_path / "a.mp4", [], 25)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("mode", "compression"), [("L", "tiff_lzw"), ("RGB", "jpeg"), ("P", "tiff_lzw"), ("P", "raw")])
def test_a_stack_of_any_kind_is_read_in_any_order(tmp_path, mode, compression):
    colours = [(200, 40, 30), (30, 190, 60), (20, 20, 20), (225, 225, 225)]
    pages = [Image.new("RGB", (24, 16), colour).convert(mode, palette=Image.Palette.ADAPTIVE) for colour in colours]
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:], compression=compression)
    for index in (2, 0, 3, 1):
        block = next(kinelex.video.read_frames(Clip(tmp_path / "a.tif", start=index, fps=1)))
        np.testing.assert_allclose(255 * block.frames[0], np.asarray(pages[index].convert("L")), atol=1)


def test_an_lzw_stack_keeps_all_16_bits_in_any_order(tmp_path):
    frames = np.arange(4 * 16 * 24, dtype=np.uint16).reshape(4, 16, 24)
    clip = lzw_stack(tmp_path / "a.tif", frames)
    with closing(TiffStack(clip, tmp_path / "a.tif")) as stack:
        order = [2, 2, 0, 3, 1]
        np.testing.assert_array_equal([stack._image(index) for index in order], frames[order])
