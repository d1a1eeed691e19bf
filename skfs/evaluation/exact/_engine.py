"""The bridge from a Problem to the exact model of its estimator."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

from .._problem import Problem, Split
from ._chunks import checkpoint
from ._fold_cache import FoldCache, array_bytes
from ._fold_maker import FoldMaker
from ._protocol import Changes, Declined, Fold, no_answer
from ._registry import check_parameters, find_model
from .metrics import Scoring, find_metric
from .metrics._scorers import LABEL_METRICS
from .pipelines._column_map import ColumnMap
from .pipelines._plan import plan_estimator

_CACHE_BYTES = 2**29  # prepared folds beyond this are prepared again when needed
_SMALL_FOLD_BYTES = 2**24  # such a fold is kept beside its model, for confirming it
_N_PROBED_ROWS = 200
_NO_COLUMNS = np.empty(0, dtype=np.intp)

Method = TypeVar("Method", bound=Callable[..., Any])


def _declining_on_error(method: Method) -> Method:
    """Turn any error into Declined: refitting can still give the answer."""

    @wraps(method)
    def guarded(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except Declined:
            raise
        except Exception as error:
            raise Declined(
                f"The exact engine failed with {type(error).__name__}: {error}. A "
                "newer skfs may know this scikit-learn better."
            ) from error

    return cast(Method, guarded)


class _Prepared(NamedTuple):
    model: Any  # None where the fold was declined
    column_map: ColumnMap | None = None  # None where the model gets X's own columns
    fold: Fold | None = None  # if it is small, or the model keeps it anyway


class ExactEngine:
    """Scores batches of subsets of X's columns, without refitting.

    Answers are as a FoldModel gives them. A fold or a subset that cannot be done
    gets ``(nan, -inf, inf)``. Different splits may be asked for from different
    threads. ``key`` names a split that is made afresh each time it is needed.

    Attributes
    ----------
    name : str
        What ``engine_`` reports.
    can_leave_one_out : bool
    interprets : bool
        Whether its kernels may beat refitting even as plain Python.
    all_rows : Split
        The split behind ``left_out_losses``: it trains and tests on every row.
    fallback_reason : str or None
        Why some fold or column is left to refitting.

    Raises
    ------
    Declined
        If no exact model applies, and from any method after an unexpected error.
    """

    @_declining_on_error
    def __init__(self, problem: Problem) -> None:
        self._plan = plan = plan_estimator(problem, find_model)
        self._model_class: Any = find_model(plan.final)
        self.name: str = self._model_class.name
        self.interprets = getattr(self._model_class, "interprets", True)
        self._scoring = self._find_metric(problem)
        self._folds = FoldMaker(problem, plan, self._model_class)
        check_parameters(plan.final, self._folds.classes)
        weighted = problem.fit_weight is not None or problem.score_weight is not None
        self._model_class.check(
            plan.final, self._scoring, weighted=weighted, sparse=plan.sparse
        )

        self.can_leave_one_out = (
            not weighted
            and getattr(plan.final, "class_weight", None) is None
            and not plan.stages  # they too would have to be fitted without the row
            and plan.target_wrapper is None
            and hasattr(self._model_class, "left_out_losses")
        )
        every_row = np.arange(problem.X.shape[0])
        self.all_rows = Split(every_row, every_row)
        self.fallback_reason: str | None = None
        self._problem = problem
        self._cache = FoldCache(_CACHE_BYTES)

    def scores(
        self, split: Split, base: np.ndarray, changes: Changes, key: Hashable = None
    ) -> np.ndarray:
        """Give test scores, of shape (3, n_changes)."""
        return self._ask("scores", split, key, base, changes, ())

    def row_losses(
        self, split: Split, base: np.ndarray, changes: Changes, key: Hashable = None
    ) -> np.ndarray:
        """Give unweighted test losses, of shape (3, n_changes, n_test)."""
        return self._ask("row_losses", split, key, base, changes, (len(split.test),))

    def left_out_losses(
        self, base: np.ndarray, changes: Changes, rows: np.ndarray
    ) -> np.ndarray:
        """Give each of ``rows``' loss under a fit to all other rows of X.

        The shape is (3, n_changes, len(rows)). It needs ``can_leave_one_out``.
        """
        return self._ask(
            "left_out_losses", self.all_rows, None, base, changes, (len(rows),), rows
        )

    @_declining_on_error
    def sample_columns(self, split: Split, key: Hashable = None) -> np.ndarray:
        """Pick a few of X's columns that the engine covers, some from each branch."""
        column_map = self._cache.get(split, key, self._prepare).column_map
        everything = np.arange(self._problem.layout.n_columns)
        covered = everything if column_map is None else column_map.covered
        if not len(covered):
            return covered
        picked = [covered[[0, len(covered) // 2, -1]]]
        picked += [np.intersect1d(one, covered)[:1] for one in self._plan.branches]
        return np.unique(np.concatenate(picked))

    @_declining_on_error
    def responses(
        self, split: Split, columns: np.ndarray, key: Hashable = None
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Say what a fit on ``columns`` predicts, for a real fit to be compared with.

        Give some places in ``split.test`` and, by the name of a scoring, the bounds
        (3, n_places) on those rows' losses. There may be no scoring to give.
        """
        model, column_map, fold = self._cache.get(split, key, self._prepare)
        if model is None:
            return _NO_COLUMNS, {}
        if column_map is not None:
            _, change, answerable = column_map.translate(_NO_COLUMNS, adding(columns))
            if not answerable.all():
                return _NO_COLUMNS, {}
            columns = np.sort(change.columns)
        places, fold = _cut(fold or self._folds.make(split, lazily=True)[0], columns)
        final, scorings = self._plan.final, ["neg_mean_absolute_error"]
        if is_classifier(final):
            soft = "neg_log_loss" if hasattr(final, "predict_proba") else "decision"
            scorings = [soft] + ["accuracy"] * (self._scoring.name in LABEL_METRICS)
        elif self._problem.survival is not None:
            scorings = ["concordance"]
        found, whole = {}, adding(np.arange(len(columns)))
        for scoring in scorings:
            try:
                small = self._model_class(final, find_metric(scoring, final), fold)
            except Declined:
                continue
            bounds = small.row_losses(_NO_COLUMNS, whole)[:, 0]
            if np.isfinite(bounds).all(axis=0).any():
                found[scoring] = bounds
        return places, found

    @_declining_on_error
    def _ask(
        self,
        method: str,
        split: Split,
        key: Hashable,
        base: np.ndarray,
        changes: Changes,
        shape: tuple[int, ...],
        *arguments: Any,
    ) -> np.ndarray:
        checkpoint()
        model, column_map, _ = self._cache.get(split, key, self._prepare)
        if model is not None and column_map is None:
            return getattr(model, method)(base, changes, *arguments)
        answer = no_answer(len(changes.adds), *shape)
        if model is not None:
            base, changes, answerable = column_map.translate(base, changes)
            if answerable.any():
                answer[:, answerable] = getattr(model, method)(
                    base, changes, *arguments
                )
        return answer

    def _find_metric(self, problem: Problem) -> Scoring:
        return find_metric(problem.scoring, self._plan.scored)

    def _make_model(self, fold: Fold) -> Any:
        return self._model_class(self._plan.final, self._scoring, fold)

    def _prepare(self, split: Split) -> _Prepared:
        try:
            fold, column_map = self._folds.make(split)
            model = self._make_model(fold)
        except Declined as reason:
            self.fallback_reason = str(reason)
            return _Prepared(None)
        if column_map is not None and len(column_map.unsure):
            self.fallback_reason = self._folds.explain(column_map.unsure)
        tables = fold.X_train, fold.X_test
        small = array_bytes(tables) <= _SMALL_FOLD_BYTES or (
            array_bytes((model, tables)) == array_bytes(model)
        )
        return _Prepared(model, column_map, fold if small else None)


def adding(columns: np.ndarray) -> Changes:
    """Give the one change that adds all these columns."""
    return Changes(columns, np.array([0, len(columns)], np.intp), np.ones(1, bool))


def _cut(fold: Fold, columns: np.ndarray) -> tuple[np.ndarray, Fold]:
    """Cut a fold to some columns, and to a few test rows; give their places too."""
    places = np.arange(len(fold.y_test))
    if fold.classes is not None:
        places = places[np.isin(fold.y_test, fold.y_train)]
    places = places[:: max(-(-len(places) // _N_PROBED_ROWS), 1)]
    tables = fold.X_train[:, columns], fold.X_test[:, columns][places]
    X_train, X_test = (
        X.tocsc().sorted_indices() if sparse.issparse(X) else np.ascontiguousarray(X)
        for X in tables
    )

    def alone() -> tuple[np.ndarray, np.ndarray]:
        assert fold.alone is not None
        train, test = fold.alone()
        return train[:, columns], test[np.ix_(places, columns)]

    return places, replace(
        fold,
        X_train=X_train,
        X_test=X_test,
        y_test=fold.y_test[places],
        test_weight=None,
        inexact=None if fold.inexact is None else fold.inexact[columns],
        alone=fold.alone and alone,
    )
