"""`kinelex detect` on a live source."""

import time
from argparse import Namespace
from contextlib import closing
from dataclasses import replace

import numpy as np

from kinelex import datasets
from kinelex._utils.files import check_outputs
from kinelex._utils.progress import say, warn
from kinelex.applying.live import Findings, Gap, LiveDetector
from kinelex.cli import interrupts
from kinelex.cli.options import given, views
from kinelex.cli.summaries import totals_table
from kinelex.cli.terminal import show_json
from kinelex.datasets.results.record import LiveRecord, dated
from kinelex.errors import SettingError
from kinelex.model.model import Model
from kinelex.timeline.events import Rules
from kinelex.types import Clip, Event, Timeline

_CAUSES = {"dropped": "the stream dropped", "behind": "detection fell behind, so frames were dropped"}


def watch(args: Namespace, model: Model, rules: Rules, reconnect_for: float) -> int:
    if for_files := given(args, ("bin", "budget", "scores", "frames", "report", "cluster")):
        name = next(iter(for_files))
        is_of_summaries = name in ("bin", "budget", "report")
        hint = "; keep a record with -o, and give that to `kinelex summarize`" if is_of_summaries else ""
        raise SettingError(f"--{name} works on recordings, not on a live source{hint}")
    source = Clip(args.sources[0], fps=args.fps)
    detector = LiveDetector(model, source, views(args), rules, reconnect_for, args.certificate)
    check_outputs([args.output], [args.model])
    run = _Run(detector, LiveRecord(args.output, detector.clips, force=args.force) if args.output else None)
    say(f"Watching {detector.name}. Events are printed with a delay of up to {detector.delay:.1f} s. Ctrl-C stops.")
    with interrupts.calling(detector.stop), closing(run):
        for item in detector.findings():
            run.take(item)
    if run.broken_output:
        raise run.broken_output
    say(str(totals_table(run.timelines(model))))
    return 0


class _Run:
    """Puts what is found in the record, and only then prints it. Its times go on from earlier runs."""

    def __init__(self, detector: LiveDetector, record: LiveRecord | None) -> None:
        self._detector, self._record = detector, record
        self._start: float | None = None  # of this run
        self._events: dict[Clip, list[Event]] = {clip: [] for clip in detector.clips}
        self._watched: dict[float, float] = {}  # the end of each stretch, by its start
        self._is_down = False
        self.broken_output: OSError | None = None

    def take(self, item: Findings | Gap | None) -> None:
        self._is_down = item is None
        if item is None:
            warn(f"{self._detector.name}: the stream dropped; reconnecting")
        elif isinstance(item, Gap):
            self._take_gap(item)
        else:
            self._take_findings(item)

    def close(self) -> None:
        if self._is_down and self._watched:  # an outage that outlasts the run
            start, end = max(self._watched.values()), time.time() - self._detector.began
            if end > start:
                self._take_gap(Gap(start, end, "dropped"))
        if self._record:
            self._record.close()

    def timelines(self, model: Model) -> list[Timeline]:
        """For totals, so each is as long as the time that was watched."""
        seconds = sum(end - start for start, end in self._watched.items())
        return [
            Timeline(clip, tuple(events), model.labels, 0.0, seconds, model.grid.step, np.empty((0, 0)))
            for clip, events in self._events.items()
        ]

    def _in_record(self, seconds: float) -> float:
        if self._start is None:
            self._start = self._record.begin(self._detector.began) if self._record else 0.0
            if self._start:
                say(f"The record goes on from {self._start:.2f} s, since its times count from its first run.")
        return round(self._start + seconds, 3)

    @property
    def _began(self) -> float:
        """The date of the record's time 0."""
        return self._detector.began - self._in_record(0.0)

    def _take_gap(self, gap: Gap) -> None:
        start, end = self._in_record(gap.start), self._in_record(gap.end)
        if self._record:
            self._record.add_gap((start, end), self._began)
        warn(f"a gap from {start:.2f} s to {end:.2f} s: {_CAUSES[gap.reason]}")

    def _take_findings(self, found: Findings) -> None:
        events = [replace(e, start=self._in_record(e.start), end=self._in_record(e.end)) for e in found.events]
        began = self._began
        if self._record:
            watched = (self._in_record(found.start), self._in_record(found.end))
            self._record.add(found.clip, events, watched, found.unlike, began)
        self._events[found.clip] += events
        self._watched[found.start] = found.end
        try:
            for event in events:
                show_json(dated(datasets.event_record(found.clip, event, found.unlike), began))
        except OSError as error:  # its terminal or reader has gone, but the open events still belong in the record
            self.broken_output = error
            self._detector.stop()
