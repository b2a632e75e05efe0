"""Label videos in the browser, while a model learns and chooses what to show."""

import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from kinelex._utils.progress import say, warn
from kinelex.cli.data_options import WATCHED, add_watched
from kinelex.cli.options import add_pretrained, add_running, add_view, ending_in, given, listed_videos, views
from kinelex.cli.terminal import show


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="+", metavar="SOURCE", help="videos, folders or tables of them, and annotations to start from")
    table = ending_in(".csv", ".tsv")
    add("-o", "--output", required=True, type=table, metavar="LABELS.csv", help="the labels; read if it is there")
    add("--labels", nargs="+", action="extend", default=[], metavar="NAME", help="behaviours to begin with")
    add("--model", metavar="MODEL", help="use this model's guesses until the labels can replace them")
    add("--port", type=int, default=0, metavar="N", help="default: any free one")
    add("--no-browser", dest="browser", action="store_false", help="only print the address")
    add_pretrained(parser, to_learn=True)
    add_watched(parser.add_argument_group("annotations to start from"))
    add_view(parser)
    features = parser.add_argument_group("features").add_argument
    features("--size", type=int, metavar="ROWS", help="the working height (default: 120)")
    features("--rate", type=float, metavar="FPS", help="the working frame rate (default: 25)")
    add_running(parser, seed=True, cluster=False)


def run(args: Namespace) -> None:
    import threading
    import webbrowser

    from kinelex._utils.files import check_outputs
    from kinelex.labelling import Labeller
    from kinelex.labelling.server import PageServer
    from kinelex.labelling.starting import annotations_in

    clips, starts = [], []
    for source in args.sources:
        data = annotations_in(source, fps=args.fps, views=views(args), **given(args, WATCHED))
        if data is None:
            clips += listed_videos(args, [source])
            continue
        missing = dict(data.missing)
        clips += [clip for clip in data.clips if clip.name not in missing]
        for note in (*data.notes, *missing.values()):
            warn(note)
        if Path(source).resolve() != Path(args.output).resolve():
            starts.append(data)
    check_outputs([args.output], [args.model, *(file for data in starts for file in data.files)])
    settings = given(args, ("labels", "model", "size", "rate", "pretrained", "cache"))
    labeller = Labeller(clips, args.output, random_state=args.seed, n_jobs=args.jobs, **settings)
    server = PageServer(labeller, args.port)
    for data in starts:
        labeller.start_from(data)
    show(f"Label at {server.address}")
    say(f"Each label is saved to {args.output} at once. Ctrl-C stops, and the same command goes on from there.")
    if args.browser:  # a browser in the terminal would keep the server from starting
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    serving = threading.Thread(target=server.run, daemon=True)
    serving.start()
    with suppress(KeyboardInterrupt):
        while serving.is_alive():
            time.sleep(0.2)
    server.stop()
    serving.join(0.5)  # time for an edit under way, but not for a transcoding
    say(f"Stopped. The labels are in {args.output}.")
