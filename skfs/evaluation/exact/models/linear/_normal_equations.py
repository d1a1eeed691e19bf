"""What the models that solve normal equations share: their work, cut into pieces."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from ..._chunks import checkpoint, cut
from ..._protocol import Changes, Fold, no_answer
from .._blocks import EVERY_COLUMN, Columns
from .._changes import change_sizes, select
from ._linear_responses import Moments, respond
from ._products import Cut
from ._sweep import Equations, Solutions, Solver, solve_by_updates, solve_changes
from ._updates import NO_INVERSE, Updates, find_updates, invert

_RESPONSE_CELLS = 2**17  # the metrics need about twelve times as many
_COEFFICIENT_CELLS = 2**18
_TABLEAU_CELLS = 2**20
_SWEPT_CELLS = 2**26  # about a tenth of a second
_UPDATE_CELLS = 2**20
_WINDOW_CELLS = 2**17  # of the training rows, if they are dense
_WINDOW_COLUMNS = 96  # at least
_SPARSE_TEST_CELLS = 2**23  # that may be made dense
# From these sizes on, matrix products and LAPACK's inverse are worth their calls.
_LARGE_BASE, _LARGE_GROUP = 24, 12


@dataclass(eq=False)
class Window:
    """Some columns of a fold, as equations to solve and as rows to predict."""

    columns: Columns
    equations: Equations
    anchors: np.ndarray  # (n_targets, n_columns): where each response is at its level
    centre: np.ndarray  # what is subtracted from the rows
    test: np.ndarray | None = None  # (n_columns, n_test), as the training rows are
    moments: Moments | None = None  # of the test rows, for squared errors
    latest: tuple[Any, np.ndarray] = (None, NO_INVERSE)  # (base, alpha), its inverse


class Piece(NamedTuple):
    """Some of a batch's changes, with columns counted within a window."""

    places: slice
    window: Window
    base: np.ndarray
    changes: Changes
    updates: Updates | None = None  # if it is solved by them, and so has no tableaus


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


class NormalEquationsModel:
    """Solves batches of changes in pieces of bounded size.

    With few columns, their whole Gram matrix is computed once. With many, each
    piece gets a window of its own: the base and some of the candidates.
    """

    _solver: Solver
    _levels: np.ndarray  # each target's response at its anchor
    _level_error: float
    _max_size: int  # past this many columns, a refit is the cheaper way

    def _window(self, columns: Columns, cut: Cut | None) -> Window:
        raise NotImplementedError

    def _prepare(self, fold: Fold) -> None:
        n_rows, n_columns = fold.X_train.shape
        most_whole = max(512, min(n_rows, 1024))
        self._window_columns = max(_WINDOW_CELLS // n_rows, _WINDOW_COLUMNS)
        if issparse(fold.X_train):
            self._window_columns = _SPARSE_TEST_CELLS // len(fold.y_test)
            most_whole = min(most_whole, self._window_columns)
        self._whole = None
        if n_columns <= most_whole:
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
        needs_tableaus: bool = False,
    ) -> np.ndarray:
        """Gather ``evaluate``'s answers, for which it predicts ``n_rows`` rows.

        Large systems are solved by updating the base's inverse. The others are swept,
        and so is whatever updating is unsure of, such as dependent columns.
        """
        answer = no_answer(len(changes.adds), *shape)
        moved, n_targets = change_sizes(changes), len(self._levels)
        widths = len(base) + moved * changes.adds
        todo = widths <= self._max_size
        large = (moved >= _LARGE_GROUP) | (len(base) >= _LARGE_BASE)
        keeps_tableaus = needs_tableaus or self._solver.tol > 0
        for by_updates in (True, False):
            asked = todo & large & (not needs_tableaus) if by_updates else todo
            if not asked.any():
                continue
            width, most = int(widths[asked].max()), max(int(moved[asked].max()), 1)
            step = _COEFFICIENT_CELLS // (n_targets * width)
            if n_rows:
                step = min(step, _RESPONSE_CELLS // (n_targets * n_rows))
            if by_updates:
                step = min(step, _UPDATE_CELLS // (most * width))
            else:
                cells = _TABLEAU_CELLS if keeps_tableaus else _SWEPT_CELLS // most
                step = min(step, cells // width**2)
            places = np.flatnonzero(asked)
            with np.errstate(all="ignore"):  # what overflows ends as an unsure answer
                for piece in self._pieces(base, select(changes, asked), step):
                    inverse = self._invert(piece, by_updates)
                    if not by_updates:
                        solved = self._sweep(piece, inverse, width, keeps_tableaus)
                    elif len(inverse) == len(base):
                        solved = self._update(piece, inverse, width)
                    else:
                        break
                    answer[:, places[piece.places]] = evaluate(*solved)
            todo &= np.isnan(answer[0].reshape(len(todo), -1)).any(axis=1)
        return answer

    def _pieces(self, base: np.ndarray, changes: Changes, step: int) -> Iterator[Piece]:
        """Cut a batch into pieces of at most ``step`` changes, and at least one."""
        moved = change_sizes(changes)
        window, own_base = self._whole, base
        most_added = int((moved * changes.adds).max())
        if window is None and most_added:
            room = self._window_columns if changes.adds.all() else _WINDOW_COLUMNS
            step = min(step, max(room, len(base)) // most_added)
        step = max(step, 1)
        for start in range(0, len(moved), step):
            checkpoint()
            part = cut(changes, start, start + step)
            if self._whole is None:
                if len(part.columns) and part.adds.all():
                    seen = np.concatenate([base, part.columns])
                    own_base, own = np.split(np.arange(len(seen)), [len(base)])
                    window = self._window(seen, Cut(len(base), part.offsets))
                else:
                    seen = np.union1d(base, part.columns)
                    own_base, own = (seen.searchsorted(j) for j in (base, part.columns))
                    if most_added or window is None:
                        window = self._window(seen, None)
                part = part._replace(columns=own)
            assert window is not None
            yield Piece(slice(start, start + step), window, own_base, part)

    def _invert(self, piece: Piece, needed: bool) -> np.ndarray:
        window, base = piece.window, piece.base
        if not needed and len(base) < _LARGE_BASE:
            return NO_INVERSE
        key, latest = (base.tobytes(), self._solver.alpha), window.latest
        if latest[0] != key:
            latest = window.latest = key, invert(window.equations, base, key[1])
        return latest[1]

    def _sweep(
        self, piece: Piece, inverse: np.ndarray, width: int, keeps_tableaus: bool
    ) -> tuple[Piece, Solutions]:
        _, window, base, changes, _ = piece
        n_changes, n_targets = len(changes.adds), len(self._levels)
        out = Solutions.allocate(n_changes, n_targets, width, keeps_tableaus)
        equations, solver = window.equations, self._solver
        null = np.empty((width, width)) if solver.drop else None
        solve_changes(equations, solver, base, inverse, *changes, null, out)
        return piece, out

    def _update(
        self, piece: Piece, inverse: np.ndarray, width: int
    ) -> tuple[Piece, Solutions]:
        _, window, base, changes, _ = piece
        equations, solver = window.equations, self._solver
        updates = find_updates(equations, solver.alpha, base, inverse, changes, width)
        out = Solutions.allocate(len(changes.adds), len(self._levels), width, False)
        solve_by_updates(equations, solver, base, changes, updates, out)
        return piece._replace(updates=updates), out

    def _respond(
        self, piece: Piece, solutions: Solutions, test: np.ndarray
    ) -> Responses:
        window = piece.window
        drift, levels = window.equations.drift, (self._levels, self._level_error)
        return Responses(
            *respond(solutions, piece.base, test, drift, window.anchors, *levels)
        )
