"""What the models that solve normal equations share: their work, cut into pieces."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._protocol import Changes, Fold
from ...metrics._metrics import mark_unsure
from ._linear_responses import respond
from ._sweep import Equations, Solutions, Solver, solve_changes

_RESPONSE_CELLS = 2**17  # the metrics need about twelve times as many
_TABLEAU_CELLS = 2**20
_WINDOW_COLUMNS = 96


@dataclass(eq=False)
class Window:
    """Some columns of a fold, as equations to solve and as rows to predict."""

    equations: Equations
    test: np.ndarray  # (n_columns, n_test), moved and scaled as the training rows are
    anchors: np.ndarray  # (n_targets, n_columns): where each response is at its level
    moments: np.ndarray | None = None  # of the test rows, for squared errors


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
    piece gets a window of its own: the base and a few of the candidates.
    """

    _solver: Solver
    _levels: np.ndarray  # each target's response at its anchor
    _level_error: float
    _max_size: int  # past this many columns, a refit is the cheaper way

    def _window(self, columns: np.ndarray | slice) -> Window:
        raise NotImplementedError

    def _prepare(self, fold: Fold) -> None:
        n_rows, n_columns = fold.X_train.shape
        self._whole = None
        if n_columns <= max(256, min(n_rows, 1024)):
            with np.errstate(all="ignore"):
                self._whole = self._window(slice(None))

    def _answer(
        self,
        base: np.ndarray,
        changes: Changes,
        evaluate: Callable[[Window, Solutions], np.ndarray],
        *,
        n_rows: int,
        shape: tuple[int, ...] = (),
        inverses: bool = False,
    ) -> np.ndarray:
        """Gather ``evaluate``'s answers, for which it predicts ``n_rows`` rows."""
        columns, offsets, adds = changes
        answer = np.empty((3, len(adds), *shape))
        if len(base) > self._max_size or not len(adds):
            return mark_unsure(answer, slice(None))
        lengths = offsets[1:] - offsets[:-1]
        most_added = int((lengths * adds).max())
        if len(base) + most_added > self._max_size:
            small = len(base) + lengths * adds <= self._max_size
            kept = columns[offsets[0] : offsets[-1]][np.repeat(small, lengths)]
            rest = Changes(kept, np.append(0, lengths[small].cumsum()), adds[small])
            answer[:, small] = self._answer(
                base, rest, evaluate, n_rows=n_rows, shape=shape, inverses=inverses
            )
            return mark_unsure(answer, ~small)
        width = len(base) + most_added
        step = _RESPONSE_CELLS // (len(self._levels) * max(n_rows, width))
        if inverses:
            step = min(step, _TABLEAU_CELLS // width**2)
        if self._whole is None and most_added:
            step = min(step, max(_WINDOW_COLUMNS, len(base)) // most_added)
        step = max(step, 1)

        window, own_base = self._whole, base
        for start in range(0, len(adds), step):
            bounds = offsets[start : start + step + 1]
            own_columns = columns
            if self._whole is None:
                own_columns = columns[bounds[0] : bounds[-1]]
                seen = np.union1d(base, own_columns)
                if most_added or window is None:
                    with np.errstate(all="ignore"):
                        window = self._window(seen)
                own_base = np.searchsorted(seen, base)
                own_columns = np.searchsorted(seen, own_columns)
                bounds = bounds - bounds[0]
            assert window is not None
            piece = adds[start : start + step]
            solutions = _allocate(len(piece), len(self._levels), width, inverses)
            solve_changes(
                window.equations,
                self._solver,
                own_base,
                own_columns,
                bounds,
                piece,
                solutions,
            )
            with np.errstate(all="ignore"):  # what overflows ends as an unsure answer
                answer[:, start : start + step] = evaluate(window, solutions)
        return answer

    def _respond(
        self, window: Window, solutions: Solutions, test: np.ndarray
    ) -> Responses:
        n_changes, n_rows = len(solutions.sizes), test.shape[1]
        values = np.empty((n_changes, len(self._levels), n_rows))
        errors = np.empty((n_changes, n_rows))
        respond(
            solutions,
            test,
            window.equations.drift,
            window.anchors,
            self._levels,
            self._level_error,
            values,
            errors,
        )
        return Responses(values, errors)


def _allocate(n_changes: int, n_targets: int, width: int, inverses: bool) -> Solutions:
    return Solutions(
        np.zeros((n_changes, width), np.intp),
        np.empty(n_changes, np.intp),
        np.zeros((n_changes, n_targets, width)),
        np.empty((n_changes, width)),
        np.empty((n_changes if inverses else 1, width, width)),
        *np.empty((4, n_changes)),
    )
