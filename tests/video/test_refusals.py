import socket
import struct
import subprocess
import sys

import av
import numpy as np
import pytest
import tifffile
from PIL import Image
from video.making import add_sound, add_video, drifting, fill, frames_of, write

import kinelex
from kinelex import Clip
from kinelex.errors import VideoError


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"", "empty"),
        ("a.tif", b"", "empty"),
        ("a.mp4", b"<html>Not found</html>", "not a readable video"),
        ("a.nfo", b"Some notes.\n" * 500, "not a video"),
        ("a.tif", b"II*\0" + b"\xff" * 50, "pages|not a readable image"),
        ("a.mp4", None, "no such file"),
    ],
    ids=["empty", "empty-tiff", "web-page", "text", "broken-tiff", "missing"],
)
def test_what_is_no_video_is_refused_with_its_cause(name, content, cause, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(VideoError, match=f"{name}: .*({cause})"):
        frames_of(tmp_path / name, fps=25)


def test_cover_art_alone_is_no_video(tmp_path):
    with av.open(str(tmp_path / "song.mp4"), "w") as container:
        mux_sound, cover = add_sound(container, 1), add_video(container, (64, 48), "mjpeg")
        cover.disposition = av.stream.Disposition.attached_pic
        fill(container, cover, drifting(1))
        mux_sound()
    with pytest.raises(VideoError, match="no video"):
        kinelex.info(tmp_path / "song.mp4")


def test_a_single_frame_has_a_size_but_no_label(model, tmp_path):
    Image.fromarray(drifting(1)[0]).save(tmp_path / "a.png")
    for path in (write(tmp_path / "a.mp4", drifting(1)), tmp_path / "a.png"):
        assert kinelex.info(path)["frames"] == 1
        with pytest.raises(VideoError, match="single frame"):
            model.predict([path])


@pytest.mark.parametrize("shape", [(2, 48, 64), (5, 48, 64), (30, 2, 2), (6, 2, 600), (6, 600, 2)])
def test_a_very_short_or_small_video_gives_a_result(shape, model, tmp_path):
    path = write(tmp_path / "a.mp4", drifting(*shape))
    assert model.predict([path])[0] in model.classes_
    assert model.timelines([path])[0].end == pytest.approx(shape[0] / 25)


def test_what_the_user_must_add_is_named(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", drifting(5))
    with pytest.raises(VideoError, match="--fps"):
        frames_of(tmp_path / "a.tif")
    with pytest.raises(VideoError, match="outside its 64×48 picture"):
        frames_of(tmp_path / "a.tif", fps=25, crop=(40, 0, 32, 32))
    tifffile.imwrite(tmp_path / "b.tif", drifting(6).reshape(3, 2, 48, 64), imagej=True, metadata={"axes": "TCYX"})
    with pytest.raises(VideoError, match="one channel"):
        frames_of(tmp_path / "b.tif", fps=25)


@pytest.mark.parametrize("axes", ["TCYX", "TZYX"])
def test_an_ome_hyperstack_is_refused(axes, tmp_path):
    tifffile.imwrite(tmp_path / "a.ome.tif", drifting(10).reshape(5, 2, 48, 64), metadata={"axes": axes})
    with pytest.raises(VideoError, match="one channel"):
        frames_of(tmp_path / "a.ome.tif", fps=25)


@pytest.mark.parametrize("axes", ["TYX", "ZYX", "CYX", "TYXS"])
def test_an_ome_stack_along_one_axis_is_a_video(axes, tmp_path):
    frames = np.stack([drifting(2)] * 3, axis=-1) if axes == "TYXS" else drifting(2)
    tifffile.imwrite(tmp_path / "a.ome.tif", frames, metadata={"axes": axes})
    assert len(frames_of(tmp_path / "a.ome.tif", fps=25)) == 2


@pytest.mark.parametrize("frames", [np.zeros((4, 4)), np.zeros((0, 9, 9)), np.full((4, 9, 9), np.nan)])
def test_unusable_arrays_are_refused(frames, model):
    with pytest.raises(VideoError):
        model.predict([Clip(frames, fps=25)])


PLAYLISTS = {
    "m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}/a.ts\n#EXT-X-ENDLIST\n",
    "ffconcat": "ffconcat version 1.0\nfile {url}/a.ts\n",
    "mpd": '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static"><Period>'
    '<AdaptationSet mimeType="video/mp4"><Representation id="1"><BaseURL>{url}/a.mp4</BaseURL>'
    "</Representation></AdaptationSet></Period></MPD>",
}


@pytest.mark.parametrize("kind", PLAYLISTS)
def test_neither_a_playlist_nor_a_path_opens_an_address(kind, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        paths = [tmp_path / "a.mp4", tmp_path / f"a.{kind}"]
        for path in paths:
            path.write_text(PLAYLISTS[kind].format(url=url))
        for video in (*paths, f"{url}/a.mp4"):
            with pytest.raises(VideoError):
                frames_of(video)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))
from kinelex import Clip
from kinelex.errors import VideoError
from kinelex.video import read_frames
for path in sys.argv[1:]:
    try:
        list(read_frames(Clip(path, fps=25), 120, 25))
    except VideoError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_huge_frames_are_refused_under_a_memory_cap(tmp_path):
    avi, mjpeg = (write(tmp_path / name, drifting(3), "mjpeg") for name in ("a.avi", "a.mjpeg"))
    for path in (avi, mjpeg):
        data = path.read_bytes().replace(struct.pack(">BHH", 8, 48, 64), struct.pack(">BHH", 8, 15000, 15000))
        path.write_bytes(data.replace(struct.pack("<II", 64, 48), struct.pack("<II", 15000, 15000)))
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W15000 H15000 F25:1 C420\nFRAME\n" + bytes(999))
    tifffile.imwrite(tmp_path / "a.tif", drifting(2))
    tifffile.imwrite(tmp_path / "second-page.tif", drifting(2), metadata=None)
    for name, page in (("a.tif", 0), ("second-page.tif", 1)):
        with tifffile.TiffFile(tmp_path / name, mode="r+") as tiff:
            for tag in ("ImageWidth", "ImageLength"):
                tiff.pages[page].tags[tag].overwrite(60000)
    (tmp_path / "images").mkdir()
    for name, side in (("1.pgm", 60000), ("2.pgm", 9000)):
        (tmp_path / "images" / name).write_bytes(b"P5 %d %d 255\n" % (side, side))
    paths = sorted(tmp_path.iterdir())
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *paths], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert ["8192×8192" in line for line in done.stdout.splitlines()] == [True] * len(paths), done.stdout
