"""The lasso and the elastic net without calling scikit-learn's ``fit``."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._chunks import in_chunks
from ..._protocol import Changes, Declined, Fold, no_answer
from ...metrics._metrics import (
    EVERY_ROW,
    RegressionMetric,
    Rows,
    check_scoring,
)
from .._blocks import EVERY_COLUMN, Columns, centred_blocks, column_means, transposed
from .._changes import list_members
from ._model import RESPONSE_CELLS, row_shares
from ._objective import Subsets, respond
from ._windows import renumber
from .solvers._coordinate_descent import Descent, descend, squared_errors

_EPS = float(np.finfo(np.float64).eps)
_LARGEST = 1e100, 1e12  # sums of squares may overflow beyond: in float64, in float32
_MOST_COLUMNS = 1024  # of a matrix of products: 8 MB
_WINDOW_COLUMNS = 64  # few enough that the products of other pairs cost little
_PIECE_PRODUCTS = 2**29  # if every subset of a piece ran to max_iter


class _Moments(NamedTuple):
    """Some columns and, last, y; centred on their training means for an intercept."""

    means: np.ndarray
    sizes: np.ndarray  # what their rounding goes by
    train: np.ndarray  # mean products
    test: np.ndarray | None  # likewise, if the score follows from them


class LassoModel:
    """``Lasso`` or ``ElasticNet`` on one fold.

    The estimator minimises half the weighted mean squared error plus
    ``alpha (l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2)``. Its steps depend on the
    rows only through the columns' mean products, so a retraced sweep of k columns
    costs k^2 in place of k times the number of rows.
    """

    name = "lasso"
    takes_views = takes_inverse = True

    @staticmethod
    def check(estimator: Any, scoring: Any, *, weighted: bool, sparse: bool) -> None:
        check_scoring(scoring, classifier=False)
        if not estimator.alpha * estimator.l1_ratio > 0:
            raise Declined(
                "With no L1 penalty, coordinate descent has no dependable stopping "
                "rule. Use Ridge or LinearRegression."
            )
        if estimator.selection != "cyclic":
            raise Declined(
                "With selection='random', the solver may stop far from the optimum. "
                "Use 'cyclic'."
            )
        if not isinstance(estimator.precompute, bool | np.bool_):
            raise Declined("A precomputed Gram matrix fits no subset. Leave it out.")

    def __init__(self, estimator: Any, scoring: Any, fold: Fold) -> None:
        self._fold, self._intercept = fold, bool(estimator.fit_intercept)
        self._metric = RegressionMetric(scoring, fold)
        n_rows, n_columns = fold.X_train.shape
        row_shares(fold.train_weight, n_rows)  # declines unusable weights
        self._descent = Descent(
            float(estimator.alpha * estimator.l1_ratio),
            float(estimator.alpha * (1 - estimator.l1_ratio)),
            bool(estimator.positive),
            float(estimator.tol),
            int(estimator.max_iter),
            rounding=16 * fold.eps + _EPS * n_rows,
        )
        self._whole = None
        if n_columns <= min(max(n_rows, 4 * _WINDOW_COLUMNS), _MOST_COLUMNS):
            with np.errstate(all="ignore"):
                self._whole = self._moments(EVERY_COLUMN)
            self._fold = replace(fold, X_train=None)  # which need not be kept

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._answer(base, changes, None, ())

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._answer(base, changes, EVERY_ROW, (len(self._fold.y_test),))

    def _answer(
        self, base: np.ndarray, changes: Changes, rows: Rows, shape: tuple[int, ...]
    ) -> np.ndarray:
        most_added = int((np.diff(changes.offsets) * changes.adds).max(initial=0))
        width = len(base) + most_added
        if width > _MOST_COLUMNS or not len(changes.adds):
            return no_answer(len(changes.adds), *shape)
        most = _PIECE_PRODUCTS // ((width + 8) ** 2 * self._descent.max_iter)
        if rows is not None or not self._metric.squared:
            most = min(most, RESPONSE_CELLS // len(self._fold.y_test))
        if self._whole is None and most_added:
            most = min(most, max(_WINDOW_COLUMNS, len(base)) // most_added)
        with np.errstate(all="ignore"):
            return in_chunks(lambda part: self._solve(base, part, rows), changes, most)

    def _solve(self, base: np.ndarray, changes: Changes, rows: Rows) -> np.ndarray:
        by_moments = rows is None and self._metric.squared
        moments = self._whole
        if moments is None or not by_moments:
            seen, base, changes = renumber(base, changes)
            moments = self._moments(seen) if moments is None else _cut(moments, seen)
        means, sizes, train, test = moments
        members, counts = list_members(base, changes)
        coef, errors = descend(self._descent, train, sizes, members, counts)
        rounding = self._descent.rounding
        shifts = rounding * (sizes[-1] + (np.abs(coef) * sizes[members]).sum(axis=1))
        errors += rounding * np.abs(coef)
        if by_moments:
            assert test is not None
            losses = squared_errors(test, members, coef, errors, shifts)
            return self._metric.of_mean_losses(losses)

        X = transposed(self._fold.X_test, seen, means[:-1])
        subsets = Subsets(X[None], members, counts)
        levels = np.full(len(coef), means[-1])
        values = respond(
            subsets, 1.0, np.column_stack([levels, coef])[..., None], False
        )
        errors = respond(
            subsets, 1.0, np.column_stack([shifts, errors])[..., None], True
        )
        return self._metric.of_predictions(values[:, 0], errors[:, 0], rows)

    def _moments(self, columns: Columns) -> _Moments:
        fold = self._fold
        X, y, weight = fold.X_train, fold.y_train, fold.train_weight
        means = np.append(column_means(X, columns, weight), np.average(y, 0, weight))
        means *= self._intercept
        train, test = _products(X, columns, y, weight, means), None
        if self._metric.squared:
            test = _products(fold.X_test, columns, fold.y_test, fold.test_weight, means)
        deviations = np.sqrt(train.diagonal())
        sizes = deviations + np.abs(means)
        if fold.sparse:  # such columns are not centred, so their products cancel
            sizes += np.where(means, means**2 / deviations, 0)
        sizes[sizes > _LARGEST[fold.eps > 1e-10]] = np.inf
        return _Moments(means, sizes, train, test)


def _cut(moments: _Moments, columns: np.ndarray) -> _Moments:
    kept = np.append(columns, -1)
    train = moments.train[np.ix_(kept, kept)]
    return _Moments(moments.means[kept], moments.sizes[kept], train, None)


def _products(
    X: Any,
    columns: Columns,
    y: np.ndarray,
    weight: np.ndarray | None,
    means: np.ndarray,
) -> np.ndarray:
    """Give the weighted mean products of the columns and y, less their ``means``."""
    products = np.zeros((len(means), len(means)))
    y = (y - means[-1]) * (1 if weight is None else np.sqrt(weight))
    for rows, block in centred_blocks(X, columns, means[:-1], weight):
        products[:-1, :-1] += block.T @ block
        products[-1, :-1] += y[rows] @ block
    products[:, -1] = np.append(products[-1, :-1], y @ y)
    return products / (len(y) if weight is None else weight.sum())
