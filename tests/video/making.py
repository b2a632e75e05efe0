"""Small video files of many kinds."""

from fractions import Fraction

import av
import numpy as np

from kinelex import Clip
from kinelex.video import read_frames
from kinelex.video.releases import ONE_THREAD

FAST = {
    "libx264": {"preset": "veryfast", "crf": "18"},
    "libx265": {"preset": "ultrafast", "crf": "18", "x265-params": "log-level=none:pools=none"},
    "libvpx": {"deadline": "realtime", "cpu-used": "8"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
}


def add_video(container, size, codec="libx264", rate=25, pixels=None, options=(), aspect=None, turn=None):
    stream = container.add_stream(codec, Fraction(rate), {**FAST.get(codec, {}), **dict(options)})
    context = stream.codec_context
    context.width, context.height, context.thread_count = *size, 1
    context.pix_fmt = pixels or ("yuvj420p" if codec == "mjpeg" else "yuv420p")
    if codec not in ("libx264", "libx265"):
        context.bit_rate = int(size[0] * size[1] * rate)
    if aspect:
        context.sample_aspect_ratio = aspect
    if turn:
        stream.set_display_rotation(*turn)
    return stream


def add_sound(container, seconds):
    """A silent stream, and its packets."""
    stream = container.add_stream("aac", 16000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, int(16000 * seconds)), np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = 16000, 0
    return lambda: container.mux([*stream.encode(frame), *stream.encode()])


def fill(container, stream, frames, times=None):
    if times is not None:
        stream.codec_context.time_base = Fraction(1, 1000)
    for index, array in enumerate(frames):
        kind = "rgb24" if array.ndim == 3 else "gray16le" if array.dtype == np.uint16 else "gray"
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(array), kind)
        context = stream.codec_context
        levels = "JPEG" if context.pix_fmt.startswith(("gray", "yuvj", "rgb", "bgr")) else "MPEG"
        frame = frame.reformat(
            context.width, context.height, context.pix_fmt, src_color_range="JPEG", dst_color_range=levels, **ONE_THREAD
        )
        frame.pts = index if times is None else round(times[index] * 1000)
        container.mux(stream.encode(frame))
    container.mux(stream.encode())


def write(path, frames, codec="libx264", *, size=None, times=None, sound=False, form=None, muxing=None, **video):
    """Encode grey or RGB frames. The container is `form`, or follows from the suffix."""
    with av.open(f"file:{path}", "w", form, container_options=muxing or {}) as container:
        mux_sound = add_sound(container, len(frames) / 25) if sound else lambda: None
        stream = add_video(container, size or frames[0].shape[1::-1], codec, **video)
        container.metadata["title"] = "TITLE"
        fill(container, stream, frames, times)
        mux_sound()
    return path


def drifting(count, rows=48, columns=64):
    """Frames that all differ, and that cost about the same bytes each."""
    t, y, x = np.ogrid[:count, :rows, :columns]
    picture = 128 + 50 * np.sin(x / 5 + t / 3) + 40 * np.cos(y / 4 - t / 7)
    return (picture + np.random.default_rng(0).integers(-12, 12, picture.shape)).astype(np.uint8)


def frames_of(video, rows=None, rate=25.0, **clip):
    return np.concatenate([block.frames for block in read_frames(Clip(video, **clip), rows, rate)])


def assert_same_events(found, expected, within):
    assert [event.label for event in found] == [event.label for event in expected]
    times = [[(event.start, event.end) for event in events] for events in (found, expected)]
    np.testing.assert_allclose(*times, atol=within)
