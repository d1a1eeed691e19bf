"""The bridge from a Problem to the exact model of its estimator."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from .._problem import Problem, Split
from ._fold_cache import FoldCache
from ._inputs import as_floats, column_dtypes, densify, encode_target, least_precision
from ._protocol import Changes, Declined, Fold
from ._registry import check_parameters, find_model
from .pipelines._column_map import ColumnMap
from .pipelines._levels import TextLevels
from .pipelines._plan import final_estimator, plan_preprocessing
from .pipelines._preprocess import PreprocessedFold

# Prepared folds may take this much, beside a few copies of X.
_CACHE_BYTES = 2**28
_CACHED_COPIES = 6


class _Prepared(NamedTuple):
    model: Any  # None where the fold was declined
    column_map: ColumnMap | None = None  # None where the model gets X's own columns


class ExactEngine:
    """Scores batches of subsets of X's columns, without refitting.

    Answers are as a FoldModel gives them. A fold or a subset that cannot be done
    gets ``(nan, -inf, inf)``. Different splits may be asked for from different
    threads.

    Raises
    ------
    Declined
        If no exact model applies to the problem.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._estimator = final_estimator(problem.estimator)
        self._model_class = find_model(self._estimator)
        self.name: str = self._model_class.name

        classify = is_classifier(self._estimator)
        self._scoring = _scoring_name(problem, classify)
        if problem.other_params:
            raise Declined("Exact engines take no parameters but sample_weight.")
        self._y, self._classes = encode_target(problem.y, classify)
        check_parameters(self._estimator, self._classes)

        weighted = problem.fit_weight is not None or problem.score_weight is not None
        self._stages, self._sparse = plan_preprocessing(problem)
        self._model_class.check(
            self._estimator, self._scoring, weighted=weighted, sparse=self._sparse
        )
        X = densify(problem.X) if sparse.issparse(problem.X) else problem.X
        dtypes = column_dtypes(X)
        names = problem.layout.column_names
        self._X = X if self._stages else _finite_matrix(X, dtypes, names)
        self._levels = TextLevels(self._X)
        targets = [] if classify else [np.asarray(problem.y).dtype]
        self._eps = least_precision(dtypes + targets)

        self.can_leave_one_out = (
            not weighted
            and getattr(self._estimator, "class_weight", None) is None
            and not self._stages  # they too would have to be fitted without the row
            and hasattr(self._model_class, "left_out_losses")
        )
        every_row = np.arange(X.shape[0])
        self._all_rows = Split(every_row, every_row)
        self._cache = FoldCache(
            _CACHE_BYTES + _CACHED_COPIES * 8 * X.shape[0] * X.shape[1]
        )

    def scores(self, split: Split, base: np.ndarray, changes: Changes) -> np.ndarray:
        """Give test scores, of shape (3, n_changes)."""
        return self._ask("scores", split, base, changes, ())

    def row_losses(
        self, split: Split, base: np.ndarray, changes: Changes
    ) -> np.ndarray:
        """Give unweighted test losses, of shape (3, n_changes, n_test)."""
        return self._ask("row_losses", split, base, changes, (len(split.test),))

    def left_out_losses(
        self, base: np.ndarray, changes: Changes, rows: np.ndarray
    ) -> np.ndarray:
        """Give each of ``rows``' loss under a fit to all other rows of X.

        The shape is (3, n_changes, len(rows)). It needs ``can_leave_one_out``.
        """
        return self._ask(
            "left_out_losses", self._all_rows, base, changes, (len(rows),), rows
        )

    def _ask(
        self,
        method: str,
        split: Split,
        base: np.ndarray,
        changes: Changes,
        shape: tuple[int, ...],
        *arguments: Any,
    ) -> np.ndarray:
        model, column_map = self._cache.get(split, self._prepare)
        if model is not None and column_map is None:
            return getattr(model, method)(base, changes, *arguments)
        answer = np.empty((3, len(changes.adds), *shape))
        answer[0], answer[1], answer[2] = np.nan, -np.inf, np.inf
        if model is not None:
            base, changes, answerable = column_map.translate(base, changes)
            if answerable.any():
                answer[:, answerable] = getattr(model, method)(
                    base, changes, *arguments
                )
        return answer

    def _prepare(self, split: Split) -> _Prepared:
        train, test = split
        if not (len(train) and len(test)):
            return _Prepared(None)
        if self._stages:
            made = PreprocessedFold(
                self._stages,
                self._estimator,
                self._X,
                self._problem.y,
                self._levels,
                split,
            )
            if not len(made.sources):
                return _Prepared(None)
            X_train, X_test = made.X_train, made.X_test
            eps, column_map = max(self._eps, made.eps), None
            if not np.array_equal(made.sources, np.arange(len(made.unsure))):
                column_map = ColumnMap(made.sources, made.unsure)
        else:
            X_train = self._X.take(train, axis=0)
            X_test = X_train if test is train else self._X.take(test, axis=0)
            eps, column_map = self._eps, None
        fit_weight, score_weight = self._problem.fit_weight, self._problem.score_weight
        fold = Fold(
            X_train,
            X_test,
            self._y[train],
            self._y[test],
            self._classes,
            None if fit_weight is None else fit_weight[train],
            None if score_weight is None else score_weight[test],
            eps,
            self._sparse,
        )
        try:
            model = self._model_class(self._estimator, self._scoring, fold)
        except Declined:
            return _Prepared(None)
        return _Prepared(model, column_map)


def _scoring_name(problem: Problem, classify: bool) -> str:
    if problem.scoring is None:
        return "accuracy" if classify else "r2"
    if not isinstance(problem.scoring, str):
        raise Declined(
            "Exact engines cannot see into a scorer object. Give scoring by its name, "
            "such as 'roc_auc'."
        )
    return problem.scoring


def _finite_matrix(
    X: Any, dtypes: list[np.dtype], names: tuple[str, ...] | None
) -> np.ndarray:
    usable: Any = [dtype.kind in "biuf" for dtype in dtypes]
    fault = "is not of a plain numeric type"
    if all(usable):
        matrix = np.ascontiguousarray(as_floats(X))
        if np.isfinite(matrix).all():
            return matrix
        usable, fault = np.isfinite(matrix).all(axis=0), "holds NaN or infinity"
    column = int(np.argmin(usable))
    raise Declined(f"Column {names[column] if names else column!r} of X {fault}.")
