"""Making probabilities, and the errors expected of numbers, right on partial rows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ...storage import record
from ..data import Encoder, Inputs
from ..policy import States

# Prior deviations of the weights. With few rows they keep the model as it is.
TEMPERATURE_PRIOR = 1.0
BIAS_PRIOR = 0.3
PER_GROUP_PRIOR = 0.5
N_SIZE_TERMS = 3


def no_groups() -> np.ndarray:
    return np.empty(0, dtype=np.intp)


@record("acquisition.Calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    """``output * exp(terms @ temperature) + terms @ bias``, on a log scale.

    The terms are a quadratic in the log of the number of groups held, a flag for each
    of ``groups`` that is absent, and for each of ``gaps`` how asking for it ended.
    """

    groups: np.ndarray
    temperature: np.ndarray
    bias: np.ndarray
    gaps: np.ndarray = field(default_factory=no_groups)

    def apply(self, output: np.ndarray, states: States) -> np.ndarray:
        terms = _terms(states, self.groups, self.gaps)
        factors = np.exp(_product(terms, self.temperature[:, None]))
        return _centred(output) * factors + _product(terms, self.bias)


def fit_calibration(
    output: np.ndarray,
    states: States,
    truth: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    gaps: np.ndarray,
    biased: bool,
) -> Calibration:
    """Minimise the log loss. ``weights`` sum to the number of distinct rows."""
    terms, output = _terms(states, groups, gaps), _centred(output)
    deviations = np.full((terms.shape[1], 1 + output.shape[1]), BIAS_PRIOR)
    deviations[:, 0], deviations[N_SIZE_TERMS:] = TEMPERATURE_PRIOR, PER_GROUP_PRIOR
    if len(groups):  # stand-ins can shift a model's odds by any amount
        deviations[:, 1:] = 3 * TEMPERATURE_PRIOR

    def loss(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = output * np.exp(np.clip(sums[:, :1], -12, 4))
        logits = scaled + sums[:, 1:]
        logs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        errors = np.exp(logs) - truth
        slopes = np.column_stack([(errors * scaled).sum(axis=1), biased * errors])
        return -(logs * truth).sum(axis=1), slopes

    found = _minimise(loss, terms, weights, deviations, 150 if len(groups) else 30)
    return Calibration(groups, found[:, 0].copy(), found[:, 1:].copy(), gaps)


@record("acquisition.ErrorModel")
@dataclass(frozen=True, eq=False)
class ErrorModel:
    """A regressor's errors, in standard deviations of each target.

    Their mean, which is taken off, depends on how asking for each of ``gaps`` ended.
    The log of their variance is a sum of quadratics: in the log of the number of groups
    held, in the prediction, and in each held input of ``encoder``.
    """

    gaps: np.ndarray
    bias: np.ndarray
    encoder: Encoder
    log_variance: np.ndarray

    def apply(self, output: np.ndarray, states: States) -> np.ndarray:
        return output + _product(_gap_terms(states, self.gaps), self.bias)

    def std(self, inputs: Inputs, states: States, belief: np.ndarray) -> np.ndarray:
        terms = _variance_terms(inputs, states, belief, self.encoder)
        return np.exp(_product(terms, self.log_variance) / 2)


def fit_error_model(
    output: np.ndarray,
    inputs: Inputs,
    states: States,
    truth: np.ndarray,
    weights: np.ndarray,
    gaps: np.ndarray,
    encoder: Encoder,
) -> ErrorModel:
    """Fit the mean by least squares, and the variance by the normal likelihood."""
    terms = _gap_terms(states, gaps)
    square = terms.T * weights @ terms + np.eye(len(terms.T)) / PER_GROUP_PRIOR**2
    bias = np.linalg.solve(square, terms.T * weights @ (truth - output))
    belief = output + terms @ bias
    squares = np.square(truth - belief)
    usual = np.average(squares, axis=0, weights=weights) + 1e-300
    terms = _variance_terms(inputs, states, belief, encoder)
    deviations = np.full((terms.shape[1], truth.shape[1]), PER_GROUP_PRIOR)
    deviations[:N_SIZE_TERMS] = 3 * TEMPERATURE_PRIOR

    def loss(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ratios = (squares / usual + 1e-6) * np.exp(-np.clip(sums, -30, 30))
        return (sums + ratios).sum(axis=1) / 2, (1 - ratios) / 2

    log_variance = _minimise(loss, terms, weights, deviations, 60)
    log_variance[0] += np.log(usual)
    return ErrorModel(gaps, bias, encoder, log_variance)


def _minimise(
    loss: Any,
    terms: np.ndarray,
    weights: np.ndarray,
    deviations: np.ndarray,
    steps: int,
) -> np.ndarray:
    """Find the likeliest weights of ``terms``, given each row's loss and its slopes."""
    ridge, shares = 1 / (weights.sum() * deviations**2), weights / weights.sum()

    def total(flat: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = flat.reshape(ridge.shape)
        losses, slopes = loss(terms @ parameters)
        gradient = terms.T @ (slopes * shares[:, None]) + ridge * parameters
        return shares @ losses + (ridge * parameters**2).sum() / 2, gradient.ravel()

    options = {"maxiter": steps, "ftol": 1e-7}
    start = np.zeros(ridge.size)
    found = minimize(total, start, jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(ridge.shape)


def _product(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # einsum, unlike BLAS, rounds a row the same in any batch.
    return np.einsum("ij,jk", terms, weights)


def _centred(output: np.ndarray) -> np.ndarray:
    return output - output.max(axis=1, keepdims=True)


def _terms(states: States, groups: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    held = states.held
    size = np.log(np.clip(held.sum(axis=1), 1, 40) / 4)
    quadratic = [np.ones(len(held)), size, size**2 / 2]
    return np.column_stack([*quadratic, ~held[:, groups], _gap_terms(states, gaps)])


def _gap_terms(states: States, gaps: np.ndarray) -> np.ndarray:
    held = states.when[:, gaps] != 0
    return np.hstack([held, states.asked[:, gaps] & ~held]).astype(float)


def _variance_terms(
    inputs: Inputs, states: States, belief: np.ndarray, encoder: Encoder
) -> np.ndarray:
    level, size = np.clip(belief, -3, 3), _terms(states, no_groups(), no_groups())
    ranks = encoder.transform(inputs.cells.values[states.rows])
    ranks *= states.held[:, encoder.owners]
    curved = [code.start for code in encoder.codes.values() if len(code.points) > 2]
    middling = 4 * ranks[:, curved] * (1 - ranks[:, curved])
    return np.hstack([size, level, level**2 / 2, ranks, middling])
