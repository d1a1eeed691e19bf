"""The rows given to ``fit``, in the form that training uses."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...features import FeatureLayout, Requirements
from ._cells import Cells
from ._folds import Folds
from ._task import Classification, Task

# Every state gets a value for every group for sale, so time grows with their number.
MAX_FOR_SALE = 100
# A class is drawn more often until it has this part of an equal share, but at most so
# many times as often, or its few rows would be memorised.
RARE_SHARE, MAX_BOOST = 1 / 3, 20.0
# With this many gaps in a group, what a gap means can be learned.
INFORMATIVE_GAPS = 20
# Asking in vain is free, so gains are divided by the share that is paid for. This
# bounds how far that can magnify their noise.
LEAST_PAID_SHARE = 0.25


@dataclass(frozen=True)
class TrainingSet:
    """The rows given to ``fit``.

    After ``with_copies``, a row that several folds hold out has a copy for each further
    one. Copies come after the rows of X, and no model is trained on them.

    Attributes
    ----------
    X : array or frame
        As the user gave it, for their scorer.
    weights : ndarray
        Sample weights times class weights: how much each answer matters.
    frequencies : ndarray
        Sample weights alone: how much each row's cost matters.
    available : ndarray of shape (n_rows, n_groups)
    opening : ndarray of int
        The groups that every row starts with: fixed, or free.
    fit_params : dict
        For the final estimator's ``fit``, with validation tables as ``Cells``.
    informative_gaps : ndarray of shape (n_groups,), or False
        The groups whose absence the models are shown; see ``Inputs``.
    shares_steps : bool
        Whether one fit of the estimator's preprocessing serves all the targets.
    """

    task: Task
    layout: FeatureLayout
    requirements: Requirements
    X: Any
    cells: Cells
    y: np.ndarray
    truth: np.ndarray
    weights: np.ndarray
    frequencies: np.ndarray
    available: np.ndarray
    opening: np.ndarray
    folds: Folds
    fit_params: dict[str, Any]
    informative_gaps: np.ndarray | bool = False
    shares_steps: bool = True

    @property
    def n_rows(self) -> int:
        return self.X.shape[0]

    def original(self, rows: np.ndarray) -> np.ndarray:
        return rows % self.n_rows

    def error(self, rows: np.ndarray, shares: np.ndarray, values: np.ndarray) -> float:
        """Give the standard error of ``values @ shares``. Copies count as one row."""
        parts = (values - values @ shares) * shares
        return float(np.linalg.norm(np.bincount(self.original(rows), parts)))

    def with_copies(self) -> "TrainingSet":
        """Give folds in which no position is held out twice."""
        times, folds = np.zeros(self.n_rows, dtype=np.intp), []
        for train, test in self.folds:
            folds.append((train, test + self.n_rows * times[test]))
            times[test] += 1
        if times.max() == 1:
            return self
        rows = self.original(np.arange(self.n_rows * times.max()))
        cells = copy(self.cells)
        cells.values = cells.values[rows]
        by_row = "y", "truth", "weights", "frequencies", "available"
        copied = {name: getattr(self, name)[rows] for name in by_row}
        return replace(self, cells=cells, folds=folds, **copied)

    def without_repeats(self) -> "TrainingSet":
        """Keep each row in the first fold that holds it out."""
        folds = [(train, test[test < self.n_rows]) for train, test in self.folds]
        return replace(self, folds=[fold for fold in folds if len(fold[1])])

    @cached_property
    def answered(self) -> np.ndarray:
        """Where asking tells a row something, if only that there is a gap."""
        return self.available | self.informative_gaps

    @cached_property
    def paid_share(self) -> np.ndarray:
        """For each group, the share of such answers that are paid for."""
        shares = np.average(self.available, axis=0, weights=self.frequencies)
        return np.where(
            self.informative_gaps, np.maximum(shares, LEAST_PAID_SHARE), 1.0
        )

    def often_missing(self) -> np.ndarray:
        """Mark the groups with enough gaps to learn from, and no prerequisites."""
        often = (~self.available[self.usable]).sum(axis=0) >= INFORMATIVE_GAPS
        often[list(self.requirements.direct)] = False
        return often & self.available.any(axis=0)

    @cached_property
    def usable(self) -> np.ndarray:
        return np.flatnonzero(self.weights[: self.n_rows] > 0)

    @cached_property
    def held_out(self) -> np.ndarray:
        return np.concatenate([test for _, test in self.folds])

    @cached_property
    def outside_fold(self) -> np.ndarray:
        """The fold that holds each row out, or else its original; 0 if none does."""
        folds = np.full(len(self.y), -1)
        for fold, (_, test) in enumerate(self.folds):
            folds[test] = fold
        return np.where(
            folds < 0, np.resize(folds[: self.n_rows], len(folds)), folds
        ).clip(0)

    @cached_property
    def inside_fold(self) -> np.ndarray:
        """A fold that trains on each row; -1 if none does."""
        folds, following = np.full(len(self.y), -1), self.outside_fold + 1
        for fold, (train, _) in enumerate(self.folds):
            # Preferring the next fold keeps the mix of models the same.
            free = (folds[train] < 0) | (following[train] % len(self.folds) == fold)
            folds[train[free]] = fold
        return folds

    @cached_property
    def codes(self) -> np.ndarray:
        """Each row's class as a position; 0 throughout in regression."""
        return self.truth.argmax(axis=1) * isinstance(self.task, Classification)

    @cached_property
    def boost(self) -> np.ndarray:
        """How many times more often than its weight says each class is drawn."""
        n_classes = len(self.task.prior) if isinstance(self.task, Classification) else 1
        shares = np.bincount(self.codes, self.weights, n_classes)
        shares = np.where(shares > 0, shares / shares.sum(), 1.0)
        return np.clip(RARE_SHARE / len(shares) / shares, 1, MAX_BOOST)

    def draw(
        self, rows: np.ndarray, count: int, rng: np.random.Generator, boost: Any = None
    ) -> np.ndarray:
        """Draw from ``rows`` by weight and boost. ``1 / boost`` weighs them back."""
        boost = self.boost if boost is None else boost
        return rows[draw_rows(self.weights[rows] * boost[self.codes[rows]], count, rng)]

    def sample(
        self, rows: np.ndarray, limit: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give about ``limit`` of ``rows``, and how many rows each stands for.

        Each class gets an equal share of the places, and passes on what it cannot use.
        """
        if len(rows) <= limit:
            return rows, np.ones(len(rows))
        codes = self.codes[rows]
        counts = np.bincount(codes)
        kept: list[np.ndarray] = []
        stands_for = []
        by_size = [code for code in np.argsort(counts, kind="stable") if counts[code]]
        for at, code in enumerate(by_size):
            room = max((limit - sum(map(len, kept))) // (len(by_size) - at), 1)
            kept.append(rng.permutation(rows[codes == code])[:room])
            stands_for.append(np.full(len(kept[-1]), counts[code] / len(kept[-1])))
        shuffled = rng.permutation(sum(map(len, kept)))
        return np.concatenate(kept)[shuffled], np.concatenate(stands_for)[shuffled]


def draw_rows(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw positions in proportion to their weights, as evenly as possible."""
    order = rng.permutation(len(weights))
    totals = np.cumsum(weights[order])
    marks = (np.arange(count) + rng.random()) / max(count, 1) * totals[-1]
    drawn = np.minimum(np.searchsorted(totals, marks, side="right"), len(order) - 1)
    return rng.permutation(order[drawn])


def available_groups(
    cells: Cells, layout: FeatureLayout, chains: dict[int, list[int]], keeps_nan: Any
) -> np.ndarray:
    """Tell which groups each row can get: one cell is there, and its prerequisites."""
    present = ~np.isnan(cells.values) | keeps_nan
    available = np.column_stack([present[:, g].any(axis=1) for g in layout.groups])
    for group, chain in chains.items():
        available[:, group] &= available[:, chain].all(axis=1)
    return available


def opening_groups(layout: FeatureLayout, requirements: Requirements) -> np.ndarray:
    """Give the fixed groups, and then those that cost nothing and need nothing paid."""
    alone = layout.cost_of_masks(np.eye(layout.n_groups, dtype=bool))
    free = set(np.flatnonzero(alone == 0).tolist()) | layout.fixed
    ready = [g for g in sorted(free) if free.issuperset(requirements.chains.get(g, []))]
    return requirements.with_prerequisites([*sorted(layout.fixed), *ready])
