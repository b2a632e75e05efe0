"""Find what happens when, in recordings or a live source."""

import math
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from kinelex._utils.progress import say, warn
from kinelex._utils.tables import event_table
from kinelex.cli.options import (
    add_json,
    add_pretrained,
    add_report,
    add_running,
    add_view,
    assignments,
    ending_in,
    listed_videos,
    views,
)
from kinelex.cli.output import write_report
from kinelex.cli.summaries import totals_table
from kinelex.cli.terminal import fail, show, show_json
from kinelex.errors import SettingError

if TYPE_CHECKING:
    from kinelex.model.model import Model
    from kinelex.timeline.events import Rules
    from kinelex.types import Clip, Timeline

_OUTPUTS = "write .csv, .jsonl, .vtt (subtitles), .eaf (ELAN) or .boris; a live source adds to a .csv or .jsonl"


def add_arguments(parser: ArgumentParser) -> None:
    add, table = parser.add_argument, ending_in(".csv", ".tsv")
    add("model", metavar="MODEL")
    add(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="videos, folders or tables of them; or one live source: a URL, camera:0, or - for standard input",
    )
    add("-o", "--output", metavar="EVENTS", help=_OUTPUTS)
    add("--force", action="store_true", help="replace an output that may hold corrections")
    add_json(parser, "a JSON line an event")
    by_label = {"action": "extend", "nargs": "+", "default": []}
    add("--threshold", **by_label, metavar="[LABEL=]P", help="leave out less confident events")  # type: ignore[arg-type]
    add("--min-duration", **by_label, metavar="[LABEL=]TIME", help="leave out shorter events")  # type: ignore[arg-type]
    add("--bin", metavar="TIME", help="write time budgets in bins this long, such as 10min")
    add("--budget", type=table, metavar="FILE.csv", help="where they go (default: EVENTS.budget.csv)")
    add("--scores", type=table, nargs="?", const=True, metavar="FILE.csv", help="write the probabilities over time")
    add("--frames", type=table, metavar="FILE.csv", help="write a row a frame, with a 0/1 column a behaviour")
    add_report(parser)
    add("--reconnect", metavar="TIME", help="how long to wait for a live source that dropped (default: for ever)")
    add("--certificate", metavar="FILE", help="trust this certificate of a live source, in place of the system's")
    add_pretrained(parser)
    add_view(parser)
    add_running(parser)


def run(args: Namespace) -> int:
    from kinelex.video.addresses import is_live

    if len(args.sources) == 1 and is_live(args.sources[0]):
        from kinelex.cli.watch import watch

        model, rules = _model_and_rules(args)
        reconnect_for = math.inf if args.reconnect is None else _seconds(args.reconnect)
        return watch(args, model, rules, reconnect_for)
    return _recordings(args)


def _model_and_rules(args: Namespace) -> tuple["Model", "Rules"]:
    from kinelex.model.file import load_model
    from kinelex.timeline.events import Rules

    model = load_model(args.model, args.pretrained)
    rules = Rules(_by_label(args.threshold, float, model), _by_label(args.min_duration, _seconds, model))
    rules.check(model.labels)
    return model, rules


def _seconds(text: str) -> float:
    from kinelex.datasets import parse_duration

    return 0.0 if text == "0" else parse_duration(text)


def _by_label(texts: list[str], read: Callable[[str], float], model: "Model") -> dict[str, float]:
    from kinelex.datasets.spelling import fold

    spellings, values = {fold(label): label for label in model.labels}, {}
    for text in assignments(texts):
        label, _, value = text.rpartition("=")
        if label not in model.labels:
            label = spellings.get(fold(label), label or "*")
        try:
            values[label] = read(value)
        except ValueError as error:
            raise SettingError(f"cannot use {text!r}; give a number, or one for a label as in walk=0.8") from error
    return values


def _check_outputs(args: Namespace, clips: list["Clip"], tables: list[str | None]) -> None:
    from kinelex import datasets
    from kinelex._utils.files import check_outputs

    events = datasets.event_paths(args.output, clips) if args.output else []
    inputs = [args.model, args.tracks, *args.sources, *(clip.path for clip in clips)]
    check_outputs([*events, *tables, args.frames, args.report], inputs)
    if args.frames:
        datasets.check_frames_output(args.frames, clips, force=args.force)
    if args.output:
        datasets.check_event_output(args.output, clips, force=args.force)


def _recordings(args: Namespace) -> int:
    from kinelex import datasets
    from kinelex._utils.cache import Cache, user_cache
    from kinelex.subjects.views import Views

    chosen = views(args)
    clips = listed_videos(args, args.sources, Views() if chosen.follows else chosen)
    if args.budget and not args.bin:
        raise SettingError("--budget needs a bin's length, such as --bin 10min")
    bin_seconds = args.bin and datasets.parse_duration(args.bin)
    stem = Path(args.output or Path(args.sources[0]).resolve().name or "events").with_suffix("")
    budget = (args.budget or f"{stem}.budget.csv") if args.bin else None
    scores = f"{stem}.scores.csv" if args.scores is True else args.scores
    _check_outputs(args, clips, [budget, scores])
    cache = user_cache("windows") if args.cache else None
    progress = None
    if args.output:
        progress = Cache(Path(args.output).absolute().with_name(f".{Path(args.output).name}.progress"))

    from kinelex.applying.recordings import detect_recordings  # only now, so that a wrong call does not wait for Numba

    model, rules = _model_and_rules(args)
    model.check_following(args.model, is_followed=chosen.follows)
    if chosen.follows:  # last, since tracking takes a while
        clips = listed_videos(args, args.sources)
        _check_outputs(args, clips, [budget, scores])
    timelines: list[Timeline] = []
    unread: list[Timeline] = []
    failures = 0
    for timeline in detect_recordings(model, clips, rules, progress, cache):
        if timeline.is_unread:
            unread.append(timeline)
        else:
            timelines.append(timeline)
            _show_events(args, timeline)
        if timeline.error:
            failures += 1
            fail(timeline.error if timeline.is_unread else f"{timeline.error}; the events before that are kept")
    if not timelines:
        return 1

    written = datasets.write_events(args.output, timelines, force=args.force, among=clips) if args.output else []
    if budget:
        datasets.write_budget(budget, timelines, bin_seconds)
    if scores:
        datasets.write_scores(scores, timelines)
    if args.frames:
        datasets.write_frames(args.frames, timelines, force=args.force)
    (say if args.json else show)(str(totals_table(timelines)))
    if names := [str(path) for path in (*written[:3], budget, scores, args.frames) if path]:
        more = f" and {len(written) - 3} more" if len(written) > 3 else ""
        say(f"Wrote {', '.join(names)}{more}")
    given_rules = {name: rule for name, rule in vars(rules).items() if rule}
    write_report(args, [*timelines, *unread], model=model, rules=given_rules)
    if failures and len(clips) > 1:
        warn(f"{failures} of {len(clips)} recordings could not be read to their end")
    if progress and not args.cache and not failures:
        shutil.rmtree(progress.folder, ignore_errors=True)
    return min(failures, 1)


def _show_events(args: Namespace, timeline: "Timeline") -> None:
    from kinelex.datasets import event_record

    clip = timeline.clip
    if args.json:
        for event in timeline.events:
            show_json(event_record(clip, event, timeline.unlike))
    elif not args.output:
        show(f"{event_table(clip.title, timeline.events)}\n")
