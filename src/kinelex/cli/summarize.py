"""Sum up annotations or events: time budgets, latencies and transitions."""

from argparse import ArgumentParser, Namespace

from kinelex._utils.progress import say
from kinelex.cli.data_options import add_scorings, data_settings
from kinelex.cli.options import ending_in
from kinelex.cli.output import show_result


def add_arguments(parser: ArgumentParser) -> None:
    add, table = parser.add_argument, ending_in(".csv", ".tsv")
    add("--bin", metavar="TIME", help="also sum up bins this long, such as 10min")
    add("-o", "--output", type=table, metavar="FILE.csv", help="write a row for each recording, bin and behaviour")
    add("--transitions", type=table, metavar="FILE.csv", help="write how often each behaviour follows each")
    add("--force", action="store_true", help="replace an output that holds annotations")
    add_scorings(parser, "annotations or events; where both cover a moment, the person's are used")


def run(args: Namespace) -> None:
    from kinelex._utils.files import check_outputs
    from kinelex.evaluation import summarize

    result = summarize(*args.data, bin=args.bin, **data_settings(args))
    check_outputs([args.output, args.transitions, args.report], [*args.data, *result.files])
    for path, table in ((args.output, None), (args.transitions, "transitions")):
        if path:
            result.write(path, table, force=args.force)
            say(f"Wrote {path}")
    show_result(args, result)
