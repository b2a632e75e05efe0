"""The page of `detect`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from kinelex._utils.tables import Table, counted, duration, percent
from kinelex.datasets import totals
from kinelex.datasets.subjects import counted_views
from kinelex.evaluation import methods_text
from kinelex.evaluation.sources import label_order
from kinelex.report.pages.lanes import MOST_RECORDINGS, lay_out
from kinelex.report.pages.media import Media
from kinelex.report.strips import Strips
from kinelex.types import PathLike, Timeline, natural_key

if TYPE_CHECKING:
    from kinelex.model.model import Model

_MOST_ERRORS = 100


def detection_page(
    path: PathLike, attempted: Sequence[Timeline], model: "Model | None", rules: Mapping[str, Any]
) -> dict[str, Any]:
    unread = [timeline for timeline in attempted if timeline.is_unread]
    timelines = [timeline for timeline in attempted if not timeline.is_unread]
    cut_short = [timeline for timeline in timelines if timeline.error]
    media = Media(path, (timeline.clip for timeline in attempted))
    lanes = lay_out([Strips.of(timeline) for timeline in timelines], media)
    media.preview(lanes.wanted)
    seconds, events = sum(t.end - t.start for t in timelines), sum(len(t.events) for t in timelines)
    rows = [
        [
            row["label"],
            f"{row['count']:,}",
            duration(row["total"]),
            percent(row["total"] / seconds if seconds else None),
            "–" if row["mean"] is None else duration(row["mean"]),
        ]
        for row in sorted(totals(timelines), key=lambda row: label_order(row["label"]))
    ]
    errors = [f"{media.name(t.clip)}: {media.tidied(t.error, t.clip)}" for t in (*unread, *cut_short) if t.error]
    headline = f"Found {counted(events, 'event')} in {duration(seconds)} of {_counted(timelines)}."
    if cut_short:
        headline += f" {len(cut_short):,} could not be read to the end."
    if unread:
        headline += f" Left out, since nothing could be read: {_counted(unread)}."
    if unlike := [timeline for timeline in timelines if timeline.unlike]:
        headline += f" Unlike the training data: {_counted(unlike)}."
    return {
        "title": "Detected events",
        "headlines": [headline],
        "notes": errors[:_MOST_ERRORS],
        "totals": Table("", ["Behaviour", "Events", "Time", "Share", "Mean"], rows),
        "subjects": _subject_table(timelines),
        "lanes": lanes,
        "paragraphs": [_paragraph(timelines, model, rules)],
        "data": media.for_script(),
    }


def _counted(timelines: Sequence[Timeline]) -> str:
    return counted_views([timeline.clip for timeline in timelines])


def _subject_table(timelines: Sequence[Timeline]) -> Table:
    by_name = defaultdict(list)
    for timeline in timelines:
        if timeline.clip.subject:
            by_name[timeline.clip.subject].append(timeline)
    labels = sorted({row["label"] for row in totals(timelines) if row["count"]}, key=label_order)
    rows = []
    for name in sorted(by_name, key=natural_key)[:MOST_RECORDINGS]:
        cells = {
            row["label"]: f"{row['count']:,}×, {duration(row['total'])}"
            for row in totals(by_name[name])
            if row["count"]
        }
        rows.append([name, *(cells.get(label, "0") for label in labels)])
    notes = ["The number of events and their total time."]
    if any(len(own) > 1 for own in by_name.values()):
        notes.append("Each name is pooled over its videos.")
    if len(rows) < len(by_name):
        notes.append(f"These are the first {len(rows)} of {len(by_name):,} names.")
    return Table(" ".join(notes), ["Subject", *labels], rows)


def _paragraph(timelines: Sequence[Timeline], model: "Model | None", rules: Mapping[str, Any]) -> str:
    seconds = sum(timeline.end - timeline.start for timeline in timelines)
    unlike = [timeline for timeline in timelines if timeline.unlike]
    methods = methods_text.methods(
        f"Events were detected in {duration(seconds)} of {_counted(timelines)}, and not reviewed.",
        *(_of_model(model) if model else ()),
        f"The accuracy on {_counted(unlike)} unlike the training data is unknown." if unlike else "",
        settings={**(model.summary.settings if model else {}), **rules},
    )
    return str(methods["text"])


def _of_model(model: "Model") -> list[str]:
    summary, estimate = model.summary, model.summary.estimate
    examples = counted(sum(summary.counts), "bout" if estimate else "clip")
    trained = (
        f"The {model.method} model was trained by kinelex {summary.version} on {examples} ({', '.join(model.labels)})."
    )
    if estimate is None or estimate.f1 is None:
        return [trained, "Its rate of false alarms in recordings was not measured."]
    how_sure = " (95% interval {:.2f} to {:.2f})".format(*estimate.interval) if estimate.interval else ""
    return [
        trained,
        f"Training estimated its mean F1 in time at {estimate.f1:.2f}{how_sure}, on {estimate.held_out} held out of "
        "the training data and without further thresholds. It was not measured on these recordings.",
    ]
