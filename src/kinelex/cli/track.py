"""Follow subjects through a fixed camera's videos, and write their tracks."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from kinelex._utils.progress import say, warn
from kinelex.cli.options import add_running, add_view, ending_in, listed_videos, views
from kinelex.cli.terminal import fail
from kinelex.errors import DataError, SettingError, VideoError

if TYPE_CHECKING:
    from kinelex.subjects import Tracks
    from kinelex.types import Clip


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("videos", nargs="+", metavar="VIDEO", help="videos, or folders or tables of them")
    parser.add_argument(
        "-o", "--output", required=True, type=ending_in(".csv", ".tsv"), metavar="TRACKS.csv", help="the table to write"
    )
    parser.add_argument(
        "--overlay", type=ending_in(".mp4"), metavar="FILE.mp4", help="write the video with names and headings"
    )
    add_view(parser, must_follow=True)
    add_running(parser, cluster=False)


def run(args: Namespace) -> int:
    from kinelex._utils.files import check_outputs
    from kinelex.subjects import write_tracks

    chosen = views(args)
    videos: dict[str, list[Clip]] = {}
    for clip in listed_videos(args, args.videos, chosen.unfollowed()):
        videos.setdefault(clip.name, []).append(clip)
    if args.overlay and len(videos) > 1:
        raise SettingError(f"--overlay shows one video, and there are {len(videos)}")
    check_outputs([args.output, args.overlay], [*args.videos, *videos, args.tracks])
    is_whole, shown = [], []

    def readable() -> Iterator["Tracks"]:
        for clips in videos.values():
            try:
                tracks = _joined(chosen.tracks_in(clips))
            except (VideoError, DataError) as error:
                fail(error)
                continue
            _describe(tracks)
            is_whole.append(tracks.error is None)
            if args.overlay:
                shown.append(tracks)
            yield tracks
        if not is_whole:
            raise VideoError(f"no video has tracks, so {args.output} was not written")

    write_tracks(args.output, readable())
    say(f"Wrote {args.output}")
    if args.overlay:
        from kinelex.report.tracks import write_track_overlay

        write_track_overlay(args.overlay, shown[0])
        say(f"Wrote {args.overlay}")
    return int(sum(is_whole) < len(videos))


def _joined(regions: list["Tracks"]) -> "Tracks":
    """The subjects of all of a video's regions."""
    first = regions[0]
    clip = first.clip if len(regions) == 1 else replace(first.clip, crop=None, subject=None)
    return replace(first, clip=clip, subjects=tuple(subject for region in regions for subject in region))


def _describe(tracks: "Tracks") -> None:
    if tracks.error:
        fail(tracks.error)
    for subject in tracks:
        seen, doubtful = subject.seen_share, subject.count(lambda poses: poses["doubtful"])
        tell = warn if seen < 0.9 or doubtful else say
        tell(f"{tracks.clip.name}: subject {subject.name} is seen in {seen:.1%} of the frames, {doubtful} in doubt")
