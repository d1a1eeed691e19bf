"""Linear regression, ridge regression and the ridge classifier, without refitting."""

from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.linear_model import LinearRegression

from ..._protocol import Changes, Declined, Fold, no_answer
from ...metrics import Scoring
from ...metrics._metrics import (
    EVERY_ROW,
    ClassificationMetric,
    RegressionMetric,
    Rows,
    check_scoring,
    mark_unsure,
)
from .._blocks import Columns, column_means, transposed
from ._class_weight import training_weights
from ._early_stop import row_reach, slope_reach
from ._linear_responses import (
    Moments,
    find_slopes,
    mean_squared_errors,
    measure_reach,
    reach_by_moments,
)
from ._normal_equations import (
    NormalEquationsModel,
    Piece,
    Responses,
    Window,
    mean_drift,
    sum_rounding,
)
from ._products import Cut, centred_products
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
    takes_sparse = takes_views = takes_targets = takes_inverse = True
    _reads_rows_again = False

    @staticmethod
    def check(
        estimator: Any, scoring: Scoring, *, weighted: bool, sparse: bool
    ) -> None:
        check_scoring(scoring, classifier=is_classifier(estimator), proba=False)
        name = type(estimator).__name__
        if estimator.positive:
            raise Declined(
                f"{name} has positive=True, which has no closed form. Leave it at "
                "False."
            )
        if not hasattr(estimator, "alpha"):
            if sparse:
                raise Declined(
                    "On sparse input LinearRegression iterates, and may stop anywhere. "
                    "Give it dense input (sparse_output=False), or use Ridge."
                )
            return
        if np.size(estimator.alpha) != 1:
            raise Declined(f"{name} has an alpha for each target. Give it one for all.")
        solvers = ["auto", "sparse_cg"] + ([] if sparse else ["cholesky", "svd"])
        if estimator.solver not in solvers:
            raise Declined(
                f"{name} has solver={estimator.solver!r}, which may stop anywhere. "
                f"Use one of {solvers}."
            )
        if _iterates(estimator, sparse) and estimator.max_iter is not None:
            raise Declined(
                f"{name} has a max_iter, which may stop conjugate gradients anywhere. "
                "Leave it at None."
            )

    def __init__(self, estimator: Any, scoring: Scoring, fold: Fold) -> None:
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
            targets = np.atleast_2d(fold.y_train.T)
        self._by_moments = getattr(self._metric, "squared", False)

        n_rows = len(fold.y_train)
        weight = np.ones(n_rows) if self._weight is None else self._weight
        total = float(weight.sum())
        if not (weight.min() >= 0 and 0 < total < np.inf):
            raise Declined("Training weights are negative, infinite or all zero.")
        share = weight / total
        with np.errstate(all="ignore"):
            # Targets share their error bounds, so scale them alike, by powers of two.
            self._scales = np.ones(len(targets))
            if fold.y_train.ndim > 1:
                self._scales = np.ldexp(1.0, np.frexp(np.ptp(targets, axis=1))[1])
                targets = targets / self._scales[:, None]
            self._levels = targets @ share * self._centred
            self._targets = targets - self._levels[:, None]
            deviation = np.sqrt(np.square(self._targets) @ share)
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
            self._max_size = max(1024, 2 * n_rows)
        else:
            self._max_size = n_rows + 64
            keep, drop = self._max_size * fold.eps, (n_rows - 1) * _EPS
            if _cuts_off_at_tol():
                keep = drop = float(estimator.tol)
            self._solver = solver._replace(
                mixing=rounding, keep=keep, drop=drop, relative=1.0
            )
        self._prepare(fold)
        if self._whole is not None and not self._reads_rows_again:
            self._fold = replace(fold, X_train=None)  # to free it

    def with_solver(self, **fields: float) -> "LeastSquaresModel":
        """Give a model that solves the same equations otherwise."""
        model = copy(self)
        model._solver = self._solver._replace(**fields)
        return model

    def _window(self, columns: Columns, cut: Cut | None) -> Window:
        fold, solver, weight = self._fold, self._solver, self._weight
        mean = column_means(fold.X_train, columns, weight) * self._centred
        gram, sides, norm = centred_products(
            fold.X_train, columns, mean, weight, self._targets, cut
        )
        # Sparse columns are never centred, so their means take part in every sum.
        offset_noise = solver.rounding if fold.sparse else 4 * fold.eps
        noise = solver.rounding * norm + offset_noise * solver.weight**0.5 * abs(mean)
        drift = mean_drift(fold, mean, norm / solver.weight**0.5, len(fold.y_train))
        equations = Equations(gram, sides, norm, noise, drift)

        window = Window(columns, equations, np.zeros(sides.shape), mean)
        if self._by_moments:
            window.moments = self._moments(columns, mean, cut)
        else:
            self._test(window)
        return window

    def _test(self, window: Window) -> np.ndarray:
        if window.test is None:
            window.test = transposed(self._fold.X_test, window.columns, window.centre)
        return window.test

    def _moments(self, columns: Columns, mean: np.ndarray, cut: Cut | None) -> Moments:
        fold = self._fold
        share = self._metric.share
        y = fold.y_test.T / self._scales[:, None] - self._levels[:, None]
        targets = np.vstack([np.ones(len(share)), y])
        table, crosses, norm = centred_products(
            fold.X_test, columns, mean, share, targets, cut
        )
        return Moments(table, norm, crosses, np.stack([y @ share, y**2 @ share]))

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        evaluate: Any = partial(self._judge, rows=None)
        if self._by_moments:
            evaluate = self._squared_scores
        reads_rows = not self._by_moments or self._solver.tol > 0
        n_rows = len(self._fold.y_test) * reads_rows
        return self._answer(base, changes, evaluate, n_rows=n_rows)

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        n_rows = len(self._fold.y_test)
        return self._answer(
            base,
            changes,
            partial(self._judge, rows=EVERY_ROW),
            n_rows=n_rows,
            shape=(n_rows,),
        )

    def left_out_losses(
        self, base: np.ndarray, changes: Changes, rows: np.ndarray
    ) -> np.ndarray:
        if self._weight is not None:  # class weights, which may change with the rows
            return no_answer(len(changes.adds), len(rows))
        return self._answer(
            base,
            changes,
            partial(self._judge_left_out, rows=rows),
            n_rows=len(rows),
            shape=(len(rows),),
            needs_tableaus=True,
        )

    def _measure(self, responses: Responses, rows: Rows) -> np.ndarray:
        values, errors = responses.decisions()
        if isinstance(self._metric, ClassificationMetric):
            return self._metric.of_decisions(values, errors, rows)
        if len(self._scales) > 1:
            scales = self._scales[:, None]
            values, errors = values * scales, errors * scales
        return self._metric.of_predictions(values, errors, rows)

    def _judge(self, piece: Piece, solutions: Solutions, rows: Rows) -> np.ndarray:
        test = self._test(piece.window)
        responses = self._respond(piece, solutions, test)
        if self._solver.tol:
            reach = self._row_reach(piece, solutions)
            responses.errors[:] += solutions.residual[:, None] * reach
        return self._measure(responses, rows)

    def _row_reach(self, piece: Piece, solutions: Solutions) -> np.ndarray:
        _, window, base, changes, updates = piece
        if updates is None:
            return self._reach(window, solutions, self._test(window))[1]
        X = self._fold.X_test[:, window.columns]
        return row_reach(X, window.centre, base, changes, updates)

    def _squared_scores(self, piece: Piece, solutions: Solutions) -> np.ndarray:
        assert isinstance(self._metric, RegressionMetric)
        _, window, base, changes, updates = piece
        moments, solver = window.moments, self._solver
        assert moments is not None
        slopes = find_slopes(solutions, base, moments)
        if not solver.tol:
            pulls, reach = np.zeros(slopes.shape[:2]), np.zeros(len(slopes))
        elif updates is None:
            pulls, reach = reach_by_moments(solutions, slopes, moments.products)
        else:
            pulls = slope_reach(slopes, changes, updates)
            reach = np.sqrt(self._row_reach(piece, solutions) ** 2 @ self._metric.share)
        losses = mean_squared_errors(
            solutions, slopes, pulls, reach, moments, window.equations.drift, solver
        )
        several = len(self._scales) > 1
        scores = self._metric.of_mean_losses(
            losses * self._scales**2 if several else losses[:, :, 0]
        )
        if not self._solver.tol and losses[1].min() <= 0:
            perfect = (losses[1] <= 0).any(axis=1) & np.isfinite(scores[0])
            for c in np.flatnonzero(perfect).tolist():
                alone = Solutions(*(field[c : c + 1] for field in solutions))
                scores[:, c] = self._score_perfect_fit(piece, alone)
        return scores

    def _score_perfect_fit(self, piece: Piece, solutions: Solutions) -> np.ndarray:
        """Score one change from residuals, since the moments cancel to nothing."""
        responses = self._respond(piece, solutions, self._test(piece.window))
        y, unweighted = self._fold.y_test, self._fold.test_weight is None
        if self._metric.scoring.name == "r2" and unweighted and y.ndim == 1:
            worst = np.abs(responses.values[0, 0] - y) + responses.errors[0]
            if worst @ worst < _EPS / 8 * y.var() * len(y):
                return np.ones(3)  # 1 - x rounds to 1, so such subsets tie exactly
        return self._measure(responses, None)[:, 0]

    def _judge_left_out(
        self, piece: Piece, solutions: Solutions, rows: np.ndarray
    ) -> np.ndarray:
        solver, y = self._solver, self._fold.y_train
        test = self._test(piece.window).take(rows, axis=1)
        values, errors = self._respond(piece, solutions, test)
        leverage, reach, spread = self._reach(piece.window, solutions, test)
        targets = self._targets[:, rows] + self._levels[:, None]
        # Leaving a row out magnifies the inverse, and so every error, by 1 / room.
        room = 1 - self._centred / len(y) - leverage
        residuals = (targets - values) / room[:, None]
        largest = np.abs(residuals).max(axis=1)
        leverage_error = solutions.relative_error[:, None] * (1 + 2 * spread) ** 2
        errors *= 2 + 2 * largest * spread / solver.target_norm
        errors += largest * leverage_error
        if solver.tol:
            lengths = np.linalg.norm(test, axis=0)
            pull = 2 * lengths * np.abs(self._targets[:, rows]).max(axis=0)
            errors += reach * (solutions.residual[:, None] + solver.tol * pull)
        errors /= room
        sure = (room > solutions.instability[:, None] + 4 * leverage_error) & (
            errors < np.inf
        )
        if isinstance(self._metric, ClassificationMetric):
            sure &= np.bincount(y)[y[rows]] > 1  # or else the class goes with the row
        values = np.where(sure[:, None], targets - residuals, 0.0)
        losses = self._measure(Responses(values, np.where(sure, errors, 0.0)), rows)
        return mark_unsure(losses, ~sure)

    def _reach(
        self, window: Window, solutions: Solutions, test: np.ndarray
    ) -> np.ndarray:
        """For z = inverse @ x, give x . z, the length of z, and norm . |z|."""
        norm = np.sqrt(window.equations.norm**2 + self._solver.alpha)
        return measure_reach(solutions, test, norm)


def _iterates(ridge: Any, sparse: bool) -> bool:
    return sparse or ridge.solver == "sparse_cg"


@cache
def _cuts_off_at_tol() -> bool:
    """Find out if singular values are dropped below ``tol``, or below n * eps."""
    probe = LinearRegression(fit_intercept=False)
    if "tol" not in probe.get_params():
        return False
    return bool(probe.set_params(tol=0.1).fit(np.diag([1, 0.01]), [1, 1]).rank_ == 1)
