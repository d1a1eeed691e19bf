"""Bounds on the probabilities that scikit-learn makes from bounded class scores.

Arrays have the shape (3, n_changes, n_classes, n_rows).
"""

import numpy as np

EPS = float(np.finfo(np.float64).eps)
_MOST_EXPONENT = 700.0
_UNDERFLOW = -750.0  # exp of less is exactly zero


def normalize(masses: np.ndarray) -> None:
    """Turn bounds on masses, which are not negative, into bounds on their shares."""
    # Sum over the other classes; subtracting from the total would cancel.
    others = (1 - np.eye(masses.shape[2])) @ masses
    for own, rivals in zip(masses, (others[0], others[2], others[1]), strict=True):
        rivals += own
        np.divide(own, rivals, out=own, where=own > 0)


def softmax(bounds: np.ndarray, eps: float) -> np.ndarray:
    """Map scores to probabilities.

    Probabilities that must round to 0 or to 1 get no width, as they then tie.
    """
    n_classes = bounds.shape[2]
    tops = bounds[:2].max(axis=2, keepdims=True)[[0, 1, 1]]
    size, shifted = np.abs(tops[1]), bounds - tops
    # Naive Bayes normalizes in logarithms, and rounds in step with them.
    rounding = eps * (size + (n_classes + 4) - shifted[1])
    # With a lead this long, all the other classes together cannot show beside 1.
    close = shifted[2] >= -np.log(16 * n_classes / EPS)
    certain = (close.sum(axis=1, keepdims=True) == 1) & (shifted[1] == 0)
    impossible = shifted[2] < _UNDERFLOW - eps * size

    np.clip(shifted, -_MOST_EXPONENT, _MOST_EXPONENT, out=shifted)
    estimate, low, high = probabilities = np.exp(shifted, out=shifted)
    normalize(probabilities)
    smallest = 1e-300 if eps == EPS else 1e-37  # where underflow begins
    low *= 1 - rounding
    low[~(low >= smallest)] = 0
    low[certain] = 1
    np.clip(high * (1 + 2 * rounding), smallest, 1, out=high)
    high[~(rounding < 1)] = 1
    high[impossible] = 0
    np.clip(estimate, low, high, out=estimate)
    return probabilities
