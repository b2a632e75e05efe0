"""Say what a model, a video, a feature file or a data set holds."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from kinelex._utils.progress import say
from kinelex._utils.tables import Table, clock, percent, two_decimals
from kinelex.cli.data_options import add_data, data_settings
from kinelex.cli.options import add_json, add_quiet, ending_in, listed_videos
from kinelex.cli.terminal import show, show_json
from kinelex.errors import SettingError

_BY_LABEL: dict[str, tuple[str, Callable[[Any], str]]] = {
    "seconds": ("Time", clock),
    "held_out_f1_by_label": ("Held-out F1", two_decimals),
    "shape_weights": ("Shape's weight", two_decimals),
    "windows": ("Windows (s)", lambda lengths: _text(lengths)),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="MODEL|VIDEO|DATA")
    add_json(parser, "one JSON object")
    add_quiet(parser)
    picture = ending_in(".png", ".jpg", ".jpeg")
    parser.add_argument("-o", "--output", type=picture, metavar="FILE.png", help="draw a video's named views on it")
    add_data(parser)
    parser.set_defaults(jobs=1)


def run(args: Namespace) -> None:
    from kinelex.inspection import info

    facts = info(args.path, **data_settings(args))
    if args.output:
        _draw_views(args, facts["kind"])
    if args.json:
        show_json(facts)
        return
    tables = [_label_table(facts)] if facts.get("labels") else []
    if facts["kind"] == "features":
        rows = [[video["name"], video["features"], str(video["points"])] for video in facts.pop("videos")]
        tables.append(Table("", ["Video", "Features", "Points"], rows, 2))
    if facts["kind"] == "video" and (views := facts.pop("views", None)):
        rows = [[view.get("subject", ""), view.get("crop", "")] for view in views]
        tables.append(Table("", ["Subject", "Region (x, y, width, height)"], rows, 2))
    if missing := facts.pop("missing_videos", None):
        tables.append(Table("", ["Missing videos"], [[name] for name in missing]))
    notes = facts.pop("notes", ())
    if facts.get("held_out_accuracy") is not None:
        facts["held_out_accuracy"] = f"{percent(facts['held_out_accuracy'])} (an estimate)"
    if facts.get("held_out_f1") is not None:
        del facts["held_out_accuracy"]
        facts["held_out_f1"] = f"{two_decimals(facts['held_out_f1'])} (an estimate, as the mean over behaviours)"
        facts["held_out_interval"] = " to ".join(map(two_decimals, facts["held_out_interval"] or ())) or None
    rows = [[_title(name), _text(value)] for name, value in facts.items() if value != {}]
    show(Table("", [], rows, 2), *tables, *(f"Note: {note}" for note in notes))


def _draw_views(args: Namespace, kind: str) -> None:
    from kinelex._utils.files import check_outputs
    from kinelex.report.regions import write_views

    if kind != "video":
        raise SettingError(f"-o draws the views of a video, and {args.path} is none")
    check_outputs([args.output], [args.path])
    write_views(args.output, listed_videos(args, [args.path]))
    say(f"Wrote {args.output}")


def _label_table(facts: dict[str, Any]) -> Table:
    """A row for each label, with all that is known of it. Those facts are taken out."""
    of_recordings = "recordings" in (facts["kind"], facts.get("trained_on"))
    labels = facts.pop("labels")
    header, rows = ["Label", "Bouts" if of_recordings else "Clips"], [[name, str(n)] for name, n in labels.items()]
    for key, (heading, text_of) in _BY_LABEL.items():
        if values := facts.pop(key, None):
            header.append(heading)
            for row, label in zip(rows, labels, strict=True):
                row.append(text_of(values.get(label)))
    if "Time" in header:
        for name in ("background", "unknown"):
            rows.append([name, "", clock(facts.pop(f"{name}_seconds")), *[""] * (len(header) - 3)])
    return Table("", header, rows)


def _title(name: str) -> str:
    return name if len(name) == 1 else name.replace("_", " ").capitalize().replace("f1", "F1")


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={_text(part)}" for name, part in value.items())
    if isinstance(value, list | tuple):
        separator = "; " if any(isinstance(part, list | tuple) for part in value) else ", "
        more = f" and {len(value) - 30} more" if len(value) > 30 else ""
        return separator.join(map(_text, value[:30])) + more or "–"
    if isinstance(value, float):
        return f"{value:g}"
    return "–" if value is None else str(value)
