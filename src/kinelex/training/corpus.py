"""Reading the training videos. What was decoded for a sample is set aside, so later passes and folds reuse it."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from kinelex._utils.cache import user_cache
from kinelex._utils.parallel import on_cluster
from kinelex._utils.progress import warn
from kinelex.errors import DataError, VideoError
from kinelex.features.base import Extractor
from kinelex.features.points import Features, Video
from kinelex.features.reading import Job, run_jobs
from kinelex.features.spilling import Spilled, SpillFile
from kinelex.methods.base import Sampling, StreamPlan
from kinelex.training.examples import Row, TrainingSet, listing
from kinelex.training.sampling import Surveyor
from kinelex.types import Clip

_LEAST_QUOTA = 16  # points of each video

Samples = tuple[Features, ...]  # of one video, for each stream


class Part(NamedTuple):
    """A row's video, or a span of it."""

    row: Row
    video: Video

    @property
    def key(self) -> object:
        """The same for parts with the same frames."""
        if isinstance(self.video, Clip) and self.row.identity:
            return self.row.identity.key(self.video)
        return self.video


class UnreadableError(VideoError):
    """Some rows' videos cannot be read."""

    def __init__(self, errors: dict[Row, VideoError]) -> None:
        super().__init__("\n".join(map(str, errors.values())))
        self.errors = errors


def readable[Result](rows: Iterable[Row], results: Iterable[Result | VideoError]) -> list[Result]:
    """The results, unless any is an error. Then all the errors are raised together."""
    found = []
    errors: dict[Row, VideoError] = {}
    for result, row in zip(results, rows, strict=True):
        if isinstance(result, VideoError):
            errors[row] = errors.get(row, result)
        else:
            found.append(result)
    if errors:
        raise UnreadableError(errors)
    return found


def on_readable[Result](work: Callable[[TrainingSet], Result], data: TrainingSet, skip_unreadable: bool) -> Result:
    """Do the work. With `skip_unreadable`, begin it again without any videos that turn out to be so."""
    while True:
        try:
            return work(data)
        except UnreadableError as unreadable:
            errors = unreadable.errors
        problem = listing(f"{len(errors)} of {len(data)} videos cannot be read:", errors.values())
        if not skip_unreadable:
            raise VideoError(f"{problem}\nMend or remove them, or pass --skip-unreadable.")
        if len(errors) == len(data):
            raise VideoError(problem)
        warn(f"Skipped: {problem}")
        data = replace(data, rows=tuple(row for row in data.rows if row not in errors))


def with_points(samples: Iterable[Samples], stream: int) -> list[Features]:
    """One stream's samples, without those that are empty. There must be some of motion."""
    videos = [own[stream] for own in samples if len(own[stream])]
    if not videos and stream == 0:
        raise DataError(
            "nothing moves in the training videos, so there are no features to learn from; "
            "if the subject is small, use --crop or a larger --size"
        )
    return videos


class Corpus:
    """One job's access to features. With `cache`, `windows` is where small results are kept between jobs."""

    def __init__(self, cache: bool) -> None:
        self._features = user_cache("features") if cache else None
        self.windows = user_cache("windows") if cache else None
        self._spill_file = SpillFile()
        self._spilled: dict[tuple[object, Extractor], Spilled] = {}
        self._samples: dict[object, Samples | VideoError] = {}

    def run[Result](self, parts: Sequence[Part], jobs: Sequence[Job[Result]], title: str) -> Iterator[Result]:
        """Run a job on each part, from the features that were set aside if there are any."""
        located = []
        for part, job in zip(parts, jobs, strict=True):
            places = [self._spilled.get((part.key, extractor)) for extractor in job.extractors]
            spilled = places[0] if all(place is places[0] for place in places) else None
            located.append(replace(job, video=spilled or job.video, identity=part.row.identity))
        return run_jobs(located, self._features, title)

    def sample(self, parts: Sequence[Part], streams: Sequence[StreamPlan]) -> list[Samples | VideoError]:
        """An equal share of each stream's sample from each part."""
        extractors = tuple(stream.extractor for stream in streams)
        quotas = tuple(_quota(stream.sampling, len(parts)) for stream in streams)
        new = [part for part in parts if (part.key, extractors, quotas) not in self._samples]
        jobs = []
        for part in new:
            set_aside = isinstance(part.video, Clip) and not on_cluster()
            set_aside = set_aside and any((part.key, extractor) not in self._spilled for extractor in extractors)
            jobs.append(Job(part.video, extractors, partial(Surveyor, quotas, _seed(part), set_aside)))
        for survey, part in zip(self.run(new, jobs, "Reading videos"), new, strict=True):
            if isinstance(survey, VideoError):
                self._samples[part.key, extractors, quotas] = survey
                continue
            self._samples[part.key, extractors, quotas] = survey.samples
            if survey.whole and (spilled := self._spill_file.put(survey.whole)):
                self._spilled.update({(part.key, extractor): spilled for extractor in extractors})
        return [self._samples[part.key, extractors, quotas] for part in parts]


def _quota(sampling: Sampling, parts: int) -> Sampling:
    return sampling._replace(size=max(-(-sampling.size // parts), _LEAST_QUOTA))


def _seed(part: Part) -> int:
    """Of the frames, not of the row's place, so that the order of the data changes no sample."""
    start = 0.0 if part.video is part.row.video else part.video.start or 0.0
    return zlib.crc32(f"{part.row.identity and part.row.identity.digest} {start}".encode())
