"""The receptive fields of one output, as arrays with a leading field axis.

Comments give the symbols of the usual statement of the algorithm.
"""

import math
from typing import NamedTuple

import numpy as np

# Positions within Fields.points, Fields.metrics and Fields.axes.
CENTER, MEAN = range(2)
FACTOR, METRIC, RATE, LOG_RATE, RATE_TRACE = range(5)
DIRECTION, LOADING, DIRECTION_SUM, LOADING_SUM = range(4)

FIELD = np.dtype(
    [
        ("offset", "f8"),  # beta_0, the weighted mean of y
        ("fit_error", "f8"),  # squared errors made after learning each sample
        ("degrees", "f8"),  # a_p, the degrees of freedom used
        ("n_projections", "i8"),  # R
        ("trusted", "i8"),  # 1 once it has seen enough to take part in predictions
    ]
)

PROJECTION = np.dtype(
    [
        ("energy", "f8"),  # a_ss, the sum of weight * score ** 2
        ("covariance", "f8"),  # a_sy, the sum of weight * score * target
        ("slope", "f8"),  # beta
        ("weight", "f8"),  # W, discounted
        ("count", "f8"),  # n, discounted
        ("forgetting", "f8"),  # lambda
        ("error", "f8"),  # E, squared errors made before learning each sample
        ("error_memory", "f8"),  # H
        ("leverage_memory", "f8"),  # G
    ]
)


class Fields(NamedTuple):
    """A model. Pickles hold these arrays as a plain tuple, so keep their layout."""

    scalars: np.ndarray  # FIELD, (fields,)
    points: np.ndarray  # (fields, 2, inputs): the centre and the weighted mean of x
    # (fields, 5, rows, inputs): M, D, learning rates, their logs, their traces.
    # A diagonal metric has one row, which holds the diagonal.
    metrics: np.ndarray
    projections: np.ndarray  # PROJECTION, (fields, projections)
    # (fields, projections, 4, inputs): u, p, and the sums behind each.
    axes: np.ndarray

    @classmethod
    def empty(cls, n_inputs: int, diagonal: bool) -> "Fields":
        return cls(
            np.zeros(0, FIELD),
            np.zeros((0, 2, n_inputs)),
            np.zeros((0, 5, 1 if diagonal else n_inputs, n_inputs)),
            np.zeros((0, 0), PROJECTION),
            np.zeros((0, 0, 4, n_inputs)),
        )

    def with_room(self, n_fields: int, n_projections: int) -> "Fields":
        """Copy into arrays of the given capacity, cutting or padding with zeros."""
        both = (n_fields, n_projections)
        return Fields(
            _resized(self.scalars, n_fields),
            _resized(self.points, n_fields),
            _resized(self.metrics, n_fields),
            _resized(self.projections, *both),
            _resized(self.axes, *both),
        )


def _resized(array: np.ndarray, *sizes: int) -> np.ndarray:
    result = np.zeros(sizes + array.shape[len(sizes) :], array.dtype)
    kept = tuple(map(slice, map(min, sizes, array.shape)))
    result[kept] = array[kept]
    return result


def reach_of(activation: float, gaussian: bool) -> float:
    """Return the squared distance at which a field's activation has fallen to this."""
    if gaussian:
        return -2 * math.log(activation) if activation > 0 else math.inf
    return 4 - 4 * math.sqrt(activation)


class Settings(NamedTuple):
    """The estimator's parameters of the same names, as the kernels take them."""

    gaussian: bool
    update_D: bool
    meta: bool
    meta_rate: float
    penalty: float
    w_gen: float
    w_prune: float
    init_lambda: float
    final_lambda: float
    tau_lambda: float
    init_S2: float
    add_threshold: float
