"""Logistic regression without calling scikit-learn's ``fit``."""

from typing import Any

import numpy as np

from ..._protocol import Declined, Fold
from ...metrics._metrics import ClassificationMetric, check_scoring
from ..linear._class_weight import training_weights
from ._liblinear import check_l2, liblinear_fits
from ._model import SolverModel, row_shares
from ._objective import BINOMIAL, MULTINOMIAL, Objective
from ._windows import in_blocks
from .solvers._solver import check_solver, gradient_solver


class LogisticModel(SolverModel):
    """``LogisticRegression`` on one fold.

    With n the total weight, the estimator minimises the weighted mean log loss plus
    ``(l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2) / (C n)``.
    """

    name = "logistic"

    @staticmethod
    def check(estimator: Any, scoring: Any, *, weighted: bool, sparse: bool) -> None:
        check_scoring(scoring, classifier=True)
        if getattr(estimator, "multi_class", "auto") not in ("auto", "deprecated"):
            raise Declined("LogisticRegression has multi_class set. Leave it out.")
        if estimator.solver != "liblinear":
            check_solver(estimator)
        elif getattr(estimator, "dual", False) not in (False, "deprecated"):
            raise Declined(
                "With dual=True, liblinear may stop far from the optimum. Leave it out."
            )
        else:
            check_l2(_penalty(estimator)[1] > 0)

    def __init__(self, estimator: Any, scoring: Any, fold: Fold) -> None:
        metric = ClassificationMetric(scoring, fold)
        n_classes = len(metric.trained)
        strength, l1_ratio = _penalty(estimator)
        if estimator.solver == "liblinear":
            if n_classes > 2 and not metric.counted:
                raise Declined(
                    "With more than two classes, liblinear has an exact form only for "
                    "scores of labels. Use solver='lbfgs'."
                )
            fits = liblinear_fits(estimator, fold, BINOMIAL, strength)
        else:
            weight = training_weights(estimator, fold, balance_weights=True)
            shares, total = row_shares(weight, len(fold.y_train))
            objective = Objective(
                BINOMIAL if n_classes == 2 else MULTINOMIAL,
                in_blocks(np.searchsorted(metric.trained, fold.y_train)),
                in_blocks(shares),
                l1=strength * l1_ratio / total,
                l2=strength * (1 - l1_ratio) / total,
                bias=float(estimator.fit_intercept),
                n_responses=1 if n_classes == 2 else n_classes,
            )
            solver = gradient_solver(estimator, l1_ratio, fold.eps)
            if n_classes > 2 and (not solver.retraced or fold.eps > 1e-10):
                raise Declined(
                    "With more than two classes, only solver='lbfgs' on float64 has an "
                    "exact form, and so no L1 penalty."
                )
            fits = [(objective, solver)]
        super().__init__(fold, metric, fits)


def _penalty(estimator: Any) -> tuple[float, float]:
    """Give the penalty's weight, and the share of it that is L1.

    ``l1_ratio`` took over from ``penalty`` in scikit-learn 1.8, and ``alpha`` from
    ``1 / C`` in 1.10.
    """
    kind = getattr(estimator, "penalty", "deprecated")
    C: Any = getattr(estimator, "C", "deprecated")
    strength = float(estimator.alpha if C == "deprecated" else 1 / C)
    if kind is None or not strength:
        return 0.0, 0.0
    return strength, {"l1": 1.0, "l2": 0.0}.get(kind, float(estimator.l1_ratio or 0))
