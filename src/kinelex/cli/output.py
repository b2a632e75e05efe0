"""A result in the terminal, and on the page that `--report` asks for."""

from argparse import Namespace
from typing import Any

from kinelex._utils.progress import say, warn
from kinelex.cli.terminal import show, show_json


def show_result(args: Namespace, result: Any) -> None:
    """As tables or JSON, then its notes, then its page."""
    if args.json:
        show_json(result.to_dict())
    else:
        show(result.without_notes())
    for note in result.notes:
        warn(note)
    write_report(args, result)


def write_report(args: Namespace, result: Any, **about: Any) -> None:
    if args.report:
        from kinelex import report

        report.write_report(args.report, result, command=args.command, n_jobs=args.jobs, **about)
        say(f"Wrote {args.report}")
