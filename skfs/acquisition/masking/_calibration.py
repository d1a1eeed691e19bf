"""Making probabilities honest on partial rows."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from ..._persistence import record

# Prior deviations of the weights. With few rows they keep the model as it is.
TEMPERATURE_PRIOR = 1.0
BIAS_PRIOR = 0.3
PER_GROUP_PRIOR = 0.5


@record("acquisition.Calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    """``output * exp(terms @ temperature) + terms @ bias``, on a log scale.

    The terms are a quadratic in the log of the number of groups held, and a flag for
    each of ``groups`` that is absent.
    """

    groups: np.ndarray
    temperature: np.ndarray
    bias: np.ndarray

    def apply(self, output: np.ndarray, held: np.ndarray) -> np.ndarray:
        terms = _terms(held, self.groups)
        # einsum, unlike BLAS, rounds a row the same in any batch.
        factors = np.exp(np.einsum("ij,j->i", terms, self.temperature))
        return _centred(output) * factors[:, None] + np.einsum(
            "ij,jk", terms, self.bias
        )


def fit_calibration(
    output: np.ndarray,
    held: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    n_rows: float,
    groups: np.ndarray,
    biased: bool,
) -> Calibration:
    """Minimise the log loss of states that come from ``n_rows`` distinct rows."""
    terms, output = _terms(held, groups), _centred(output)
    weights, n_terms = weights / weights.sum(), terms.shape[1]
    deviations = np.full((n_terms, 1 + output.shape[1]), BIAS_PRIOR)
    deviations[:, 0], deviations[3:] = TEMPERATURE_PRIOR, PER_GROUP_PRIOR
    if len(groups):  # stand-ins can shift a model's odds by any amount
        deviations[:, 1:] = 3 * TEMPERATURE_PRIOR
    ridge = 1 / (n_rows * deviations**2)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = flat.reshape(ridge.shape)
        sums = terms @ parameters
        scaled = output * np.exp(np.clip(sums[:, :1], -12, 4))
        logits = scaled + sums[:, 1:]
        logs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        errors = (np.exp(logs) - truth) * weights[:, None]
        by_temperature = np.einsum("ij,ij->i", errors, scaled)
        slopes = np.column_stack([by_temperature, biased * errors])
        value = (ridge * parameters**2).sum() / 2 - np.einsum(
            "i,ij,ij", weights, logs, truth
        )
        return value, (terms.T @ slopes + ridge * parameters).ravel()

    options = {"maxiter": 150 if len(groups) else 30, "ftol": 1e-7}
    found = minimize(
        loss, np.zeros(ridge.size), jac=True, method="L-BFGS-B", options=options
    )
    parameters = found.x.reshape(ridge.shape)
    return Calibration(groups, parameters[:, 0].copy(), parameters[:, 1:].copy())


def _centred(output: np.ndarray) -> np.ndarray:
    return output - output.max(axis=1, keepdims=True)


def _terms(held: np.ndarray, groups: np.ndarray) -> np.ndarray:
    terms = np.ones((len(held), 3 + len(groups)))
    terms[:, 1] = np.log(np.maximum(np.minimum(held.sum(axis=1), 40), 1) / 4)
    terms[:, 2], terms[:, 3:] = terms[:, 1] ** 2 / 2, ~held[:, groups]
    return terms
