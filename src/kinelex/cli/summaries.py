"""What several commands print about a model or its events."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from kinelex._utils.tables import Table, clock, percent, two_decimals

if TYPE_CHECKING:
    from kinelex.model.model import Model
    from kinelex.model.summary import Estimate
    from kinelex.types import Timeline

_LEARNED = 0.3  # the held-out F1 under which a behaviour's events are mostly wrong or missing


def describe(model: "Model", path: object) -> list[object]:
    """What `train` ends with."""
    estimate = model.summary.estimate
    parts = _of_recordings(model, estimate, path) if estimate else _of_clips(model, path)
    return parts if model.summary.network_weight is None else [*parts, _of_network(model)]


def _of_network(model: "Model") -> str:
    if model.network is None:
        return (
            "The pretrained network did not clearly improve the held-out scores, so its weight is 0. "
            "The model needs neither the network nor PyTorch."
        )
    return (
        f"The pretrained network has a weight of {model.summary.network_weight:g} beside motion's 1. "
        f"Wherever it is used, the model needs {model.network.network} and the extra `pretrained`."
    )


def _of_clips(model: "Model", path: object) -> list[object]:
    summary = model.summary
    counts = ", ".join(f"{label} ({count})" for label, count in zip(model.labels, summary.counts, strict=True))
    wrote = f"Wrote {path}: a {model.method} model of {sum(summary.counts)} clips: {counts}."
    if summary.accuracy is None:
        return [wrote, "There are too few examples to hold any out, so there is no estimate of its accuracy."]
    accuracy = f"Held-out accuracy: {percent(summary.accuracy)} of clips (an estimate from the training data)."
    rows = [[true, predicted, str(count)] for true, predicted, count in summary.confusions]
    confused = Table("Most confused", ["True", "Taken for", "Clips"], rows, 2)
    return ["\n".join([wrote, accuracy, *summary.notes]), confused if rows else "No classes were confused."]


def _of_recordings(model: "Model", estimate: "Estimate", path: object) -> list[object]:
    summary = model.summary
    figure, values = ("F1", estimate.by_label) if estimate.by_label else ("recall", estimate.recall)
    *in_bouts, background, unknown = summary.seconds
    columns = (model.labels, map(str, summary.counts), map(clock, in_bouts), map(two_decimals, values))
    rows = [*zip(*columns, strict=True), ("background", "", clock(background), ""), ("unknown", "", clock(unknown), "")]
    lines = [_verdict(estimate)]
    if failed := [label for label, value in zip(model.labels, values, strict=True) if value < _LEARNED]:
        lines.append(
            f"Not learned (held-out {figure} under {_LEARNED}): {', '.join(failed)}. "
            "Add bouts from more recordings, or do not use those events."
        )
    return [
        f"Wrote {path}: a {model.method} model of {sum(summary.counts)} bouts.",
        Table("", ["Behaviour", "Bouts", "Time", f"Held-out {figure}"], rows),
        "\n".join([*lines, *summary.notes]),
    ]


def _verdict(estimate: "Estimate") -> str:
    from kinelex.timeline.uncertainty import FEWEST_GROUPS

    if estimate.f1 is None:
        return "Some or all behaviours are known only as examples, so false alarms cannot be measured, and may be many."
    mean = f"Held-out F1, as the mean over behaviours: {estimate.f1:.2f}"
    if estimate.interval is None:
        return (
            f"{mean}. With under {FEWEST_GROUPS} groups or recordings, this estimate cannot tell a good model from a "
            "poor one."
        )
    low, high = estimate.interval
    return f"{mean} (95% interval {low:.2f} to {high:.2f}; it cannot tell apart models within that). Quote `evaluate`."


def totals_table(timelines: Sequence["Timeline"]) -> Table:
    from kinelex.datasets import totals

    by_subject: dict[str | None, list[Timeline]] = {}
    for timeline in timelines:
        by_subject.setdefault(timeline.clip.subject, []).append(timeline)
    header = ["Subject", "Behaviour", "Count", "Total time", "Mean bout", "First at"]
    rows = [
        [subject or "", row["label"], str(row["count"]), *(clock(row[name]) for name in ("total", "mean", "first"))]
        for subject, own in by_subject.items()
        for row in totals(own)
    ]
    title = _totals_title(timelines)
    if any(by_subject):
        return Table(title, header, rows, 2)
    return Table(title, header[1:], [row[1:] for row in rows])


def _totals_title(timelines: Sequence["Timeline"]) -> str:
    from kinelex.datasets.intervals import total, union
    from kinelex.datasets.subjects import counted_views

    by_video: dict[object, list[tuple[float, float]]] = {}
    for timeline in timelines:
        video = timeline.clip.path or id(timeline.clip.source)
        by_video.setdefault(video, []).append((timeline.start, timeline.end))
    of_video = sum(total(union(stretches)) for stretches in by_video.values())
    of_views = sum(timeline.end - timeline.start for timeline in timelines)
    views = counted_views([timeline.clip for timeline in timelines])
    title = f"Totals over {clock(of_video)} of video"
    if not math.isclose(of_video, of_views):
        return f"{title}, or {clock(of_views)} added up over {views}"
    return f"{title} in {views}" if len(timelines) > 1 else title
