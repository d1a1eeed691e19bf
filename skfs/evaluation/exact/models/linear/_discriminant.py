"""Linear discriminant analysis without refitting."""

from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ..._protocol import Changes, Declined, Fold
from ...metrics._metrics import EVERY_ROW, ClassificationMetric, Rows, check_scoring
from ._normal_equations import NormalEquationsModel, Window, mean_drift, sum_rounding
from ._sweep import Equations, Solutions, Solver


class DiscriminantModel(NormalEquationsModel):
    """``LinearDiscriminantAnalysis`` with its default solver, on one fold.

    With x and the class means m_c measured from the overall mean, class c scores

        (x_S - m_cS / 2)' Sigma_SS^+ m_cS + log prior_c

    on subset S, where Sigma is the pooled covariance within classes, computed once.
    Columns are first scaled to unit variance within classes, as the estimator scales
    them. It drops singular values below ``tol``, within classes and then between
    them: a subset is answered if each is clearly kept or clearly dropped.
    """

    name = "discriminant"

    @staticmethod
    def check(estimator: Any, scoring: str, *, weighted: bool, sparse: bool) -> None:
        check_scoring(scoring, classifier=True)
        if sparse:
            raise Declined("LinearDiscriminantAnalysis takes no sparse input")
        if estimator.solver != "svd":
            raise Declined(f"solver={estimator.solver!r} is not the default, 'svd'")
        if estimator.n_components not in (None, 1):
            raise Declined("n_components makes the fit fail on small subsets")

    def __init__(self, estimator: Any, scoring: str, fold: Fold) -> None:
        if fold.train_weight is not None:
            raise Declined("LinearDiscriminantAnalysis takes no sample weights")
        self._fold, self._tol = fold, float(estimator.tol)
        self._metric = ClassificationMetric(scoring, fold)
        trained, n_rows = self._metric.trained, len(fold.y_train)
        if n_rows == len(trained):
            raise Declined("a fold has one training row for each class")
        self._class_rows = [np.flatnonzero(fold.y_train == c) for c in trained]
        self._priors = np.array([len(rows) / n_rows for rows in self._class_rows])
        if estimator.priors is not None:
            self._priors = np.array(estimator.priors, dtype=np.float64)
            if self._priors.shape != trained.shape or self._priors.min() <= 0:
                raise Declined("priors must be positive, one for each class of a fold")
            if abs(self._priors.sum() - 1) > 4 * fold.eps:
                raise Declined("priors do not sum to 1")
        self._divisor = n_rows - len(trained) * _is_unbiased()

        rounding = sum_rounding(fold)
        self._levels = np.log(self._priors)
        self._level_error = rounding * float(1 - self._levels.min())
        if len(trained) == 2:
            self._levels = np.diff(self._levels)
        self._max_size = n_rows + 64
        # The right side is a difference of two means, so it drifts twice as far.
        self._solver = Solver(
            fold.eps, rounding, 1.0, 0.0, 0.0, 2.0, keep=self._tol, drop=self._tol
        )
        self._prepare(fold)

    def _window(self, columns: np.ndarray | slice) -> Window:
        fold, X = self._fold, self._fold.X_train[:, columns]
        n_rows, n_columns = X.shape
        gram = np.zeros((n_columns, n_columns))
        means = np.empty((len(self._class_rows), n_columns))
        for mean, rows in zip(means, self._class_rows, strict=True):
            # Going by way of one row leaves a constant column exactly zero.
            within = X[rows]
            within -= X[rows[0]]
            mean[:] = np.ones(len(rows)) @ within / len(rows)
            within -= mean
            mean += X[rows[0]]
            gram += within.T @ within

        deviation = np.sqrt(gram.diagonal() / n_rows)
        size = np.abs(means).max(axis=0)
        drift = mean_drift(fold, size, deviation, max(map(len, self._class_rows)))
        # Unless its means come out exact, the estimator blows up the rounding errors
        # of a constant column to unit variance, and fits to them.
        exact = (means * 16 % 1 == 0).all(axis=0) & (size * 16 * n_rows < 1 / fold.eps)
        drift[(deviation == 0) & ~exact] = np.inf
        scale = np.where(deviation == 0, 1, deviation)
        gram /= np.outer(scale, scale) * self._divisor

        centre = self._priors @ means
        sides = (means - centre) / scale
        anchors = sides / 2
        if len(sides) == 2:
            sides, anchors = np.diff(sides, axis=0), anchors.sum(axis=0, keepdims=True)
        norm = np.sqrt(gram.diagonal())
        noise = self._solver.rounding + 4 * fold.eps * size / scale
        test = np.empty((n_columns, len(fold.y_test)))
        np.subtract(fold.X_test[:, columns].T, centre[:, None], out=test)
        test /= scale[:, None]
        return Window(Equations(gram, sides, norm, noise, drift / scale), test, anchors)

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        evaluate = partial(self._judge, rows=None)
        return self._answer(base, changes, evaluate, n_rows=len(self._fold.y_test))

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        evaluate, n_rows = partial(self._judge, rows=EVERY_ROW), len(self._fold.y_test)
        return self._answer(base, changes, evaluate, n_rows=n_rows, shape=(n_rows,))

    def _judge(self, window: Window, solutions: Solutions, rows: Rows) -> np.ndarray:
        if len(self._priors) > 2:
            solutions.strain[~self._keeps_all_directions(window, solutions)] = np.inf
        elif self._tol > 0.5:  # even the one direction between two classes may go
            solutions.strain[:] = np.inf
        responses = self._respond(window, solutions, window.test)
        return self._metric.of_decisions(*responses.decisions(), rows)

    def _keeps_all_directions(self, window: Window, solutions: Solutions) -> np.ndarray:
        """Find where the class means spread clearly in every direction they span."""
        sides = window.equations.sides.T[solutions.members]
        root = np.sqrt(self._priors)
        between = solutions.coef @ sides * np.outer(root, root)
        between[~np.isfinite(between).all(axis=(1, 2))] = 0
        variances = np.linalg.eigvalsh(between)
        n_kept = (variances > (4 * self._tol**2 + 1e-13) * variances[:, -1:]).sum(
            axis=1
        )
        return n_kept == np.minimum(solutions.rank, len(self._priors) - 1)


@cache
def _is_unbiased() -> bool:
    """Find out if the covariance is divided by n - n_classes, or by n."""
    fitted = LinearDiscriminantAnalysis().fit(
        [[0.0], [2.0], [1.0], [3.0]], [0, 0, 1, 1]
    )
    return bool(fitted.coef_[0, 0] < 0.75)  # 1 / variance, which is 2 or else 1
