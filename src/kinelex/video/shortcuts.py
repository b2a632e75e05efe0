"""What a decoder may leave out when its pictures are about to shrink a lot."""

import math

from av.video.codeccontext import VideoCodecContext

from kinelex.types import Crop
from kinelex.video.source import LARGE_SHRINK


class Shortcuts:
    """Decoder `options` for a stream that is read `rows` high. They divide its sides by `reduction`."""

    def __init__(self, codec: VideoCodecContext, crop: Crop | None, rows: int | None) -> None:
        height = min(codec.width, codec.height, crop.height if crop else math.inf)  # it may yet be turned
        shrink = height / rows if rows else 1.0
        self.is_large = shrink >= LARGE_SHRINK
        self.options: dict[str, str] = {}
        self.reduction = 1
        if self.is_large and codec.name == "h264":
            # Only in frames that no other is predicted from. Elsewhere the errors pile up, and still scenes move.
            self.options["skip_loop_filter"] = "noref"
        elif self.is_large and codec.name == "mjpeg":
            # Codecs that predict from earlier frames drift at a low resolution, and jump back at each key frame.
            halvings = min(int(math.log2(shrink / 2)), 3)
            while codec.width % 2**halvings or codec.height % 2**halvings:
                halvings -= 1
            self.options["lowres"], self.reduction = str(halvings), 2**halvings


def is_unused(time: float, interval: float, rate: float) -> bool:
    """Whether a picture is too far from every frame at `rate` to be blended into one."""
    return abs(time - round(time * rate) / rate) > 0.97 * interval
