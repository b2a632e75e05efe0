"""Draw some synthetic clips and try everything on them. It needs no download."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kinelex._utils.tables import event_table, percent
from kinelex.cli.options import add_running
from kinelex.cli.summaries import describe
from kinelex.cli.terminal import command_line, show


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default="kinelex-demo", metavar="FOLDER", help="default: kinelex-demo"
    )
    add_running(parser, seed=True, cluster=False)


def run(args: Namespace) -> None:
    from kinelex import Recognizer, evaluate, load_dataset
    from kinelex._utils.files import check_outputs
    from kinelex.demo import ACTIONS, SCRIPT, write_footage
    from kinelex.report import write_overlay, write_report
    from kinelex.training.recipe import as_seed

    names = ("model.kinelex", "report.html", "explained.mp4", "timeline.html")
    model_file, report, overlay, timeline_page = outputs = [args.output / name for name in names]
    check_outputs(outputs)
    model = Recognizer(random_state=args.seed, n_jobs=args.jobs, cache=args.cache)
    footage = write_footage(args.output, as_seed(args.seed))
    data = load_dataset(footage.table)
    show(f"1. Drew {len(data)} synthetic clips of jointed figures, listed in {footage.table}.\n")

    model.fit(data).save(model_file)
    show(f"2. Trained. {describe(model.model_, model_file)[0]}\n")

    result = evaluate(model, data, cv="group", details=True)
    write_report(report, result, command=args.command, n_jobs=args.jobs)
    show(f"3. Evaluated by figure: {result.headline()}\nOpen the report: {report}\n")

    (prediction,) = model.predictions([footage.new_clip])
    write_overlay(overlay, model.explain(footage.new_clip))
    verdict = f"{prediction.label} ({percent(prediction.confidence)})"
    show(f"4. Labelled a new figure's kick, {footage.new_clip}: {verdict}\nSee why: {overlay}\n")

    timelines = model.timelines([footage.recording])
    write_report(timeline_page, timelines, model=model, command=args.command, n_jobs=args.jobs)
    script = ", ".join(action for action, _ in SCRIPT if action)
    title = f"5. Found the timeline of {footage.recording}, which was drawn as {script}:"
    show(f"{event_table(title, timelines[0].events)}\nOpen the timeline: {timeline_page}\n")

    days, labels = args.output / "days", args.output / "labels.csv"
    methods = ("--method", "motion", "--method", "codebook", "--method", "structure")
    suggestions = {
        "Next, compare the methods:": ("evaluate", footage.table, *methods),
        "Write a recording's events to a table:": ("detect", model_file, footage.recording, "-o", "events.csv"),
        "Train from annotated recordings:": ("train", footage.bouts, "-o", "days.kinelex"),
        "Or start from raw video, and label in your browser:": ("label", days, "-o", labels, "--labels", *ACTIONS),
        "Then train on your own clips, in a folder with one subfolder a class:": ("train", "CLIPS", "-o", "my.kinelex"),
        "And label a new one:": ("predict", "my.kinelex", "NEW_CLIP"),
    }
    show("\n".join(f"{purpose}\n  {command_line(['kinelex', *words])}" for purpose, words in suggestions.items()))
