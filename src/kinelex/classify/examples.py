"""A classifier's training set, and the ways to hold parts of it out."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kinelex.classify.scorers import Scorer
from kinelex.types import Array

SHARD = 2000  # the most examples that ever share one kernel matrix


@dataclass(frozen=True, eq=False)
class Labelled:
    """Pooled `vectors`, each with a class number below `classes` and a group number.

    `balance` is the power of a class's size that its examples' weights are divided by: at 1, classes count equally.
    """

    vectors: Array
    y: Array
    groups: Array
    classes: int
    balance: float = 1.0

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Array) -> Labelled:
        if len(rows) == len(self):
            return self
        return replace(self, vectors=self.vectors[rows], y=self.y[rows], groups=self.groups[rows])

    def weights(self) -> Array:
        """Of the examples; their mean is 1."""
        weights = np.bincount(self.y)[self.y] ** -self.balance
        return np.asarray(weights / weights.mean())

    def members(self) -> list[Array]:
        """The rows of each group."""
        order = np.argsort(self.groups, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.groups[order])) + 1)

    def checkable(self) -> Array:
        """Which examples have a class that is still taught when their group is held out."""
        pairs = np.unique(np.stack([self.y, self.groups]), axis=1)
        return np.asarray(np.bincount(pairs[0], minlength=self.classes)[self.y] > 1)

    def folds(self, count: int) -> list[Array]:
        """The rows of up to `count` folds that keep groups whole and spread each class evenly."""
        return deal(self.members(), self._marks(), count)

    def shards(self) -> list[Array]:
        """Folds of about `SHARD` examples. Only a group too large for one is cut."""
        if len(self) <= 1.5 * SHARD:
            return [np.arange(len(self))]
        pieces = [piece for rows in self.members() for piece in np.array_split(rows, -(-2 * len(rows) // SHARD))]
        return deal(pieces, self._marks(), -(-len(self) // SHARD))

    def _marks(self) -> Array:
        return np.asarray(self.y[:, None] == np.arange(self.classes))


def deal(members: list[Array], amounts: Array, count: int) -> list[Array]:
    """Hand out sets of rows, largest first, each to the fold that has least of its classes.

    `amounts` is `(rows, classes)`: how much of each class a row holds.
    """
    totals = np.maximum(amounts.sum(axis=0), 1)
    held = np.zeros((min(count, len(members)), len(totals)))
    folds: list[list[Array]] = [[] for _ in held]
    for rows in sorted(members, key=lambda rows: amounts[rows].sum(), reverse=True):
        shares = amounts[rows].sum(axis=0) / totals
        fold = int(np.argmin(held @ shares + 1e-6 * held.sum(axis=1)))
        held[fold] += shares
        folds[fold].append(rows)
    return [np.sort(np.concatenate(fold)) for fold in folds if fold]


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted classifier, each example's scores from a fit without its group, and what was chosen on the way."""

    scorer: Scorer
    held_out: Array
    choices: dict[str, Any] = field(default_factory=dict)
