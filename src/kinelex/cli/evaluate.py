"""Measure a method on videos that it was not trained on."""

from argparse import ArgumentParser, Namespace

from kinelex._utils.progress import warn
from kinelex.cli.data_options import load_data
from kinelex.cli.method_options import add_folds, add_learning, add_methods, methods, parameters
from kinelex.cli.options import add_json, add_report
from kinelex.cli.output import write_report
from kinelex.cli.terminal import show, show_json


def add_arguments(parser: ArgumentParser) -> None:
    add_folds(parser)
    add_json(parser, "a JSON object, on one line for each method")
    add_report(parser)
    add_learning(parser)
    add_methods(parser, many=True)


def run(args: Namespace) -> None:
    from kinelex import Recognizer
    from kinelex.evaluation import compare
    from kinelex.evaluation.results import side_by_side

    models = [Recognizer(**parameters(args, method)) for method in methods(args)]
    results = compare(models, load_data(args, args.report), cv=args.cv, repeats=args.repeats, details=bool(args.report))
    if args.json:
        for result in results:
            show_json(result.to_dict())
    elif len(results) == 1:
        show(results[0].without_notes())
    else:
        show(*(part for result in results for part in (result.headline(), result.tables()[1])), side_by_side(results))
    for note in dict.fromkeys(note for result in results for note in result.notes):
        warn(note)
    write_report(args, results if len(results) > 1 else results[0])
