"""The inner loop of prediction, on fields reduced to linear models.

Arrays have the field axis last where every field is visited, so that those loops
run on vector instructions.
"""

import math

import numpy as np
from numpy import ndarray

from skfs._jit import kernel


@kernel
def blend(
    X: ndarray,
    centers: ndarray,
    factors: ndarray,
    heights: ndarray,
    slopes: ndarray,
    whitened: ndarray,
    shifts: ndarray,
    noises: ndarray,
    gaussian: bool,
    reach: float,
    mean: ndarray,
    std: ndarray,
) -> None:
    """Fill ``mean``, and ``std`` unless it is empty, for rows that a field reaches."""
    d, n_fields = centers.shape
    deltas, terms = np.empty((d, n_fields)), np.empty(n_fields)
    distances, values = np.empty(n_fields), np.empty(n_fields)
    near, weights = np.empty(n_fields, np.int64), np.empty(n_fields)
    for row in range(len(X)):
        for k in range(n_fields):
            distances[k], values[k] = 0.0, heights[k]
        for j in range(d):
            x = X[row, j]
            for k in range(n_fields):
                deltas[j, k] = x - centers[j, k]
                values[k] += slopes[j, k] * deltas[j, k]
        for i in range(d):
            if len(factors) == 1:
                for k in range(n_fields):
                    distances[k] += (factors[0, i, k] * deltas[i, k]) ** 2
                continue
            terms[:] = 0.0
            for j in range(i, d):
                for k in range(n_fields):
                    terms[k] += factors[i, j, k] * deltas[j, k]
            for k in range(n_fields):
                distances[k] += terms[k] ** 2

        n_near = 0
        for k in range(n_fields):
            near[n_near] = k
            n_near += distances[k] < reach
        total = weighted = 0.0
        for k in near[:n_near]:
            q = distances[k]
            weights[k] = math.exp(-0.5 * q) if gaussian else (1 - 0.25 * q) ** 2
            total += weights[k]
            weighted += weights[k] * values[k]
        if total == 0:
            continue
        mean[row] = weighted / total
        if len(std) == 0:
            continue

        scatter = 0.0
        for k in near[:n_near]:
            leverage = 0.0
            for r in range(whitened.shape[1]):
                score = shifts[k, r]
                for j in range(d):
                    score += whitened[k, r, j] * deltas[j, k]
                leverage += score**2
            variance = noises[k] * (1 + weights[k] * leverage)
            scatter += weights[k] * (variance + (values[k] - mean[row]) ** 2)
        std[row] = math.sqrt(abs(scatter)) / total
