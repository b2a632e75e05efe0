"""Label clips."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kinelex._utils.tables import Table, percent
from kinelex.cli.options import add_json, add_pretrained, add_running, add_view, listed_videos
from kinelex.cli.terminal import fail, show, show_json

if TYPE_CHECKING:
    from kinelex.applying.clips import Prediction
    from kinelex.features.points import Video
    from kinelex.types import Clip


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "videos", nargs="+", metavar="VIDEO", help="videos, folders or tables of them, or feature files"
    )
    parser.add_argument(
        "--min-confidence", type=float, default=0.0, metavar="P", help="say unknown below this probability"
    )
    add_json(parser, "a JSON line a video")
    add_pretrained(parser)
    add_view(parser)
    add_running(parser)


def run(args: Namespace) -> int:
    from kinelex._utils.validation import require_number

    require_number("--min-confidence", args.min_confidence, 0, 1)
    clips = listed_videos(args, args.videos)
    # Only now, so that a wrong call does not wait for Numba.
    from kinelex.applying.clips import predict_clips
    from kinelex.datasets import view_facts
    from kinelex.model.file import load_model
    from kinelex.types import Clip

    model, videos = load_model(args.model, args.pretrained), _with_features(clips, args.fps)
    rows, failures = [], 0
    for prediction, video in zip(predict_clips(model, videos, cache=args.cache), videos, strict=True):
        record = _record(prediction, args.min_confidence)
        name = prediction.path
        if isinstance(video, Clip):
            record |= view_facts(video)
            name = video.title
        if args.json:
            show_json(record)
        if prediction.error:
            failures += 1
            fail(prediction.error)
        elif not args.json:
            confidence = "no action seen" if prediction.idle else percent(prediction.confidence)
            rows.append([name, record["label"] or "unknown", confidence])
    if rows:
        show(Table("", ["Video", "Label", "Confidence"], rows, 2))
    return min(failures, 1)


def _with_features(clips: list["Clip"], fps: float | None) -> list["Video"]:
    from kinelex.features.storage import holds_features, load_features

    videos: list[Video] = []
    for clip in clips:
        videos += load_features(clip.name, fps=fps or 25.0) if holds_features(Path(clip.name)) else [clip]
    return videos


def _record(prediction: "Prediction", min_confidence: float) -> dict[str, Any]:
    if prediction.error:
        return {"path": prediction.path, "error": str(prediction.error)}
    record = {
        "path": prediction.path,
        "label": None if prediction.abstains(min_confidence) else prediction.label,
        "confidence": round(prediction.confidence, 8),
        "probabilities": {label: round(value, 8) for label, value in prediction.probabilities.items()},
    }
    return record | {"unlike": prediction.unlike} if prediction.unlike else record
