"""Linear discriminant analysis without refitting."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from ..._protocol import Changes, Declined, Fold
from ...metrics import Scoring
from ...metrics._metrics import EVERY_ROW, ClassificationMetric, Rows, check_scoring
from .._blocks import Columns, row_blocks, transposed
from ._normal_equations import (
    NormalEquationsModel,
    Piece,
    Window,
    mean_drift,
    sum_rounding,
)
from ._products import Cut, products, squares_of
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
    takes_views = True

    @staticmethod
    def check(
        estimator: Any, scoring: Scoring, *, weighted: bool, sparse: bool
    ) -> None:
        check_scoring(scoring, classifier=True)
        if sparse:
            raise Declined(
                "LinearDiscriminantAnalysis takes no sparse input. Make it dense."
            )
        if estimator.solver != "svd":
            raise Declined(
                f"LinearDiscriminantAnalysis has solver={estimator.solver!r}, which "
                "has no exact engine. Leave it at 'svd'."
            )
        if estimator.n_components not in (None, 1):
            raise Declined(
                "n_components makes the fit fail on small subsets. Leave it at None."
            )

    def __init__(self, estimator: Any, scoring: Scoring, fold: Fold) -> None:
        if fold.train_weight is not None:
            raise Declined("LinearDiscriminantAnalysis takes no sample weights.")
        self._fold, self._tol = fold, float(estimator.tol)
        self._metric = ClassificationMetric(scoring, fold)
        trained, n_rows = self._metric.trained, len(fold.y_train)
        if n_rows == len(trained):
            raise Declined("A fold has one training row for each class.")
        self._labels = np.searchsorted(trained, fold.y_train)
        _, self._first_rows, self._counts = np.unique(
            self._labels, return_index=True, return_counts=True
        )
        self._priors = self._counts / n_rows
        if estimator.priors is not None:
            self._priors = np.array(estimator.priors, dtype=np.float64)
            if self._priors.shape != trained.shape or self._priors.min() <= 0:
                raise Declined("priors must be positive, one for each class of a fold.")
            if abs(self._priors.sum() - 1) > 4 * fold.eps:
                raise Declined("priors do not sum to 1.")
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
        if self._whole is not None:
            self._fold = replace(fold, X_train=None, X_test=None)  # to free them

    def _window(self, columns: Columns, cut: Cut | None) -> Window:
        fold, labels, n_rows = self._fold, self._labels, len(self._labels)
        # Going by way of one row leaves a constant column exactly zero.
        origins = fold.X_train[self._first_rows][:, columns]
        classes, sums = np.arange(len(origins))[:, None], np.zeros(origins.shape)
        for rows, block in row_blocks(fold.X_train, columns):
            sums += (labels[rows] == classes) @ (block - origins[labels[rows]])
        means = origins + sums / self._counts[:, None]
        gram: Any = sum(
            products(block - means[labels[rows]], cut)
            for rows, block in row_blocks(fold.X_train, columns)
        )

        deviation = np.sqrt(squares_of(gram, cut) / n_rows)
        size = np.abs(means).max(axis=0)
        drift = mean_drift(fold, size, deviation, int(self._counts.max()))
        # Unless its means come out exact, the estimator blows up the rounding errors
        # of a constant column to unit variance, and fits to them.
        exact = (means * 16 % 1 == 0).all(axis=0) & (size * 16 * n_rows < 1 / fold.eps)
        drift[(deviation == 0) & ~exact] = np.inf
        scale = np.where(deviation == 0, 1, deviation)
        gram /= scale[:, None] * self._divisor
        n_base = len(gram) if cut is None else cut.n_base
        gram[:, :n_base] /= scale[:n_base]
        if cut is not None:
            gram[n_base:, n_base:] /= scale[cut.partners()]

        centre = self._priors @ means
        sides = (means - centre) / scale
        anchors = sides / 2
        if len(sides) == 2:
            sides, anchors = np.diff(sides, axis=0), anchors.sum(axis=0, keepdims=True)
        norm = np.sqrt(squares_of(gram, cut))
        noise = self._solver.rounding + 4 * fold.eps * size / scale
        test = transposed(fold.X_test, columns, centre)
        test /= scale[:, None]
        equations = Equations(gram, sides, norm, noise, drift / scale)
        return Window(columns, equations, anchors, centre, test)

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        evaluate = partial(self._judge, rows=None)
        return self._answer(base, changes, evaluate, n_rows=len(self._fold.y_test))

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        evaluate, n_rows = partial(self._judge, rows=EVERY_ROW), len(self._fold.y_test)
        return self._answer(base, changes, evaluate, n_rows=n_rows, shape=(n_rows,))

    def _judge(self, piece: Piece, solutions: Solutions, rows: Rows) -> np.ndarray:
        window = piece.window
        assert window.test is not None
        if len(self._priors) > 2:
            solutions.instability[~self._keeps_all_directions(window, solutions)] = (
                np.inf
            )
        elif self._tol > 0.5:  # even the one direction between two classes may go
            solutions.instability[:] = np.inf
        responses = self._respond(piece, solutions, window.test)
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
