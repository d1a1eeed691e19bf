"""Naive Bayes on categories."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._chunks import checkpoint
from ..._protocol import Changes, Declined, Fold
from ...metrics import Scoring
from ...metrics._metrics import Rows
from ...metrics._softmax import EPS
from ._bayes_base import LeavesOneOut, SmoothedBayesModel, add_up, add_up_errors


class CategoricalBayesModel(LeavesOneOut, SmoothedBayesModel):
    """``CategoricalNB``.

    If column j has c categories, and class k has weight N, of which n is in the
    category of x[j]::

        log P(x, k) = log prior[k] + sum(log((n + alpha) / (N + c alpha)) for j in S)

    A left-out row takes one from its own class's n and N. The estimator fails on a
    negative category, or one above all that it was trained on, and so no answer is
    given for such columns.
    """

    name = "categorical_nb"

    @staticmethod
    def check(
        estimator: Any, scoring: Scoring, *, weighted: bool, sparse: bool
    ) -> None:
        SmoothedBayesModel.check(estimator, scoring, weighted=weighted, sparse=sparse)
        if not isinstance(estimator.min_categories, int | np.signedinteger | None):
            raise Declined(
                "CategoricalNB has min_categories for each column. Give it one for all."
            )
        if sparse:
            raise Declined("CategoricalNB takes no sparse input. Make it dense.")

    def __init__(self, estimator: Any, scoring: Scoring, fold: Fold) -> None:
        super().__init__(estimator, scoring, fold)
        n_train, n_classes = len(self._y), len(self._mass)
        n_categories = np.empty(fold.X_train.shape[1])
        self._test_cells = np.empty(fold.X_test.shape[::-1], np.int32)
        tables, fatal, n_places = [], [], 0
        for j, pair in enumerate(zip(fold.X_train.T, fold.X_test.T, strict=True)):
            checkpoint()
            cells = np.trunc(np.concatenate(pair))
            categories, places = np.unique(cells, return_inverse=True)
            top = cells[:n_train].max()
            n_categories[j] = max(top + 1, estimator.min_categories or 1)
            if not 0 <= categories[0] <= categories[-1] < n_categories[j] < 1e7:
                n_categories[j] = np.nan
            pairs = places[:n_train] * n_classes + self._y
            table = np.bincount(pairs, self._weight, len(categories) * n_classes)
            tables.append(table.reshape(-1, n_classes))
            self._test_cells[j] = n_places + places[n_train:]
            n_places += len(categories)
            alone = tables[-1][-1].sum() == 1
            if alone and top >= (estimator.min_categories or 0):
                fatal.append(n_places - 1)
        self._counts = np.concatenate(tables).T.copy()  # (n_classes, n_places)
        self._pseudo_counts = self._alpha * n_categories[:, None, None]
        with np.errstate(divide="ignore"):
            self._log_counts = np.log(self._counts + self._alpha)
            self._log_totals = np.log(self._mass[:, None] + self._pseudo_counts)
            size = np.abs(self._log_totals) + np.abs(np.log(self._alpha))
        self._log_errors = 2 * EPS * (2 * size + self._n_summed + 8)
        # Places at which a left-out row would make ``predict`` fail.
        self._fatal_places = np.array(fatal, np.intp)

    def _answer(self, base: np.ndarray, changes: Changes, rows: Rows) -> np.ndarray:
        def terms(columns: np.ndarray) -> np.ndarray:
            logs = self._log_counts.take(self._test_cells[columns], axis=1)
            return logs.transpose(1, 0, 2) - self._log_totals[columns]

        with np.errstate(divide="ignore", invalid="ignore"):
            values = add_up(terms, base, changes) + self._log_prior[:, None]
            errors = add_up_errors(self._log_errors, base, changes) + self._prior_error
        keys = self._row_keys(base, changes)
        return self._metric.of_log_joint(values, errors, rows, keys)

    def _left_out_likelihoods(
        self, base: np.ndarray, rows: np.ndarray
    ) -> Callable[[Changes], Any]:
        own = self._metric.truth[:, rows]

        def terms(columns: np.ndarray) -> np.ndarray:
            places = self._test_cells[np.ix_(columns, rows)]
            counts = self._counts.take(places, axis=1).transpose(1, 0, 2) - own
            totals = self._mass[:, None] - own + self._pseudo_counts[columns]
            logs = np.log((counts + self._alpha) / totals)
            fatal = np.isin(places, self._fatal_places)
            return np.where(fatal[:, None], np.nan, logs)

        def likelihoods(changes: Changes) -> tuple[np.ndarray, np.ndarray]:
            with np.errstate(divide="ignore", invalid="ignore"):
                errors = add_up_errors(self._log_errors, base, changes)
                return add_up(terms, base, changes), errors

        return likelihoods
