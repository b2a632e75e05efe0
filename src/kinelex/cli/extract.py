"""Write videos' local features, as stipdet's text or as arrays."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from kinelex._utils.progress import say
from kinelex._utils.settings import options_of
from kinelex._utils.tables import counted
from kinelex.cli.options import (
    Owners,
    add_running,
    add_settings,
    add_view,
    add_working_size,
    chosen_settings,
    ending_in,
    given,
    listed_videos,
)
from kinelex.cli.terminal import fail
from kinelex.errors import SettingError, VideoError


def _options() -> Owners:
    from kinelex.features.settings import BY_NAME

    return {name: options_of(extractor) for name, extractor in BY_NAME.items()}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("videos", nargs="+", metavar="VIDEO", help="videos, or folders or tables of them")
    parser.add_argument(
        "-o", "--output", required=True, type=ending_in(".txt", ".npz"), metavar="FILE", help="FILE.txt or FILE.npz"
    )
    add_working_size(parser, "the video's own; dense 120", "the video's own; dense 25")
    add_settings(parser.add_argument_group("settings of the features, with stipdet's names in brackets"), _options())
    add_view(parser)
    add_running(parser)


def run(args: Namespace) -> int:
    from kinelex._utils.files import check_outputs
    from kinelex.features.points import Features
    from kinelex.features.settings import BY_NAME
    from kinelex.features.storage import is_text, save_features

    kind = args.features or "stip"
    chosen = chosen_settings(args, _options(), [kind], "--features")[kind]
    settings = BY_NAME[kind](**given(args, ("size", "rate")), **chosen)
    if settings.kind == "dense" and is_text(args.output):
        raise SettingError("stipdet's text holds interest points only; write dense features as .npz")
    clips = listed_videos(args, args.videos)
    check_outputs([args.output], [*args.videos, *(clip.path for clip in clips)])
    from kinelex.features.extraction import extract_all  # only now, so that a wrong call does not wait for Numba

    counts = []

    def readable() -> Iterator[Features]:
        for result in extract_all(clips, settings, cache=args.cache):
            if isinstance(result, VideoError):
                fail(result)
            else:
                counts.append(len(result))
                yield result
        if not counts:
            raise VideoError(f"no video could be read, so {args.output} was not written")

    save_features(args.output, readable())
    say(f"Wrote {sum(counts)} points of {counted(len(counts), 'video')} to {args.output}")
    return int(len(counts) < len(clips))
