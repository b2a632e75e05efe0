"""The page of `evaluate`, for one method or several, on clips or on recordings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from matplotlib.colors import to_hex

from kinelex._utils.arrays import shares
from kinelex.evaluation.recording_results import RecordingEvaluation
from kinelex.evaluation.results import FIGURE_NAMES, ClipEvaluation, side_by_side
from kinelex.features.points import Video
from kinelex.report.pages.agreement import pair_section
from kinelex.report.pages.figures import Plot, picture
from kinelex.report.pages.lanes import lay_out
from kinelex.report.pages.media import Media, in_turns
from kinelex.report.plots import classes, curves
from kinelex.report.plots.style import DARK_SHADE, SHADES, SQUARE, matrix_size, rows_size
from kinelex.report.strips import Strips
from kinelex.report.wording import confusion_labels, method_names
from kinelex.types import PathLike

Result = ClipEvaluation | RecordingEvaluation

_MISTAKES = 12
_PREVIEWS_A_CELL = 3


def evaluation_page(path: PathLike, results: Sequence[Result]) -> dict[str, Any]:
    named = [replace(result, method=name) for result, name in zip(results, method_names(results), strict=True)]
    media = Media(path, (video for result in results for video in _videos(result)))
    methods = [
        _clip_method(r, media) if isinstance(r, ClipEvaluation) else _recording_method(r, media, len(named))
        for r in named
    ]
    media.preview(in_turns(method["wanted"] for method in methods))
    size = rows_size(len(results[0].classes), 0.3)
    return {
        "title": "Evaluation",
        "headlines": [result.headline() for result in named],
        "notes": list(dict.fromkeys(note for result in results for note in result.notes)),
        "figures": side_by_side(list(named)),
        "seeds": sorted({len(result.runs) for result in results} - {1}),
        "comparison": [
            picture(f"{FIGURE_NAMES[name]} by class", "", size, classes.plot_comparison, results, figure=name)
            for name in ("precision", "recall")
            if len(results) > 1 and name in results[0].figures
        ],
        "methods": methods,
        "settings": {result.method: result.settings for result in named},
        "paragraphs": [result.methods()["text"] for result in results],
        "data": {**media.for_script(), "clips": [method.get("clips", []) for method in methods]},
    }


def _videos(result: Result) -> list[Video]:
    if isinstance(result, ClipEvaluation):
        return [clip.video for clip in result.predictions]
    return [recording.timeline.clip for recording in result.recordings]


def _shared(result: Result) -> dict[str, Any]:
    cells = [
        [
            {"count": count, "colour": to_hex(SHADES(0.08 + 0.92 * share)), "dark": share > DARK_SHADE}
            for count, share in zip(counts, row, strict=True)
        ]
        for counts, row in zip(result.confusion.tolist(), shares(result.confusion).tolist(), strict=True)
    ]
    title, caption = "Recall", "Precision is not known, since examples cannot show a false alarm."
    if "precision" in result.figures:
        title = "Precision and recall"
        caption = "Low precision: other things are taken for this class. Low recall: it is missed."
    by_class = picture(title, caption, rows_size(len(result.classes)), classes.plot_classes, result)
    return {
        "name": result.method,
        "labels": confusion_labels(result),
        "cells": cells,
        "confusion": picture("Confusion matrix", "", matrix_size(len(cells)), classes.plot_confusion, result),
        "table": result.tables()[1],
        "rows": [by_class],
    }


def _recording_method(result: RecordingEvaluation, media: Media, methods: int) -> dict[str, Any]:
    lanes = lay_out([Strips.of(recording) for recording in result.recordings], media, methods)
    agreement = pair_section(result.agreement, methods) if result.agreement.has_background else None
    return {
        **_shared(result),
        "subjects": result.subject_tables(),
        "agreement": agreement,
        "lanes": lanes,
        "wanted": lanes.wanted,
    }


def _clip_method(result: ClipEvaluation, media: Media) -> dict[str, Any]:
    """Its `clips` are `[video, true label's number, predicted one's, confidence]`, most confident first."""
    clips = [
        (media.number(c.video), result.labels.index(c.label), result.labels.index(c.predicted), round(c.confidence, 3))
        for c in sorted(result.predictions, key=lambda clip: -clip.confidence)
    ]
    cells: dict[tuple[int, int], list[int]] = {}
    for video, true, predicted, _ in clips:
        cells.setdefault((true, predicted), []).append(video)
    mistakes = [clip for clip in clips if clip[1] != clip[2]]
    fullest = sorted(cells.values(), key=len, reverse=True)
    wanted = [clip[0] for clip in mistakes[:_MISTAKES]] + in_turns(cell[:_PREVIEWS_A_CELL] for cell in fullest)
    method = _shared(result)
    if groups := classes.group_outcomes(result):
        size = rows_size(min(len(groups), classes.MOST_GROUPS), 0.24 if len(groups) <= 20 else 0.19)
        caption = "A group far below the others may differ in camera, light or style."
        method["rows"].append(picture("Accuracy by group", caption, size, classes.plot_groups, result))
    return method | {
        "clips": clips,
        "mistakes": mistakes[:_MISTAKES],
        "mistake_count": len(mistakes),
        "wanted": wanted,
        "curves": _curves(result),
        "descriptors": [
            picture(name, "", rows_size(len(result.labels), 0.3), classes.plot_descriptors, result, channel=name)
            for name in (result.details.class_vectors if result.details else ())
        ],
    }


def _curves(result: ClipEvaluation) -> list[Plot]:
    plots = [
        ("ROC curves", "Each class against the rest, averaged over classes.", curves.plot_roc),
        ("Reliability", "Points below the diagonal are overconfident.", curves.plot_reliability),
    ]
    if result.details and len(result.details.learning_curve) > 1:
        plots.insert(0, ("Would more labelling help?", learning_verdict(result), curves.plot_learning_curve))
    return [picture(title, caption, SQUARE, plot, result) for title, caption, plot in plots]


def learning_verdict(result: ClipEvaluation) -> str:
    """Judges by what the last doubling of the training clips gained, beside the result's own uncertainty."""
    assert result.details is not None
    *smaller, (size, accuracy) = sorted(result.details.learning_curve)
    fewer, before = min(smaller, key=lambda point: abs(point[0] - size / 2))
    gain = accuracy - before
    change = f"from {fewer:.0f} to {size:.0f} training clips, accuracy changed by {100 * gain:+.1f} points"
    if result.interval is None:
        return f"There are too few groups to tell: {change}. Only the classifier was refitted."
    doubt = (result.interval[1] - result.interval[0]) / 2
    answer = "Probably" if gain > doubt else "Perhaps" if gain > 0.01 else "Probably not"
    return f"{answer}: {change}, and it is known to about ±{100 * doubt:.1f}. Only the classifier was refitted."
