"""Time budgets and transitions of recordings, whoever scored them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kinelex._utils.tables import Table, clock, counted, duration, percent
from kinelex._utils.validation import require, require_choice
from kinelex.datasets import Bout, Recording
from kinelex.datasets.formats import read_file
from kinelex.datasets.intervals import Intervals, total, union
from kinelex.datasets.listings import ReadContext
from kinelex.datasets.problems import UnknownLayoutError
from kinelex.datasets.results.budgets import bin_of, bins, seconds_by_bin
from kinelex.datasets.writing import link, shown_name, write_csv
from kinelex.errors import DataError, OutputError
from kinelex.evaluation import methods_text
from kinelex.evaluation.alignment import short_titles, view_columns
from kinelex.evaluation.noted import Noted
from kinelex.types import Array, PathLike, data_frame

_WHOLE = 1e12  # seconds of a bin that holds any recording
_MOST_ROWS = 200  # of the printed table of recordings
_WIDEST = 20  # characters of a further column in that table
_GAP = 0.002  # seconds of unknown time that rounding can leave between two sources


class Summarized(NamedTuple):
    """A recording with the bouts that prevail. Latencies count from `start`, and `by_model` is a model's time."""

    recording: Recording
    start: float
    end: float
    by_model: Intervals


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Noted):
    """`people` and `models` name the sources, and `files` are all that the data names."""

    recordings: tuple[Summarized, ...]
    labels: tuple[str, ...]
    bin_seconds: float | None
    people: tuple[str, ...]
    models: tuple[str, ...]
    notes: tuple[str, ...]
    settings: dict[str, Any]
    files: tuple[str, ...]

    @cached_property
    def columns(self) -> list[dict[str, Any]]:
        """Each recording's path, subject and further columns."""
        return view_columns([each.recording for each in self.recordings])

    @cached_property
    def totals(self) -> list[dict[str, Any]]:
        """A row for each recording and behaviour."""
        return self._rows(None)

    @cached_property
    def bins(self) -> list[dict[str, Any]]:
        """A row for each recording, bin and behaviour."""
        return self._rows(self.bin_seconds) if self.bin_seconds else []

    def _rows(self, bin_seconds: float | None) -> list[dict[str, Any]]:
        both = zip(self.recordings, self.columns, strict=True)
        return [columns | row for each, columns in both for row in _budget(each, self.labels, bin_seconds)]

    @cached_property
    def known_seconds(self) -> float:
        return sum(total(each.recording.known) for each in self.recordings)

    @cached_property
    def model_seconds(self) -> float:
        return sum(total(each.by_model) for each in self.recordings)

    @cached_property
    def transitions(self) -> list[dict[str, Any]]:
        """A row for each recording and each behaviour that follows another in it. `share` is of those `from` it."""
        rows = []
        for each, columns in zip(self.recordings, self.columns, strict=True):
            counts = Counter(_successions(each.recording))
            leaving = Counter(first for first, _ in counts.elements())
            for first, second in sorted(counts, key=lambda pair: [*map(self.labels.index, pair)]):
                count = counts[first, second]
                rows.append(columns | {"from": first, "to": second, "count": count, "share": count / leaving[first]})
        return rows

    @property
    def transition_counts(self) -> Array:
        """`(from, to)` over all recordings, in the order of `labels`."""
        counts = np.zeros((len(self.labels),) * 2, int)
        for row in self.transitions:
            counts[self.labels.index(row["from"]), self.labels.index(row["to"])] += row["count"]
        return counts

    @cached_property
    def behaviours(self) -> dict[str, dict[str, Any]]:
        """Each behaviour over all recordings."""
        behaviours = {}
        for number, label in enumerate(self.labels):
            rows = self.totals[number :: len(self.labels)]
            lengths = [b.end - b.start for each in self.recordings for b in each.recording.bouts if b.label == label]
            seconds = sum(row["seconds"] for row in rows)
            behaviours[label] = {
                "count": len(lengths),
                "seconds": round(seconds, 3),
                "fraction": round(seconds / self.known_seconds, 6) if self.known_seconds else None,
                "mean_bout": round(sum(lengths) / len(lengths), 3) if lengths else None,
                "recordings": sum(row["count"] > 0 for row in rows),
            }
        return behaviours

    def headline(self) -> str:
        bouts = counted(sum(len(each.recording.bouts) for each in self.recordings), "bout")
        headline = (
            f"{bouts} in {duration(self.known_seconds)} of known time, in {counted(len(self.recordings), 'recording')}."
        )
        if self.model_seconds:
            headline += f" A model scored {percent(self.model_seconds / self.known_seconds)} of that time, unreviewed."
        return headline

    def tables(self) -> list[Table]:
        header = ["Behaviour", "Count", "Time", "Share", "Mean bout"]
        overall = [[label, *_cells(row)] for label, row in self.behaviours.items()]
        titles = short_titles([each.recording.clip for each in self.recordings])
        further = [name for name in self.columns[0] if name not in ("path", "subject", "crop")]
        further = [name for name in further if all(len(row[name] or "") <= _WIDEST for row in self.columns)]
        rows = [
            [
                titles[number // len(self.labels)],
                *(row[name] or "" for name in further),
                row["label"],
                *_cells(row),
                clock(row["latency"]),
            ]
            for number, row in enumerate(self.totals[:_MOST_ROWS])
        ]
        title = "By recording" if len(rows) == len(self.totals) else f"The first {_MOST_ROWS} rows; -o writes them all"
        following = [[label, *map(str, row)] for label, row in zip(self.labels, self.transition_counts, strict=True)]
        return [
            Table("All recordings; shares are of known time", header, overall),
            Table(title, ["Recording", *further, *header, "Latency"], rows, 2 + len(further)),
            Table("Transitions, from a row's behaviour to a column's", ["", *self.labels], following),
        ]

    def methods(self) -> dict[str, Any]:
        data = {
            "recordings": len(self.recordings),
            "known_seconds": round(self.known_seconds, 3),
            "model_seconds": round(self.model_seconds, 3),
            "people": list(self.people),
            "models": list(self.models),
        }
        by_person = f"{duration(self.known_seconds - self.model_seconds)} was annotated ({', '.join(self.people)})."
        by_model = (
            f"{duration(self.model_seconds)} was scored by a model and not reviewed ({', '.join(self.models)}); this "
            "summary does not measure its accuracy."
        )
        in_bins = (
            f"In bins of {duration(self.bin_seconds or 0)}, a bout counts where it starts, and its time where it falls."
        )
        return methods_text.methods(
            f"{counted(len(self.labels), 'behaviour')} ({', '.join(self.labels)}) were summarised over "
            f"{duration(self.known_seconds)} of known time in {counted(len(self.recordings), 'recording')}.",
            f"Of that, {by_person}" if self.people else "",
            by_model if self.models else "",
            "Where both covered a moment, the annotation was used." if self.people and self.models else "",
            methods_text.of_inferred(sum(each.recording.inferred for each in self.recordings)),
            "Shares are of known time. Latency runs to a behaviour's first onset, from the start of the time that was "
            "marked as scored, or else of the video. A transition is two successive onsets of one subject with no "
            "unknown time between them.",
            in_bins if self.bin_seconds else "",
            settings=self.settings,
            data=data,
        )

    def to_dict(self) -> dict[str, Any]:
        """What `kinelex summarize --json` prints."""
        return {
            "known_seconds": round(self.known_seconds, 3),
            "model_seconds": round(self.model_seconds, 3),
            "behaviours": self.behaviours,
            "totals": self.totals,
            "bins": self.bins,
            "transitions": self.transitions,
            "notes": list(self.notes),
            "methods": self.methods(),
        }

    def rows(self, table: str | None = None) -> list[dict[str, Any]]:
        """The `totals`, `bins` or `transitions`. By default the bins, if there are any, and else the totals."""
        table = table or ("bins" if self.bin_seconds else "totals")
        require_choice("table", table, ("totals", "bins", "transitions"))
        require(table != "bins" or self.bin_seconds, "this summary has no bins; make it with bin=SECONDS")
        return list(getattr(self, table))

    def to_frame(self, table: str | None = None) -> Any:
        """The `rows` as a pandas table."""
        return data_frame(self.rows(table))

    def write(self, path: PathLike, table: str | None = None, *, force: bool = False) -> None:
        """Write the `rows` as CSV, with paths that lead from the file to the videos. Only `force` replaces bouts."""
        rows = self.rows(table)
        if not force and _holds_bouts(path):
            raise OutputError(f"{path} exists and holds annotations or events; choose another name, or pass --force")
        links = {shown_name(each.recording.clip): link(each.recording.clip, path) for each in self.recordings}
        header = list(rows[0]) if rows else [*self.columns[0], "from", "to", "count", "share"]
        write_csv(path, header, ((row | {"path": links[row["path"]]}).values() for row in rows))


def _holds_bouts(path: PathLike) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open(encoding="utf-8", errors="replace") as file:
        heading = file.readline(10_000).replace("\t", ",").strip()
    if heading.endswith((",known_seconds,model_seconds", ",from,to,count,share")):  # an earlier summary
        return False
    try:
        return bool(read_file(Path(path), ReadContext()))
    except DataError as error:  # annotations with a slip in them are still annotations
        return not isinstance(error, UnknownLayoutError)


def _cells(row: dict[str, Any]) -> list[str]:
    mean = "–" if row["mean_bout"] is None else duration(row["mean_bout"])
    return [str(row["count"]), clock(row["seconds"]), percent(row["fraction"]), mean]


def _budget(summarized: Summarized, labels: Sequence[str], bin_seconds: float | None) -> Iterator[dict[str, Any]]:
    """A bin in which nothing is known has no figures, since a zero would say that nothing happened."""
    recording, size = summarized.recording, bin_seconds or _WHOLE
    spans = list(bins(summarized.start, summarized.end, size))
    known, by_model = seconds_by_bin(recording.known, size), seconds_by_bin(summarized.by_model, size)
    seconds: dict[str, dict[int, float]] = {}
    starting: dict[tuple[int, str], list[Bout]] = {}
    for label in labels:
        seconds[label] = seconds_by_bin(union((b.start, b.end) for b in recording.bouts if b.label == label), size)
    for bout in recording.bouts:
        starting.setdefault((min(bin_of(bout.start, size), spans[-1][0]), bout.label), []).append(bout)
    for number, start, end in spans:
        edges = {"bin_start": round(start, 3), "bin_end": round(end, 3)} if bin_seconds else {}
        times = {
            "known_seconds": round(known.get(number, 0.0), 3),
            "model_seconds": round(by_model.get(number, 0.0), 3),
        }
        for label in labels:
            bouts, spent = starting.get((number, label), []), seconds[label].get(number, 0.0)
            is_known = bool(known.get(number) or bouts or not bin_seconds)
            yield {
                **edges,
                "label": label,
                "count": len(bouts) if is_known else None,
                "seconds": round(spent, 3) if is_known else None,
                "fraction": round(spent / known[number], 6) if known.get(number) else None,
                "mean_bout": round(sum(b.end - b.start for b in bouts) / len(bouts), 3) if bouts else None,
                "latency": round(max(bouts[0].start - start, 0.0), 3) if bouts else None,
                **times,
            }


def _successions(recording: Recording) -> Iterator[tuple[str, str]]:
    stretches = union((start, end + _GAP) for start, end in recording.known)
    starts = [bout.start for bout in recording.bouts]
    # A time lies inside a stretch if an odd number of edges come before it.
    places = np.searchsorted(np.ravel(stretches), starts, side="right").tolist()
    for (first, here), (second, there) in pairwise(zip(recording.bouts, places, strict=True)):
        if here == there and here % 2:
            yield first.label, second.label
