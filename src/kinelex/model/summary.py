"""What training saw, chose and estimated."""

from dataclasses import dataclass, field
from typing import Any

from kinelex._utils.archive import stored
from kinelex._utils.validation import require, require_number


@stored("estimate", "f1 interval by_label recall held_out")
@dataclass(frozen=True)
class Estimate:
    """Of a model of recordings: its events against the bouts, with parts of the training data held out in turn.

    `f1` is the mean of `by_label`, each behaviour's F1 in time. Both are None where a behaviour has only examples.
    `held_out` says what was held out: `groups`, `recordings` or `stretches`.
    """

    f1: float | None
    interval: tuple[float, float] | None
    by_label: tuple[float, ...] | None
    recall: tuple[float, ...]
    held_out: str

    def __post_init__(self) -> None:
        for share in (self.f1 or 0, *(self.interval or ()), *(self.by_label or ()), *self.recall):
            require_number("an estimate", share, 0, 1)


@stored("summary", "version settings counts groups accuracy confusions choices estimate seconds notes")
@dataclass(frozen=True)
class Summary:
    """`accuracy` is an estimate from examples held out inside the training data. Recordings have an `estimate`."""

    version: str
    settings: dict[str, Any]
    counts: tuple[int, ...]  # clips or bouts of each label
    groups: int
    accuracy: float | None = None
    confusions: tuple[tuple[str, str, int], ...] = ()  # true, predicted, how often
    choices: dict[str, Any] = field(default_factory=dict)
    estimate: Estimate | None = None
    seconds: tuple[float, ...] = ()  # of each label, then of background, then unknown
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        is_whole = (
            isinstance(self.settings, dict)
            and isinstance(self.choices, dict)
            and isinstance(self.estimate, Estimate | None)
            and all(len(confusion) == 3 for confusion in self.confusions)
            and len(self.seconds) in (0, len(self.counts) + 2)
        )
        require(is_whole, "the summary is malformed")
        if self.accuracy is not None:
            require_number("accuracy", self.accuracy, 0, 1)

    @property
    def network_weight(self) -> float | None:
        """What a pretrained network counts for, beside 1 for motion. None if none was tried."""
        if by_label := self.choices.get("pretrained_weights"):
            return float(max(by_label.values()))
        weight: float | None = self.choices.get("channel_weights", {}).get("pretrained")
        return weight
