"""What a video says about its length, without raising: an unreadable one is reported when it is used."""

from dataclasses import replace

from kinelex import video
from kinelex.datasets.videos.locate import is_url
from kinelex.errors import KinelexError
from kinelex.types import Clip


def video_info(clip: Clip, *, exact: bool = False) -> video.VideoInfo | None:
    """The header's facts, or if `exact` those from decoding the whole video."""
    if is_url(clip.name):
        return None
    try:
        return (video.probe if exact else video.header)(replace(clip, start=None, end=None, crop=None))
    except KinelexError:
        return None


def header_length(clip: Clip) -> float | None:
    info = video_info(clip)
    return info.duration if info else None
