"""How well any two scorers agree, be they people or models."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from kinelex._utils.tables import Table, counted, duration, two_decimals
from kinelex._utils.validation import require, require_choice
from kinelex.datasets.dataset import Recording
from kinelex.datasets.intervals import Intervals, intersect
from kinelex.datasets.problems import MAX_LISTED, listed
from kinelex.errors import DataError
from kinelex.evaluation import methods_text
from kinelex.evaluation.alignment import View, align
from kinelex.evaluation.noted import Noted
from kinelex.evaluation.pair_tables import (
    behaviour_table,
    means_table,
    notes_on_examples,
    notes_on_totals,
    totals_tables,
    with_interval,
)
from kinelex.evaluation.pairs import Pair, compare_recording
from kinelex.evaluation.sources import Source, labels_of, read_sources
from kinelex.timeline.judging import as_judged, has_background, only_in_examples, with_bouts_in, without_examples
from kinelex.timeline.uncertainty import FEWEST_GROUPS
from kinelex.training.examples import linked
from kinelex.types import Event, data_frame


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Noted):
    """A `Pair` for every two scorers who share any time. `files` are all that the data names."""

    pairs: tuple[Pair, ...]
    labels: tuple[str, ...]
    notes: tuple[str, ...]
    settings: dict[str, Any]
    files: tuple[str, ...]
    inferred: int  # the recordings for which a scorer did not say what was watched

    def headline(self) -> str:
        if len(self.pairs) == 1:
            return _sentence(self.pairs[0])
        values = [pair.figures["f1"] for pair in self.pairs if pair.has_background]
        if not values:
            return "Some or all behaviours were scored only as examples, so false alarms were not measured."
        return f"{len(self.pairs)} pairs of scorers agree with a mean F1 of {min(values):.2f} to {max(values):.2f}."

    def tables(self) -> list[Table]:
        of_pairs = [table for pair in self.pairs for table in (behaviour_table(pair), *totals_tables(pair))]
        return [means_table(self.pairs), *of_pairs] if len(self.pairs) > 1 else of_pairs

    def methods(self) -> dict[str, Any]:
        data = [
            {
                "scorers": [pair.first, pair.second],
                "recordings": len(pair.recordings),
                "independent_units": pair.independent_units,
                "shared_seconds": round(pair.shared_seconds, 3),
            }
            for pair in self.pairs
        ]
        compared = (
            f"{p.name} on {duration(p.shared_seconds)} of {counted(len(p.recordings), 'recording')}" for p in self.pairs
        )
        return methods_text.methods(
            f"Agreement on {counted(len(self.labels), 'behaviour')} ({', '.join(self.labels)}) was measured over the "
            f"time that both of a pair had scored: {'; '.join(compared)}.",
            methods_text.of_inferred(self.inferred),
            *self._how_measured(),
            settings=self.settings,
            data=data,
        )

    def _how_measured(self) -> list[str]:
        pairs = [pair for pair in self.pairs if pair.has_background]
        if not pairs:
            return [methods_text.OF_EXAMPLES]
        units = [pair.independent_units for pair in pairs]
        return [
            methods_text.OF_MATCHING,
            "Cohen's κ is of each behaviour's presence, in continuous time. The onset error is the median distance "
            "between the starts of matched bouts. Means are over the behaviours that either of a pair scored.",
            methods_text.of_intervals(*units),
            methods_text.of_totals(max(len(pair.recordings) for pair in pairs), max(units)),
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `kinelex agreement --json` prints. A single pair's figures stand at the top as well."""
        pairs = [pair.to_dict() for pair in self.pairs]
        only = pairs[0] if len(pairs) == 1 else {}
        return {**only, "pairs": pairs, "notes": list(self.notes), "methods": self.methods()}

    def to_frame(self, table: str = "behaviours") -> Any:
        """A pandas table of each pair's `behaviours`, or of the totals in its `recordings`."""
        require_choice("table", table, ("behaviours", "recordings"))
        rows_of = Pair.behaviour_rows if table == "behaviours" else Pair.recording_rows
        return data_frame([row for pair in self.pairs for row in rows_of(pair)])


def _sentence(pair: Pair) -> str:
    over = f"{duration(pair.shared_seconds)} of {counted(len(pair.recordings), 'recording')}"
    if not pair.has_background:
        return f"{pair.name} share {over}, but know some or all behaviours only as examples. So there is no F1 or κ."
    how_sure = f"Intervals take {FEWEST_GROUPS} videos or groups"
    if pair.intervals["f1"]:
        how_sure = "95% intervals are in brackets"
    return (
        f"{pair.name} agree with a mean F1 of {with_interval(pair.figures['f1'], pair.intervals['f1'])}, a mean κ of "
        f"{two_decimals(pair.figures['kappa'])} and a mean event F1 of {two_decimals(pair.figures['event_f1'])}, "
        f"over {over}. {how_sure}."
    )


def agreement(*data: Any, **options: Any) -> Agreement:
    """Compare every two scorers in the data, over the time that both scored. The videos are not needed.

    Args:
        data: Annotations or events: paths, DataFrames, `Dataset`s, or what `detect` or `timelines` returned.
            Each scorer that one of them names is taken apart, and so are a model's unreviewed events.
        options: Those of `load_dataset`, for all the data.
    """
    require(data, "give two sets of annotations or events, or one that names several scorers")
    sources, files, notes, settings = read_sources(data, options)
    people = [source for source in sources if not source.is_model]
    models = [s._replace(recordings=tuple(r for r in s.recordings if r.proposal)) for s in sources if s.is_model]
    sources = [*people, *(model for model in models if model.recordings)]
    if len(sources) < 2:
        raise DataError("agreement takes two scorers, and the data has only one; give another file, or a scorer column")
    labels = labels_of(sources)
    if not labels:
        raise DataError("the data has no bouts to compare")
    pairs, unshared = [], []
    for first, second in combinations(sources, 2):
        if pair := _pair(first, second, labels, notes):
            pairs.append(pair)
        else:
            unshared.append(f"{_described(first)} and {_described(second)} have no scored time with a bout in common")
    if not pairs:
        advice = "Videos go by name; --columns path=HEADING says which column has it."
        raise DataError("\n".join([*unshared[:MAX_LISTED], advice]))
    inferred = max(sum(recording.inferred for recording in source.recordings) for source in sources)
    notes += [*unshared, methods_text.of_inferred(inferred)]
    return Agreement(tuple(pairs), labels, tuple(filter(None, dict.fromkeys(notes))), settings, files, inferred)


def _described(source: Source) -> str:
    return f"{source.name} ({listed((recording.clip.title for recording in source.recordings), most=2)})"


def _pair(first: Source, second: Source, labels: tuple[str, ...], notes: list[str]) -> Pair | None:
    own_notes: list[str] = []
    views = align([first, second], own_notes, merge_unshared=True)
    shared = [view for view in views if len(view.recordings) == 2 and _shared_time(view)]
    sides = [[with_bouts_in(view.recordings[side], _shared_time(view)) for view in shared] for side in (0, 1)]
    is_watched = all(has_background([view.recordings[side] for view in shared]) for side in (0, 1))
    is_measurable = is_watched and not any(map(only_in_examples, sides))
    compared, used, videos = [], [], []
    for view in shared:
        ours, theirs = map(without_examples, _judged(view)) if is_measurable else _judged(view)
        if not intersect(ours.known, theirs.known):
            continue
        details = dict(theirs.clip.details) | dict(ours.clip.details)
        reference = replace(
            ours,
            clip=replace(ours.clip, details=tuple(details.items())),
            group=ours.group or theirs.group,
            # Only a model can gain by running on beyond a person's first and last annotation.
            inferred=ours.inferred and second.is_model,
        )
        events = [Event(bout.start, bout.end, bout.label, 1.0) for bout in theirs.bouts]
        compared.append(compare_recording(reference, events, theirs.known, labels))
        used.append((view.recordings[0], view.recordings[1]))
        videos.append(view.video)
    if not any(each.counts.any() for each in compared):
        return None
    units = linked(videos, *([both[side].group for both in used] for side in (0, 1)))
    pair = Pair(first.name, second.name, labels, tuple(compared), units, is_measurable)
    notes += [*own_notes, *_notes(pair, len(views) - len(used))]
    notes += [*notes_on_examples(sides[0]), *notes_on_examples(sides[1]), *notes_on_totals(pair)]
    return pair


def _judged(view: View) -> list[Recording]:
    return [as_judged(view.recordings[side], view.length) for side in (0, 1)]


def _shared_time(view: View) -> Intervals:
    return intersect(*(recording.known for recording in _judged(view)))


def _notes(pair: Pair, left_out: int) -> list[str]:
    notes = []
    if left_out:
        notes.append(f"{pair.name}: left out {counted(left_out, 'recording')} that they did not both score")
    if lone := [label for label, behaviour in pair.behaviours.items() if not all(behaviour.counts)]:
        notes.append(f"{pair.name}: only one of them has {listed(lone)}, which lowers the means; --labels picks others")
    return notes
