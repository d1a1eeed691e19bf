"""Bounds on the probabilities that scikit-learn makes from bounded class scores.

Arrays have the shape (3, n_changes, n_classes, n_rows).
"""

import numpy as np

from ...._jit import kernel

EPS = float(np.finfo(np.float64).eps)
_MOST_EXPONENT = 700.0


@kernel
def _exponents(bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shift the scores into the range of exp. Also give each row's largest low."""
    _, n_changes, n_classes, n_rows = bounds.shape
    exponents = np.empty(bounds.shape)
    tops = np.full((2, n_changes, n_rows), -np.inf)
    for c in range(n_changes):
        for side in range(2):
            for k in range(n_classes):
                for i in range(n_rows):
                    tops[side, c, i] = max(tops[side, c, i], bounds[side, c, k, i])
        for side in range(3):
            top = tops[min(side, 1), c]
            for k in range(n_classes):
                for i in range(n_rows):
                    shifted = max(bounds[side, c, k, i] - top[i], -_MOST_EXPONENT)
                    exponents[side, c, k, i] = min(shifted, _MOST_EXPONENT)
    return exponents, tops[1]


@kernel
def _sum_others(terms: np.ndarray, others: np.ndarray) -> None:
    """Sum over the other classes; subtracting from the total would cancel."""
    n_classes, n_rows = terms.shape
    for i in range(n_rows):
        others[n_classes - 1, i] = 0.0
    for k in range(n_classes - 1, 0, -1):
        for i in range(n_rows):
            others[k - 1, i] = others[k, i] + terms[k, i]
    before = np.zeros(n_rows)
    for k in range(n_classes):
        for i in range(n_rows):
            others[k, i] += before[i]
            before[i] += terms[k, i]


@kernel
def normalize(masses: np.ndarray) -> None:
    """Turn bounds on masses, which are not negative, into bounds on their shares."""
    _, n_changes, n_classes, n_rows = masses.shape
    others = np.empty((3, n_classes, n_rows))
    for c in range(n_changes):
        for side in range(3):
            _sum_others(masses[side, c], others[(3 - side) % 3])  # low meets high
        for side in range(3):
            for k in range(n_classes):
                for i in range(n_rows):
                    mass = masses[side, c, k, i]
                    share = mass / (mass + others[side, k, i])
                    masses[side, c, k, i] = share if mass > 0 else 0.0


@kernel
def _allow_for_rounding(
    probabilities: np.ndarray, bounds: np.ndarray, tops: np.ndarray, eps: float
) -> None:
    _, n_changes, n_classes, n_rows = bounds.shape
    smallest = 1e-300 if eps == EPS else 1e-37  # where underflow begins
    # With a lead this long, all the other classes together cannot show beside 1.
    long_lead = np.log(16 * n_classes / EPS)
    n_close = np.empty(n_rows)
    for c in range(n_changes):
        n_close[:] = 0.0
        for k in range(n_classes):
            for i in range(n_rows):
                n_close[i] += (
                    1.0 if bounds[2, c, k, i] >= tops[c, i] - long_lead else 0.0
                )
        for k in range(n_classes):
            for i in range(n_rows):
                # Naive Bayes normalizes in logarithms, and rounds in step with them.
                top = tops[c, i]
                rounding = eps * (abs(top) + top - bounds[1, c, k, i] + n_classes + 4)
                low = probabilities[1, c, k, i] * (1 - rounding)
                low = low if low >= smallest else 0.0
                alone = (n_close[i] == 1) & (bounds[1, c, k, i] == top)
                probabilities[1, c, k, i] = 1.0 if alone else low
            for i in range(n_rows):
                top = tops[c, i]
                rounding = eps * (abs(top) + top - bounds[1, c, k, i] + n_classes + 4)
                high = max(probabilities[2, c, k, i] * (1 + 2 * rounding), smallest)
                high = min(high, 1.0) if rounding < 1 else 1.0
                gone = bounds[2, c, k, i] - top < -750 - eps * abs(top)
                probabilities[2, c, k, i] = 0.0 if gone else high
            for i in range(n_rows):
                estimate = max(probabilities[0, c, k, i], probabilities[1, c, k, i])
                probabilities[0, c, k, i] = min(estimate, probabilities[2, c, k, i])


def softmax(bounds: np.ndarray, eps: float) -> np.ndarray:
    """Map scores to probabilities.

    Probabilities that must round to 0 or to 1 get no width, as they then tie.
    """
    probabilities, tops = _exponents(bounds)
    np.exp(probabilities, out=probabilities)  # NumPy's is vectorized; numba's is not
    normalize(probabilities)
    _allow_for_rounding(probabilities, bounds, tops, float(eps))
    return probabilities
