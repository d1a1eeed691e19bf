"""How much each group matters to the real estimator."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import joblib
import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from ...features import comes_from, is_frame, is_sampler, pipeline_steps, take_rows
from .._evaluator import Evaluator
from .._problem import Split
from .._subset import Subset
from ..refit._engine import RefitEngine
from ..splits._folds import Folds
from ._splits import few_splits


class Importances:
    """Gives arrays with an entry for every group: 0 for those outside the subset.

    Its fits are counted, limited and kept in ``memory`` like any others.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._backend = evaluator.backend
        self._has_own = True

    def own(self, subset: Subset, rows: np.ndarray | None = None) -> np.ndarray | None:
        """Give the estimator's own, from one fit; None if it has none, or fails.

        Without ``rows`` they are what ``RFE`` reads. With them, the fit is on those
        alone, and LightGBM gives its gains instead of its counts of splits.
        """
        if not self._has_own:
            return None
        kind = f"own-importances-{joblib.hash(rows)}"
        found = self._run(kind, partial(_own, rows), subset, 1)
        self._has_own = found is None or not np.isnan(found).any()
        return found if self._has_own else None

    def by_permutation(self, subset: Subset) -> np.ndarray | None:
        """Give the held-out score that is lost when a group's rows are shuffled.

        Give None if a fit fails, or no shuffle changes the score.
        """
        backend = self._backend
        n_splits = len(few_splits(backend.folds, backend.problem.X.shape[0]))
        found = self._run("permutation", _by_permutation, subset, n_splits)
        return found if found is not None and found.any() else None

    def _run(
        self, kind: str, task: Any, subset: Subset, n_fits: int
    ) -> np.ndarray | None:
        """Give the mean of a task's results, each by column, summed within groups."""
        backend, layout = self._backend, self._backend.problem.layout
        row = int(self._evaluator.admit([subset])[0])
        cells = [(row, split) for split in range(n_fits)]
        results = sorted(backend.recall_or_run(kind, task, cells), key=lambda r: r[1])
        if len(results) < n_fits:
            return None
        owners = layout.group_of_column()[layout.columns(subset)]
        mean = np.mean([found for _, _, found in results], axis=0)
        return np.bincount(owners, mean, layout.n_groups)


def _own(
    rows: np.ndarray | None, engine: RefitEngine, columns: np.ndarray, _: int
) -> np.ndarray:
    """The job that gives each column's importance, or NaN."""
    problem = engine.problem
    train = np.arange(problem.X.shape[0]) if rows is None else rows
    on_rows = RefitEngine(problem, Folds([Split(train, train[:1])], 1, 1))
    *steps, (_name, model) = pipeline_steps(on_rows.fit(columns, 0)[0])
    if rows is not None and comes_from(model, "lightgbm"):
        model.set_params(importance_type="gain")
    values = _read(model)
    if values.shape != columns.shape or not all(_keeps_columns(s) for _, s in steps):
        return np.full(len(columns), np.nan)
    return np.nan_to_num(np.abs(values))


def _read(model: Any) -> np.ndarray:
    """Give ``coef_`` squared or ``feature_importances_``; else an empty array."""
    if (coef := getattr(model, "coef_", None)) is not None:
        coef = np.atleast_2d(coef.toarray() if sparse.issparse(coef) else coef)
        # Several rows are one per output, except in these: XGBoost scrambles them.
        unlike = len(coef) > 1 and comes_from(model, "xgboost", "sksurv")
        return np.empty(0) if unlike else (coef.astype(float) ** 2).sum(axis=0)
    try:
        return np.asarray(model.feature_importances_, dtype=float)
    except (AttributeError, NotImplementedError):
        return np.empty(0)


def _keeps_columns(step: Any) -> bool:
    """Tell whether a fitted step gives one column for each that it gets, in order."""
    if is_sampler(step):
        return True
    try:
        numbered = [f"x{at}" for at in range(step.n_features_in_)]
        names = list(getattr(step, "feature_names_in_", numbered))
        return list(step.get_feature_names_out()) == names
    except (AttributeError, ValueError):  # it does not say
        return False


def _by_permutation(engine: RefitEngine, columns: np.ndarray, split: int) -> np.ndarray:
    """The job that gives each group's loss of score, at the first of its columns."""
    problem = engine.problem
    merged = few_splits(engine.folds, problem.X.shape[0])[split]
    engine = RefitEngine(problem, Folds([merged], 1, 1))
    model, X, y = engine.fit(columns, 0)
    score = engine.score_fitted(model, X, y, 0)
    owners, lost = problem.layout.group_of_column()[columns], np.zeros(len(columns))
    groups, firsts = np.unique(owners, return_index=True)
    copies = shuffled_copies(X, [owners == group for group in groups], split)
    lost[firsts] = [score - engine.score_fitted(model, one, y, 0) for one in copies]
    return lost


def shuffled_copies(X: Any, masks: list[np.ndarray], seed: int) -> Iterator[Any]:
    """Yield X once for each mask of columns, with the rows of those shuffled."""
    shuffled = take_rows(X, np.random.default_rng(seed).permutation(X.shape[0]))
    return (_mixed(X, shuffled, mask) for mask in masks)


def _mixed(X: Any, other: Any, taken: np.ndarray) -> Any:
    """Give a copy of X that has the columns marked in ``taken`` from ``other``."""
    if sparse.issparse(X):
        both = sparse.hstack([X, other], format="csc")
        return both[:, np.arange(len(taken)) + len(taken) * taken].asformat(X.format)
    if not is_frame(X):
        return np.where(taken, other, X)
    if hasattr(X, "iloc"):
        mixed = X.copy()
        for at in np.flatnonzero(taken).tolist():
            mixed.isetitem(at, other.iloc[:, at].array)
        return mixed
    frame, source = (nw.from_native(one, eager_only=True) for one in (X, other))
    names = np.array(frame.columns)[taken].tolist()
    return frame.with_columns(*map(source.get_column, names)).to_native()
