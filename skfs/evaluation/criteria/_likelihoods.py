"""Which models have a likelihood, and its value for their predictions."""

from typing import Any

import numpy as np
from scipy import special

from ...features import is_a
from ...features._objectives import tweedie_power
from ._weights import Rows

_SPARSE_MODELS = (
    "ElasticNet",
    "ElasticNetCV",
    "LassoCV",
    "Lars",
    "OrthogonalMatchingPursuit",
    "OrthogonalMatchingPursuitCV",
)
# Residuals below this share of the target are rounding, so that perfect fits tie.
_LEAST_RESIDUAL = 1e-10


def variance_power(model: Any) -> float | None:
    """Give p where a regressor takes y's variance to be in step with mean^p."""
    if is_a(model, "LinearRegression", "Ridge", "RidgeCV", *_SPARSE_MODELS):
        return 0.0
    is_glm = is_a(model, "PoissonRegressor", "GammaRegressor", "TweedieRegressor")
    return tweedie_power(model) if is_glm else None


def is_cox(model: Any) -> bool:
    """Tell whether this is scikit-survival's Cox model, with a partial likelihood."""
    return is_a(model, "CoxPHSurvivalAnalysis")


def lack_of_likelihood(model: Any) -> str | None:
    """Say why a final model has no likelihood, if it has none."""
    name, power = type(model).__name__, variance_power(model)
    if is_a(model, "LogisticRegression"):
        weighs = model.class_weight is not None
        return f"{name} with class_weight does not maximise one" if weighs else None
    if is_cox(model):
        return None
    if power is None:
        return f"skfs knows none for {name}"
    covered = power in (0, 3) or 1 <= power <= 2
    return None if covered else f"skfs knows none for {name}(power={power})"


def drops_columns(model: Any) -> bool:
    """Tell whether a model sets coefficients to zero, which are then no parameters."""
    if is_a(model, *_SPARSE_MODELS):
        return True
    ratios = getattr(model, "l1_ratio", getattr(model, "l1_ratios", None))
    penalty = getattr(model, "penalty", "deprecated")
    if penalty != "deprecated":
        return penalty in ("l1", "elasticnet")
    return not isinstance(ratios, str | None) and bool(np.any(ratios))


def follows_from_loss(model: Any) -> bool:
    """Tell whether the likelihood depends on the predictions through one mean loss.

    Elsewhere it has Pearson's dispersion too, as statsmodels' has.
    """
    power = variance_power(model)
    return power in (None, 1) or (power == 0 and getattr(model, "link", "") != "log")


def from_mean_loss(power: float | None, loss: Any, rows: Rows) -> Any:
    """Give the log-likelihood from a weighted mean loss.

    That is the log loss for a ``power`` of None, the squared error for 0, and the
    Poisson deviance for 1. The normal variance is at its maximum-likelihood value.
    """
    total = loss * rows.weight.sum()
    if power is None:
        return -total
    if power == 1:
        counts = rows.y * rows.precision
        saturated = special.xlogy(counts, counts) - counts - special.gammaln(counts + 1)
        return rows.repeats @ saturated - total / 2
    least = _LEAST_RESIDUAL**2 * (rows.weight @ rows.y**2) or _LEAST_RESIDUAL * rows.n
    variance = np.maximum(total, least) / rows.n
    units = rows.repeats @ np.log(np.sqrt(rows.precision) / rows.exposure)
    return units - rows.n * (np.log(2 * np.pi * variance) + 1) / 2


def with_dispersion(power: float, mu: np.ndarray, dispersion: float, rows: Rows) -> Any:
    """Give the log-likelihood of the means ``mu``."""
    densities = _log_densities(power, rows.y, mu, dispersion / rows.precision)
    has_density = (rows.y > 0) | (power == 0)  # a total of zero has a probability
    return rows.repeats @ (densities - has_density * np.log(rows.exposure))


def _log_densities(
    power: float, y: np.ndarray, mu: np.ndarray, dispersion: np.ndarray
) -> np.ndarray:
    """Give normal, gamma, inverse Gaussian or compound Poisson ones."""
    if power == 0:
        return -((y - mu) ** 2 / dispersion + np.log(2 * np.pi * dispersion)) / 2
    if power == 2:
        shape, ratio = 1 / dispersion, y / (mu * dispersion)
        return shape * np.log(ratio) - ratio - special.gammaln(shape) - np.log(y)
    if power == 3:
        deviance = (y - mu) ** 2 / (y * mu**2)
        return -(deviance / dispersion + np.log(2 * np.pi * dispersion * y**3)) / 2
    # A Poisson number of gamma claims. The sum over that number is Wright's function.
    rate = mu ** (2 - power) / ((2 - power) * dispersion)
    shape = (2 - power) / (power - 1)
    scale = (power - 1) * dispersion * mu ** (power - 1)
    densities, paid = -rate - y / scale, y > 0
    argument = rate[paid] * (y[paid] / scale[paid]) ** shape
    densities[paid] += special.log_wright_bessel(shape, 0, argument) - np.log(y[paid])
    return densities
