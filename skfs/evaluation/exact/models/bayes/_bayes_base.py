"""What the naive Bayes models share: priors, and sums over columns."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..._chunks import in_chunks
from ..._protocol import Changes, Declined, Fold
from ...metrics import Scoring
from ...metrics._metrics import (
    EVERY_ROW,
    ClassificationMetric,
    Rows,
    check_scoring,
    mark_unsure,
)
from ...metrics._softmax import EPS

CHUNK_CELLS = 2**14  # larger work arrays cost more in page faults than they save


def _blocks(columns: np.ndarray, cells_each: int) -> Iterator[np.ndarray]:
    step = max(CHUNK_CELLS // max(cells_each, 1), 1)
    return (columns[start : start + step] for start in range(0, len(columns), step))


def add_up(
    terms: Callable[[np.ndarray], np.ndarray], base: np.ndarray, changes: Changes
) -> np.ndarray:
    """Sum ``terms(columns)``, whose first axis is the column, over changed subsets."""
    total = terms(base[:0]).sum(axis=0)
    for block in _blocks(base, total.size):
        total += terms(block).sum(axis=0)
    sizes = np.diff(changes.offsets)
    single = sizes == 1
    sums = np.zeros((len(sizes), *total.shape), total.dtype)
    sums[single] = terms(changes.columns[changes.offsets[:-1][single]])
    for c in np.flatnonzero(sizes > 1):
        moved = changes.columns[changes.offsets[c] : changes.offsets[c + 1]]
        for block in _blocks(moved, total.size):
            sums[c] += terms(block).sum(axis=0)
    if not changes.adds.all():
        sums[~changes.adds] *= -1
    sums += total
    return sums


def add_up_moved(table: np.ndarray, base: np.ndarray, changes: Changes) -> np.ndarray:
    """Sum a table's rows over the base and each change, even one that removes."""
    as_added = changes._replace(adds=np.ones_like(changes.adds))
    return add_up(table.__getitem__, base, as_added)


def add_up_errors(errors: np.ndarray, base: np.ndarray, changes: Changes) -> np.ndarray:
    """Bound the error of ``add_up``, from that of each column's term.

    A removed term has been rounded too, so it counts like an added one.
    """
    sums = add_up_moved(errors, base, changes)
    return (sums.T * (len(base) + np.diff(changes.offsets) + 2)).T


def fingerprints(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Hash each cell with its column to 64 bits, so that sums tell rows apart."""
    bits = (values + 0.0).view(np.uint64)  # as float64, and with -0.0 made 0.0
    bits += (columns[:, None] + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(31)
        bits *= np.uint64(multiplier)
    return (bits ^ (bits >> np.uint64(31))).view(np.int64)


class BayesModel:
    """Class priors, and the way from joint log-likelihoods to answers."""

    # (n_columns, n_test): rows that agree here on a subset get the same probabilities
    _test_cells: np.ndarray

    def __init__(
        self,
        scoring: Scoring,
        fold: Fold,
        eps: float,
        priors: Any,
        uniform: bool = False,
    ) -> None:
        self._metric = metric = ClassificationMetric(scoring, fold, eps)
        self._y = np.searchsorted(metric.trained, fold.y_train)
        self._weight = np.ones(len(self._y))
        if fold.train_weight is not None:
            self._weight = np.array(fold.train_weight, dtype=np.float64)
        self._mass = np.bincount(self._y, self._weight)
        if not (self._weight.min() >= 0 and self._mass.min() > 1e-7):
            raise Declined("Weights are negative, or a class has none.")

        self._priors_given = priors is not None
        self._priors_fitted = priors is None and not uniform
        if priors is None:
            priors = np.ones(len(self._mass)) if uniform else self._mass
            priors = priors / priors.sum()
        priors = np.asarray(priors)
        if priors.dtype != np.float64 or priors.shape != self._mass.shape:
            raise Declined("The priors are not one float64 for each class of a fold.")
        if not priors.min() > 1e-30:
            raise Declined("A class has a prior of zero. Make it positive.")
        self._log_prior = np.log(priors)
        n_summed = 0 if fold.train_weight is None else len(self._y)
        size = np.abs(self._log_prior).max() + np.abs(np.log(self._mass)).max()
        self._prior_error = float(2 * eps * (n_summed + 8 + 4 * size))

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._in_chunks(base, changes, None)

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._in_chunks(base, changes, EVERY_ROW)

    def _in_chunks(self, base: np.ndarray, changes: Changes, rows: Rows) -> np.ndarray:
        return in_chunks(
            lambda part: self._answer(base, part, rows),
            changes,
            self._chunk_cells() // self._metric.truth.size,
        )

    def _chunk_cells(self) -> int:
        return CHUNK_CELLS * (4 if self._metric.counted else 1)

    def _row_keys(self, base: np.ndarray, changes: Changes) -> np.ndarray | None:
        """Give keys, (n_changes, n_test), that are equal where rows must tie."""
        if not self._metric.ranked:
            return None
        return add_up(lambda j: fingerprints(self._test_cells[j], j), base, changes)

    def _answer(self, base: np.ndarray, changes: Changes, rows: Rows) -> np.ndarray:
        raise NotImplementedError


class LeavesOneOut(BayesModel):
    """Leaves single rows out, by subtracting them from their class."""

    def left_out_losses(
        self, base: np.ndarray, changes: Changes, rows: np.ndarray
    ) -> np.ndarray:
        own = self._metric.truth[:, rows]
        log_prior = self._log_prior[:, None]
        if self._priors_fitted:
            counts = np.maximum(self._mass[:, None] - own, 1)
            log_prior = np.log(counts / (len(self._y) - 1))

        likelihoods = self._left_out_likelihoods(base, rows)

        def answer(part: Changes) -> np.ndarray:
            values, errors = likelihoods(part)
            errors = errors + self._prior_error
            return self._metric.of_log_joint(values + log_prior, errors, rows)

        losses = in_chunks(answer, changes, CHUNK_CELLS // max(own.size, 1))
        alone = self._mass[self._y[rows]] == 1  # the fit never sees this row's class
        if self._metric.counted and not self._priors_given:
            losses[:, np.isfinite(losses[0]) & alone] = 1
        elif alone.any():
            mark_unsure(losses.transpose(0, 2, 1), alone)
        return losses

    def _left_out_likelihoods(
        self, base: np.ndarray, rows: np.ndarray
    ) -> Callable[[Changes], Any]:
        """Give a function from changes to values and errors that broadcast to them.

        The values are (n_changes, n_classes, n_rows).
        """
        raise NotImplementedError


class SmoothedBayesModel(BayesModel):
    """Naive Bayes that counts, and adds ``alpha`` to each count."""

    @staticmethod
    def check(
        estimator: Any, scoring: Scoring, *, weighted: bool, sparse: bool
    ) -> None:
        check_scoring(scoring, classifier=True)
        if np.ndim(estimator.alpha):
            raise Declined(
                f"{type(estimator).__name__} has an alpha for each column. Give it one "
                "for all."
            )

    def __init__(self, estimator: Any, scoring: Scoring, fold: Fold) -> None:
        super().__init__(
            scoring, fold, EPS, estimator.class_prior, not estimator.fit_prior
        )
        alpha = float(estimator.alpha)
        self._alpha = alpha if estimator.force_alpha else max(alpha, 1e-10)
        self._n_summed = 0 if fold.train_weight is None else len(self._y)
