"""Work that a refit may skip, since it was done once for all of X."""

from numbers import Real
from typing import NamedTuple

import numpy as np

from ...features import sklearn_name
from .._problem import Problem

_TREES = ("DecisionTreeClassifier", "DecisionTreeRegressor")


class Shortcuts(NamedTuple):
    """What is safe for one problem. None of it changes a result."""

    shallow_copy: bool  # is a clone, as nothing inside the estimator can change
    assume_finite: bool
    unchecked_tree: bool  # float32 input, with ``check_input=False``


def find_shortcuts(problem: Problem) -> Shortcuts:
    """Offer them only for scikit-learn's own estimators, with none inside."""
    estimator, name = problem.estimator, sklearn_name(problem.estimator)
    flat = (
        name is not None
        and problem.narrow is None
        and all(
            value is None or isinstance(value, str | Real)
            for value in vars(estimator).values()
        )
    )
    finite = (
        flat
        and not problem.other_params
        and _is_tame(problem.X)
        and _is_tame(problem.y, text_too=True)
    )
    tree = (
        finite
        and name in _TREES
        and estimator.criterion != "poisson"  # its check of y would be skipped too
        and not callable(problem.scoring)  # which would notice the float32
    )
    return Shortcuts(flat, finite, tree)


def _is_tame(values: object, *, text_too: bool = False) -> bool:
    """Tell whether an array is finite, and stays so as float32."""
    if not isinstance(values, np.ndarray):
        return False
    if values.dtype.kind in "biuf":
        return bool(float(values.min()) > -1e38 and float(values.max()) < 1e38)
    return text_too and all(isinstance(value, str) for value in values.flat)
