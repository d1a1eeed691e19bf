"""Poisson, Gamma and Tweedie regression without calling scikit-learn's ``fit``."""

from typing import Any

import numpy as np

from ..._protocol import Declined, Fold
from ...metrics._metrics import RegressionMetric, Rows, check_scoring
from ._model import SolverModel, row_shares
from ._objective import SQUARED, TWEEDIE, Objective
from ._windows import in_blocks
from .solvers._solver import check_solver, gradient_solver

_OVERFLOWS = 650.0, 60.0  # exponents near the end of float64's and float32's range


class GLMModel(SolverModel):
    """``PoissonRegressor``, ``GammaRegressor`` or ``TweedieRegressor`` on one fold.

    The estimator minimises half the weighted mean deviance plus
    ``alpha (l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2)``. It starts from the model
    that predicts the mean of y.
    """

    name = "glm"
    takes_inverse = True

    @staticmethod
    def check(estimator: Any, scoring: Any, *, weighted: bool, sparse: bool) -> None:
        check_scoring(scoring, classifier=False)
        check_solver(estimator)
        power, log_link = _family(estimator)
        if power and not log_link:
            raise Declined(
                f"With the identity link, the loss of power={power:g} is undefined for "
                "some coefficients. Set link='log'."
            )
        newton = estimator.solver not in ("auto", "lbfgs")
        if log_link and not 1 <= power <= 2 and (newton or _l1_ratio(estimator)):
            raise Declined(
                f"With the log link, the loss of power={power:g} is not convex. Use "
                "solver='lbfgs', with no L1 penalty."
            )

    def __init__(self, estimator: Any, scoring: Any, fold: Fold) -> None:
        power, self._log_link = _family(estimator)
        y = fold.y_train
        shares, _ = row_shares(fold.train_weight, len(y))
        mean = np.average(y, weights=fold.train_weight)
        lowest = min(y.min(), fold.y_test.min()) if fold.inverse is None else y.min()
        too_low = lowest <= 0 if power >= 2 else lowest < 0 < power
        if too_low or (self._log_link and not mean > 0):
            raise Declined(f"A fold's targets are too low for power={power:g}.")

        l1_ratio = _l1_ratio(estimator)
        objective = Objective(
            TWEEDIE if self._log_link else SQUARED,
            in_blocks(y),
            in_blocks(shares),
            l1=float(estimator.alpha * l1_ratio),
            l2=float(estimator.alpha * (1 - l1_ratio)),
            bias=float(estimator.fit_intercept),
            power=power,
            overflow=_OVERFLOWS[fold.eps > 1e-10],
        )
        solver = gradient_solver(estimator, l1_ratio, fold.eps)
        level = np.log(mean) if self._log_link else mean
        slope = np.sqrt(y @ y / len(y)) * (mean ** (1 - power) if self._log_link else 1)
        solver = solver._replace(
            intercept=objective.bias * level,
            slope=float(slope),
            convex=not self._log_link or 1 <= power <= 2,
        )
        super().__init__(fold, RegressionMetric(scoring, fold), [(objective, solver)])

    def _score(self, values: np.ndarray, errors: np.ndarray, rows: Rows) -> np.ndarray:
        if not self._log_link:
            return self._metric.of_predictions(values, errors, rows)
        means = np.empty((3, *values.shape))
        np.exp(values, out=means[0])
        # exp(e) is at most 1 / (1 - e), which spares two more exponentials.
        least = np.maximum(1 - errors - 4 * self._eps, 0)
        np.multiply(means[0], least, out=means[1])
        np.multiply(means[0], 1 / least, out=means[2])
        return self._metric.of_bounds(means, rows)


def _l1_ratio(estimator: Any) -> float:
    return float(getattr(estimator, "l1_ratio", 0))  # new in scikit-learn 1.10


def _family(estimator: Any) -> tuple[float, bool]:
    """Give the Tweedie power, and whether the link is the logarithm."""
    fixed = {"PoissonRegressor": 1.0, "GammaRegressor": 2.0}
    if type(estimator).__name__ in fixed:
        return fixed[type(estimator).__name__], True
    power, link = float(estimator.power), estimator.link
    return power, link == "log" or (link == "auto" and power > 0)
