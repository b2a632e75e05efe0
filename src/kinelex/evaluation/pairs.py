"""Two scorings of the same recordings against each other. `agreement` and `evaluate` both measure with this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kinelex.datasets.dataset import Bout, Recording
from kinelex.datasets.intervals import Intervals, intersect, seconds_inside, total
from kinelex.evaluation import metrics
from kinelex.evaluation.alignment import view_columns
from kinelex.evaluation.reliability import Bounds, Totals, for_json, kappa_interval, kappa_of, mean_kappa
from kinelex.timeline.judging import f1_of, judge, mean_f1, with_bouts_in
from kinelex.timeline.matching import partners
from kinelex.timeline.uncertainty import balanced_cases, interval
from kinelex.types import Array, Event


class Compared(NamedTuple):
    """One recording, with the first scorer's bouts and the second's `events` that touch the `shared` time.

    `seconds` and `counts` are `(labels, 3)`: what both have, the second's and the first's. `delays` has, for each
    label, the seconds by which each matched event starts after its bout.
    """

    recording: Recording
    events: tuple[Event, ...]
    shared: Intervals
    seconds: Array
    counts: Array
    delays: tuple[Array, ...]

    def pieces(self, labels: Sequence[str]) -> tuple[Array, Array, Array]:
        """The shared time cut at every edge: each piece's marks by the first and by the second, and its length."""
        marked: list[Bout | Event] = [*self.recording.bouts, *self.events]
        edges = np.unique([*self.shared, *((one.start, one.end) for one in marked)])
        lengths = seconds_inside(np.column_stack([edges[:-1], edges[1:]]), self.shared)
        is_shared = lengths > 1e-9
        middles = ((edges[:-1] + edges[1:]) / 2)[is_shared]
        first = metrics.marks_at(middles, self.recording.bouts, labels)
        return first, metrics.marks_at(middles, self.events, labels), lengths[is_shared]


def compare_recording(
    recording: Recording, events: Sequence[Event], seen: Intervals, labels: Sequence[str]
) -> Compared:
    """Judge the events of a scorer who has `seen` this time, against a recording that is `as_judged`."""
    shared = intersect(recording.known, seen)
    bouts = with_bouts_in(recording, shared).bouts
    recording = replace(recording, bouts=bouts, scored=shared)
    seconds, counts, judged = judge(recording, events, labels)
    delays = []
    for number, label in enumerate(labels):
        first, second = (_spans([one for one in group if one.label == label]) for group in (bouts, judged))
        # Bouts are matched whole, but only their shared time counts, and only once where they overlap.
        seconds[number, 1:] = [total(intersect(spans.tolist(), shared)) for spans in (second, first)]
        rows = partners(second, first)
        delays.append(second[rows >= 0, 0] - first[rows[rows >= 0], 0])
    return Compared(recording, judged, shared, seconds, counts, tuple(delays))


def _spans(marked: Sequence[Bout | Event]) -> Array:
    return np.array([(one.start, one.end) for one in marked], np.float64).reshape(-1, 2)


class Behaviour(NamedTuple):
    """The agreement on one behaviour. Pairs of values are the first scorer's and the second's.

    `recall` is the share of the first's time that the second has too, and `precision` the reverse. `onset_error` is
    the median distance between the starts of `matched` bouts, and `onset_bias` the median of how much later the
    second's start. What cannot be measured is NaN.
    """

    seconds: tuple[float, float]
    counts: tuple[int, int]
    matched: int
    recall: float
    onset_error: float
    onset_bias: float
    precision: float = math.nan
    f1: float = math.nan
    f1_interval: Bounds = None
    kappa: float = math.nan
    kappa_interval: Bounds = None
    event_f1: float = math.nan
    event_f1_interval: Bounds = None
    total_seconds: Totals = Totals()
    total_counts: Totals = Totals()


@dataclass(frozen=True, eq=False)
class Pair:
    """Two scorers' agreement. `units` numbers the recordings that are not independent of each other.

    Without `has_background`, only examples are known, and no figure that depends on false alarms is given.
    """

    first: str
    second: str
    labels: tuple[str, ...]
    recordings: tuple[Compared, ...]
    units: Array
    has_background: bool

    @property
    def name(self) -> str:
        return f"{self.first} and {self.second}"

    @property
    def independent_units(self) -> int:
        return len(np.unique(self.units))

    @cached_property
    def seconds(self) -> Array:
        """`(recordings, labels, 4)`: those of both, of the second, of the first, and all that were shared."""
        return np.array([np.insert(each.seconds, 3, total(each.shared), axis=1) for each in self.recordings])

    @cached_property
    def counts(self) -> Array:
        """`(recordings, labels, 3)`: the matched bouts, the second's and the first's."""
        return np.array([each.counts for each in self.recordings])

    @property
    def shared_seconds(self) -> float:
        return math.fsum(total(each.shared) for each in self.recordings)

    @cached_property
    def pieces(self) -> tuple[Array, Array, Array]:
        first, second, lengths = zip(*(each.pieces(self.labels) for each in self.recordings), strict=True)
        return np.concatenate(first), np.concatenate(second), np.concatenate(lengths)

    def totals(self, label: str, measure: str = "seconds") -> Array:
        """`(recordings, 2)`: the first's and the second's `seconds` or `counts` of a behaviour."""
        tallies = self.seconds if measure == "seconds" else self.counts
        return np.asarray(tallies[:, self.labels.index(label)][:, [2, 1]])

    @cached_property
    def behaviours(self) -> dict[str, Behaviour]:
        """Those that either scorer has in the shared time."""
        occurs = self.counts.sum(axis=(0, 2)) > 0
        return {label: self._behaviour(number) for number, label in enumerate(self.labels) if occurs[number]}

    def _behaviour(self, number: int) -> Behaviour:
        label, seconds, counts = self.labels[number], self.seconds[:, number], self.counts[:, number]
        both, second, first, _ = seconds.sum(axis=0).tolist()
        matched, events, bouts = counts.sum(axis=0).tolist()
        delays = np.concatenate([each.delays[number] for each in self.recordings])
        score = metrics.score(both, second, first)
        behaviour = Behaviour(
            seconds=(round(first, 3), round(second, 3)),
            counts=(bouts, events),
            matched=matched,
            recall=score.recall if first else math.nan,
            onset_error=float(np.median(np.abs(delays))) if len(delays) else math.nan,
            onset_bias=float(np.median(delays)) if len(delays) else math.nan,
        )
        if not self.has_background:
            return behaviour
        return behaviour._replace(
            precision=score.precision if second else math.nan,
            f1=score.f1,
            f1_interval=interval(_f1, seconds, self.units, bouts),
            kappa=float(kappa_of(seconds.sum(axis=0))),
            kappa_interval=kappa_interval(seconds[:, None], self.units, bouts),
            event_f1=_f1(counts.sum(axis=0)),
            event_f1_interval=interval(_f1, counts, self.units, bouts),
            total_seconds=Totals.of(self.totals(label), self.units),
            total_counts=Totals.of(self.totals(label, "counts"), self.units),
        )

    @cached_property
    def figures(self) -> dict[str, float]:
        """`f1`, `kappa` and `event_f1` as means over the behaviours.

        `pooled_event_f1` counts all bouts alike, and `joint_kappa` takes each set of behaviours for one category.
        """
        if not self.has_background:
            return dict.fromkeys(("f1", "kappa", "event_f1", "pooled_event_f1", "joint_kappa"), math.nan)
        seconds, counts = self.seconds.sum(axis=0), self.counts.sum(axis=0)
        return {
            "f1": _mean_f1(seconds),
            "kappa": mean_kappa(seconds),
            "event_f1": _mean_f1(counts),
            "pooled_event_f1": _f1(counts.sum(axis=0)),
            "joint_kappa": metrics.kappa(*self.pieces),
        }

    @cached_property
    def intervals(self) -> dict[str, Bounds]:
        """95% intervals for the `figures`, other than `joint_kappa`."""
        if not self.has_background:
            return dict.fromkeys(("f1", "kappa", "event_f1", "pooled_event_f1"))
        bouts = self.counts[:, :, 2].sum(axis=0)
        return {
            "f1": interval(_mean_f1, self.seconds, self.units, balanced_cases(bouts)),
            "kappa": kappa_interval(self.seconds, self.units, balanced_cases(bouts)),
            "event_f1": interval(_mean_f1, self.counts, self.units, balanced_cases(bouts)),
            "pooled_event_f1": interval(_f1, self.counts.sum(axis=1), self.units, int(bouts.sum())),
        }

    def behaviour_rows(self) -> list[dict[str, Any]]:
        """A flat row for each behaviour."""
        rows = []
        for label, behaviour in self.behaviours.items():
            row: dict[str, Any] = {"first": self.first, "second": self.second, "label": label}
            for name in ("seconds", "counts"):
                row[f"first_{name}"], row[f"second_{name}"] = getattr(behaviour, name)
            for name in ("f1", "kappa", "event_f1"):
                row[name] = getattr(behaviour, name)
                row[f"{name}_low"], row[f"{name}_high"] = getattr(behaviour, f"{name}_interval") or (math.nan,) * 2
            row |= {name: getattr(behaviour, name) for name in ("recall", "precision", "onset_error", "onset_bias")}
            for name, totals in (("seconds", behaviour.total_seconds), ("counts", behaviour.total_counts)):
                row[f"{name}_icc"], row[f"{name}_bias"] = totals.icc, totals.bias
                row[f"{name}_lower_limit"], row[f"{name}_upper_limit"] = totals.limits or (math.nan,) * 2
            rows.append(row)
        return rows

    def recording_rows(self) -> list[dict[str, Any]]:
        """Both scorers' totals, in a row for each recording and behaviour."""
        rows = []
        for each, columns in zip(self.recordings, view_columns([r.recording for r in self.recordings]), strict=True):
            about = {"first": self.first, "second": self.second, **columns}
            about["shared_seconds"] = round(total(each.shared), 3)
            for label, seconds, counts in zip(self.labels, each.seconds.tolist(), each.counts.tolist(), strict=True):
                if label in self.behaviours:
                    times = {"first_seconds": round(seconds[2], 3), "second_seconds": round(seconds[1], 3)}
                    rows.append({**about, "label": label, **times, "first_count": counts[2], "second_count": counts[1]})
        return rows

    def to_dict(self) -> dict[str, Any]:
        facts = {
            "first": self.first,
            "second": self.second,
            **self.figures,
            "intervals": self.intervals,
            "shared_seconds": round(self.shared_seconds, 3),
            "behaviours": self.behaviours,
            "recordings": self.recording_rows(),
        }
        return dict(for_json(facts))


def _f1(tallies: Array) -> float:
    return min(float(f1_of(tallies)), 1.0)


def _mean_f1(tallies: Array) -> float:
    return min(mean_f1(tallies[:, :3]), 1.0)
