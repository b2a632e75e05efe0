"""DATA and how to read it."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from kinelex._utils.progress import warn
from kinelex.cli.options import add_json, add_quiet, add_report, add_view, assignments, given, views
from kinelex.errors import SettingError

if TYPE_CHECKING:
    from kinelex.datasets import Dataset

WATCHED = ("fully_annotated", "partly_annotated", "examples_only")
DATA_HELP = "a folder with a subfolder a class, a table, or an annotation tool's files (a file or a folder)"


def add_data(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("data")
    add = group.add_argument
    add("--names", metavar="PATTERN", help="read groups or labels from file names, as in '{group}_{label}'")
    add("--columns", nargs="+", action="extend", metavar="ROLE=NAME", help="the table's own headings: label=Verhalten")
    add("--labels", nargs="+", action="extend", metavar="LABEL", help="keep only these classes or behaviours")
    add("--videos", metavar="FOLDER", help="where the videos are")
    add("--subject", metavar="NAME", help="keep one BORIS subject or ELAN tier")
    add("--scorer", metavar="NAME", help="keep one scorer, where the data names several")
    add("--accept-proposals", action="store_true", help="also use detected events that nobody has reviewed")
    add("--modifiers", action="store_true", help="split behaviours by their modifiers")
    add_watched(group)
    add_view(parser)


def add_watched(group: Any) -> None:
    """The three readings of what was watched, of which one may be given."""
    watched = group.add_mutually_exclusive_group().add_argument
    watched("--fully-annotated", action="store_true", help="all unannotated time is background")
    watched("--partly-annotated", action="store_true", help="only that between the first and last annotation is")
    watched("--examples-only", action="store_true", help="none is: the bouts are examples, and nothing else is known")


def add_scorings(parser: ArgumentParser, of_data: str) -> None:
    """What `agreement` and `summarize` share."""
    parser.add_argument("data", nargs="+", metavar="DATA", help=of_data)
    add_json(parser, "one JSON object")
    add_report(parser)
    add_quiet(parser)
    add_data(parser)
    parser.set_defaults(jobs=1)


def data_settings(args: Namespace) -> dict[str, Any]:
    """The keyword arguments of `load_dataset`."""
    settings = given(args, ("names", "labels", "videos", "subject", "scorer", "modifiers", "fps"))
    settings |= given(args, (*WATCHED, "accept_proposals"))
    pairs = assignments(args.columns or ())
    if not all("=" in pair for pair in pairs):
        raise SettingError(f"--columns takes ROLE=NAME, as in label=Verhalten; got {' '.join(pairs)}")
    return settings | {"columns": dict(pair.split("=", 1) for pair in pairs), "views": views(args)}


def load_data(args: Namespace, output: str | None) -> "Dataset":
    """Read DATA, and check the output against all that it names."""
    from kinelex._utils.files import check_outputs
    from kinelex.datasets import load_dataset

    data = load_dataset(args.data, **data_settings(args))
    check_outputs([output], [args.data, args.tracks, *data.files, *(clip.path for clip in data.clips)])
    for note in data.notes:
        warn(note)
    return data
