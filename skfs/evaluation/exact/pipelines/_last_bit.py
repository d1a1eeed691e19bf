"""Where the last bit of preprocessing could matter.

A step fitted on a subset sums in another order than one fitted on all columns, and
may compute in another precision. Columns that it touches are *inexact*. That is
mostly within what models allow for; the functions here find where it is not.
"""

from typing import Any

import numpy as np
from sklearn.base import clone

from ....features import sklearn_name
from ..._problem import Split

_DOUBLE_EPS = float(np.finfo(np.float64).eps)
# Scaling magnifies rounding by a column's size over its range.
LEAST_RANGE = 1e-3


def nearly_constant(values: np.ndarray, eps: float) -> np.ndarray:
    """Find the columns in which scaling would blow rounding errors up."""
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    return high - low < max(np.cbrt(eps), LEAST_RANGE) * np.maximum(-low, high)


def centres_on_noise(values: np.ndarray) -> np.ndarray:
    """Find the columns whose spread is small beside the rounding of their mean."""
    found = nearly_constant(values, _DOUBLE_EPS)
    found[found] = ~_sum_exactly(values[:, found], _DOUBLE_EPS)
    return found


def imputes_rounded_mean(
    means: np.ndarray, train: np.ndarray, test: np.ndarray, eps: float
) -> np.ndarray:
    """Find the imputed columns that now hold a mean whose last bit may vary."""
    with np.errstate(over="ignore"):
        single = means.astype(np.float32)  # as a float32 column stores them
    filled, filled_test = ((means == X) | (single == X) for X in (train, test))
    used = filled.any(axis=0) | filled_test.any(axis=0)
    return used & ~_sum_exactly(np.where(filled, np.ceil(train), train), eps)


def _sum_exactly(values: np.ndarray, eps: float) -> np.ndarray:
    whole = ~(np.abs(values - np.rint(values)) > 0).any(axis=0)  # NaN passes
    return whole & (np.nansum(np.abs(values), axis=0) < 1 / eps)


def plain_scaler(stages: list[Any], X: Any) -> Any:
    """Give the one step, if it is a StandardScaler in double precision on an array.

    Its last bits are then known. NumPy adds up two or more columns row by row, however
    many they are, and a single one pairwise, as ``scaled_alone`` has it do.
    """
    plain = isinstance(X, np.ndarray) and (
        X.dtype == np.float64 or X.dtype.kind in "iu"
    )
    names = [sklearn_name(getattr(stage, "transformer", None)) for stage in stages]
    return stages[0].transformer if plain and names == ["StandardScaler"] else None


def scaled_alone(
    scaler: Any, X: np.ndarray, split: Split, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Scale a split's two sides as if each of ``columns`` were the only one."""
    train, test = (np.asfortranarray(X[np.ix_(rows, columns)]) for rows in split)
    fitted = clone(scaler).set_output(transform="default").fit(train)
    return fitted.transform(train), fitted.transform(test)


def has_threshold(estimator: Any) -> bool:
    """Tell whether the estimator rounds its input to categories."""
    return sklearn_name(estimator) in ("BernoulliNB", "CategoricalNB")


def on_a_threshold(estimator: Any, values: np.ndarray, eps: float) -> np.ndarray:
    """Find the columns with a value that the estimator could round either way."""
    name = sklearn_name(estimator)
    if name == "BernoulliNB" and estimator.binarize is not None:
        edges = estimator.binarize
    elif name == "CategoricalNB":
        edges = np.rint(values)
    else:
        return np.zeros(values.shape[1], dtype=bool)
    margin = np.cbrt(eps) ** 2 * np.maximum(1, np.abs(values))
    return (np.abs(values - edges) <= margin).any(axis=0)
