"""Where L-BFGS stops, found by taking its steps.

That is exact up to rounding, which a run may magnify a little or a billion times.
So each run has a twin, whose values and gradients are shaken, and the gap between
the two estimates the error.
"""

import numpy as np

from ....._jit import vector_kernel
from ._merging import merge_rows
from ._objective import Objective, Subsets
from ._windows import Window
from .solvers._lbfgs import retrace_lbfgs
from .solvers._runs import LOST, RUNNING, STALLED, Runs
from .solvers._solver import Responses, Solver

_NOISE = 3e-14  # relative, and well beyond what rounding does
_SAFETY = 100  # times the gap between the twins
_LEAST_ERROR = 1e-6  # relative; for twins that end close together by chance
_USELESS_ERROR = 0.01  # in log odds, or in the log of a mean
_SAMPLE_ROWS = 16  # for each coefficient
_SAMPLE_SHARE = 1 / 32  # of the rows, at least


class TwinRuns(Runs):
    """Runs, followed by their twins.

    A twin stays so near its run that a sample of the rows tells the difference of
    their gradients well enough, and at a fraction of the cost.
    """

    def __init__(
        self, objective: Objective, solver: Solver, window: Window, starts: np.ndarray
    ) -> None:
        subsets, starts = _twice(window.train), np.concatenate([starts, starts])
        wanted = np.ones(len(starts), dtype=bool)
        super().__init__(objective, subsets, starts, wanted)
        self._scales = window.scales(objective.bias).repeat(objective.n_responses, 1)
        self._first = np.arange(len(starts)) < len(starts) // 2
        self._slope = solver.slope
        self.noises[~self._first] = _NOISE

        pooled, own, merged = merge_rows(objective, window.train)
        self._merged = (
            (pooled, _twice(own), np.tile(merged, 2)) if merged.any() else None
        )

        n_blocks, length = objective.y.shape
        enough = max(_SAMPLE_ROWS * starts.shape[1] / length, _SAMPLE_SHARE * n_blocks)
        kept = slice(int(np.ceil(enough)))
        self._sample = None
        if 3 * kept.stop <= n_blocks:
            shares = objective.shares[kept] / objective.shares[kept].sum()
            objective = objective._replace(y=objective.y[kept], shares=shares)
            subsets = subsets._replace(blocks=subsets.blocks[kept])
            self._sample = Runs(objective, subsets, starts, wanted)
            self._sample.points = self.points

    def evaluate(self, wanted: np.ndarray, *, hessians: bool) -> None:
        whole = wanted if self._sample is None else wanted & self._first
        if self._merged is not None:
            objective, subsets, merged = self._merged
            self.fill(objective, subsets, whole & merged)
            whole = whole & ~merged
        super().evaluate(whole, hessians=hessians)
        if self._sample is not None:
            self._sample.evaluate(wanted, hessians=False)
        _shake_twins(
            self.endings,
            self.sizes,
            self.points,
            self.values,
            self.gradients,
            self.gradients[:0] if self._sample is None else self._sample.gradients,
            self._scales,
            self.n_rounds,
            self._slope,
            _NOISE,
        )


def _twice(subsets: Subsets) -> Subsets:
    return Subsets(
        subsets.blocks, *(np.concatenate([part, part]) for part in subsets[1:])
    )


def retrace(
    objective: Objective, solver: Solver, window: Window, starts: np.ndarray
) -> tuple[Runs, Responses]:
    """Give the ended runs, twins and all, and the responses at their ends."""
    runs = TwinRuns(objective, solver, window, starts)
    retrace_lbfgs(runs, solver.tol, solver.max_iter)
    points, twins = runs.points.reshape(2, *starts.shape)
    own, other = np.column_stack([runs.endings, runs.n_rounds]).reshape(2, -1, 2)
    sure = (own == other).all(axis=1) & (own[:, 0] != LOST) & (own[:, 0] != STALLED)
    gaps = _SAFETY * np.abs(window.respond(objective, twins - points)).max(axis=(1, 2))
    errors = _LEAST_ERROR * (1 + window.extents(objective, points))
    errors += np.where(sure & (gaps < _USELESS_ERROR), gaps, np.inf)
    return runs, Responses(window.respond(objective, points), errors[:, None, None])


@vector_kernel
def _dither(count: int) -> float:
    """Give a number in (-1, 1) that looks random, but depends on ``count`` alone."""
    mixed = np.uint64(count + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(11)) * 2.0**-52 - 1


@vector_kernel
def _shake_twins(
    endings: np.ndarray,
    sizes: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    gradients: np.ndarray,
    sampled: np.ndarray,
    scales: np.ndarray,
    n_rounds: np.ndarray,
    slope: float,
    noise: float,
) -> None:
    """Derive the twins' values from their runs', if need be, and add noise."""
    for c in range(len(scales)):
        twin, size = c + len(scales), sizes[c]
        if endings[c] != RUNNING and endings[twin] == RUNNING:
            endings[twin] = LOST
        if endings[twin] != RUNNING:
            continue
        if len(sampled):
            values[twin] = values[c]
            for p in range(size):
                turn = sampled[twin, p] - sampled[c, p]
                gradients[twin, p] = gradients[c, p] + turn
                moved = points[twin, p] - points[c, p]
                values[twin] += (gradients[c, p] + turn / 2) * moved
        extent = 0.0
        for p in range(size):
            extent += abs(points[c, p]) * scales[c, p]
        shake, seed = slope * (1 + extent / 8), (size + 1) * n_rounds[c]
        values[twin] += noise * _dither(seed) * (shake + abs(values[c]))
        for p in range(size):
            magnitude = shake / 4 * scales[c, p] + abs(gradients[c, p])
            gradients[twin, p] += noise * _dither(seed + 1 + p) * magnitude
