"""What has to be known of a real solver, to tell where it stops."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...._protocol import Declined
from ._lbfgs import retrace_lbfgs
from ._runs import Runs

_GRADIENT_SOLVERS = "auto lbfgs newton-cg newton-cholesky newton-cd newton-cd-gram"
_SWEEP_STEPS = 0.01  # each step of newton-cd takes up to a thousand sweeps


class Solver(NamedTuple):
    """A real solver. It stops once the least subgradient's norm is within ``tol``."""

    tol: float
    max_iter: int
    retrace: Callable[[Runs, float, int], None] | None = None
    needs_hessians: bool = True  # for retracing
    most_columns: float = np.inf  # beyond these, another solver takes over
    convex: bool = True  # whether its objective is; if not, the rule bounds nothing
    order: float = np.inf  # of the norm
    relative: bool = False  # whether tol is multiplied by the norm at the start
    in_sweeps: bool = False  # whether it moves each coordinate as it measures it
    spare_steps: int = 0  # that it may take beyond twice those of Newton's method
    steps_per_condition: float = 0.0  # and beyond those, if it goes by coordinates
    conjugate: bool = False  # whether its steps come from conjugate gradients
    stall: float = 2e-14  # it may also stop on a relative gain this small
    intercept: float = 0.0  # where it starts
    slope: float = 1.0  # the size of a row's slope, for the size of its rounding


class Responses(NamedTuple):
    """The test rows' linear responses. Errors are infinite where nothing is known."""

    values: np.ndarray  # (n_subsets, n_responses, n_test)
    errors: np.ndarray  # (n_subsets, 1, n_test), or the same for every row


def check_solver(estimator: Any, advice: str) -> None:
    """Decline a solver that does not stop by the gradient's largest entry."""
    if estimator.solver not in _GRADIENT_SOLVERS.split():
        raise Declined(
            f"solver={estimator.solver!r} may stop at any distance from the optimum. "
            f"Use {advice}."
        )
    if estimator.max_iter < 1:
        raise Declined("max_iter allows no step. Make it at least 1.")


def gradient_solver(estimator: Any, l1_ratio: float, eps: float) -> Solver:
    """Describe one of those, which computes in the data's own precision."""
    solver = Solver(float(estimator.tol), int(estimator.max_iter))
    # A float32 loss is off by a few last bits, and may then seem not to fall.
    solver = solver._replace(stall=max(solver.stall, 2 * eps))
    if estimator.solver == "lbfgs" or (estimator.solver == "auto" and not l1_ratio):
        return solver._replace(retrace=retrace_lbfgs, needs_hessians=False)
    return solver._replace(
        steps_per_condition=_SWEEP_STEPS * ("cd" in estimator.solver or l1_ratio > 0),
        conjugate=estimator.solver == "newton-cg",
    )
