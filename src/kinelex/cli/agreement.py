"""Measure how well people, or a person and a model, agree."""

from argparse import ArgumentParser, Namespace

from kinelex.cli.data_options import add_scorings, data_settings
from kinelex.cli.output import show_result


def add_arguments(parser: ArgumentParser) -> None:
    add_scorings(parser, "two or more sets of annotations or events, or one that names several scorers")


def run(args: Namespace) -> None:
    from kinelex._utils.files import check_outputs
    from kinelex.evaluation import agreement

    result = agreement(*args.data, **data_settings(args))
    check_outputs([args.report], [*args.data, *result.files])
    show_result(args, result)
