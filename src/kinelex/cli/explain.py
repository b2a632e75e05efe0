"""Write a video again, with the places that spoke for and against its label."""

from argparse import ArgumentParser, Namespace

from kinelex._utils.progress import say
from kinelex._utils.tables import event_table
from kinelex.cli.options import add_pretrained, add_running, add_view, ending_in, listed_videos
from kinelex.cli.terminal import show
from kinelex.errors import SettingError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("video", metavar="VIDEO")
    parser.add_argument("-o", "--output", required=True, type=ending_in(".mp4"), metavar="FILE.mp4")
    parser.add_argument("--label", help="explain this label instead of the model's own")
    parser.add_argument("--subject", metavar="NAME", help="the view to explain, where there are several")
    add_pretrained(parser)
    add_view(parser)
    add_running(parser, cluster=False)


def run(args: Namespace) -> None:
    from kinelex._utils.files import check_outputs
    from kinelex.applying.explaining import explain
    from kinelex.datasets.subjects import pick
    from kinelex.model.file import load_model
    from kinelex.report import write_overlay

    clips = listed_videos(args, [args.video])
    if len({clip.name for clip in clips}) > 1 or (len(clips) > 1 and not args.subject):
        names = ", ".join(clip.subject or clip.title for clip in clips[:30])
        raise SettingError(f"explain takes one video and one crop or --subject; there are {names}")
    clip = pick(args.subject or "", clips)
    check_outputs([args.output], [args.model, clip.path])
    explanation = explain(load_model(args.model, args.pretrained), clip, args.label)
    write_overlay(args.output, explanation)
    show(event_table(clip.title, explanation.verdicts))
    say(f"Wrote {args.output}")
