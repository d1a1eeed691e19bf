"""The engine that works for everything: clone, fit, score."""

from copy import copy
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import config_context

from ...features import clone, comes_from, is_per_row, take_columns, take_rows
from .._offsets import OFFSET_NAMES, Offset, add_offset
from .._problem import Problem
from .._queries import are_query_sizes, ids_from_sizes, sizes_from_ids
from ..splits._folds import Folds
from ._distinct_rows import predict_distinct
from ._scoring import direct_metric, direct_score
from ._shortcuts import find_shortcuts


def split_params(params: dict[str, Any], rows: np.ndarray, n_rows: int) -> Any:
    """Cut the arguments that describe rows or queries; pass the others whole."""
    cut = dict(params)
    for name, value in params.items():
        if name.rpartition("__")[2] == "group" and are_query_sizes(value, n_rows):
            cut[name] = sizes_from_ids(ids_from_sizes(value)[rows])
        elif _length(value) == n_rows and is_per_row(name):
            cut[name] = take_rows(value, rows)
    return cut


def _length(value: Any) -> int | None:
    if isinstance(value, list | tuple):
        return len(value)
    return next(iter(getattr(value, "shape", ())), None)


def _own_callbacks(params: dict[str, Any]) -> dict[str, Any]:
    """Copy LightGBM's callbacks, whose state fits on two threads must not share."""
    for name, value in params.items():
        if name.endswith("callbacks") and isinstance(value, list):
            params[name] = [copy(f) if comes_from(f, "lightgbm") else f for f in value]
    return params


def scored_offset(problem: Problem) -> Offset | None:
    """Give the offset, unless the scorer has asked for it, to add it itself."""
    asked = problem.score_params.keys() & OFFSET_NAMES.values()
    return None if asked else problem.offset


class RefitEngine:
    """Fits the real estimator on some columns of one split.

    It is sent to each worker once; jobs then name columns and a split's number.
    """

    def __init__(self, problem: Problem, folds: Folds) -> None:
        self.problem = problem
        self.folds = folds
        self.splits = folds.splits
        self.direct_metric = direct_metric(problem)
        self._narrows = problem.narrows
        self._shortcuts = find_shortcuts(problem)
        self._offset = scored_offset(problem)
        self._has_fitted = False
        self._latest: tuple[bytes, Any, dict[str, Any]] = (b"", None, {})

    def fit(self, columns: np.ndarray, split: int) -> tuple[Any, Any, Any]:
        """Give the fitted model with the X and y of the test rows.

        A booster's predictions for those rows start from their offset.
        """
        problem, (train, test) = self.problem, self.splits[split]
        table, params = self._inputs(columns)
        model = self._unfitted(columns)
        y = () if problem.y is None else (take_rows(problem.y, train),)
        params = _own_callbacks(split_params(params, train, table.shape[0]))
        if self._shortcuts.unchecked_tree:
            params["check_input"] = False
        # One fit vouches only for an estimator that is the same in every other.
        checked = self._has_fitted and self._shortcuts.shallow_copy
        with config_context(
            skip_parameter_validation=checked or None,
            assume_finite=self._shortcuts.assume_finite or None,
        ):
            model.fit(take_rows(table, train), *y, **params)
        self._has_fitted = True
        if self._offset is not None:
            add_offset(model, self._offset, test)
        return model, take_rows(table, test), take_rows(problem.y, test)

    def score_fitted(self, model: Any, X: Any, y: Any, split: int) -> float:
        """Score what ``fit`` gave."""
        problem, test = self.problem, self.splits[split].test
        if self.direct_metric is not None:
            weights = take_rows(problem.score_weight, test)
            score = direct_score(
                self.direct_metric, y, self._predict(model, X), weights
            )
            if score is not None:
                return score
        params = split_params(problem.score_params, test, problem.X.shape[0])
        score = problem.scorer(model, X, *(() if y is None else (y,)), **params)
        if np.ndim(score) or isinstance(score, dict | str) or score is None:
            raise ValueError(f"scoring must return a number, got {score!r} instead.")
        if np.isnan(score):
            raise ValueError(
                f"scoring={problem.scoring!r} returned NaN on a test fold of "
                f"{len(test)} rows. Use folds on which the score is defined (fewer, "
                "or stratified), or another scoring."
            )
        return float(score)

    def _predict(self, model: Any, X: Any) -> Any:
        if self._shortcuts.unchecked_tree:
            return model.predict(X, check_input=False)
        with config_context(assume_finite=self._shortcuts.assume_finite or None):
            return predict_distinct(model, X)

    def _inputs(self, columns: np.ndarray) -> tuple[Any, dict[str, Any]]:
        """Cut X and the fit arguments once for all the folds of a candidate."""
        key, table, params = self._latest
        if key != columns.tobytes():
            table = self.problem.X
            if len(columns) < table.shape[1]:
                table = take_columns(table, columns)
            table = table.tocsr() if issparse(table) else table
            if self._shortcuts.unchecked_tree:
                table = table.astype(np.float32)
            params = self.problem.narrowed_fit_params(columns)
            self._latest = columns.tobytes(), table, params
        return table, params

    def _unfitted(self, columns: np.ndarray) -> Any:
        if self._narrows:
            return self.problem.narrowed(columns)
        estimator = self.problem.estimator
        return copy(estimator) if self._shortcuts.shallow_copy else clone(estimator)


def fit_and_score(engine: RefitEngine, columns: np.ndarray, split: int) -> float:
    """The job behind every refitted score."""
    return engine.score_fitted(*engine.fit(columns, split), split)
