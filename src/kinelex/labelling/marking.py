"""The half of the labeller that knows no model: views, behaviours, and every way to change the marks."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from kinelex._utils.progress import warn
from kinelex._utils.validation import require
from kinelex.datasets.dataset import Dataset
from kinelex.datasets.intervals import Interval, Intervals, intersect, subtract, total
from kinelex.datasets.problems import listed
from kinelex.datasets.spelling import fold, tidy
from kinelex.datasets.stamps import LabelledInterval
from kinelex.errors import DataError, SettingError
from kinelex.labelling.behaviours import Renaming, Tally, spelled, tally
from kinelex.labelling.marks import ABSENT, UNSURE, Change, Marks
from kinelex.labelling.store import LabelStore
from kinelex.labelling.views import DECIMALS, OpenView, Stretch, in_regions, is_whole, key_of, open_views
from kinelex.subjects.regions import parse_regions
from kinelex.types import Clip, Crop, PathLike, as_clip

_AROUND_A_POINT = 0.5  # seconds to each side that marking a point event says were watched


class Marker:
    """Each method that changes the marks returns once they are on disk, with a number for `undo`."""

    def __init__(self, clips: Sequence[Clip], path: PathLike) -> None:
        self.path = Path(path).absolute()
        self._clips = clips
        self.store = LabelStore(self.path, {key_of(clip, self.path).path: clip.fps for clip in clips if clip.fps})
        self._edits: list[int] = []
        self._renamings: list[Renaming] = []
        self._open(self.regions)
        self._note_other_views()

    def _open(self, regions: Mapping[str, Crop]) -> None:
        self.views, self.problems = open_views(in_regions(self._clips, regions), self.path)
        self._by_key = {view.key: view for view in self.views}
        for problem in self.problems:
            warn(problem)

    def _note_other_views(self) -> None:
        videos = {view.key.path for view in self.views}
        others = [key for key in self.store.views() if key.path in videos and key not in self._by_key]
        if names := list(dict.fromkeys(key.subject or key.crop or "the whole picture" for key in others)):
            self.problems.append(
                f"{self.path.name} also has labels of other views of these videos: {listed(names)}. They stay in it, "
                "but only the views that are open are shown and learned from."
            )
            warn(self.problems[-1])

    @property
    def takes_regions(self) -> bool:
        """Whether any video was given whole."""
        return any(map(is_whole, self._clips))

    @property
    def regions(self) -> dict[str, Crop]:
        """By name. They apply to each video that was given whole."""
        return {name: Crop(*crop) for name, crop in self.store.setting("regions", [])}

    def set_regions(self, regions: Mapping[str, Crop]) -> None:
        """Label these regions from now on, or with none the whole picture. One that is renamed keeps its labels."""
        require(all(name.strip() for name in regions), "each region needs a name")
        checked = {tidy(name or ""): crop for name, crop in parse_regions(regions)}
        old_keys = [view.key for view in self.views if self.regions and not view.clip.focus]
        by_place = {(key.path, key.crop): key for key in old_keys}
        open_views(in_regions(self._clips, checked), self.path)  # raises if none fits
        self.store.change_setting("regions", lambda _: [[name, list(crop)] for name, crop in checked.items()])
        self._open(checked)
        renamed = [(old, new) for new in self._by_key if (old := by_place.get((new.path, new.crop), new)) != new]
        self.store.edit(lambda: [change for old, new in renamed for change in self.store.marks(old).moving_to(new)])
        self._note_other_views()

    def all_marks(self) -> list[tuple[OpenView, Marks]]:
        return [(view, self.store.marks(view.key)) for view in self.views]

    @property
    def behaviours(self) -> list[str]:
        """Those that were named, in that order, then any others in the table."""
        names = [
            *self.store.setting("behaviours", []),
            *(name for _, own in self.all_marks() for name in own.behaviours),
        ]
        return list({fold(name): name for name in names}.values())

    def tallies(self) -> dict[str, Tally]:
        marks = [own.within(view.start, view.end) for view, own in self.all_marks()]
        return {label: tally(label, marks) for label in self.behaviours}

    def scored_seconds(self, view: OpenView) -> float:
        return total(intersect(self.store.marks(view.key).known, [(view.start, view.end)]))

    def add_behaviours(self, names: Iterable[str]) -> None:
        wanted = [spelled(name, self.behaviours) for name in names]
        if not set(wanted) <= set(self.store.setting("behaviours", [])):
            self.store.change_setting("behaviours", lambda _: list(dict.fromkeys([*self.behaviours, *wanted])))

    def rename(self, old: str, new: str) -> int | None:
        """In all the views that are open. Giving the name of another behaviour merges the two."""
        before = self.behaviours
        old = spelled(old, before)
        new = spelled(new, [name for name in before if name != old])
        if old == new:
            return None
        merges = new in before

        def plan() -> Iterable[Change]:
            for _, marks in self.all_marks():
                yield from marks.relabelling(old, new)
                if merges:  # a no to one behaviour says nothing of the other
                    yield from marks.dropping(ABSENT + old)
                else:
                    yield from marks.relabelling(ABSENT + old, ABSENT + new)

        earlier = frozenset(self._edits)
        edit = self._edit(plan)
        self._renamings.append(Renaming(old, new, merges, edit, earlier))
        renamed = list(dict.fromkeys(new if name == old else name for name in before))
        self.store.change_setting("behaviours", lambda _: renamed)
        return edit

    def remove_behaviour(self, name: str) -> None:
        if any(marks.of(name) for _, marks in self.all_marks()):
            raise SettingError(f"{name} has bouts; delete them first, or rename it")
        self.store.change_setting("behaviours", lambda names: [own for own in names or () if own != name])

    def mark(
        self, clip: Clip | PathLike, bouts: Iterable[LabelledInterval] = (), *, replace: bool = True
    ) -> int | None:
        """Say that a clip was watched, and holds only these `(start, end, label)` bouts, in its video's seconds.

        Bouts are cut to the clip. Without `replace`, time that is already scored keeps its labels.
        """
        stretch = self.stretch(clip)
        inside = self._inside(stretch, bouts)
        plan = Marks.scoring if replace else Marks.filling
        return self._edit_view(stretch.view, lambda marks: plan(marks, stretch.start, stretch.end, inside))

    def add_bout(
        self, clip: Clip | PathLike, bout: LabelledInterval, *, instead_of: LabelledInterval | None = None
    ) -> int | None:
        """Add a bout or a point event to whatever is there. Its own time then counts as scored."""
        stretch = self.stretch(clip)
        bouts = self._inside(stretch, [bout])
        if not bouts:
            raise SettingError(f"the bout {bout} lies outside {stretch.view.clip.title}")
        watched = _watched_with(bouts, stretch)
        old = instead_of and self._as_stored(instead_of)
        return self._edit_view(stretch.view, lambda marks: marks.replacing(old, watched, bouts))

    def remove_bout(self, clip: Clip | PathLike, bout: LabelledInterval) -> int | None:
        """Its time stays scored."""
        return self._edit_view(self.stretch(clip).view, lambda marks: marks.replacing(self._as_stored(bout), (), ()))

    def forget(self, clip: Clip | PathLike) -> int | None:
        """Make a clip's time unknown again."""
        view, start, end = self.stretch(clip)
        return self._edit_view(view, lambda marks: marks.forgetting(start, end))

    def skip(self, clip: Clip | PathLike) -> int | None:
        """Say that one cannot tell. The time stays unknown, and is not suggested again."""
        view, start, end = self.stretch(clip)
        return self._edit_view(view, lambda marks: marks.adding(UNSURE, [(start, end)]))

    def sort(self, label: str, candidates: Iterable[tuple[Clip, Sequence[Interval]]]) -> int | None:
        """Answer a hunt for one behaviour: each candidate with the times at which it shows it, if it does.

        Where there are other behaviours, the rest of a candidate stays unknown, and only leaves this hunt.
        """
        label = spelled(label, self.behaviours)
        is_alone = self.behaviours == [label]
        stretches = [(self.stretch(clip), times) for clip, times in candidates]

        def plan() -> Iterable[Change]:
            for stretch, times in stretches:
                marks = self.store.marks(stretch.view.key)
                bouts = self._inside(stretch, [(start, end, label) for start, end in times])
                if is_alone:
                    yield from marks.filling(stretch.start, stretch.end, bouts)
                else:
                    yield from marks.watching(_watched_with(bouts, stretch), marks.where_unknown(bouts))
                    yield from marks.adding(ABSENT + label, [(stretch.start, stretch.end)])

        return self._edit(plan)

    def start_from(self, data: Dataset) -> int | None:
        """Copy annotations of the open views, wherever nothing is scored yet. Unreviewed proposals are left out."""
        data.check_watched()
        if data.examples:
            raise DataError("labelled clips cannot start a labelling; train on them, and start from that model")
        recordings = [own for own in data.reviewed().recordings if key_of(own.clip, self.path) in self._by_key]
        if left_out := len(data.recordings) - len(recordings):
            warn(f"The annotations of {left_out} recordings were not copied: they are proposals, or of other views")

        def plan() -> Iterable[Change]:
            for recording in recordings:
                stretch = self.stretch(recording.clip)
                marks = self.store.marks(stretch.view.key)
                bouts = self._inside(stretch, [(bout.start, bout.end, bout.label) for bout in recording.bouts])
                known = intersect((_rounded(*own) for own in recording.known), [(stretch.start, stretch.end)])
                yield from marks.watching(subtract(known, marks.known), marks.where_unknown(bouts))

        return self._edit(plan)

    def undo(self, edit: int | None = None) -> None:
        """Take back an edit: by default, the last of this labeller's."""
        if edit is None and not self._edits:
            raise SettingError("there is nothing to undo")
        edit = self._edits[-1] if edit is None else edit
        self.store.undo(edit, partial(self._renamed_since, edit))
        self._edits = [own for own in self._edits if own != edit]
        self._renamings = [own for own in self._renamings if own.edit != edit]

    def _renamed_since(self, edit: int, change: Change) -> Change:
        for renaming in self._renamings:
            if edit in renaming.earlier:
                change = renaming.applied_to(change)
        return change

    def stretch(self, video: Clip | PathLike) -> Stretch:
        clip = as_clip(video)
        if (view := self._by_key.get(key_of(clip, self.path))) is None:
            raise SettingError(f"{clip.title} is not among the videos and regions that are being labelled")
        start, end = _rounded(max(clip.start or 0.0, view.start), min(clip.end or math.inf, view.end))
        if end <= start:
            raise SettingError(f"{clip.title} ends at {view.end} s, before the clip's start at {clip.start} s")
        return Stretch(view, start, end)

    def _inside(self, stretch: Stretch, bouts: Iterable[LabelledInterval]) -> list[LabelledInterval]:
        known, inside = self.behaviours, []
        for start, end, label in bouts:
            if not start <= end:
                raise SettingError(f"a bout is (start, end, label), with its start first; got {(start, end, label)}")
            if end < stretch.start or start > stretch.end:
                raise SettingError(
                    f"the bout {(start, end, label)} lies outside the clip, which runs from {stretch.start} to "
                    f"{stretch.end} s; give the video's own seconds"
                )
            known.append(spelled(label, known))
            first, last = _rounded(max(start, stretch.start), min(end, stretch.end))
            if first < last or start == end:
                inside.append((first, last, known[-1]))
        return inside

    def _as_stored(self, bout: LabelledInterval) -> LabelledInterval:
        """Removing a bout by its unrounded times would leave slivers, which the table shows as point events."""
        start, end, label = bout
        return *_rounded(start, end), spelled(label, self.behaviours)

    def _edit_view(self, view: OpenView, plan: Callable[[Marks], Iterable[Change]]) -> int | None:
        return self._edit(lambda: plan(self.store.marks(view.key)))

    def _edit(self, plan: Callable[[], Iterable[Change]]) -> int | None:
        edit = self.store.edit(plan)
        if edit is not None:
            self._edits.append(edit)
        return edit


def _watched_with(bouts: Iterable[LabelledInterval], stretch: Stretch) -> Intervals:
    """The time that counts as scored once these bouts are marked."""
    watched = []
    for start, end, _ in bouts:
        margin = _AROUND_A_POINT if start == end else 0.0
        watched.append(_rounded(start - margin, end + margin))
    return intersect(watched, [(stretch.start, stretch.end)])


def _rounded(start: float, end: float) -> Interval:
    return round(float(start), DECIMALS), round(float(end), DECIMALS)
