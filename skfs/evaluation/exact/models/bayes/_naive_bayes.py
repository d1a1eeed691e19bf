"""Naive Bayes, whose log-likelihoods add over columns."""

from typing import Any

import numpy as np

from ..._protocol import Changes, Declined, Fold
from ...metrics._metrics import Rows, check_scoring, mark_unsure
from ...metrics._softmax import EPS
from . import _gaussian_kernels as kernels
from ._bayes_base import CHUNK_CELLS, BayesModel, add_up


class GaussianBayesModel(BayesModel):
    """``GaussianNB``.

    With mean m and variance v of column j in class k, a subset S gives::

        log P(x, k) = log prior[k] - sum(log(2 pi s) + (x[j] - m)**2 / s for j in S) / 2
        s = v + var_smoothing * max(variance of all rows in column j for j in S)

    A change adds or subtracts its own terms, unless it moves the largest variance:
    then the whole sum is redone. The error bound allows for worst-case rounding in
    the estimator's means and variances. A left-out row is subtracted from those.
    """

    name = "gaussian_nb"

    @staticmethod
    def check(estimator: Any, scoring: str, *, weighted: bool, sparse: bool) -> None:
        check_scoring(scoring, classifier=True)
        if sparse:
            raise Declined("GaussianNB does not take sparse input")

    def __init__(self, estimator: Any, scoring: str, fold: Fold) -> None:
        if fold.eps > np.finfo(np.float32).eps:
            raise Declined("the data are less precise than float32")
        super().__init__(scoring, fold, fold.eps, estimator.priors)
        if abs(np.exp(self._log_prior).sum() - 1) > 1e-6:
            raise Declined("the priors do not sum to one")
        self._X = fold.X_train
        self._test_cells = np.ascontiguousarray(fold.X_test.T)
        self._var_smoothing = float(estimator.var_smoothing)
        self._eps = float(fold.eps)
        with np.errstate(over="ignore", invalid="ignore"):
            self._moments = self._find_moments(weighted=fold.train_weight is not None)
            self._least = self._find_least_variances()

    def _find_moments(self, weighted: bool) -> np.ndarray:
        X, y, n_rows = self._X, self._y, len(self._y)
        by_class = kernels.class_moments(X, y, self._weight, self._mass)
        overall = kernels.class_moments(  # the smoothing ignores weights
            X, np.zeros_like(y), np.ones(n_rows), np.array([float(n_rows)])
        )
        means, variances = np.concatenate([by_class, overall], axis=1)
        counts = np.append(np.bincount(y), n_rows)[:, None]
        rounding = (counts + 32) * (self._eps + EPS) / 2
        size = np.abs(means) + np.sqrt(variances)
        mean_errors = rounding * size
        if self._eps > EPS and not weighted:  # small whole numbers add up exactly
            whole = (np.rint(X) == X).all(axis=0) & (counts * size * self._eps < 1)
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
        joint, chosen, unsure = kernels.log_joint(
            self._test_cells,
            self._moments,
            self._least,
            self._log_prior,
            self._prior_error,
            self._var_smoothing,
            self._eps,
            base,
            *changes,
            self._metric.counted,
        )
        if not self._metric.counted:
            keys = self._row_keys(base, changes)
            return self._metric.of_log_joint(joint[0], joint[1], rows, keys)
        answer = self._metric.of_choices(chosen, rows)
        return mark_unsure(answer, unsure) if unsure.any() else answer

    def _left_out_likelihoods(
        self, base: np.ndarray, changes: Changes, rows: np.ndarray
    ) -> Any:
        return kernels.left_out_log_joint(
            self._X,
            self._y,
            rows,
            self._mass,
            self._moments,
            self._least,
            self._var_smoothing,
            self._eps,
            base,
            *changes,
        )


class _CountingBayesModel(BayesModel):
    """Naive Bayes on a table of counts, with a place for each column's categories.

    Subclasses set ``_test_cells`` to the test rows' places, and call ``_tabulate``.
    """

    @staticmethod
    def check(estimator: Any, scoring: str, *, weighted: bool, sparse: bool) -> None:
        check_scoring(scoring, classifier=True)
        if np.ndim(estimator.alpha):
            raise Declined("alpha is an array")

    def __init__(self, estimator: Any, scoring: str, fold: Fold) -> None:
        super().__init__(
            scoring, fold, EPS, estimator.class_prior, not estimator.fit_prior
        )
        alpha = float(estimator.alpha)
        self._alpha = alpha if estimator.force_alpha else max(alpha, 1e-10)
        self._n_summed = 0 if fold.train_weight is None else len(self._y)
        # Places at which a left-out row would make ``predict`` fail.
        self._fatal_places = np.empty(0, np.intp)

    def _tabulate(self, counts: np.ndarray, n_categories: np.ndarray) -> None:
        """Take counts, (n_classes, n_places), and each column's number of categories.

        That number is NaN for a column on which the estimator may fail.
        """
        self._counts = counts
        self._pseudo_counts = self._alpha * n_categories[:, None, None]
        with np.errstate(divide="ignore"):
            self._log_counts = np.log(counts + self._alpha)
        self._log_totals = np.log(self._mass[:, None] + self._pseudo_counts)

    def _term_errors(self, columns: np.ndarray, left_out: bool) -> np.ndarray:
        """Bound the error in any one term: (n_columns, n_classes, 1)."""
        size = np.abs(self._log_totals[columns]) + np.abs(np.log(self._alpha))
        return 2 * EPS * (2 * size + self._n_summed + 8)

    def _errors(self, base: np.ndarray, changes: Changes, left_out: bool) -> np.ndarray:
        # A removed term has been rounded too, so it counts like an added one.
        as_added = changes._replace(adds=np.ones_like(changes.adds))
        errors = add_up(lambda j: self._term_errors(j, left_out), base, as_added)
        return errors * (len(base) + np.diff(changes.offsets)[:, None, None] + 2)

    def _answer(self, base: np.ndarray, changes: Changes, rows: Rows) -> np.ndarray:
        def terms(columns: np.ndarray) -> np.ndarray:
            logs = self._log_counts.take(self._test_cells[columns], axis=1)
            return logs.transpose(1, 0, 2) - self._log_totals[columns]

        with np.errstate(divide="ignore", invalid="ignore"):
            values = add_up(terms, base, changes) + self._log_prior[:, None]
            errors = self._errors(base, changes, left_out=False) + self._prior_error
        keys = self._row_keys(base, changes)
        return self._metric.of_log_joint(values, errors, rows, keys)

    def _left_out_likelihoods(
        self, base: np.ndarray, changes: Changes, rows: np.ndarray
    ) -> Any:
        own = self._metric.truth[:, rows]

        def terms(columns: np.ndarray) -> np.ndarray:
            places = self._test_cells[np.ix_(columns, rows)]
            counts = self._counts.take(places, axis=1).transpose(1, 0, 2) - own
            totals = self._mass[:, None] - own + self._pseudo_counts[columns]
            logs = np.log((counts + self._alpha) / totals)
            fatal = np.isin(places, self._fatal_places)
            return np.where(fatal[:, None], np.nan, logs)

        with np.errstate(divide="ignore", invalid="ignore"):
            errors = self._errors(base, changes, left_out=True)
            return add_up(terms, base, changes), errors


class BernoulliBayesModel(_CountingBayesModel):
    """``BernoulliNB``.

    If class k has weight N, of which n lies on the same side of ``binarize`` as x[j]::

        log P(x, k) = log prior[k] + sum(log((n + alpha) / (N + 2 alpha)) for j in S)

    A left-out row takes one from its own class's n and N.
    """

    name = "bernoulli_nb"

    def __init__(self, estimator: Any, scoring: str, fold: Fold) -> None:
        super().__init__(estimator, scoring, fold)
        n_columns = fold.X_train.shape[1]
        threshold = estimator.binarize
        n_categories = np.full(n_columns, 2.0)
        for X in (fold.X_train, fold.X_test):
            if threshold is None:
                n_categories[((X != 0) & (X != 1)).any(axis=0)] = np.nan
            elif fold.eps > EPS:  # the estimator may round the threshold
                margin = fold.eps * threshold
                near = (threshold - margin < X) & (threshold + margin > X)
                n_categories[(near & (threshold != X)).any(axis=0)] = np.nan

        threshold = threshold or 0.0
        on = fold.X_train > threshold
        counts = np.empty((len(self._mass), n_columns, 2))
        for k, mass in enumerate(self._mass):
            members = self._y == k
            counts[k, :, 1] = np.einsum("i,ij->j", self._weight[members], on[members])
            counts[k, :, 0] = np.maximum(mass - counts[k, :, 1], 0)
        self._tabulate(counts.reshape(len(counts), -1), n_categories)
        places = (fold.X_test > threshold) + 2 * np.arange(n_columns, dtype=np.int32)
        self._test_cells = np.ascontiguousarray(places.T)

    def _term_errors(self, columns: np.ndarray, left_out: bool) -> np.ndarray:
        # The estimator takes log(1 - exp(log p)), which cancels as p nears one.
        off = np.maximum(self._counts.T[2 * columns, :, None] - left_out, 0)
        errors = super()._term_errors(columns, left_out)
        errors *= np.exp(self._log_totals[columns]) / (off + self._alpha)
        return np.where(errors < 0.1, errors, np.nan)

    def _row_keys(self, base: np.ndarray, changes: Changes) -> np.ndarray | None:
        # A matrix product may add three terms in a different order for each row.
        steps = np.where(changes.adds, 1, -1) * np.diff(changes.offsets)
        keys = super()._row_keys(base, changes)
        if keys is not None:
            keys[len(base) + steps > 2] = np.arange(keys.shape[1])
        return keys


class CategoricalBayesModel(_CountingBayesModel):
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
    def check(estimator: Any, scoring: str, *, weighted: bool, sparse: bool) -> None:
        _CountingBayesModel.check(estimator, scoring, weighted=weighted, sparse=sparse)
        if not isinstance(estimator.min_categories, int | np.signedinteger | None):
            raise Declined("min_categories is not a single integer")
        if sparse:
            raise Declined("CategoricalNB does not take sparse input")

    def __init__(self, estimator: Any, scoring: str, fold: Fold) -> None:
        super().__init__(estimator, scoring, fold)
        n_train, n_classes = len(self._y), len(self._mass)
        n_categories = np.empty(fold.X_train.shape[1])
        self._test_cells = np.empty(fold.X_test.shape[::-1], np.int32)
        tables, fatal, n_places = [], [], 0
        for j, pair in enumerate(zip(fold.X_train.T, fold.X_test.T, strict=True)):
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
        self._tabulate(np.concatenate(tables).T.copy(), n_categories)
        self._fatal_places = np.array(fatal, np.intp)
