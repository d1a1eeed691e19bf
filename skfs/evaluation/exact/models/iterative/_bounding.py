"""How far from the optimum a solver may stop, whatever steps it takes."""

import numpy as np

from ._objective import Objective, measure
from ._windows import Window
from .solvers._newton import find_optima, whiten
from .solvers._runs import CONVERGED, LOST, Runs
from .solvers._solver import Responses, Solver

_OWN_SHARE = 0.1  # of the real tolerance: how near the optimum our own search stops
_REACH = 4  # more would widen every bound; less would leave more fits with none


def start_from_base(
    objective: Objective, solver: Solver, window: Window, starts: np.ndarray
) -> tuple[np.ndarray, int]:
    """Move the starts to the base's optimum if that pays; count the steps to it."""
    base, subsets = window.base, window.train
    if len(starts) < 4 or not len(base):
        return starts, 0
    alone = subsets._replace(members=base[None].copy(), sizes=np.array([len(base)]))
    start = np.append(solver.intercept, np.zeros(len(base)))[None]
    runs = Runs(objective, alone, start, np.ones(1, dtype=bool))
    find_optima(runs, np.array([solver.tol]))
    if runs.endings[0] != CONVERGED:
        return starts, 0
    by_column = np.zeros(len(window.norms))
    by_column[base] = runs.points[0, 1:]
    return window.by_coefficient(runs.points[0, 0], by_column), int(runs.n_rounds[0])


def around_optimum(runs: Runs, solver: Solver, window: Window, eps: float) -> Responses:
    """Bound where the solver stops, whatever its steps.

    If the objective curves at least like H between the optimum and a point with
    the subgradient g, they are within ``r = sqrt(g' H^-1 g)`` in H's norm. A row x's
    response then moves by at most ``r sqrt(x' H^-1 x)``. r is taken at the worst g
    that the stopping rule allows, plus the distance at which the solver may stall.
    """
    objective = runs.objective
    tols = _tolerances(runs, solver)
    find_optima(runs, _OWN_SHARE * tols)
    sure = runs.endings == CONVERGED
    runs.points[~sure], runs.hessians[~sure] = 0, 0
    free = np.zeros(runs.points.shape, dtype=bool)
    factors = whiten(runs.hessians, runs.sizes, free)
    basis = factors * free[:, :, None]
    scales = window.scales(objective.bias)
    radii = _radii(runs, solver, (1 + _OWN_SHARE) * tols, basis, scales, eps)
    sure &= np.isfinite(radii)

    # Find what share of H is sure to be left within _REACH times that distance.
    runs.slack = measure(window.train, objective.bias, factors)
    runs.slack *= _REACH * radii[:, None, None]
    runs.evaluate(sure, hessians=True)
    change = basis @ runs.hessians @ basis.transpose(0, 2, 1)
    change -= free[:, None] * np.eye(free.shape[1])
    kept = 1 + np.linalg.eigvalsh(np.where(np.isfinite(change), change, -1))[:, 0]
    sure &= kept > 1 / _REACH

    errors = measure(window.test, objective.bias, factors)
    errors *= (radii / kept)[:, None, None]
    errors += 8 * eps * window.extents(objective, runs.points)[:, None, None]
    errors[~sure] = np.inf
    return Responses(window.respond(objective, runs.points), errors)


def _radii(
    runs: Runs,
    solver: Solver,
    tols: np.ndarray,
    basis: np.ndarray,
    scales: np.ndarray,
    eps: float,
) -> np.ndarray:
    """Give r, or infinity where the solver may end without meeting its rule.

    ``basis' basis`` is the inverse Hessian of the independent columns.
    """
    inverses = np.abs(basis.transpose(0, 2, 1) @ basis)
    roots = np.sqrt(runs.hessians.diagonal(axis1=1, axis2=2))
    sure = ((roots > 0) | (scales == 0)).all(axis=1)
    n_dependent = ((roots > 0) & ~basis.any(axis=2)).sum(axis=1)
    if not runs.objective.l1:
        sure &= n_dependent == 0
    conditions = _row_sums(np.abs(runs.hessians)) * _row_sums(inverses)
    if not solver.retraced:
        scaled = _row_sums(inverses * roots[:, None] * roots[:, :, None])
        spare = solver.steps_per_condition * scaled
        if solver.conjugate:  # their steps grow slowly with the condition
            spare += np.log10(conditions + 1) ** 2
        sure &= 2 * runs.n_rounds + spare <= solver.max_iter

    # The most that g' H^-1 g can be, if g's length or else its largest entry is 1.
    worst = _row_sums(inverses) if solver.relative else inverses.sum(axis=(1, 2))
    radii = tols * np.sqrt(worst)
    radii *= np.sqrt(1 + 3 * n_dependent)  # an L1 fit may use other columns than ours
    extents = 1 + (np.abs(runs.points) * scales).sum(axis=1)
    noise = solver.stall * extents * np.maximum(np.abs(runs.values), 1)
    noise += solver.slope * (8 * eps * extents) ** 2
    return np.where(sure, radii + np.sqrt(noise * (4 + conditions)), np.inf)


def _tolerances(runs: Runs, solver: Solver) -> np.ndarray:
    """Give the norm of the subgradient at which each subset's fit stops."""
    if not solver.relative:
        return np.full(len(runs.points), solver.tol)
    wanted = runs.endings != LOST
    start = Runs(runs.objective, runs.subsets, np.zeros_like(runs.points), wanted)
    start.evaluate(wanted, hessians=False)
    return solver.tol * np.linalg.norm(start.gradients, axis=1)


def _row_sums(matrices: np.ndarray) -> np.ndarray:
    """Give each matrix's largest row sum, which bounds its eigenvalues."""
    return matrices.sum(axis=2).max(axis=1)
