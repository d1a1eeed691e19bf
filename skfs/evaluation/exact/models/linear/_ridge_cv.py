"""Ridge that chooses its own alpha, for each subset, without refitting."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
import sklearn
from sklearn.base import is_classifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import check_cv

from ..._chunks import checkpoint
from ..._protocol import Changes, Declined, Fold
from ...metrics import Scoring, find_metric
from ...metrics._counting import choose
from ...metrics._metrics import check_scoring, mark_unsure
from .._blocks import centred_blocks
from .._changes import change_sizes, changed_subsets, select
from ._least_squares import LeastSquaresModel
from ._left_out_errors import add_errors
from ._normal_equations import Piece, Window, sum_rounding
from ._updates import Updates, find_updates

_EPS = float(np.finfo(np.float64).eps)
_SPECTRAL_ERROR = 32 * _EPS  # of a computed eigenvalue, as a share of their sum
_UPDATE_CELLS = 2**19  # of the vectors v, for all alphas together
_KEPT_CELLS = 2**20  # more training cells are read again for each batch
_MOST_INNER_SPLITS = 100
_SQUARED = ("r2", "neg_mean_squared_error", "neg_root_mean_squared_error")
# Earlier releases may take coefficients from residuals, and find the intercept among
# the singular vectors, which goes wrong if another has nearly its singular value.
_SOLVES_FOR_ROWS = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9)
_LEAST_GAP = 1e-6  # between those two, as a share of the largest


class RidgeCVModel:
    """``RidgeCV`` and ``RidgeClassifierCV`` on one fold.

    Each alpha is judged as the estimator judges it, by its leave-one-out error or on
    inner folds, and the first of the best wins. Where rounding could change the
    winner, the answer covers every alpha that may win.
    """

    name = "least_squares"
    takes_sparse = takes_views = takes_targets = takes_inverse = True

    @staticmethod
    def check(
        estimator: Any, scoring: Scoring, *, weighted: bool, sparse: bool
    ) -> None:
        classifier, name = is_classifier(estimator), type(estimator).__name__
        check_scoring(scoring, classifier=classifier, proba=False)
        own = find_metric(estimator.scoring, estimator)
        check_scoring(own, classifier=classifier, proba=False)
        plain = estimator.cv is None and estimator.scoring is None
        if not plain and (weighted or getattr(estimator, "class_weight", None)):
            raise Declined(
                f"With weights, {name} has an exact engine only by its default way of "
                "choosing alpha. Leave its cv and scoring at None."
            )
        if estimator.cv is None and not plain and own.name not in _SQUARED:
            raise Declined(
                f"{name} has scoring={estimator.scoring!r}, which has no exact form "
                "under leave-one-out. Leave it at None, or set its cv."
            )
        if _SOLVES_FOR_ROWS and getattr(estimator, "gcv_mode", None) == "eigen":
            raise Declined(
                f"In this scikit-learn, {name} rounds badly with gcv_mode='eigen'. "
                "Leave it at None."
            )
        if not _splits_alike(estimator.cv):
            raise Declined(
                f"{name} has cv={estimator.cv!r}, which may split differently in each "
                "fit. Give it a number, or a splitter with an int random_state."
            )

    def __init__(self, estimator: Any, scoring: Scoring, fold: Fold) -> None:
        per_target = getattr(estimator, "alpha_per_target", False)
        by_scorer = estimator.cv is None and estimator.scoring is not None
        if fold.y_train.ndim > 1 and (per_target or by_scorer):
            raise Declined(
                "With several targets, leave RidgeCV's alpha_per_target and scoring at "
                "their defaults."
            )
        self._alphas = np.ravel(estimator.alphas).astype(np.float64)
        ridge = Ridge(fit_intercept=estimator.fit_intercept)
        if is_classifier(estimator):
            ridge = RidgeClassifier(
                fit_intercept=estimator.fit_intercept,
                class_weight=estimator.class_weight,
            )
        self._left_out: _LeftOutRidge | None = None
        if estimator.cv is None:
            model = self._left_out = _LeftOutRidge(ridge, scoring, fold)
            self._by_alpha = self._with_alphas(model)
        else:
            self._by_alpha = self._with_alphas(LeastSquaresModel(ridge, scoring, fold))
            own = find_metric(estimator.scoring, estimator)
            self._inner = [
                self._with_alphas(LeastSquaresModel(ridge, own, inner))
                for inner in _inner_folds(estimator, fold)
            ]
        self._n_test = len(fold.y_test)

    def _with_alphas(self, model: LeastSquaresModel) -> list[LeastSquaresModel]:
        return [model.with_solver(alpha=alpha) for alpha in self._alphas.tolist()]

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._answer(base, changes, LeastSquaresModel.scores, ())

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._answer(
            base, changes, LeastSquaresModel.row_losses, (self._n_test,)
        )

    def _answer(
        self,
        base: np.ndarray,
        changes: Changes,
        ask: Callable[[LeastSquaresModel, np.ndarray, Changes], np.ndarray],
        shape: tuple[int, ...],
    ) -> np.ndarray:
        merits = self._merits(base, changes)
        judged = np.isfinite(merits).all(axis=(0, 2))
        likely, _, possible = choose(merits[..., None])[..., 0] & judged[:, None]
        answer = np.empty((3, len(judged), *shape))
        answer[0], answer[1], answer[2] = np.nan, np.inf, -np.inf
        for at in np.flatnonzero(possible.any(axis=0)):
            asked = possible[:, at]
            found = ask(self._by_alpha[at], base, select(changes, asked))
            answer[0, likely[:, at]] = found[0, likely[asked, at]]
            answer[1, asked] = np.minimum(answer[1, asked], found[1])
            answer[2, asked] = np.maximum(answer[2, asked], found[2])
        return mark_unsure(answer, ~np.isfinite(answer).all(axis=0))

    def _merits(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        """Bound what the estimator maximises: (3, n_changes, n_alphas)."""
        if self._left_out is not None:
            return self._left_out.merits(base, changes, self._alphas)
        scores = [[ridge.scores(base, changes) for ridge in one] for one in self._inner]
        # With the splits last, as in the estimator, the means tie where its own do.
        return np.ascontiguousarray(np.transpose(scores, (2, 3, 1, 0))).mean(axis=3)


class _LeftOutRidge(LeastSquaresModel):
    """Ridge as the estimator solves it under leave-one-out: by a decomposition."""

    _reads_rows_again = True

    def __init__(self, ridge: Any, scoring: Scoring, fold: Fold) -> None:
        super().__init__(ridge, scoring, fold)
        self._solver = self._solver._replace(
            tol=0.0,
            mixing=_SPECTRAL_ERROR,
            spectral=_SPECTRAL_ERROR,
            from_residuals=_SPECTRAL_ERROR * _SOLVES_FOR_ROWS,
            from_spectrum=_SPECTRAL_ERROR * _SOLVES_FOR_ROWS * fold.sparse,
        )
        self._rounding = sum_rounding(replace(fold, eps=_EPS))  # it fits in doubles
        # By what share a cell may be off, once it has been centred.
        self._shift = self._rounding + 4 * fold.eps + len(fold.y_train) * _EPS / 4
        # With as many columns as rows it decomposes another matrix, in other ways.
        self._max_size = len(fold.y_train) - 2
        self._kept_rows = []
        if self._whole is not None and np.prod(fold.X_train.shape) <= _KEPT_CELLS:
            with np.errstate(all="ignore"):
                self._kept_rows = list(self._read_rows(self._whole))

    def _read_rows(self, window: Window) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield blocks of centred, weighted training rows: (n_columns, n_rows)."""
        X, weight = self._fold.X_train, self._weight
        for rows, block in centred_blocks(X, window.columns, window.centre, weight):
            yield rows, np.ascontiguousarray(block.T)

    def merits(
        self, base: np.ndarray, changes: Changes, alphas: np.ndarray
    ) -> np.ndarray:
        """Bound minus the sum of squared left-out errors: (3, n_changes, n_alphas)."""
        merits = np.full((3, len(changes.adds), len(alphas)), np.nan)
        if len(base) > self._max_size or not len(changes.adds):
            return merits
        most = max(int(change_sizes(changes).max()), 1)
        step = _UPDATE_CELLS // (len(alphas) * most * (len(base) + most))
        with np.errstate(all="ignore"):
            for piece in self._pieces(base, changes, step):
                try:
                    merits[:, piece.places] = self._merits(piece, alphas, most)
                except np.linalg.LinAlgError:  # alpha is lost beside huge columns
                    continue
                if _SOLVES_FOR_ROWS and self._centred:
                    merits[:, piece.places][:, self._hides_intercept(piece)] = np.nan
        return merits

    def _merits(self, piece: Piece, alphas: np.ndarray, most: int) -> np.ndarray:
        _, window, base, changes, _ = piece
        equations, weight = window.equations, self._weight
        gram = equations.gram[base[:, None], base]
        inverses = np.linalg.inv(gram + alphas[:, None, None] * np.eye(len(base)))
        updates = [
            find_updates(equations, alpha, base, inverse, changes, len(base) + most)
            for alpha, inverse in zip(alphas, inverses, strict=True)
        ]

        sums = np.zeros((len(alphas), 3, len(changes.adds)))
        for rows, X in self._kept_rows or self._read_rows(window):
            mass = 1 if weight is None else weight[rows]
            targets, own = self._targets[:, rows] * np.sqrt(mass), X[base]
            room = 1 - self._centred * mass / self._solver.weight
            for update, out in zip(updates, sums, strict=True):
                solved, residuals = update.inverse @ own, targets - update.coef @ own
                left = room - np.einsum("ji,ji->i", solved, own)
                add_errors(X, residuals, left, base, changes, update, self._scales, out)
        return self._bound(self._doubt(piece, alphas, updates), sums.T)

    def _doubt(
        self, piece: Piece, alphas: np.ndarray, updates: list[Updates]
    ) -> np.ndarray:
        """Bound each leverage's error, (n_changes, n_alphas), by the conditioning.

        A removal is counted as its base, which is no better conditioned.
        """
        _, window, base, (columns, offsets, adds), _ = piece
        fold, solver, equations = self._fold, self._solver, window.equations
        raw = equations.norm**2 + solver.weight * window.centre**2
        raw[~np.isfinite(equations.drift)] = np.inf
        squares = raw if fold.sparse else equations.norm**2
        # Sum the inverse's diagonal with each of these weights.
        weights = np.stack([np.ones(len(raw)), raw, squares])
        owners = np.repeat(np.arange(len(adds)), np.diff(offsets))
        places = offsets[owners, None] + np.arange(
            updates[0].vectors.shape[1] - len(base)
        )
        added = weights[:, columns[np.minimum(places, offsets[owners + 1, None] - 1)]]
        entries = np.square([update.vectors for update in updates])
        terms = entries[:, :, : len(base)] @ weights[:, base].T
        terms += np.einsum("amj,wmj->amw", entries[:, :, len(base) :], added)
        diagonals = np.array([update.inverse.diagonal() for update in updates])
        sums = np.tile(weights[:, base] @ diagonals.T, (len(adds), 1, 1))
        np.add.at(sums, owners, (terms * adds[owners, None]).transpose(1, 2, 0))
        inverse_trace, by_raw, by_norm = sums.transpose(1, 0, 2)
        trace = np.bincount(owners, squares[columns], len(adds)) * adds
        trace = trace + squares[base].sum() + solver.weight * _SOLVES_FOR_ROWS
        size = (len(base) + np.diff(offsets) * adds)[:, None]

        doubt = 4 * self._shift * np.sqrt(size * by_raw)
        doubt += self._rounding * (1 + size * by_norm)
        return doubt + _SPECTRAL_ERROR * (trace[:, None] + alphas) * inverse_trace

    def _bound(self, doubt: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """Allow for errors of ``doubt`` in each h, and ``doubt |y|`` in residuals."""
        solver = self._solver
        total, magnified, leverage = sums.transpose(1, 0, 2)
        level = np.abs(self._levels).max() * solver.weight**0.5
        off = doubt * solver.target_norm + self._shift * level
        off *= np.linalg.norm(self._scales)
        error = 2 * np.sqrt(magnified) * (off + doubt * np.sqrt(total))
        error += leverage * off**2 + 4 * _EPS * solver.target_norm**2
        error[~(doubt * np.sqrt(leverage) < 0.5)] = np.nan
        return np.stack([-total, -total - error, error - total])

    def _hides_intercept(self, piece: Piece) -> np.ndarray:
        """Find the subsets with a singular value close to that of the intercept."""
        gram, own = piece.window.equations.gram, self._solver.weight**0.5
        subsets = list(changed_subsets(piece.base, piece.changes))
        lengths = np.array([len(subset) for subset in subsets])
        hides = np.empty(len(subsets), dtype=bool)
        for length in np.unique(lengths):
            alike = np.flatnonzero(lengths == length)
            n_parts = -(-len(alike) * length**2 // _UPDATE_CELLS)
            for part in np.array_split(alike, min(n_parts, len(alike))):
                checkpoint()
                j = np.array([subsets[c] for c in part])
                # Only the lower triangle is read, which a cut matrix has too.
                is_cut = gram.shape[0] != gram.shape[1]
                blocks = gram[
                    j[:, :, None], np.arange(length) if is_cut else j[:, None]
                ]
                values = np.sqrt(np.abs(np.linalg.eigvalsh(np.nan_to_num(blocks))))
                gaps = np.abs(values - own).min(axis=1)
                hides[part] = gaps < _LEAST_GAP * values[:, -1]
        return hides


def _splits_alike(cv: Any) -> bool:
    """Tell whether ``cv`` splits the same rows in the same way each time."""
    if cv is None or isinstance(cv, Integral):
        return True
    seeded = isinstance(getattr(cv, "random_state", 0), Integral)
    stock = type(cv).__module__.startswith("sklearn.")
    return stock and (seeded or not getattr(cv, "shuffle", True))


def _inner_folds(estimator: Any, fold: Fold) -> Iterator[Fold]:
    X, y = fold.X_train, fold.y_train
    splitter = check_cv(estimator.cv, y, classifier=is_classifier(estimator))
    try:
        splits = list(islice(splitter.split(y, y), _MOST_INNER_SPLITS + 1))
    except ValueError as error:
        raise Declined(
            f"The estimator's own cv does not suit a fold: {error}"
        ) from error
    if len(splits) > _MOST_INNER_SPLITS:
        raise Declined(f"The estimator's own cv has over {_MOST_INNER_SPLITS} splits.")
    for train, test in splits:
        yield Fold(
            X[train],
            X[test],
            y[train],
            y[test],
            fold.classes,
            eps=fold.eps,
            sparse=fold.sparse,
        )
