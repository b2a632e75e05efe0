"""What a model, a video, a feature file or a data set holds."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kinelex import datasets
from kinelex._utils.validation import require
from kinelex.errors import DataError
from kinelex.features.storage import holds_features, load_features
from kinelex.types import FOLLOWING, Clip, Crop, PathLike
from kinelex.video.kinds import frame_files

if TYPE_CHECKING:
    from kinelex.model.model import Model
    from kinelex.subjects.views import Views

_OTHER_SPREADSHEETS = (".xls", ".ods")  # data that `load_dataset` says how to save


def info(path: PathLike, **data_options: Any) -> dict[str, Any]:
    """What `kinelex info --json` prints. `kind` says what the path is. The options are those of `load_dataset`."""
    require(isinstance(path, str | os.PathLike), f"info takes a path; got {type(path).__name__}")
    path, suffix = Path(path), Path(path).suffix.lower()
    if not path.exists():
        raise DataError(f"{path}: no such file or folder")
    if holds_features(path):
        return _features(path, data_options.get("fps") or 25.0)
    if _is_data(path):
        return datasets.load_dataset(path, **data_options).summary()
    if path.is_file() and (suffix == ".kinelex" or _is_zip(path)):
        return _model(path)
    return _video(Clip(path, fps=data_options.get("fps"), crop=data_options.get("crop")), data_options.get("views"))


def _video(clip: Clip, views: "Views | None") -> dict[str, Any]:
    from kinelex.video import probe
    from kinelex.video.resize import region
    from kinelex.video.source import Layout

    found = probe(clip)
    facts: dict[str, Any] = {
        "kind": "video",
        "width": found.width,
        "height": found.height,
        "frames": found.frames,
        "duration": found.duration and round(found.duration, 6),
        "fps": found.fps,
    }
    own_views = views.of(clip) if views else [clip]
    for view in own_views:
        region(view.name, Layout(found.width, found.height), view.crop)  # refuses a crop outside the picture
    if listed := [datasets.view_facts(view) for view in own_views if view.subject or view.crop]:
        facts["views"] = listed
    return facts


def _is_data(path: Path) -> bool:
    if path.is_dir():
        return not frame_files(path)
    return path.name.lower().endswith((*datasets.DATA_SUFFIXES, *_OTHER_SPREADSHEETS))


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PK\x03\x04"


def _features(path: Path, fps: float) -> dict[str, Any]:
    videos = [
        {"name": video.name, "features": video.kind, "points": len(video)} for video in load_features(path, fps=fps)
    ]
    return {"kind": "features", "videos": videos}


def _model(path: Path) -> dict[str, Any]:
    from kinelex.classify.scorers import KernelScorer
    from kinelex.encodings.words import WordEncoding
    from kinelex.model.file import read_model

    model, file_format = read_model(path)
    summary, choices = model.summary, dict(model.summary.choices)
    if isinstance(scorer := model.scorers[-1], KernelScorer):
        choices["kernel_weights"] = dict(zip((c.name for c in model.channels), scorer.weights, strict=False))
    if isinstance(encoding := model.streams[0].encoding, WordEncoding):
        choices["words"] = len(encoding.words)
    choices.pop("pretrained_weights", None)  # the same for every label
    extractor: Any = model.extractors[0]
    return {
        "kind": "model",
        "format": file_format,
        "version": summary.version,
        "method": model.method,
        "trained_on": "recordings" if model.of_recordings else "clips",
        "labels": dict(zip(model.labels, summary.counts, strict=True)),
        "groups": summary.groups,
        "held_out_accuracy": summary.accuracy,
        **(_of_recordings(model) if model.of_recordings else {}),
        **choices,
        "window": round(model.window_seconds, 3),
        "hop": model.grid.step,
        "settings": summary.settings,
        "features": {"kind": extractor.kind, **asdict(extractor)},
        "streams": [own.kind for own in model.extractors],
        **_of_network(model),
        "needs": "; ".join(_needs(model)) or None,
        "crop": model.footage.crop and str(Crop(*model.footage.crop)),
        "notes": list(summary.notes),
    }


def _of_network(model: "Model") -> dict[str, Any]:
    if model.summary.network_weight is None:
        return {}
    facts: dict[str, Any] = {"pretrained_weight": model.summary.network_weight}
    if network := model.network:
        facts |= {"pretrained": network.network, "pretrained_digest": network.digest}
    return facts


def _needs(model: "Model") -> Iterator[str]:
    if model.framing in FOLLOWING:
        yield f"--follow or --tracks (subjects are seen {model.framing})"
    elif model.footage.crop:
        yield "--crop or --grid"
    if model.network:
        yield "the extra `pretrained`"


def _of_recordings(model: "Model") -> dict[str, Any]:
    estimate, seconds = model.summary.estimate, [round(own, 3) for own in model.summary.seconds]
    facts: dict[str, Any] = {"held_out_f1": estimate and estimate.f1}
    if estimate:
        facts["held_out_interval"] = estimate.interval and list(estimate.interval)
        facts["held_out_by"] = estimate.held_out
        facts["held_out_f1_by_label"] = estimate.by_label and dict(zip(model.labels, estimate.by_label, strict=False))
    if seconds:
        facts["seconds"] = dict(zip(model.labels, seconds, strict=False))
        facts["background_seconds"], facts["unknown_seconds"] = seconds[-2:]
    return facts
