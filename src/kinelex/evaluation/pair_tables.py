"""The agreement of pairs of scorers, as tables of text."""

import math
from collections.abc import Sequence

from kinelex._utils.tables import Table, counted, duration, two_decimals
from kinelex.datasets.dataset import Recording
from kinelex.datasets.problems import listed
from kinelex.evaluation.pairs import Pair
from kinelex.evaluation.reliability import FEWEST_RECORDINGS, Bounds, Totals
from kinelex.timeline.judging import has_background, only_in_examples, without_examples

_UNEQUAL = 2  # the ratio of scored times beyond which totals correlate through length alone


def in_seconds(time: float) -> str:
    return f"{time:.0f} s" if time >= 100 else f"{time:.1f} s"


def with_interval(value: float, bounds: Bounds) -> str:
    return f"{two_decimals(value)} ({bounds[0]:z.2f} to {bounds[1]:z.2f})" if bounds else two_decimals(value)


def means_table(pairs: Sequence[Pair]) -> Table:
    rows = [
        [
            pair.name,
            str(len(pair.recordings)),
            duration(pair.shared_seconds),
            *(with_interval(pair.figures[name], pair.intervals[name]) for name in ("f1", "kappa", "event_f1")),
        ]
        for pair in pairs
    ]
    return Table("Means over the behaviours", ["Pair", "Recordings", "Time", "F1", "κ", "Event F1"], rows)


def behaviour_table(pair: Pair) -> Table:
    if not pair.has_background:
        rows = [
            [label, *(f"{seconds:.1f} s" for seconds in own.seconds), two_decimals(own.recall)]
            for label, own in pair.behaviours.items()
        ]
        return Table(f"{pair.name}, inside the examples", ["Behaviour", pair.first, pair.second, "Recall"], rows)
    rows = [
        [
            label,
            with_interval(own.f1, own.f1_interval),
            with_interval(own.kappa, own.kappa_interval),
            with_interval(own.event_f1, own.event_f1_interval),
            "–" if math.isnan(own.onset_error) else f"{own.onset_error:.2f} s",
        ]
        for label, own in pair.behaviours.items()
    ]
    return Table(f"{pair.name}, by behaviour", ["Behaviour", "F1", "κ", "Event F1", "Onset error"], rows)


def totals_tables(pair: Pair) -> list[Table]:
    """Of the recordings' total times, and of their counts. None where only examples are known."""
    if not pair.has_background:
        return []
    behaviours = pair.behaviours.items()
    times = [[label, *(f"{s:.1f}" for s in own.seconds), *_of_totals(own.total_seconds)] for label, own in behaviours]
    counts = [[label, *map(str, own.counts), *_of_totals(own.total_counts)] for label, own in behaviours]
    header = ["Behaviour", pair.first, pair.second, "ICC", "Bias", "Limits"]
    bias = f"the bias is {pair.second} − {pair.first} in the mean recording"
    return [Table(f"Total seconds; {bias}", header, times), Table(f"Bouts; {bias}", header, counts)]


def _of_totals(totals: Totals) -> list[str]:
    limits = f"{totals.limits[0]:+.1f} to {totals.limits[1]:+.1f}" if totals.limits else "–"
    return [with_interval(totals.icc, totals.icc_interval), f"{totals.bias:+z.1f}", limits]


def notes_on_examples(recordings: Sequence[Recording]) -> list[str]:
    """Of one scorer's recordings, where they have bouts outside the scored time."""
    if not has_background(recordings):
        return []
    if behaviours := only_in_examples(recordings):
        return [f"No bout of {listed(behaviours)} lies in scored time. For F1, score some, or use --labels."]
    examples = sum(len(recording.bouts) - len(without_examples(recording).bouts) for recording in recordings)
    if not examples:
        return []
    return [f"Not judged: {counted(examples, 'bout')} outside the scored time, where false alarms cannot be seen."]


def notes_on_totals(pair: Pair) -> list[str]:
    lengths = pair.seconds[:, 0, 3]
    if not pair.has_background or len(lengths) < FEWEST_RECORDINGS or lengths.max() <= _UNEQUAL * lengths.min():
        return []
    return [
        f"The recordings' scored time runs from {duration(lengths.min())} to {duration(lengths.max())}. "
        "Totals then correlate through length alone, which raises the ICC."
    ]
