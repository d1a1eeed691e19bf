"""The optimum of Cox's penalised partial likelihood, for many subsets at once."""

from typing import Any, NamedTuple

import numpy as np

from ...._survival import RiskSets
from ..._chunks import checkpoint

_MOST_STEPS = 25  # more are needed only where the optimum lies at infinity, or near it
# The widest spread of log risks that is followed. After an overshoot it is less: sums
# then lose their smaller terms, and rounding decides whether a solver turns back.
_WIDEST_SPREAD, _WIDEST_OVERSHOOT = 200.0, 30.0
_JITTER = 1e-13  # of the number of events; it keeps a singular Hessian invertible


class Optimum(NamedTuple):
    """One entry for each subset. The loss is minus the penalised log-likelihood."""

    coef: np.ndarray
    loss: np.ndarray
    inverse: np.ndarray  # of the Hessian
    decrement: np.ndarray  # the last step's squared length in the Hessian's norm
    n_steps: np.ndarray  # infinite where none was found
    farthest: np.ndarray  # the largest size that each coefficient had on the way
    astray: np.ndarray  # of the last survivor's log risk, a step past an overshoot


def minimise(
    Z: np.ndarray, offset: np.ndarray, ridge: np.ndarray, sets: RiskSets, tol: float
) -> Optimum:
    """Take Newton steps from zero, halved where they overshoot.

    ``Z`` is (n_subsets, n_columns, n_rows), standardised, and ``offset`` undoes its
    centring. It ends with a step whose decrement is under ``tol`` times the loss.
    """
    n_subsets, size, _ = Z.shape
    coef, step, farthest = np.zeros((3, n_subsets, size))
    astray, survivor = np.zeros(n_subsets), Z[:, :, 0] + offset
    loss, decrement, n_steps = np.full((3, n_subsets), np.inf)
    inverse, active = np.zeros((n_subsets, size, size)), np.arange(n_subsets)
    for count in range(1, _MOST_STEPS + 1):
        checkpoint()
        trial = coef[active] + step[active]
        farthest[active] = np.maximum(farthest[active], np.abs(trial))
        log_risks = (trial[:, None] @ Z)[:, 0]
        spread = np.ptp(log_risks, axis=1)
        tame = spread < _WIDEST_SPREAD
        log_risks[~tame] = 0
        value, gradient, hessian = _derivatives(Z, log_risks, sets)
        value += (ridge[active] * trial**2).sum(axis=1) / 2
        gradient += ridge[active] * trial
        np.einsum("bii->bi", hessian)[:] += ridge[active] + _JITTER * len(sets.events)

        better = tame & (value <= loss[active] * (1 + _JITTER))
        tame &= better | (spread < _WIDEST_OVERSHOOT)
        inverse[active] = inverted = np.linalg.inv(hessian)
        newton = -(inverted @ gradient[..., None])[..., 0]
        decrement[active] = np.abs((gradient * newton).sum(axis=1))
        moved, overshot = active[better], active[~better]
        coef[moved], loss[moved] = trial[better], value[better]
        step[moved], step[overshot] = newton[better], step[overshot] / 2
        beyond = np.abs(((trial + newton) * survivor[active]).sum(axis=1))
        astray[overshot] = np.maximum(astray[overshot], beyond[~better])

        done = better & (decrement[active] <= tol * loss[active])
        n_steps[active[done]] = count
        if not (going := tame & ~done).all():
            active, Z = active[going], Z[going]
        if not len(active):
            break
    return Optimum(coef + step, loss, inverse, decrement, n_steps, farthest, astray)


def _derivatives(
    Z: np.ndarray, log_risks: np.ndarray, sets: RiskSets
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give minus the log-likelihood, with its gradient and its Hessian."""
    risks = np.exp(log_risks)
    sums = sets.sums(risks)
    value = (np.log(sums) - log_risks[:, sets.events]).sum(axis=1)
    weighted = Z * risks[:, None]
    means = sets.sums(weighted) / sums[:, None]
    hazards = sets.spread(1 / sums)
    residuals = hazards * risks
    residuals[:, sets.events] -= 1
    weighted *= hazards[:, None]
    hessian = weighted @ Z.swapaxes(1, 2) - means @ means.swapaxes(1, 2)
    return value, (Z @ residuals[..., None])[..., 0], hessian


def skewness(
    Z: np.ndarray, coef: np.ndarray, inverse: np.ndarray, sets: RiskSets
) -> Any:
    """Bound the loss's third derivative for one subset, in the Hessian's norm.

    It is the sum over risk sets of the columns' third central moments.
    """
    risks = np.exp(coef @ Z)
    sums, Z = sets.sums(risks), np.linalg.cholesky(inverse).T @ Z
    means = sets.sums(Z * risks) / sums
    weighted = Z * risks * sets.spread(1 / sums)
    shifts = risks * sets.spread(means / sums)
    raw = np.stack([(Z * row) @ Z.T for row in weighted])
    mixed = np.stack([(Z * row) @ Z.T for row in shifts])
    central = raw - mixed - mixed.swapaxes(0, 1) - mixed.swapaxes(0, 2)
    central += 2 * np.stack([(means * row) @ means.T for row in means])
    return np.linalg.norm(central.reshape(len(Z), -1), 2)
