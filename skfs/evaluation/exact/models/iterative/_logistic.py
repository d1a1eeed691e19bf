"""Logistic regression without calling scikit-learn's ``fit``."""

from typing import Any

import numpy as np
from scipy.special import expit

from ..._protocol import Changes, Declined, Fold
from ...metrics._metrics import (
    EVERY_ROW,
    ClassificationMetric,
    Rows,
    check_scoring,
    mark_unsure,
)
from ..linear._class_weight import training_weights
from ._lbfgs import BLOCK, CONVERGED, LOST, Objective, retrace

_RESPONSE_CELLS = 2**17
_WINDOW_COLUMNS = 96
_NOISE = 3e-14  # shakes a second run well beyond what rounding does
_SAFETY = 100  # times the gap between the two runs
_SHORT_RUN, _TAME_SCALE = 20, 30  # evaluations, and a root mean square
_LEAST_ERROR = 1e-6  # relative; a hundred times the worst seen in such runs
_USELESS_ERROR = 0.05  # in log odds
_PATIENCE = 4


class LogisticModel:
    """``LogisticRegression`` with an L2 penalty or none, on one fold.

    The estimator minimises the weighted mean log loss plus ``|w|^2 / (2 C n)``, with
    n the total weight, and stops once no entry of the gradient exceeds ``tol``.

    The default solver's steps are retraced in compiled code, which finds where it
    stops up to rounding. How much the steps magnify rounding is estimated by a
    second run with added noise; short runs on columns of modest size need none.

    Where the steps cannot be retraced (Newton solvers, single precision, or runs
    that disagree), two-class fits are still bounded. With H the Hessian, the stop
    lies within a distance r of the optimum in H's norm, where

        r = tol sqrt(sum |H^-1|) + sqrt(rounding of the loss * condition of H),

    so the decision value of a row x is within ``r sqrt(x' H^-1 x)`` of its optimum.
    """

    name = "logistic"

    @staticmethod
    def check(estimator: Any, scoring: str, *, weighted: bool, sparse: bool) -> None:
        check_scoring(scoring, classifier=True)
        solvers = ["lbfgs", "newton-cg", "newton-cholesky"]
        if _solver(estimator) not in solvers:  # these take no L1 penalty either
            raise Declined(f"solver={estimator.solver!r} is not one of {solvers}")
        if getattr(estimator, "multi_class", "auto") not in ("auto", "deprecated"):
            raise Declined("multi_class is set")
        if estimator.max_iter < 1:
            raise Declined("max_iter allows no step")

    def __init__(self, estimator: Any, scoring: str, fold: Fold) -> None:
        self._fold = fold
        self._metric = ClassificationMetric(scoring, fold)
        n_rows, n_classes = len(fold.y_train), len(self._metric.trained)
        weight = training_weights(estimator, fold, balance_weights=True)
        weight = np.ones(n_rows) if weight is None else weight
        total = float(weight.sum())
        if not (weight.min() >= 0 and 0 < total < np.inf):
            raise Declined("training weights are negative, infinite or all zero")

        self._retraceable = _solver(estimator) == "lbfgs" and fold.eps < 1e-10
        if not self._retraceable and n_classes > 2:
            raise Declined("more than two classes need lbfgs and double precision")
        self._n_targets = 1 if n_classes == 2 else n_classes
        self._intercept = bool(estimator.fit_intercept)
        labels = np.searchsorted(self._metric.trained, fold.y_train)
        self._objective = Objective(
            np.empty((0, 0, 0)),
            _in_blocks(labels),
            _in_blocks(weight / total),
            np.empty(0),
            _strength(estimator) / total,
            float(estimator.tol),
            int(estimator.max_iter),
        )

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._answer(base, changes, None, ())

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._answer(base, changes, EVERY_ROW, (len(self._fold.y_test),))

    def _answer(
        self, base: np.ndarray, changes: Changes, rows: Rows, shape: tuple[int, ...]
    ) -> np.ndarray:
        columns, offsets, adds = changes
        answer = mark_unsure(np.empty((3, len(adds), *shape)), slice(None))
        n_test = len(self._fold.y_test)
        most_added = int((np.diff(offsets) * adds).max(initial=0))
        step = _RESPONSE_CELLS // (self._n_targets * n_test)
        if most_added:
            step = min(step, max(_WINDOW_COLUMNS, len(base)) // most_added)
        step = max(step, 1)

        # A failed try comes on top of a refit, so give up where most of them fail.
        credit = max(_PATIENCE, len(adds) // 8)
        for start in range(0, len(adds), step):
            stop = min(start + step, len(adds))
            if most_added or not start:
                seen = np.union1d(base, columns[offsets[start] : offsets[stop]])
                objective, test = self._gather(seen)
                places = (np.searchsorted(seen, base) + 1).tolist()
            moved = (np.searchsorted(seen, columns) + 1).tolist()
            values = np.zeros((stop - start, self._n_targets, n_test))
            errors = np.full((stop - start, 1, n_test), np.inf)
            for c in range(start, stop):
                change = moved[offsets[c] : offsets[c + 1]]
                kept = places if adds[c] else [j for j in places if j not in change]
                used = [0, *kept, *(change if adds[c] else [])]
                decided = self._decide(objective, test, used)
                if decided is not None:
                    values[c - start], errors[c - start] = decided
                credit += -1 if decided is None else 2
                if not credit:
                    break
            if self._n_targets == 1:
                values, errors = values[:, 0], errors[:, 0]
            answer[:, start:stop] = self._metric.of_decisions(values, errors, rows)
            if not credit:
                break
        return answer

    def _gather(self, columns: np.ndarray) -> tuple[Objective, np.ndarray]:
        """Lay out the intercept's column, then ``columns``, then one of zeros."""
        X, n_columns = self._fold.X_train, len(columns) + 2
        blocks = np.zeros((len(self._objective.labels), n_columns, BLOCK))
        blocks[:, 0] = self._intercept
        for block, start in zip(blocks, range(0, len(X), BLOCK), strict=True):
            part = X[start : start + BLOCK].take(columns, axis=1)
            block[1:-1, : len(part)] = part.T
        with np.errstate(over="ignore"):
            scales = np.sqrt(np.einsum("bji,bji->j", blocks, blocks) / len(X))
        scales[0] = self._intercept
        test = np.zeros((n_columns, len(self._fold.y_test)))
        test[0] = self._intercept
        test[1:-1] = self._fold.X_test.take(columns, axis=1).T
        return self._objective._replace(blocks=blocks, scales=scales), test

    def _decide(
        self, objective: Objective, test: np.ndarray, places: list[int]
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Give one subset's decision values and their errors, if they can be had."""
        used = np.array(places + [len(test) - 1] * (-len(places) % 4), dtype=np.intp)
        coef = np.empty((self._n_targets, len(used)))
        ending, n_evaluations = retrace(objective, used, 0.0, coef.ravel())
        if ending == LOST:
            return None
        test = test.take(used, axis=0)
        if self._retraceable:
            values = coef @ test
            size = 1 + np.abs(coef).max(axis=0) @ np.abs(test)
            short = ending == CONVERGED and n_evaluations <= _SHORT_RUN
            if short and objective.scales.take(used).max() <= _TAME_SCALE:
                return values, _LEAST_ERROR * size
            shaken = np.empty_like(coef)
            outcome = retrace(objective, used, _NOISE, shaken.ravel())
            error = _SAFETY * np.abs((shaken - coef) @ test).max()
            if outcome == (ending, n_evaluations) and error < _USELESS_ERROR:
                return values, error + _LEAST_ERROR * size
        # The real run may take other steps, so it needs time to spare.
        in_time = ending == CONVERGED and 2 * n_evaluations <= objective.max_iter
        if self._n_targets > 1 or not in_time:
            return None
        free = slice(not self._intercept, len(places))
        return _around_optimum(
            objective, used[free], coef[0, free], test[free], self._fold.eps
        )


def _strength(estimator: Any) -> float:
    """Give the penalty's weight: ``1 / C``, or from scikit-learn 1.10 ``alpha``."""
    if getattr(estimator, "penalty", "l2") is None:
        return 0.0
    C = getattr(estimator, "C", "deprecated")
    return float(estimator.alpha if C == "deprecated" else 1 / C)


def _solver(estimator: Any) -> str:
    if estimator.solver == "auto" and not (estimator.l1_ratio and _strength(estimator)):
        return "lbfgs"
    return estimator.solver


def _around_optimum(
    objective: Objective,
    used: np.ndarray,
    coef: np.ndarray,
    test: np.ndarray,
    eps: float,
) -> tuple[np.ndarray, np.ndarray] | None:
    """Bound where any solver stops, given a point ``coef`` near the optimum."""
    X = objective.blocks.transpose(1, 0, 2)[used].reshape(len(used), -1)
    shares, penalties = objective.shares.ravel(), objective.penalty * (used > 0)
    proba = expit(coef @ X)
    gradient = X @ (shares * (proba - objective.labels.ravel())) + penalties * coef
    hessian = X * (shares * proba * (1 - proba)) @ X.T + np.diag(penalties)
    curvatures, axes = np.linalg.eigh(hessian)
    if not curvatures[0] > 1e-10 * curvatures[-1]:
        return None
    whiten = (axes / np.sqrt(curvatures)).T
    newton = whiten @ gradient
    noise = max(eps * (1 + np.abs(coef) @ objective.scales[used]) / 2, 2e-14)
    radius = objective.tol * np.sqrt(np.abs(whiten.T @ whiten).sum())
    radius += np.sqrt(noise * (4 + curvatures[-1] / curvatures[0]))

    # A row's curvature changes by at most the factor exp(change in its log odds).
    distance = np.sqrt(newton @ newton)
    swing = (radius + distance) * np.sqrt(np.square(whiten @ X).sum(axis=0).max())
    if not swing < 0.5:
        return None
    radius = 1.1 * radius + 2 * swing * (radius + distance)
    whitened = whiten @ test
    errors = radius * np.linalg.norm(whitened, axis=0)
    errors += 8 * eps * np.abs(coef) @ np.abs(test)
    return coef @ test - newton @ whitened, errors


def _in_blocks(values: np.ndarray) -> np.ndarray:
    blocks = np.zeros((-(-len(values) // BLOCK), BLOCK))
    blocks.flat[: len(values)] = values
    return blocks
