"""Events from a live source, as they close."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from kinelex._utils.parallel import one_thread
from kinelex._utils.progress import warn
from kinelex.applying.inputs import warn_if_unlike
from kinelex.applying.scoring import Scored, StepScorer
from kinelex.errors import SettingError, VideoError
from kinelex.features.settings import USUAL_RATE
from kinelex.features.streaming import Feed, extract_feeds, reach_of, views_of
from kinelex.model.model import Model
from kinelex.subjects.regions import grid_cells
from kinelex.subjects.views import Views
from kinelex.timeline.events import EventStream, Rules
from kinelex.types import Cell, Clip, Crop, Event, PathLike
from kinelex.video import FrameBlock
from kinelex.video.live import Gap, LiveFrames

__all__ = ["Findings", "Gap", "LiveDetector"]

_LAG = 4  # strides of the longest windows after which a state is settled
_BLOCK = 32  # frames that the reader and the extractor gather
_FIRST_IMPRESSION = 200  # steps from which it is judged whether the source is like the training data
_QUIET = (10.0, 600.0)  # the least and most seconds between two findings without events; in between, a tenth of the run

_Blocks = Iterator[tuple[int, FrameBlock]]


class Findings(NamedTuple):
    """The `events` of a view that have just closed. With them, all from `start` to `end` have been reported."""

    clip: Clip
    events: tuple[Event, ...]
    start: float
    end: float
    unlike: str | None


def _regions(clip: Clip, views: Views) -> list[tuple[Clip, Crop | Cell | None]]:
    """Each region, with the part of the picture that it takes. The picture's size is not known yet."""
    if views.follows:
        raise SettingError("subjects are followed in recordings only; a live source takes --crop and --grid")
    if views.grid and not views.crops:
        return [(replace(clip, subject=name), cell) for name, cell in grid_cells(*views.grid).items()]
    return [(region, region.crop) for region in views.regions(clip)]


class LiveDetector:
    """Runs a model on a camera, a stream URL or standard input: on the whole picture, or on each of its regions."""

    def __init__(
        self,
        model: Model,
        clip: Clip,
        views: Views,
        rules: Rules,
        reconnect_for: float = math.inf,
        certificate: PathLike | None = None,
    ) -> None:
        rules.check(model.labels)
        self._model, self._rules = model, rules
        self._rate = model.extractors[0].rate or USUAL_RATE
        regions = _regions(clip, views)
        self._feeds = [Feed(area, extractor) for _, area in regions for extractor in model.extractors]
        wanted = [view._replace(rate=view.rate or USUAL_RATE) for view in views_of(self._feeds)]
        self._frames = LiveFrames(clip, wanted, reconnect_for, certificate)
        self.name = self._frames.name
        self.clips = [replace(region, source=self.name, fps=None) for region, _ in regions]  # as results name them
        model.check_following(self.name, is_followed=False)
        if not (views.crops or views.grid):
            model.footage.check_uncropped(self.name, None)
        self._impressions: list[list[Scored] | None] = [[] for _ in regions]
        self._unlike: list[str | None] = [None for _ in regions]
        self._lag = _LAG * model.grid.scales[-1].stride

    @property
    def delay(self) -> float:
        """The most seconds of video between an event's end and its report."""
        model = self._model
        steps = model.segmenter.reach + self._lag + 2 * model.grid.period
        frames = max(map(reach_of, model.extractors)) + _BLOCK
        return steps * model.grid.step + model.grid.planner(model.streams).margin + frames / self._rate

    @property
    def began(self) -> float:
        """The date of the first frame, in seconds as `time.time` counts them. It is known with the first findings."""
        return self._frames.began

    def stop(self) -> None:
        """Make `run` flush the open events and end. Safe from a signal handler."""
        self._frames.stop()

    def run(self) -> Generator[tuple[Clip, Event] | Gap]:
        """Events, each with its view, and gaps. A gap, an error or `stop` closes the open events."""
        with closing(self.findings()) as items:
            for item in items:
                if isinstance(item, Findings):
                    yield from ((item.clip, event) for event in item.events)
                elif item is None:
                    warn(f"{self.name}: the stream dropped; reconnecting")
                else:
                    yield item

    def findings(self) -> Generator[Findings | Gap | None]:
        """As `run`, but also with the time in which nothing happened, and None when the source has just dropped."""
        items = iter(self._frames)
        breaks: list[Gap | VideoError | None] = []

        def until_break() -> _Blocks:
            try:
                for item in items:
                    if item is None or isinstance(item, Gap):
                        breaks.append(item)
                        return
                    yield item
            except VideoError as error:
                breaks.append(error)

        try:
            with one_thread():
                while True:
                    yield from self._follow(until_break())
                    if not breaks:
                        return
                    if isinstance(cause := breaks.pop(), VideoError):
                        raise cause
                    yield cause
        finally:
            self.stop()

    def _follow(self, blocks: _Blocks) -> Iterator[Findings]:
        """The findings in one unbroken run of frames."""
        if (opening := next(blocks, None)) is None:
            return
        model, step, period = self._model, self._model.grid.step, self._model.grid.period
        first = math.ceil(opening[1].first / opening[1].rate / step / period - 1e-9) * period
        start = round(first * step, 3)
        scorers = [StepScorer(model, self.name, first, prompt=True) for _ in self.clips]
        streams = [EventStream(model.segmenter, model.labels, step, first, self._lag) for _ in self.clips]
        reported = [start for _ in self.clips]  # when each view last had findings

        def closed(view: int, scored: Scored, ended: bool) -> Iterator[Findings]:
            self._form_impression(view, scored, ended)
            clip, steps, now = self.clips[view], scored.steps(model), scored.stop * step
            events, _ = streams[view].push(steps, scored.end if ended else None)
            kept = tuple(replace(event, subject=clip.subject) for event in events if self._rules.allow(event))
            if kept or ended or now - reported[view] >= min(max(now / 10, _QUIET[0]), _QUIET[1]):
                reported[view] = now
                end = min(scored.end, now) if ended else self._settled(streams[view], scored)
                yield Findings(clip, kept, start, max(round(end, 3), start), self._unlike[view])

        if not first:
            yield from (Findings(clip, (), start, start, None) for clip in self.clips)
        for index, stretch in extract_feeds(self._feeds, chain([opening], blocks)):
            view, stream = divmod(index, len(model.streams))
            scorers[view].push(stream, stretch)
            yield from closed(view, scorers[view].take(), ended=False)
        for view, scorer in enumerate(scorers):
            yield from closed(view, scorer.finish(), ended=True)

    def _settled(self, stream: EventStream, scored: Scored) -> float:
        """The time before which no event is still to come: the open ones are those that an end would close."""
        model = self._model
        ending = deepcopy(stream, {id(model.segmenter): model.segmenter})
        still_open, _ = ending.push(scored.steps(model).take(slice(0)), math.inf)
        undecided = (scored.stop - model.segmenter.reach - self._lag - 1) * model.grid.step
        return min([undecided, *(event.start for event in still_open)])

    def _form_impression(self, view: int, scored: Scored, ended: bool) -> None:
        """Warn once, when enough of a view has been seen, if it is unlike the training data."""
        if (parts := self._impressions[view]) is None:
            return
        parts[:] = [replace(Scored.join([*parts, scored]), backdrop=scored.backdrop)]
        if ended or len(parts[0].scores) >= _FIRST_IMPRESSION:
            self._unlike[view] = parts[0].unlike(self._model)
            warn_if_unlike(self.clips[view].title, self._unlike[view])
            self._impressions[view] = None
