"""Checking that videos are of the kind that a model can judge."""

from collections.abc import Sequence

from kinelex._utils.progress import warn
from kinelex.errors import VideoError
from kinelex.features.points import Features, Video
from kinelex.model.model import Model
from kinelex.types import FOLLOWING, Clip
from kinelex.video import header


def refusals(model: Model, videos: Sequence[Video]) -> list[VideoError | None]:
    """For each video, why the model must not be given it, if that shows before it is decoded."""
    if len(model.streams) > 1 and not model.network and any(isinstance(video, Features) for video in videos):
        warn("extracted features hold only motion, and this model also uses shape; give the videos for its full answer")
    return [_refusal(model, video) for video in videos]


def _refusal(model: Model, video: Video) -> VideoError | None:
    is_followed = video.settings.framing in FOLLOWING if isinstance(video, Features) else video.focus is not None
    if model.network and isinstance(video, Features):
        return VideoError(f"{video.name}: the model's pretrained network needs the video, not its extracted features")
    try:
        model.check_following(video.name, is_followed=is_followed)
        if model.footage.crop and isinstance(video, Clip) and not video.crop:
            picture = header(video)
            model.footage.check_uncropped(video.name, (picture.width, picture.height))
    except VideoError as error:
        return error
    return None


def warn_if_unlike(name: str, unlike: str | None) -> None:
    if unlike:
        warn(f"{name} is unlike the training data in its {unlike}, so the model's accuracy there is unknown")
