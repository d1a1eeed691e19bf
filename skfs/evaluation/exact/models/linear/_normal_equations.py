"""What the models that solve normal equations share: their work, cut into pieces."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._chunks import checkpoint, cut
from ..._protocol import Changes, Fold
from ...metrics._metrics import mark_unsure
from .._blocks import EVERY_COLUMN, Columns
from .._changes import change_sizes, changed_subsets, select
from ._inverse import NO_INVERSE, Inverse, invert
from ._linear_responses import Moments, respond
from ._sweep import Equations, Solutions, Solver, solve_changes, solve_removals

_RESPONSE_CELLS = 2**17  # the metrics need about twelve times as many
_COEFFICIENT_CELLS = 2**18
_TABLEAU_CELLS = 2**20
_SWEPT_CELLS = 2**26  # about a tenth of a second
_WINDOW_CELLS = 2**17
_WINDOW_COLUMNS = 96
_LARGE_BASE = 24  # from here on, LAPACK's inverse is worth its call
_LARGE_GROUP = 2**19  # likewise for a group, by the cells that sweeping it in touches
_NO_CHANGE = Changes(np.empty(0, np.intp), np.zeros(2, np.intp), np.ones(1, bool))


@dataclass(eq=False)
class Window:
    """Some columns of a fold, as equations to solve and as rows to predict."""

    columns: Columns
    equations: Equations
    anchors: np.ndarray  # (n_targets, n_columns): where each response is at its level
    centre: np.ndarray  # what is subtracted from the rows
    test: np.ndarray | None = None  # (n_columns, n_test), as the training rows are
    moments: Moments | None = None  # of the test rows, for squared errors
    inverse: Inverse | None = None  # the latest base's


class Piece(NamedTuple):
    """Some of a batch's changes, with columns counted within a window."""

    places: slice
    window: Window
    base: np.ndarray
    changes: Changes


class Responses(NamedTuple):
    values: np.ndarray  # (n_changes, n_targets, n_rows)
    errors: np.ndarray  # (n_changes, n_rows)

    def decisions(self) -> tuple[np.ndarray, np.ndarray]:
        """Shape them as the metrics want: one target has no axis of its own."""
        if self.values.shape[1] == 1:
            return self.values[:, 0], self.errors
        return self.values, self.errors[:, None]


def sum_rounding(fold: Fold) -> float:
    """Estimate, generously, the relative error of a blocked sum over the rows."""
    return max(fold.eps * (8 + len(fold.y_train) ** 0.5), 5e-14)


def mean_drift(
    fold: Fold, mean: np.ndarray, deviation: np.ndarray, n_rows: int
) -> np.ndarray:
    """Estimate how far a mean that is summed row by row can be off.

    Equal values round the same way again and again, so the part due to the mean
    itself grows with the number of rows, not with its square root.
    """
    drift = sum_rounding(fold) * (np.abs(mean) + deviation)
    drift += fold.eps * n_rows / 4 * np.abs(mean)
    # Beyond these sizes, squares may overflow or underflow.
    limit = 1e100 if fold.eps < 1e-10 else 1e12
    size = np.abs(mean) + deviation
    return np.where((size > limit) | ((size > 0) & (size < 1 / limit)), np.inf, drift)


def products(block: np.ndarray, n_base: int | None) -> np.ndarray:
    """Give ``block.T @ block``; if ``n_base`` is given, cut as in Equations."""
    if n_base is None:
        return block.T @ block
    squares = np.einsum("ij,ij->j", block, block)
    return np.column_stack([block.T @ block[:, :n_base], squares])


def squares_of(products: np.ndarray, n_base: int | None) -> np.ndarray:
    """Give the diagonal of what ``products`` gave."""
    return products.diagonal() if n_base is None else products[:, -1]


class NormalEquationsModel:
    """Solves batches of changes in pieces of bounded size.

    With few columns, their whole Gram matrix is computed once. With many, each
    piece gets a window of its own: the base and some of the candidates.
    """

    _solver: Solver
    _levels: np.ndarray  # each target's response at its anchor
    _level_error: float
    _max_size: int  # past this many columns, a refit is the cheaper way

    def _window(self, columns: Columns, n_base: int | None) -> Window:
        """Prepare some columns, with products cut after ``n_base`` if it is given."""
        raise NotImplementedError

    def _prepare(self, fold: Fold) -> None:
        n_rows, n_columns = fold.X_train.shape
        self._window_columns = _WINDOW_CELLS // n_rows
        self._whole = None
        if n_columns <= max(512, min(n_rows, 1024)):
            with np.errstate(all="ignore"):
                self._whole = self._window(EVERY_COLUMN, None)

    def _answer(
        self,
        base: np.ndarray,
        changes: Changes,
        evaluate: Callable[[Piece, Solutions], np.ndarray],
        *,
        n_rows: int,
        shape: tuple[int, ...] = (),
        inverses: bool = False,
    ) -> np.ndarray:
        """Gather ``evaluate``'s answers, for which it predicts ``n_rows`` rows."""
        answer = mark_unsure(np.empty((3, len(changes.adds), *shape)), slice(None))
        moved = change_sizes(changes)
        widths = len(base) + moved * changes.adds
        todo = widths <= self._max_size
        # Three ways to solve: afresh, by the formula for a removal, or by sweeping.
        afresh = todo & (moved * widths**2 > _LARGE_GROUP) & (16 * moved > widths)
        afresh &= not self._solver.drop
        by_formula = todo & (widths == len(base)) & (moved <= 1)
        by_formula &= len(base) >= _LARGE_BASE and not inverses

        def solve(base: np.ndarray, changes: Changes, removes: bool) -> np.ndarray:
            width = len(base) + int((change_sizes(changes) * changes.adds).max())
            step = _COEFFICIENT_CELLS // (len(self._levels) * width)
            if n_rows:
                step = min(step, _RESPONSE_CELLS // (len(self._levels) * n_rows))
            if not removes:
                step = min(
                    step, (_TABLEAU_CELLS if inverses else _SWEPT_CELLS) // width**2
                )
            answers = [
                evaluate(piece, self._solve(piece, width, removes, inverses))
                for piece in self._pieces(base, changes, step)
            ]
            return np.concatenate(answers, axis=1)

        with np.errstate(all="ignore"):  # what overflows ends as an unsure answer
            for way, removes in (
                (todo & ~afresh & ~by_formula, False),
                (by_formula, True),
            ):
                if way.any():
                    answer[:, way] = solve(base, select(changes, way), removes)
            if afresh.any():
                subsets = changed_subsets(base, select(changes, afresh))
                for c, subset in zip(np.flatnonzero(afresh), subsets, strict=True):
                    answer[:, c] = solve(subset, _NO_CHANGE, False)[:, 0]
        return answer

    def _pieces(self, base: np.ndarray, changes: Changes, step: int) -> Iterator[Piece]:
        """Cut a batch into pieces of at most ``step`` changes, and at least one."""
        moved = change_sizes(changes)
        window, own_base = self._whole, base
        most_added = int((moved * changes.adds).max())
        singles = most_added == 1 and changes.adds.all()
        if window is None and most_added:
            room = max(_WINDOW_COLUMNS, len(base), singles * self._window_columns)
            step = min(step, room // most_added)
        step = max(step, 1)
        for start in range(0, len(moved), step):
            checkpoint()
            part = cut(changes, start, start + step)
            if self._whole is None:
                if singles:
                    seen = np.concatenate([base, part.columns])
                    own_base, own = np.split(np.arange(len(seen)), [len(base)])
                else:
                    seen = np.union1d(base, part.columns)
                    own_base, own = (seen.searchsorted(j) for j in (base, part.columns))
                if most_added or window is None:
                    window = self._window(seen, len(base) if singles else None)
                part = part._replace(columns=own)
            assert window is not None
            yield Piece(slice(start, start + step), window, own_base, part)

    def _solve(
        self, piece: Piece, width: int, removes: bool, inverses: bool
    ) -> Solutions:
        _, window, base, changes = piece
        out = Solutions.allocate(len(changes.adds), len(self._levels), width, inverses)
        inverse = NO_INVERSE
        if len(base) >= _LARGE_BASE:
            known = invert(window.equations, base, self._solver.alpha, window.inverse)
            window.inverse, inverse = known, known.matrix
        if removes and len(inverse):
            places = np.full(len(changes.adds), -1)
            places[change_sizes(changes) > 0] = base.searchsorted(changes.columns)
            solve_removals(window.equations, self._solver, base, inverse, places, out)
        else:
            solve_changes(window.equations, self._solver, base, inverse, *changes, out)
        return out

    def _respond(
        self, piece: Piece, solutions: Solutions, test: np.ndarray
    ) -> Responses:
        window, n_shared = piece.window, len(piece.base)
        if len(solutions.sizes) < 8 or n_shared < 4:  # too little for a matrix product
            n_shared = 0
        return Responses(
            *respond(
                solutions,
                n_shared,
                test,
                window.equations.drift,
                window.anchors,
                self._levels,
                self._level_error,
            )
        )
