"""What an evaluation on recordings found."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from kinelex._utils.tables import Table, counted, duration, percent, time_shares, two_decimals
from kinelex.datasets import TimeSpent, event_record
from kinelex.datasets.dataset import Bout
from kinelex.datasets.subjects import counted_views
from kinelex.evaluation import methods_text
from kinelex.evaluation.metrics import Score
from kinelex.evaluation.pair_tables import behaviour_table, in_seconds, totals_tables
from kinelex.evaluation.pairs import Pair
from kinelex.evaluation.results import Evaluation, side_by_side
from kinelex.evaluation.subject_scores import SubjectScore, subject_scores, subject_table
from kinelex.types import Array, Timeline


class TestedRecording(NamedTuple):
    """The `timeline` has the events that touch the `scored` time, which is all that is known. They are uncut."""

    timeline: Timeline
    bouts: tuple[Bout, ...]
    scored: tuple[tuple[float, float], ...]
    group: str | None
    fold: int


@dataclass(frozen=True, eq=False, repr=False)
class RecordingEvaluation(Evaluation):
    """`classes` scores time, background included, and `event_scores` events. `interval` is of `behaviour_f1`.

    `confusion` counts seconds as `(true, predicted)`, over `labels` and then background. Where only examples are known,
    the figures that need background are missing from `figures`, and NaN elsewhere.
    """

    recordings: tuple[TestedRecording, ...]
    event_scores: dict[str, Score]
    event_interval: tuple[float, float] | None
    total_seconds: dict[str, tuple[float, float]]  # true, predicted
    confusion: Array
    spent: TimeSpent
    agreement: Pair  # of the annotations and the detections, as `agreement` measures it

    @property
    def behaviour_f1(self) -> float:
        """The mean over behaviours of their F1 in time, without background."""
        return self.figures.get("behaviour_f1", math.nan)

    @property
    def event_f1(self) -> float:
        return self.figures.get("event_f1", math.nan)

    @property
    def worst(self) -> str | None:
        """The behaviour with the lowest F1 in time, under the first seed."""
        measured = [label for label in self.labels if label in self.classes and not math.isnan(self.classes[label].f1)]
        return min(measured, key=lambda label: self.classes[label].f1, default=None)

    @cached_property
    def subjects(self) -> dict[str, SubjectScore]:
        """The scores of each named view, under the first seed."""
        return subject_scores(self.agreement, [recording.timeline for recording in self.recordings])

    @property
    def _are_followed(self) -> bool:
        return any(recording.timeline.clip.focus for recording in self.recordings)

    @property
    def _counted(self) -> str:
        return counted_views([recording.timeline.clip for recording in self.recordings])

    def headline(self) -> str:
        if "behaviour_f1" not in self.figures:
            return (
                f"{self.method} recognised {percent(self.recall)} of the examples' time in {self._counted}, as "
                f"the mean over behaviours, {self._how_tested()}. False alarms were not measured, since some or all "
                "behaviours are known only as examples."
            )
        worst = ""
        if self.worst and len(self.labels) > 1:
            worst = f" The worst is {self.worst}, at {self.classes[self.worst].f1:.2f}."
        return (
            f"{self.method} found the behaviours of {self._counted} with a mean F1 of {self.behaviour_f1:.2f} "
            f"({self._how_sure(two_decimals)}), {self._how_tested()}.{worst}"
        )

    def tables(self) -> list[Table]:
        rows = []
        for label, in_time in self.classes.items():
            events = self.event_scores.get(label)
            of_events = [str(events.support), two_decimals(events.f1)] if events else ["", ""]
            totals = map(in_seconds, self.total_seconds[label])
            rows.append([label, two_decimals(in_time.f1), *map(percent, in_time[:2]), *of_events, *totals])
        header = ["Behaviour", "F1", "Precision", "Recall", "Bouts", "Event F1", "True time", "Predicted"]
        spent = self.spent
        title = time_shares(spent.scored - spent.background, spent.background, spent.unknown)
        return [side_by_side([self]), Table(title, header, rows), *self.subject_tables(), *self.agreement_tables()]

    def subject_tables(self) -> list[Table]:
        return [subject_table(self.subjects, are_followed=self._are_followed)] if self.subjects else []

    def agreement_tables(self) -> list[Table]:
        return (
            [behaviour_table(self.agreement), *totals_tables(self.agreement)] if self.agreement.has_background else []
        )

    def methods(self) -> dict[str, Any]:
        pair, count = self.agreement, len(self.recordings)
        units, bouts = pair.independent_units, sum(len(recording.bouts) for recording in self.recordings)
        of_figures = [methods_text.OF_EXAMPLES]
        if pair.has_background:
            of_figures = [
                methods_text.of_inferred(sum(each.recording.inferred for each in pair.recordings)),
                "Time that was not scored was neither learned nor judged, and the mean F1 leaves out background.",
                methods_text.OF_MATCHING,
                methods_text.of_intervals(units),
                methods_text.of_totals(count, units),
            ]
        return self._methods(
            f"{counted(bouts, 'bout')} of {counted(len(self.labels), 'behaviour')} ({', '.join(self.labels)}) in "
            f"{self._counted} ({duration(self.spent.scored)} scored of "
            f"{duration(self.spent.video)})",
            *of_figures,
            "Time in which a followed subject was not seen counted as not scored." if self._are_followed else "",
            recordings=count,
            independent_units=units,
            bouts=bouts,
            scored_seconds=round(self.spent.scored, 3),
            video_seconds=round(self.spent.video, 3),
        )

    def _events(self) -> list[dict[str, Any]]:
        return [event_record(r.timeline.clip, e) | {"fold": r.fold} for r in self.recordings for e in r.timeline.events]

    def _frames(self) -> dict[str, list[dict[str, Any]]]:
        agreed = {"behaviours": self.agreement.behaviour_rows(), "recordings": self.agreement.recording_rows()}
        subjects = [
            {"subject": name, "label": label, **score._asdict()}
            for name, own in self.subjects.items()
            for label, score in own.behaviours.items()
        ]
        return super()._frames() | agreed | {"subjects": subjects, "events": self._events()}

    def to_dict(self) -> dict[str, Any]:
        return {
            **dict.fromkeys(("behaviour_f1", "event_f1", "precision", "f1")),
            **super().to_dict(),
            "event_interval": self.event_interval and list(self.event_interval),
            "worst": self.worst,
            "scored_seconds": round(self.spent.scored, 3),
            "background_seconds": round(self.spent.background, 3),
            "unknown_seconds": round(self.spent.unknown, 3),
            "video_seconds": round(self.spent.video, 3),
            "total_seconds": {
                name: {"true": true, "predicted": said} for name, (true, said) in self.total_seconds.items()
            },
            "event_classes": {label: score.to_dict() for label, score in self.event_scores.items()},
            "subjects": {name: score.to_dict() for name, score in self.subjects.items()},
            "agreement": self.agreement.to_dict(),
            "events": self._events(),
        }
