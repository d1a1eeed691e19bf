"""What the models with a smooth loss share: their work, cut into pieces."""

from typing import Any

import numpy as np

from ..._chunks import cut
from ..._protocol import Changes, Declined, Fold, no_answer
from ...metrics._metrics import EVERY_ROW, Rows
from ._bounding import around_optimum, start_from_base
from ._objective import Objective
from ._retracing import retrace
from ._windows import WINDOW_CELLS, Window, Windows
from .solvers._runs import CONVERGED, STALLED, Runs
from .solvers._solver import Responses, Solver

RESPONSE_CELLS = 2**17  # the metrics need about twelve times as many
_STATE_CELLS = 2**21
_ROUND_PRODUCTS = 2**27  # between two chances to stop: some hundredths of a second
_MOST_HESSIAN_COLUMNS = 200  # beyond this, Hessians cost more than real fits
_PATIENCE = 4

Fit = tuple[Objective, Solver]


class SolverModel:
    """A linear model on one fold, given as one fit, or as one for each class."""

    takes_views, interprets = True, False

    def __init__(self, fold: Fold, metric: Any, fits: list[Fit]) -> None:
        self._metric, self._fits = metric, fits
        self._windows = Windows(fold)
        self._n_test, self._eps = len(fold.y_test), fold.eps
        self._n_train, self._n_columns = fold.X_train.shape

    def scores(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._answer(base, changes, None, ())

    def row_losses(self, base: np.ndarray, changes: Changes) -> np.ndarray:
        return self._answer(base, changes, EVERY_ROW, (self._n_test,))

    def _score(self, values: np.ndarray, errors: np.ndarray, rows: Rows) -> np.ndarray:
        """Turn linear responses into scores: here, a classifier's decision values."""
        return self._metric.of_decisions(values, errors, rows)

    def _answer(
        self, base: np.ndarray, changes: Changes, rows: Rows, shape: tuple[int, ...]
    ) -> np.ndarray:
        n_changes = len(changes.adds)
        answer = no_answer(n_changes, *shape)
        step = self._piece_size(base, changes)
        # A failed try comes on top of a refit, so give up where most of them fail.
        credit = max(_PATIENCE, n_changes // 8)
        for start in range(0, n_changes, step):
            window = self._windows.open(base, cut(changes, start, start + step))
            with np.errstate(all="ignore"):  # what overflows gets infinite errors
                found = [_predict(*fit, window, self._eps) for fit in self._fits]
                values, errors = found[0] if len(found) == 1 else _stack(found)
                n_failed = np.isinf(errors[:, :, 0]).any(axis=1).sum()
                if values.shape[1] == 1:
                    values, errors = values[:, 0], errors[:, 0]
                answer[:, start : start + step] = self._score(values, errors, rows)
            credit += 2 * len(values) - 3 * int(n_failed)
            if credit <= 0:
                break
        return answer

    def _piece_size(self, base: np.ndarray, changes: Changes) -> int:
        objective, solver = self._fits[0]
        most_added = int((np.diff(changes.offsets) * changes.adds).max(initial=0))
        width = (1 + len(base) + most_added) * objective.n_responses
        hessians = objective.n_responses == 1 and width <= _MOST_HESSIAN_COLUMNS
        depth = 1 if solver.retraced else width
        limits = [
            RESPONSE_CELLS // (self._n_test * objective.n_responses * len(self._fits)),
            _STATE_CELLS // (width * 24 + hessians * (self._n_train + 8 * width**2)),
            _ROUND_PRODUCTS // (self._n_train * (width * depth + 16)),
        ]
        if most_added and self._n_train * self._n_columns > WINDOW_CELLS:
            limits.append(max(WINDOW_CELLS // self._n_train, len(base)) // most_added)
        return max(min(limits), 1)


def _predict(
    objective: Objective, solver: Solver, window: Window, eps: float
) -> Responses:
    """Retrace the solver's fits where that works, and bound them where it does not."""
    n_subsets, width = window.train.members.shape
    small = width <= _MOST_HESSIAN_COLUMNS
    starts = np.zeros((n_subsets, (width + 1) * objective.n_responses))
    starts[:, 0] = solver.intercept
    if not solver.retraced:
        wanted = window.train.sizes <= solver.most_columns
        if not (small and wanted.any()):
            values = window.respond(objective, starts)
            return Responses(values, np.full((n_subsets, 1, 1), np.inf))
        starts, n_taken = start_from_base(objective, solver, window, starts)
        solver = solver._replace(max_iter=solver.max_iter - 2 * n_taken)
        runs = Runs(objective, window.train, starts, wanted)
        return around_optimum(runs, solver, window, eps)

    runs, found = retrace(objective, solver, window, starts)
    if eps > 1e-10:  # in single precision, the real run takes other steps
        found.errors[:] = np.inf
    # A real run that strays from ours must still converge before max_iter.
    in_time = (runs.endings == CONVERGED) | (runs.endings == STALLED)
    in_time &= 2 * runs.n_rounds <= solver.max_iter
    left = in_time[:n_subsets] & np.isinf(found.errors[:, 0, 0])
    if left.any() and small and solver.convex and objective.n_responses == 1:
        runs = Runs(objective, window.train, runs.points[:n_subsets], left)
        bounded = around_optimum(runs, solver, window, eps)
        chosen = left[:, None, None]
        return Responses(*map(np.where, (chosen, chosen), bounded, found))
    return found


def _stack(by_class: list[Responses]) -> Responses:
    values, errors = zip(*by_class, strict=True)
    return Responses(np.hstack(values), np.hstack(np.broadcast_arrays(*errors)))


def row_shares(weight: np.ndarray | None, n_rows: int) -> tuple[np.ndarray, float]:
    """Give the rows' shares of the total weight, and that total."""
    weight = np.ones(n_rows) if weight is None else weight
    total = float(weight.sum())
    if not (weight.min() >= 0 and 0 < total < np.inf):
        raise Declined("Sample weights are negative, infinite or all zero.")
    return weight / total, total
