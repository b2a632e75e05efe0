"""Cameras on loopback that send a scene as it happens, over HTTP, HTTPS, HLS or RTSP, and that stall on cue."""

import io
import math
import re
import socketserver
import struct
import threading
import time
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import av
import numpy as np

RATE = 25
_TICKS = 90_000 // RATE  # of RTP and MPEG-TS, in a frame


class Stall(NamedTuple):
    """Seconds of the scene that are not sent. With `sound`, that goes on. With `frozen`, the timestamps stop too."""

    start: float
    end: float
    sound: bool = False
    frozen: bool = False


class Scene:
    """Frames as H.264 with a key frame every second, which play in a loop from when `start` is called."""

    def __init__(self, frames, stalls=()):
        self.stalls, self.began = stalls, None
        self.height, self.width = frames[0].shape[:2]
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height, encoder.pix_fmt, encoder.framerate = self.width, self.height, "yuv420p", RATE
        encoder.options = {"g": str(RATE), "sc_threshold": "0", "bf": "0", "crf": "18", "preset": "veryfast"}
        packets = []
        for index, array in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(array, "rgb24" if array.ndim == 3 else "gray").reformat(format="yuv420p")
            frame.pts = index
            packets += encoder.encode(frame)
        self.packets = list(map(bytes, [*packets, *encoder.encode()]))

    def start(self):
        self.began = self.began or time.time()

    @property
    def now(self):
        self.start()
        return time.time() - self.began

    def live(self):
        """From the latest key frame on, each frame when it is due: its number by the camera's clock, and its data.

        The data is None while only sound is sent.
        """
        for index in count(int(self.now) * RATE):
            time.sleep(max(index / RATE - self.now, 0))
            stall = next((stall for stall in self.stalls if stall.start <= index / RATE < stall.end), None)
            stopped = sum(each.end - each.start for each in self.stalls if each.frozen and each.end <= index / RATE)
            if stall is None or stall.sound:
                yield index - round(stopped * RATE), None if stall else self.packets[index % len(self.packets)]


class _TransportStream:
    """Muxes frames, with silent sound, into a file object."""

    def __init__(self, file, scene, sound):
        options = {"flush_packets": "1", "max_interleave_delta": "1", "max_delay": "0", "pes_payload_size": "0"}
        self.container = av.open(file, "w", "mpegts", container_options=options)
        self._video = self.container.add_mux_stream("h264", RATE, width=scene.width, height=scene.height)
        self._sound = self.container.add_stream("mp2", 32000, layout="mono") if sound else None
        self.container.start_encoding()

    def add(self, number, data):
        if data:
            packet = av.Packet(data)
            packet.stream, packet.time_base = self._video, self._video.time_base
            packet.pts = packet.dts = number * _TICKS
            self.container.mux(packet)
        if self._sound:
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 32000 // RATE), np.int16), "s16", "mono")
            frame.sample_rate, frame.pts = 32000, number * frame.samples
            self.container.mux(self._sound.encode(frame))


class _Unfailing(io.RawIOBase):
    """Notes that the other side has gone. An error inside FFmpeg's call would be printed."""

    def __init__(self, file):
        self._file, self.is_broken = file, False

    def writable(self):
        return True

    def write(self, data):
        try:
            self._file.write(data)
        except OSError:
            self.is_broken = True
        return len(data)


class Server(socketserver.ThreadingTCPServer):
    """Serves until its block ends. `tls` is a server's `SSLContext`."""

    daemon_threads = True
    scheme, resource = "http", "live"

    def __init__(self, scene, tls=None):
        super().__init__(("127.0.0.1", 0), None)
        self.scene, self._tls, self.is_open = scene, tls, True
        self.url = f"{self.scheme}{'s' if tls else ''}://127.0.0.1:{self.server_address[1]}/{self.resource}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.is_open = False
        self.shutdown()
        self.server_close()

    def finish_request(self, request, _):
        with suppress(OSError), self._tls.wrap_socket(request, server_side=True) if self._tls else request as client:
            self.answer(client.makefile("rb"), client.makefile("wb", buffering=0))

    @staticmethod
    def read_request(reader):
        lines = []
        while line := reader.readline().decode().strip():
            lines.append(line)
        if not lines:
            raise ConnectionError
        method, target, _ = lines[0].split()
        return method, target, dict(line.split(": ", 1) for line in lines[1:])


class HttpCamera(Server):
    """One endless MPEG-TS stream, with sound."""

    def answer(self, reader, writer):
        self.read_request(reader)
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: video/mp2t\r\n\r\n")
        stream = _TransportStream(file := _Unfailing(writer), self.scene, sound=True)
        with stream.container:
            for number, data in self.scene.live():
                if file.is_broken or not self.is_open:
                    return
                stream.add(number, data)


class HlsCamera(Server):
    """A playlist of the three latest segments, each of so many `seconds`. It ends after `last` of them."""

    resource = "live.m3u8"

    def __init__(self, scene, seconds, tls=None, last=math.inf):
        self.seconds, self.last = seconds, last
        super().__init__(scene, tls)

    def finished_segments(self):
        return min(int(self.scene.now / self.seconds) + 1, self.last)  # the first is there at once

    def answer(self, reader, writer):
        name = self.read_request(reader)[1].removeprefix("/")
        body = self._playlist() if name == self.resource else self._segment(int(name.removesuffix(".ts")))
        writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    def _playlist(self):
        numbers = range(self.finished_segments())[-3:]
        lines = ["#EXTM3U", f"#EXT-X-TARGETDURATION:{self.seconds}", f"#EXT-X-MEDIA-SEQUENCE:{numbers[0]}"]
        lines += [f"#EXTINF:{self.seconds},\n{number}.ts" for number in numbers]
        return "\n".join([*lines, "#EXT-X-ENDLIST\n" if numbers.stop == self.last else ""]).encode()

    def _segment(self, number):
        stream, packets = _TransportStream(file := io.BytesIO(), self.scene, sound=False), self.scene.packets
        with stream.container:
            for index in range(number * self.seconds * RATE, (number + 1) * self.seconds * RATE):
                stream.add(index, packets[index % len(packets)])
        return file.getvalue()


class RtspCamera(Server):
    """H.264 and G.711 over RTP, inside the RTSP connection."""

    scheme = "rtsp"
    _DESCRIPTION = (
        "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=scene\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n"
        "m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
        "m=audio 0 RTP/AVP 0\r\na=control:sound\r\n"
    )
    _PIECE = 1400  # bytes

    def answer(self, reader, writer):
        method = None
        while method != "PLAY":
            method, _, headers = self.read_request(reader)
            body = self._DESCRIPTION * (method == "DESCRIBE")
            reply = {"CSeq": headers["CSeq"], "Session": "1;timeout=3600", "Content-Length": len(body)}
            reply |= {"Transport": headers["Transport"]} if method == "SETUP" else {}
            lines = "".join(f"{name}: {value}\r\n" for name, value in reply.items())
            writer.write(f"RTSP/1.0 200 OK\r\n{lines}\r\n{body}".encode())
        numbers = {0: count(1), 2: count(1)}  # by channel

        def send(channel, kind, stamp, payload):
            head = struct.pack(">BBHII", 0x80, kind, next(numbers[channel]) % 2**16, stamp % 2**32, channel + 1)
            writer.write(struct.pack(">cBH", b"$", channel, len(head) + len(payload)) + head + payload)

        for number, data in self.scene.live():
            if not self.is_open:
                return
            pieces = list(self._pieces(data or b""))
            for index, piece in enumerate(pieces, 1):
                send(0, 96 | 0x80 * (index == len(pieces)), (number + 1) * _TICKS, piece)
            send(2, 0, (number + 1) * 8000 // RATE, b"\xff" * (8000 // RATE))

    def _pieces(self, data):
        """A frame's units, with the long ones in fragments (RFC 6184)."""
        for unit in filter(None, re.split(b"\0?\0\0\1", data)):
            if len(unit) <= self._PIECE:
                yield unit
                continue
            starts = range(1, len(unit), self._PIECE)
            for start in starts:
                flags = 0x80 * (start == 1) | 0x40 * (start == starts[-1])
                yield bytes([unit[0] & 0xE0 | 28, flags | unit[0] & 0x1F]) + unit[start : start + self._PIECE]
