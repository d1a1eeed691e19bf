"""Naive Bayes on normal distributions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._protocol import Changes, Declined, Fold
from ...metrics import Scoring
from ...metrics._metrics import Rows, check_scoring, mark_unsure
from ...metrics._softmax import EPS
from .._blocks import EVERY_COLUMN, row_blocks, transposed
from . import _gaussian_kernels as kernels
from ._bayes_base import CHUNK_CELLS, LeavesOneOut


class GaussianBayesModel(LeavesOneOut):
    """``GaussianNB``.

    With mean m and variance v of column j in class k, a subset S gives::

        log P(x, k) = log prior[k] - sum(log(2 pi s) + (x[j] - m)**2 / s for j in S) / 2
        s = v + var_smoothing * max(variance of all rows in column j for j in S)

    A change adds or subtracts its own terms, unless it moves the largest variance:
    then the whole sum is redone. The error bound allows for worst-case rounding in
    the estimator's means and variances. A left-out row is subtracted from those.
    """

    name = "gaussian_nb"
    takes_views = True

    @staticmethod
    def check(
        estimator: Any, scoring: Scoring, *, weighted: bool, sparse: bool
    ) -> None:
        check_scoring(scoring, classifier=True)
        if sparse:
            raise Declined("GaussianNB takes no sparse input. Make it dense.")

    def __init__(self, estimator: Any, scoring: Scoring, fold: Fold) -> None:
        if fold.eps > np.finfo(np.float32).eps:
            raise Declined("The data are less precise than float32. Convert them.")
        super().__init__(scoring, fold, fold.eps, estimator.priors)
        if abs(np.exp(self._log_prior).sum() - 1) > 1e-6:
            raise Declined("The priors do not sum to one.")
        self._X = fold.X_train
        self._test_cells = transposed(
            fold.X_test, EVERY_COLUMN, np.zeros(self._X.shape[1])
        )
        self._var_smoothing = float(estimator.var_smoothing)
        self._eps = float(fold.eps)
        with np.errstate(over="ignore", invalid="ignore"):
            self._moments = self._find_moments(weighted=fold.train_weight is not None)
            self._least = self._find_least_variances()

    def _find_moments(self, weighted: bool) -> np.ndarray:
        y, n_rows = self._y, len(self._y)
        moments = np.zeros((2, len(self._mass) + 1, self._X.shape[1]))
        integers = np.ones(self._X.shape[1], dtype=bool)
        for order in (0, 1):
            for rows, block in row_blocks(self._X):
                share = self._weight[rows] / self._mass[y[rows]]
                block = np.ascontiguousarray(block)
                kernels.add_moments(block, y[rows], share, 1 / n_rows, order, moments)
                if order and self._eps > EPS:
                    integers &= (np.rint(block) == block).all(axis=0)
        means, variances = moments
        counts = np.append(np.bincount(y), n_rows)[:, None]
        rounding = (counts + 32) * (self._eps + EPS) / 2
        size = np.abs(means) + np.sqrt(variances)
        mean_errors = rounding * size
        if self._eps > EPS and not weighted:  # small whole numbers add up exactly
            whole = integers & (counts * size * self._eps < 1)
            mean_errors[whole] = ((self._eps + (counts + 32) * EPS) * size)[whole]
        variance_errors = rounding * variances + 2 * mean_errors**2
        return np.stack([means, variances, mean_errors, variance_errors], axis=-1)

    def _find_least_variances(self) -> np.ndarray:
        """Give the variances below which the estimator may underflow or overflow."""
        limits = np.finfo(np.float64 if self._eps == EPS else np.float32)
        mean, variance = self._moments[-1, :, :2].T
        reach = np.maximum(self._test_cells.max(axis=1), -self._test_cells.min(axis=1))
        squares = 8 * (reach**2 + mean**2 + len(self._y) * variance)
        room = float(limits.max) / (len(mean) + max(len(self._y), self._mass.sum()))
        least = np.maximum(squares / room, float(limits.tiny) / self._eps)
        return np.where(squares * max(self._var_smoothing, 1) < room, least, np.inf)

    def _chunk_cells(self) -> int:
        return CHUNK_CELLS * (64 if self._metric.counted else 1)  # choices are small

    def _answer(self, base: np.ndarray, changes: Changes, rows: Rows) -> np.ndarray:
        counted, shape = self._metric.counted, self._metric.truth.shape
        joint = np.empty((2, 1 if counted else len(changes.adds), *shape))
        chosen = np.empty((3, len(changes.adds) if counted else 0, *shape), bool)
        unsure = kernels.log_joint(
            self._test_cells,
            self._moments,
            self._least,
            self._log_prior,
            self._prior_error,
            self._var_smoothing,
            self._eps,
            base,
            *changes,
            joint,
            chosen,
        )
        if not counted:
            keys = self._row_keys(base, changes)
            return self._metric.of_log_joint(joint[0], joint[1], rows, keys)
        answer = self._metric.of_choices(chosen, rows)
        return mark_unsure(answer, unsure) if unsure.any() else answer

    def _left_out_likelihoods(
        self, base: np.ndarray, rows: np.ndarray
    ) -> Callable[[Changes], Any]:
        X, y = np.ascontiguousarray(self._X[rows]), self._y[rows]
        return lambda changes: kernels.left_out_log_joint(
            X,
            y,
            self._mass,
            self._moments,
            self._least,
            self._var_smoothing,
            self._eps,
            base,
            *changes,
        )
