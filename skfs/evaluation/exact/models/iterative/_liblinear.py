"""The classifiers that liblinear fits: ``LinearSVC``, and some logistic regressions."""

from typing import Any

import numpy as np

from ..._protocol import Declined, Fold
from ...metrics._metrics import ClassificationMetric, check_scoring
from ..linear._class_weight import training_weights
from ._model import Fit, SolverModel, row_shares
from ._objective import SQUARED_HINGE, Objective
from ._windows import in_blocks
from .solvers._solver import Solver

_STALL = 1e-12  # the trust-region method gives up on relative gains below this


class LinearSVCModel(SolverModel):
    """``LinearSVC`` with the squared hinge loss, on one fold."""

    name = "linear_svc"

    @staticmethod
    def check(estimator: Any, scoring: Any, *, weighted: bool, sparse: bool) -> None:
        check_scoring(scoring, classifier=True, proba=False)
        covered = {"loss": ["squared_hinge"], "multi_class": ["ovr"]}
        for name, values in (covered | {"dual": ["auto", False]}).items():
            if getattr(estimator, name) not in values:
                raise Declined(
                    f"With {name}={getattr(estimator, name)!r}, LinearSVC takes random "
                    f"steps and may stop far from the optimum. Use {values[0]!r}."
                )
        check_l2(estimator.penalty == "l1")

    def __init__(self, estimator: Any, scoring: Any, fold: Fold) -> None:
        metric = ClassificationMetric(scoring, fold)
        fits = liblinear_fits(estimator, fold, SQUARED_HINGE, 1 / estimator.C)
        if estimator.dual == "auto":  # it turns to the dual on wide subsets
            most = len(fold.y_train)
            fits = [(goal, solver._replace(most_columns=most)) for goal, solver in fits]
        super().__init__(fold, metric, fits)


def check_l2(l1: bool) -> None:
    """Decline an L1 penalty."""
    if l1:
        raise Declined(
            "With an L1 penalty, liblinear takes random steps and may stop far from "
            "the optimum. Use an L2 penalty or, for logistic regression from "
            "scikit-learn 1.10, solver='auto'."
        )


def liblinear_fits(estimator: Any, fold: Fold, loss: int, strength: float) -> list[Fit]:
    """Describe the fit of the second of two classes, or of each against the rest.

    Each minimises the summed loss plus ``strength`` times ``|w|^2 / 2``,
    where w includes the intercept's coefficient.
    """
    y, trained = fold.y_train, np.unique(fold.y_train)
    plain = np.ones(len(y)) if fold.train_weight is None else fold.train_weight
    weight = training_weights(estimator, fold, balance_weights=True)
    weight = plain if weight is None else weight
    if len(np.unique(y[weight > 0])) < len(trained) or plain.min() < 0:
        raise Declined("liblinear needs a positive weight in every class of a fold.")
    if not strength > 0:
        raise Declined("liblinear needs a penalty. Use a finite C.")
    scaling = getattr(estimator, "intercept_scaling", "deprecated")
    bias = float(estimator.fit_intercept * (1 if scaling == "deprecated" else scaling))

    fits = []
    for label in trained[1:] if len(trained) == 2 else trained:
        own = y == label
        # Against the rest, only the one class's own class_weight counts.
        used = weight if len(trained) == 2 else np.where(own, weight, plain)
        shares, total = row_shares(used, len(y))
        objective = Objective(
            loss, in_blocks(own), in_blocks(shares), 0.0, strength / total, bias, True
        )
        counts = np.bincount(own[plain > 0])
        tol = float(estimator.tol * counts.min() / counts.sum())
        solver = Solver(
            tol, int(estimator.max_iter), relative=True, conjugate=True, stall=_STALL
        )
        fits.append((objective, solver))
    return fits
