"""Cheap first rounds for races: fewer training rows, and smaller ensembles."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from .._problem import Problem, Split
from ._folds import Folds

_N_TRIALS = 5
_LEAST_ROWS = 100  # with fewer, a trial is too noisy to be worth its fit
_LEAST_TRAINING_ROWS = 200
_MOST_TEST_ROWS = 1000
_ENSEMBLE_SHRINKAGE = 5
_LEAST_MEMBERS = 5


def with_trials(folds: Folds, problem: Problem, rng: np.random.RandomState) -> Folds:
    """Add splits that train on a sample of a fold's training rows.

    Where rows are exchangeable, those not sampled are tested on as well. With groups
    or times they would leak, so only the fold's own test rows are.
    """
    n_rows = problem.X.shape[0]
    if n_rows < _LEAST_ROWS or folds.left_out:
        return folds
    size = min(n_rows // 2, max(_LEAST_TRAINING_ROWS, n_rows // 5))
    y = np.asarray(problem.y) if is_classifier(problem.estimator) else None
    trials = []
    for number in range(_N_TRIALS):
        train, test = folds.splits[-1 - number % folds.n_folds]
        sample = _sample(train, size, y, rng)
        if folds.exchangeable:
            test = np.setdiff1d(np.arange(n_rows), sample)
        trials.append(Split(sample, _sample(test, max(_MOST_TEST_ROWS, size), y, rng)))
    return folds._replace(splits=[*folds.splits, *trials])


def _sample(
    rows: np.ndarray, size: int, y: np.ndarray | None, rng: np.random.RandomState
) -> np.ndarray:
    """Take about ``size`` rows, in their order, each class getting its share."""
    if len(rows) <= size:
        return rows
    shuffled = rng.permutation(rows)
    if y is None or y.ndim != 1:
        return np.sort(shuffled[:size])
    codes = np.unique(y[shuffled], return_inverse=True)[1]
    members = [shuffled[codes == code] for code in range(codes.max() + 1)]
    shares = [one[: max(len(one) * size // len(rows), 5)] for one in members]
    return np.sort(np.concatenate(shares))


def lightened(estimator: Any) -> Any:
    """Cut a scikit-learn ensemble to a fifth of its members, in place."""
    model = estimator
    while isinstance(model, Pipeline):
        model = model.steps[-1][1]
    if not type(model).__module__.startswith("sklearn.ensemble."):
        return estimator
    params = model.get_params(deep=False)
    name = "n_estimators" if "n_estimators" in params else "max_iter"
    members = params.get(name)
    if isinstance(members, int) and members > _LEAST_MEMBERS:
        fewer = max(members // _ENSEMBLE_SHRINKAGE, _LEAST_MEMBERS)
        model.set_params(**{name: fewer})
        if rate := params.get("learning_rate"):  # fewer steps have to be longer
            model.set_params(learning_rate=max(rate, min(rate * members / fewer, 0.5)))
    return estimator
