"""Nearest neighbours, whose distances add over columns."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from ..._chunks import checkpoint, in_chunks
from ..._protocol import Changes, Declined, Fold, no_answer
from ...metrics._metrics import (
    EVERY_ROW,
    ClassificationMetric,
    RegressionMetric,
    Rows,
    check_scoring,
    mark_unsure,
)
from ...metrics._softmax import EPS, normalize
from .._changes import changed_subsets, select, subset_sizes, sum_by_change
from ._kernels import combine, search
from ._tree import build_tree, query_tree, tree_is_retraced

_POWERS = {"euclidean": 2, "l2": 2, "manhattan": 1, "cityblock": 1, "l1": 1}
_MOST_NEIGHBORS = 128  # beyond this our insertion costs more than the estimator's heap
_MOST_TREE_COLUMNS = 15  # beyond this algorithm="auto" means brute force
_CHUNK_CELLS = 2**17
_LEAST_MARGIN = 1e-10
_SMALL_SUBSET = 3  # up to this, rows often tie, and a tree costs no more than a pass
_MANY_DOUBTS = 0.02  # of the queries; with more, a refit is likely to be needed
_FEW_DISTINCT = 0.75  # of the rows
_TERMS_A_CALL = 2**27  # about a tenth of a second, so that a search can be stopped


def _power(estimator: Any) -> int:
    metric = estimator.metric if isinstance(estimator.metric, str) else None
    power = estimator.p if metric == "minkowski" else _POWERS.get(metric or "")
    if power not in (1, 2) or estimator.metric_params:
        raise Declined(
            "Only plain Euclidean and Manhattan distances are covered. Use one of "
            "those, with no metric_params."
        )
    return int(power)


def _in_doubt(bounds: np.ndarray) -> np.ndarray:
    """Mark, for each change, the queries to which ties matter."""
    gaps = bounds[2] - bounds[1] > 1e-4 * np.abs(bounds[0])  # far beyond rounding
    return gaps.any(axis=1)


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Do much as ``np.unique`` with its inverse, but sooner. A repeat may remain."""
    order = np.argsort(rows @ np.sqrt(np.arange(rows.shape[1]) + np.pi))
    rows, places = rows[order], np.empty(len(rows), np.intp)
    fresh = np.append(True, (rows[1:] != rows[:-1]).any(axis=1))
    places[order] = fresh.cumsum() - 1
    return rows[fresh], places


class NeighborsModel:
    """``KNeighborsClassifier`` and ``KNeighborsRegressor``.

    On a subset S, row t lies at ``D(t) = sum(abs(x[j] - X[t, j]) ** p for j in S)``
    from a query x. The k rows of least D vote, each with weight 1 or ``D ** (-1 / p)``.

    A change adds or subtracts its own terms. For each query, the rows are put in order
    once, by the least D that any change could give them. Each change then reads along
    that order until it passes its own k-th distance. A left-out row is passed over.

    Which of several equally distant rows the estimator takes is not specified, so the
    bounds cover every choice. They have no width where all choices give one answer.
    For small subsets, and where ties abound, its k-d tree is retraced instead, which
    settles the choice.
    """

    name = "neighbors"
    takes_inverse, interprets = True, False

    @staticmethod
    def check(estimator: Any, scoring: str, *, weighted: bool, sparse: bool) -> None:
        check_scoring(scoring, classifier=is_classifier(estimator))
        _power(estimator)
        if estimator.weights not in (None, "uniform", "distance"):
            raise Declined("weights is a function. Use 'uniform' or 'distance'.")
        if estimator.n_neighbors is None or estimator.n_neighbors > _MOST_NEIGHBORS:
            raise Declined(
                f"With n_neighbors={estimator.n_neighbors}, refitting is the faster "
                f"way. The exact engine takes up to {_MOST_NEIGHBORS}."
            )

    def __init__(self, estimator: Any, scoring: str, fold: Fold) -> None:
        self._k = int(estimator.n_neighbors)
        if fold.train_weight is not None:
            raise Declined("Nearest neighbours take no weights in fit. Leave them out.")
        if self._k > len(fold.y_train):
            raise Declined("A fold has fewer training rows than n_neighbors. Lower it.")
        if fold.eps > np.finfo(np.float32).eps:
            raise Declined("X is less precise than float32. Convert it to float64.")
        self._fold = fold
        self._power = _power(estimator)
        self._algorithm = "brute" if fold.sparse else estimator.algorithm
        if self._algorithm == "auto" and self._k >= (len(fold.y_train) - 1) // 2:
            self._algorithm = "brute"
        self._leaf_size = int(estimator.leaf_size)
        self._by_distance = estimator.weights == "distance"

        self._metric: ClassificationMetric | RegressionMetric
        if fold.classes is None:
            self._metric = RegressionMetric(scoring, fold)
            self._y, self._n_classes = np.array(fold.y_train), 0
        else:
            self._metric = metric = ClassificationMetric(scoring, fold, EPS)
            self._y = np.searchsorted(metric.trained, fold.y_train).astype(np.float64)
            self._n_classes = len(metric.trained)
        self._measure_columns()

    def _measure_columns(self) -> None:
        fold = self._fold
        low = np.minimum(fold.X_train.min(axis=0), fold.X_test.min(axis=0))
        high = np.maximum(fold.X_train.max(axis=0), fold.X_test.max(axis=0))
        reach = np.maximum(high, -low)
        if reach.max() > (1e100 if fold.eps == EPS else 1e15):
            raise Declined("Distances may overflow. Put a scaler before the estimator.")
        self._spans = (high - low) ** self._power
        self._norms = reach**self._power
        # Small whole numbers are added and multiplied without rounding.
        self._whole = (4 * self._norms.sum() * fold.eps < 1) and all(
            np.array_equal(np.rint(X), X) for X in (fold.X_test, fold.X_train)
        )

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._answer(base, changes, None)

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._answer(base, changes, EVERY_ROW)

    def left_out_losses(
        self, base: np.ndarray, changes: Changes, rows: np.ndarray
    ) -> np.ndarray:
        if self._k == len(self._y):
            return no_answer(len(changes.adds), len(rows))
        return self._answer(base, changes, rows)

    def _answer(self, base: np.ndarray, changes: Changes, rows: Rows) -> np.ndarray:
        left_out = rows if isinstance(rows, np.ndarray) else None
        n_queries = len(self._fold.y_test if left_out is None else left_out)

        def answer(part: Changes) -> np.ndarray:
            sizes = subset_sizes(base, part)
            has_tree = self._has_tree(base, part, sizes) & (left_out is None)
            crowded = has_tree.any() and self._rows_repeat(base)
            known = ~(has_tree & (crowded | (sizes <= _SMALL_SUBSET)))
            if left_out is None and not self._pass_pays(len(base), part, has_tree):
                known[:] = False
            bounds = self._pass(base, part, left_out, known, rows is None)
            doubts = np.ones((len(known), n_queries), dtype=bool)
            doubts[has_tree & known] = _in_doubt(bounds[:, has_tree & known])
            by_tree = has_tree & (doubts.mean(axis=1) > _MANY_DOUBTS)
            subsets = changed_subsets(base, select(part, by_tree))
            for c, columns in zip(np.flatnonzero(by_tree), subsets, strict=True):
                bounds[:, c][..., doubts[c]] = self._retrace(columns, doubts[c])
            known |= has_tree
            bounds[:, ~known] = 1
            return mark_unsure(self._score(bounds, rows), ~known)

        return in_chunks(answer, changes, self._chunk_size(n_queries))

    def _pass(
        self,
        base: np.ndarray,
        changes: Changes,
        left_out: np.ndarray | None,
        wanted: np.ndarray,
        may_give_up: bool,
    ) -> np.ndarray:
        """Bound the ``wanted`` changes together, and strike out those given up on."""
        X, queries = self._fold.X_train, self._fold.X_test
        own_rows = np.full(len(queries), -1)
        if left_out is not None:
            queries, own_rows = X[left_out], left_out.astype(np.intp)
        bounds = np.empty((3, len(wanted), max(self._n_classes, 1), len(queries)))
        if not wanted.any():
            return bounds
        base_cells = np.ascontiguousarray(X.take(base, axis=1).T)
        firsts = base[:0] if len(base) else changes.columns[changes.offsets[:-1]]
        first_cells = X.take(firsts, axis=1).T.copy()
        first_orders = np.argsort(first_cells, axis=1).astype(np.uint32)
        first_cells.sort(axis=1)
        margins = self._margins(base, changes)
        for part in self._slices(len(queries), len(base) + len(changes.columns)):
            bounds[..., part] = search(
                X,
                self._y,
                queries[part],
                own_rows[part],
                base,
                base_cells,
                float(self._spans[base].sum()),
                np.searchsorted(base, changes.columns),
                first_orders,
                first_cells,
                *changes,
                *margins,
                (self._k + 8) * self._fold.eps,
                self._k,
                self._power == 2,
                self._by_distance,
                self._n_classes,
                wanted,
                may_give_up,
            )
        return bounds

    def _slices(self, n_queries: int, n_columns: int) -> Iterator[slice]:
        """Cut the queries into short calls, if each meets every row in every column."""
        step = max(_TERMS_A_CALL // (len(self._y) * (n_columns + 8)), 1)
        for start in range(0, n_queries, step):
            checkpoint()
            yield slice(start, start + step)

    def _has_tree(
        self, base: np.ndarray, changes: Changes, sizes: np.ndarray
    ) -> np.ndarray:
        """Mark the changes that get a k-d tree, on cells known to the last bit."""
        most = {"auto": _MOST_TREE_COLUMNS, "kd_tree": np.inf}.get(self._algorithm, 0)
        # With leaves of one row the real tree has nodes that hold none.
        marked, inexact = (sizes <= most) & (self._leaf_size > 1), self._fold.inexact
        if inexact is not None:
            moved = np.where(changes.adds, 1, -1) * sum_by_change(inexact, changes)
            marked &= inexact[base].sum() + moved == 0
        return marked & (marked.any() and tree_is_retraced())

    def _rows_repeat(self, base: np.ndarray) -> bool:
        """Tell whether many rows are equal on the base, so that a pass meets crowds."""
        X = self._fold.X_train[:, base]
        return len(base) > 0 and len(_distinct(X)[0]) < _FEW_DISTINCT * len(X)

    @cached_property
    def _alone(self) -> tuple[np.ndarray, np.ndarray]:
        fold = self._fold
        return (fold.X_train, fold.X_test) if fold.alone is None else fold.alone()

    def _retrace(self, columns: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Give one change's bounds for some queries, by the real tree's neighbours."""
        fold = self._fold
        X, queries = self._alone if len(columns) == 1 else (fold.X_train, fold.X_test)
        tree = build_tree(np.ascontiguousarray(X.T[columns]), self._leaf_size)
        queries, places = _distinct(queries[np.ix_(wanted, columns)])
        bounds = np.empty((3, max(self._n_classes, 1), len(queries)))
        for part in self._slices(len(queries), len(columns)):
            distances, rows = query_tree(tree, queries[part], self._k, self._power)
            bounds[..., part] = combine(
                distances,
                self._y[rows],
                _LEAST_MARGIN + 2 * (self._k + 4) * fold.eps,
                (self._k + 8) * fold.eps,
                self._power == 2,
                self._by_distance,
                self._n_classes,
            )
        return bounds[..., places]

    def _chunk_size(self, n_queries: int) -> int:
        """Each chunk orders the rows anew, so chunks may grow with X."""
        X = self._fold.X_train
        cells = max(n_queries * max(self._n_classes, 1), len(X) // 4)
        return max(max(_CHUNK_CELLS, X.size // 2) // cells, 16)

    def _margins(
        self, base: np.ndarray, changes: Changes
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Bound the gap between our distances and the estimator's.

        Give its relative part, its absolute part, and whether equal rows are surely
        at no distance.
        """
        fold = self._fold
        n_moved = np.diff(changes.offsets)
        n_terms = len(base) + n_moved + 4
        relative = _LEAST_MARGIN + 2 * (n_terms.max(initial=0) + self._k) * fold.eps
        if self._whole and self._algorithm != "ball_tree":
            return relative, np.zeros(len(n_moved)), np.ones(len(n_moved), bool)

        signs = np.where(changes.adds, 1, -1)
        norms = self._norms[base].sum() * (1 + n_terms * EPS)
        norms += signs * sum_by_change(self._norms, changes)
        # Brute force expands the square, and a ball tree prunes by differences of
        # distances. Both round in step with the size of the rows, not of their gap.
        many = len(base) + signs * n_moved > _MOST_TREE_COLUMNS
        brute = many if self._algorithm == "auto" else self._algorithm == "brute"
        coarse = (brute & (self._power == 2)) | (self._algorithm == "ball_tree")
        absolute = coarse * 4 * (fold.eps if fold.sparse else EPS) * norms
        absolute += EPS * ~changes.adds * sum_by_change(self._spans, changes)
        absolute *= n_terms

        # A scaler fitted on other columns may move each cell by a few last bits, e.
        # For squares, 2 e sqrt(D) <= relative D + e^2 / relative.
        moved = 8 * EPS if self._power == 1 else (8 * EPS) ** 2 / _LEAST_MARGIN
        return relative, absolute + moved * norms, absolute == 0

    def _pass_pays(self, n_base: int, changes: Changes, has_tree: np.ndarray) -> bool:
        """Weigh one pass over all pairs of rows against a tree or a refit a change.

        The figures are rough nanoseconds a query.
        """
        if n_base == 0:
            return True
        n_train, n_test = len(self._y), len(self._fold.y_test)
        ours = n_train * (3.5 + 0.2 * n_base * (2 - changes.adds.all()))
        tree = min(400 * 1.6 ** min(n_base, 50), 5 * n_train)
        if has_tree.all():
            each = 100 * n_train / n_test + tree / 4
        elif n_base > _MOST_TREE_COLUMNS or self._algorithm == "brute":
            product = 0.04 if self._power == 2 else 0.5  # BLAS serves squares alone
            each = 1e6 / n_test + n_train * (2 + product * n_base)
        else:
            each = (1e6 + 300 * n_train) / n_test + tree
        return bool(ours < len(changes.adds) * each)

    def _score(self, bounds: np.ndarray, rows: Rows) -> np.ndarray:
        metric = self._metric
        if isinstance(metric, RegressionMetric):
            return metric.of_bounds(bounds[:, :, 0], rows)
        if metric.counted:  # votes are in the order of the probabilities
            return metric.of_probabilities(bounds, rows)
        if not self._by_distance:
            return metric.of_probabilities(bounds / self._k, rows)
        exact = (bounds[1] == bounds[2]).all(axis=1, keepdims=True)  # plain counts
        unanimous = np.count_nonzero(bounds[2], axis=1, keepdims=True) == 1
        rounding = 4 * EPS * ((bounds[2] > 0) & ~exact & ~unanimous)
        normalize(bounds)
        bounds[1] -= rounding
        bounds[2] += rounding
        return metric.of_probabilities(np.clip(bounds, 0, 1, out=bounds), rows)
