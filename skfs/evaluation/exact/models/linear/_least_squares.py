"""Linear regression, ridge regression and the ridge classifier, without refitting."""

from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.linear_model import LinearRegression

from ..._protocol import Changes, Declined, Fold
from ...metrics._metrics import (
    EVERY_ROW,
    ClassificationMetric,
    RegressionMetric,
    Rows,
    check_scoring,
    mark_unsure,
)
from ._class_weight import training_weights
from ._linear_responses import mean_squared_errors, measure_reach
from ._normal_equations import (
    NormalEquationsModel,
    Responses,
    Window,
    mean_drift,
    sum_rounding,
)
from ._sweep import Equations, Solutions, Solver

_EPS = float(np.finfo(np.float64).eps)


class LeastSquaresModel(NormalEquationsModel):
    """``LinearRegression``, ``Ridge`` and ``RidgeClassifier`` on one fold.

    With X and y centred on their weighted means, the coefficients of subset S solve

        (X_S' W X_S + alpha I) w = X_S' W y,

    whose two sides are blocks of products computed once. The classifier's targets
    are +1 and -1, one column a class. ``LinearRegression`` has alpha = 0 and drops
    small singular values: a subset is answered if each is clearly kept or clearly
    dropped. On sparse input, ridge stops at a residual of ``tol`` times the right
    side, and the intervals cover every w that does so.

    Without row i, its residual is r_i / (1 - h_i), where
    h_i = 1 / n + x_i' (X_S' X_S + alpha I)^-1 x_i.
    """

    name = "least_squares"

    @staticmethod
    def check(estimator: Any, scoring: str, *, weighted: bool, sparse: bool) -> None:
        check_scoring(scoring, classifier=is_classifier(estimator), proba=False)
        if estimator.positive:
            raise Declined("positive=True has no closed form")
        if not hasattr(estimator, "alpha"):
            if sparse:
                raise Declined(
                    "on sparse input LinearRegression iterates, and may stop anywhere; "
                    "give it dense input, or use Ridge"
                )
            return
        if np.size(estimator.alpha) != 1:
            raise Declined("alpha differs between targets")
        solvers = ["auto", "sparse_cg"] + ([] if sparse else ["cholesky", "svd"])
        if estimator.solver not in solvers:
            raise Declined(f"solver={estimator.solver!r} is not one of {solvers}")
        if _iterates(estimator, sparse) and estimator.max_iter is not None:
            raise Declined("max_iter may stop conjugate gradients anywhere")

    def __init__(self, estimator: Any, scoring: str, fold: Fold) -> None:
        self._fold = fold
        self._centred = bool(estimator.fit_intercept)
        self._weight = fold.train_weight
        self._metric: ClassificationMetric | RegressionMetric
        if is_classifier(estimator):
            self._metric = ClassificationMetric(scoring, fold)
            self._weight = training_weights(estimator, fold, balance_weights=False)
            trained = self._metric.trained
            positives = trained[1:] if len(trained) == 2 else trained
            targets = np.where(fold.y_train == positives[:, None], 1.0, -1.0)
        else:
            self._metric = RegressionMetric(scoring, fold)
            targets = fold.y_train[None]

        n_rows = len(fold.y_train)
        weight = np.ones(n_rows) if self._weight is None else self._weight
        total = float(weight.sum())
        if not (weight.min() >= 0 and 0 < total < np.inf):
            raise Declined("training weights are negative, infinite or all zero")
        self._share = weight / total
        with np.errstate(all="ignore"):
            self._levels = targets @ self._share * self._centred
            self._targets = targets - self._levels[:, None]
            deviation = np.sqrt(np.square(self._targets) @ self._share)
            # NumPy sums a single target pairwise, and several row by row.
            n_in_turn = n_rows if len(targets) > 1 else 0
            drift = mean_drift(fold, self._levels, deviation, n_in_turn)
        self._level_error = float(drift.max())
        rounding, norm = sum_rounding(fold), float(deviation.max()) * total**0.5
        offset = float(np.abs(self._levels).max()) * total**0.5
        noise = rounding * norm + 4 * fold.eps * offset
        solver = Solver(fold.eps, rounding, total, norm, noise, self._level_error)

        if hasattr(estimator, "alpha"):
            self._solver = solver._replace(
                mixing=rounding * (estimator.solver == "svd"),
                dual_size=float(n_rows),
                alpha=float(np.ravel(estimator.alpha)[0]),
                tol=float(estimator.tol) * _iterates(estimator, fold.sparse),
            )
            self._max_size = max(400, 2 * n_rows)
        else:
            self._max_size = n_rows + 64
            keep, drop = self._max_size * fold.eps, (n_rows - 1) * _EPS
            if _cuts_off_at_tol():
                keep = drop = float(estimator.tol)
            self._solver = solver._replace(
                mixing=rounding, keep=keep, drop=drop, relative=1.0
            )
        self._prepare(fold)

    def _window(self, columns: np.ndarray | slice) -> Window:
        fold, solver = self._fold, self._solver
        X = fold.X_train[:, columns]
        mean = np.zeros(X.shape[1])
        if self._centred:
            # Going by way of one row leaves a constant column exactly zero.
            origin = X[self._share.argmax()]
            X = X - origin
            mean = self._share @ X
            X -= mean
            mean += origin
        targets = self._targets
        if self._weight is not None:
            root = np.sqrt(self._weight)
            X, targets = X * root[:, None], targets * root
        gram = X.T @ X
        deviation = np.sqrt(gram.diagonal() / solver.weight)
        gram.flat[:: len(gram) + 1] += solver.alpha
        norm = np.sqrt(gram.diagonal())
        # Sparse columns are never centred, so their means take part in every sum.
        offset_noise = solver.rounding if fold.sparse else 4 * fold.eps
        noise = solver.rounding * norm + offset_noise * solver.weight**0.5 * abs(mean)
        drift = mean_drift(fold, mean, deviation, len(X))
        equations = Equations(gram, targets @ X, norm, noise, drift)

        test = np.empty((len(mean), len(fold.y_test)))
        np.subtract(fold.X_test[:, columns].T, mean[:, None], out=test)
        return Window(equations, test, np.zeros(equations.sides.shape))

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        if isinstance(self._metric, RegressionMetric) and self._metric.squared:
            evaluate, n_rows = self._squared_scores, 0
        else:
            evaluate, n_rows = partial(self._judge, rows=None), len(self._fold.y_test)
        inverses = self._solver.tol > 0
        return self._answer(base, changes, evaluate, n_rows=n_rows, inverses=inverses)

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        n_rows = len(self._fold.y_test)
        return self._answer(
            base,
            changes,
            partial(self._judge, rows=EVERY_ROW),
            n_rows=n_rows,
            shape=(n_rows,),
            inverses=self._solver.tol > 0,
        )

    def left_out_losses(
        self, base: np.ndarray, changes: Changes, rows: np.ndarray
    ) -> np.ndarray:
        if self._weight is not None:  # class weights, which may change with the rows
            return mark_unsure(np.empty((3, len(changes.adds), len(rows))), slice(None))
        return self._answer(
            base,
            changes,
            partial(self._judge_left_out, rows=rows),
            n_rows=len(rows),
            shape=(len(rows),),
            inverses=True,
        )

    def _measure(self, responses: Responses, rows: Rows) -> np.ndarray:
        if isinstance(self._metric, RegressionMetric):
            return self._metric.of_predictions(*responses.decisions(), rows)
        return self._metric.of_decisions(*responses.decisions(), rows)

    def _judge(self, window: Window, solutions: Solutions, rows: Rows) -> np.ndarray:
        responses = self._respond(window, solutions, window.test)
        if self._solver.tol:
            reach = _reach(window, solutions, window.test)[1]
            responses.errors[:] += solutions.residual[:, None] * reach
        return self._measure(responses, rows)

    def _squared_scores(self, window: Window, solutions: Solutions) -> np.ndarray:
        assert isinstance(self._metric, RegressionMetric)
        fold = self._fold
        if window.moments is None:
            weight = np.ones(1) if fold.test_weight is None else fold.test_weight
            target = fold.y_test - self._levels
            test = np.vstack([window.test, np.ones(len(target)), target])
            test *= np.sqrt(weight / (weight.mean() * len(target)))
            window.moments = test @ test.T
        losses = np.empty((3, len(solutions.sizes)))
        mean_squared_errors(
            solutions,
            window.moments,
            window.equations.drift,
            self._solver,
            losses,
        )
        scores = self._metric.of_mean_losses(losses)
        if not self._solver.tol and losses[1].min() <= 0:
            for c in np.flatnonzero((losses[1] <= 0) & np.isfinite(scores[0])).tolist():
                scores[:, c] = self._score_perfect_fit(window, solutions, c)
        return scores

    def _score_perfect_fit(
        self, window: Window, solutions: Solutions, c: int
    ) -> np.ndarray:
        """Score from residuals, since the moments cancel to nothing."""
        alone = Solutions(*(field[c : c + 1] for field in solutions))
        responses = self._respond(window, alone, window.test)
        y = self._fold.y_test
        if self._metric.scoring.name == "r2" and self._fold.test_weight is None:
            worst = np.abs(responses.values[0, 0] - y) + responses.errors[0]
            if worst @ worst < _EPS / 8 * y.var() * len(y):
                return np.ones(3)  # 1 - x rounds to 1, so such subsets tie exactly
        return self._measure(responses, None)[:, 0]

    def _judge_left_out(
        self, window: Window, solutions: Solutions, rows: np.ndarray
    ) -> np.ndarray:
        solver, y = self._solver, self._fold.y_train
        test = window.test.take(rows, axis=1)
        values, errors = self._respond(window, solutions, test)
        leverage, reach, spread = _reach(window, solutions, test)
        targets = self._targets[:, rows] + self._levels[:, None]
        # Leaving a row out magnifies the inverse, and so every error, by 1 / room.
        room = 1 - self._centred / len(y) - leverage
        residuals = (targets - values) / room[:, None]
        largest = np.abs(residuals).max(axis=1)
        wobble = solutions.roughness[:, None] * (1 + 2 * spread) ** 2
        errors *= 2 + 2 * largest * spread / solver.target_norm
        errors += largest * wobble
        if solver.tol:
            lengths = np.linalg.norm(test, axis=0)
            pull = 2 * lengths * np.abs(self._targets[:, rows]).max(axis=0)
            errors += reach * (solutions.residual[:, None] + solver.tol * pull)
        errors /= room
        sure = (room > solutions.strain[:, None] + 4 * wobble) & (errors < np.inf)
        if isinstance(self._metric, ClassificationMetric):
            sure &= np.bincount(y)[y[rows]] > 1  # or else the class goes with the row
        values = np.where(sure[:, None], targets - residuals, 0.0)
        losses = self._measure(Responses(values, np.where(sure, errors, 0.0)), rows)
        return mark_unsure(losses, ~sure)


def _reach(window: Window, solutions: Solutions, test: np.ndarray) -> np.ndarray:
    """For z = inverse @ x, give x . z, the length of z, and norm . |z|."""
    out = np.zeros((3, len(solutions.sizes), test.shape[1]))
    measure_reach(solutions, test, window.equations.norm, out)
    np.sqrt(out[1], out=out[1])
    return out


def _iterates(ridge: Any, sparse: bool) -> bool:
    return sparse or ridge.solver == "sparse_cg"


@cache
def _cuts_off_at_tol() -> bool:
    """Find out if singular values are dropped below ``tol``, or below n * eps."""
    probe = LinearRegression(fit_intercept=False)
    if "tol" not in probe.get_params():
        return False
    return probe.set_params(tol=0.1).fit(np.diag([1, 0.01]), [1, 1]).rank_ == 1
