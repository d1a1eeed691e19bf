"""Bounds on the probabilities that scikit-learn makes from bounded class scores."""

import numpy as np

EPS = float(np.finfo(np.float64).eps)


def sum_of_others(terms: np.ndarray) -> np.ndarray:
    """Sum over the other classes; subtracting from the total would cancel."""
    if terms.shape[2] == 2:
        return terms[:, :, ::-1]
    others = np.zeros_like(terms)
    np.cumsum(terms[:, :, :-1], axis=2, out=others[:, :, 1:])
    others[:, :, :-1] += np.cumsum(terms[:, :, :0:-1], axis=2)[:, :, ::-1]
    return others


def softmax(bounds: np.ndarray, eps: float) -> np.ndarray:
    """Map scores to probabilities, both of shape (3, n_changes, n_classes, n_rows).

    Probabilities that must round to 0 or to 1 get no width, as they then tie.
    """
    top = bounds[:2].max(axis=2, keepdims=True)
    shifted = bounds - top[[0, 1, 1]]
    terms = np.exp(np.clip(shifted, -700, 700))
    others = sum_of_others(terms)
    probabilities = np.empty_like(terms)
    for own, other in ((0, 0), (1, 2), (2, 1)):
        np.divide(terms[own], terms[own] + others[other], out=probabilities[own])
    estimate, low, high = probabilities

    # Naive Bayes normalizes in logarithms, so it rounds in step with their size.
    rounding = eps * (np.abs(top[1]) - np.minimum(shifted[1], 0) + bounds.shape[2] + 4)
    low *= np.maximum(1 - rounding, 0)
    high *= np.exp(np.minimum(rounding, 700))
    smallest = 1e-300 if eps == EPS else 1e-37  # where underflow begins
    low[low < smallest] = 0
    np.clip(high, smallest, 1, out=high)
    high[shifted[2] < -750] = 0
    low[others[2] < terms[1] * (EPS / 16)] = 1
    np.clip(estimate, low, high, out=estimate)
    return probabilities
