"""The loop of labelling: suggest, mark, refit. The page is a face on this class."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from kinelex._utils.files import check_outputs
from kinelex._utils.parallel import using_jobs
from kinelex._utils.validation import require, require_number
from kinelex.applying.recordings import detect_recordings
from kinelex.datasets import list_videos
from kinelex.datasets.dataset import Recording
from kinelex.datasets.intervals import Interval
from kinelex.datasets.stamps import LabelledInterval
from kinelex.errors import DataError
from kinelex.labelling.accuracy import Accuracy, measure
from kinelex.labelling.behaviours import spelled
from kinelex.labelling.finishing import write_final_events
from kinelex.labelling.guessing import GivenGuesser, Guesser, StoredGuesser, fit_model, guessed_bouts
from kinelex.labelling.library import Library
from kinelex.labelling.marking import Marker
from kinelex.labelling.suggesting import Suggester
from kinelex.labelling.views import OpenView
from kinelex.methods import Method
from kinelex.model.file import load_model, save_model
from kinelex.model.model import Model
from kinelex.timeline.events import Rules
from kinelex.training.pruning import without_unused_network
from kinelex.training.recipe import Recipe
from kinelex.types import Clip, Crop, PathLike, Timeline

if TYPE_CHECKING:
    from kinelex.recognizer import Recognizer

# A given model guesses until there are this many bouts of each of its behaviours, or this many scored seconds.
_ENOUGH_BOUTS, _ENOUGH_SECONDS = 5, 300.0


class Finished(NamedTuple):
    model: Path
    events: Path


class Labeller(Marker):
    """Chooses which stretches of video a person should score, and learns from the answers.

    Args:
        videos: Files, folders of them, or `Clip`s, such as the regions and followed subjects that `Views` gives.
        path: The table of labels. It is read if it is there, and each mark is saved to it at once.
        labels: Behaviours to begin with. Any other is added by marking it.
        model: A model file, whose guesses are used until the labels can replace them.
        method, size, rate, pretrained, random_state, n_jobs, cache: As for `Recognizer`.
    """

    def __init__(
        self,
        videos: Iterable[Clip | PathLike] | Clip | PathLike,
        path: PathLike,
        *,
        labels: Iterable[str] = (),
        model: PathLike | None = None,
        method: str | Method = "motion",
        size: int | None = None,
        rate: float | None = None,
        pretrained: bool | PathLike | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        self._settings = {
            "method": method,
            "size": size,
            "rate": rate,
            "pretrained": pretrained,
            "random_state": random_state,
            "cache": cache,
        }
        self._recipe, self.n_jobs = Recipe.of(self._settings), n_jobs
        self._given_model = None if model is None else load_model(model, pretrained)
        sources = videos if isinstance(videos, Iterable) and not isinstance(videos, str) else [videos]
        clips = [clip for own in sources for clip in ([own] if isinstance(own, Clip) else list_videos([own]))]
        self._fitting = threading.Lock()
        with using_jobs(n_jobs):
            super().__init__(clips, path)
        self._start_models()
        self.add_behaviours([labels] if isinstance(labels, str) else labels)
        self.add_behaviours(self._given_model.labels if self._given_model else ())

    def set_regions(self, regions: Mapping[str, Crop]) -> None:
        with using_jobs(self.n_jobs):
            super().set_regions(regions)
        self._start_models()

    def _start_models(self) -> None:
        self.library = Library(self.views, self._recipe)
        self._own: StoredGuesser | None = None
        self._given = GivenGuesser(self._given_model) if self._given_model else None
        self._fitted_at: object = None
        self.fits = 0

    def encode(self) -> None:
        """Read all the videos, or their windows from the cache. Whatever needs them calls this itself."""
        library, given = self.library, self._given
        with using_jobs(self.n_jobs):
            if given and (views := [view for view in library.views if view not in given.found]):
                timelines = detect_recordings(given.model, [view.clip for view in views], Rules())
                for number, (timeline, view) in enumerate(zip(timelines, views, strict=True), 1):
                    library.progress = ("Applying the given model", number / len(views))
                    given.take(view, timeline)
                self.fits += 1
            library.encode(cancelled=lambda: self.library is not library)

    @property
    def is_fitted_on_all(self) -> bool:
        return self._fitted_at == self.state

    @property
    def state(self) -> tuple[Library, int, int]:
        """Changes whenever a model of the marks might."""
        return self.library, self.library.version, self.store.version

    def refit(self) -> None:
        """Bring the guesses up to date with the marks, in the footage that is encoded by now."""
        with self._fitting, using_jobs(self.n_jobs):
            state = self.state
            library = state[0]
            if self._fitted_at == state or library.encoder is None:
                return
            try:
                own = StoredGuesser(library, fit_model(library, self._recordings(library)))
            except DataError:  # too few labels as yet
                own = None
            if library is self.library:
                if own is not self._own:
                    self.fits += 1
                self._own, self._fitted_at = own, state

    def _recordings(self, library: Library) -> dict[OpenView, Recording]:
        return {view: self.store.marks(view.key).recording(view.clip) for view in library.views}

    def _prepare(self, wait: bool) -> None:
        if wait:
            self.store.refresh()
            self.encode()
            self.refit()

    @property
    def guesser(self) -> Guesser | None:
        """Where guesses come from now."""
        if self._given is None or not self._given.found:
            return self._own
        tallies = self.tallies()
        labels = [spelled(label, tallies) for label in self._given.model.labels]
        has_bouts = all(tallies[label].bouts >= _ENOUGH_BOUTS for label in labels if label in tallies)
        has_enough = has_bouts or sum(map(self.scored_seconds, self.views)) >= _ENOUGH_SECONDS
        return self._own if self._own and has_enough else self._given

    def _suggester(self) -> Suggester:
        library = self.library
        marks = {view: self.store.marks(view.key) for view in library.views}
        return Suggester(library, marks, self.tallies(), self.guesser)

    def suggest(
        self,
        count: int = 1,
        *,
        like: str | None = None,
        checks: bool = False,
        avoid: Sequence[Clip] = (),
        wait: bool = True,
    ) -> list[Clip]:
        """Up to `count` clips that nobody has scored, best first. There are fewer only when none is left.

        Args:
            like: Hunt for this behaviour: give the clips that most probably show it.
            checks: Make about a fifth of the clips those drawn at random, which `accuracy` needs.
            avoid: Clips that are not to come again although they have no mark yet.
            wait: First encode the videos and refit. Without it, the model is used as it is.
        """
        require_number("count", count, 0, 1e9, whole=True)
        self._prepare(wait)
        avoided = [self.stretch(clip) for clip in avoid]
        with using_jobs(self.n_jobs):
            if like is None:
                stretches = self._suggester().choose(count, avoided, checks)
            else:
                stretches = self._suggester().hunt(spelled(like, self.behaviours), count, avoided)
        return [stretch.clip for stretch in stretches]

    def checks(self, count: int = 1, *, avoid: Sequence[Clip] = ()) -> list[Clip]:
        """The next clips drawn at random. Score them without looking at any guess."""
        return [own.clip for own in self._suggester().next_checks(count, [self.stretch(clip) for clip in avoid])]

    def are_checks(self, clips: Sequence[Clip]) -> list[bool]:
        """Whether each of the suggestions that are not yet answered was drawn at random."""
        stretches = [self.stretch(clip) for clip in clips]
        checks = self._suggester().checks_among(stretches)
        return [stretch in checks for stretch in stretches]

    def guess(self, clip: Clip | PathLike, *, wait: bool = True) -> list[LabelledInterval] | None:
        """The bouts that the model expects in a clip, as `mark` takes them. None while there is no model."""
        self._prepare(wait)
        guesser = self.guesser
        return guessed_bouts(guesser, self.stretch(clip)) if guesser else None

    def likeliest(self, clip: Clip, label: str) -> list[Interval]:
        """Where a candidate of a hunt would show the behaviour, if it does."""
        return self._suggester().core(self.stretch(clip), spelled(label, self.behaviours))

    def accuracy(self, *, wait: bool = True) -> Accuracy:
        """Each behaviour's F1 on the checks, and whether it still rises. It takes ten fits."""
        if wait:
            self.store.refresh()
            self.encode()
        suggester = self._suggester()
        with using_jobs(self.n_jobs):
            recordings = self._recordings(suggester.library)
            return measure(suggester.library, recordings, suggester.answered_checks, self.behaviours)

    def _final_model(self) -> Model:
        self.store.refresh()
        self.encode()
        with using_jobs(self.n_jobs):
            return fit_model(self.library, self._recordings(self.library))

    def recognizer(self) -> "Recognizer":
        """A recogniser that is fitted on every mark so far."""
        from kinelex.recognizer import Recognizer  # scikit-learn is slow to import

        return Recognizer(**self._settings, n_jobs=self.n_jobs)._adopt(without_unused_network(self._final_model()))

    @property
    def outputs(self) -> Finished:
        """Where `finish` writes by default."""
        return Finished(self.path.with_suffix(".model.kinelex"), self.path.with_suffix(".events.csv"))

    def finish(self, model: PathLike | None = None, events: PathLike | None = None) -> Finished:
        """Save the model, and the events of all the views, in which a person's labels take precedence."""
        paths = Finished(Path(model or self.outputs.model), Path(events or self.outputs.events))
        require(paths.events.suffix.lower() in (".csv", ".tsv"), "the events go to a .csv or .tsv file")
        check_outputs(paths, [self.path, *(view.clip.path for view in self.views)])
        fitted = self._final_model()
        guesser = StoredGuesser(self.library, fitted)
        marks = [own for _, own in self.all_marks()]
        with using_jobs(self.n_jobs):
            write_final_events(paths.events, list(self._timelines(guesser)), marks)
        save_model(paths.model, without_unused_network(fitted))
        return paths

    def _timelines(self, guesser: StoredGuesser) -> Iterator[Timeline]:
        for view, spans in self.library.spans.items():
            if spans and view not in self.library.problems:
                yield guesser.timeline_of(view, [span.windows for span in spans])
            else:  # a damaged video has its events up to the break
                yield from detect_recordings(guesser.model, [view.clip], Rules())
