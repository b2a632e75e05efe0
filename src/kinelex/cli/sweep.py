"""Tabulate the codebook's accuracy against its size, beside two controls."""

from argparse import ArgumentParser, Namespace

from kinelex._utils.settings import options_of
from kinelex.cli.data_options import load_data
from kinelex.cli.method_options import add_folds, add_learning, parameters
from kinelex.cli.options import add_json, add_report, add_settings, given, several
from kinelex.cli.output import show_result

_FIXED = ("alpha", "weighting", "table")  # the settings that are not swept


def add_arguments(parser: ArgumentParser) -> None:
    from kinelex.methods import Codebook

    parser.add_argument("--words", **several(int), metavar="N", help="default: 200 400 800 1000")
    parser.add_argument("--keep", **several(float), metavar="A", help="the paper's α (default: 1 0.9 0.8 0.7 0.6)")
    add_settings(parser, {Codebook.name: {name: options_of(Codebook)[name] for name in _FIXED}})
    add_folds(parser)
    add_json(parser, "one JSON object")
    add_report(parser)
    add_learning(parser)


def run(args: Namespace) -> None:
    from kinelex import Recognizer
    from kinelex.evaluation import sweep
    from kinelex.methods import Codebook

    result = sweep(
        load_data(args, args.report),
        model=Recognizer(**parameters(args, Codebook(**given(args, _FIXED)))),
        details=bool(args.report),
        **given(args, ("words", "keep", "cv", "repeats")),
    )
    show_result(args, result)
