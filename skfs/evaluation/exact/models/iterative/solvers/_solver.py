"""What has to be known of a real solver, to tell where it stops."""

from typing import Any, NamedTuple

import numpy as np

from ...._protocol import Declined

_GRADIENT_SOLVERS = "auto lbfgs newton-cg newton-cholesky newton-cd newton-cd-gram"
_SWEEP_STEPS = 0.01  # each step of newton-cd takes up to a thousand sweeps


class Solver(NamedTuple):
    """A real solver. It stops once no entry of the subgradient exceeds ``tol``."""

    tol: float
    max_iter: int
    retraced: bool = False  # whether it is L-BFGS, whose steps can be taken again
    most_columns: float = np.inf  # beyond these, another solver takes over
    convex: bool = True  # whether its objective is; if not, the rule bounds nothing
    relative: bool = False  # whether tol is a share of the first gradient's length
    steps_per_condition: float = 0.0  # extra steps, if it goes by coordinates
    conjugate: bool = False  # whether its steps come from conjugate gradients
    stall: float = 2e-14  # it may also stop on a relative gain this small
    intercept: float = 0.0  # where it starts
    slope: float = 1.0  # the size of a row's slope, for the size of its rounding


class Responses(NamedTuple):
    """The test rows' linear responses. Errors are infinite where nothing is known."""

    values: np.ndarray  # (n_subsets, n_responses, n_test)
    errors: np.ndarray  # (n_subsets, 1, n_test), or the same for every row


def check_solver(estimator: Any) -> None:
    """Decline a solver that does not stop by the gradient's largest entry."""
    if estimator.solver not in _GRADIENT_SOLVERS.split():
        raise Declined(
            f"solver={estimator.solver!r} may stop at any distance from the optimum. "
            "Use 'lbfgs'."
        )
    if estimator.max_iter < 1:
        raise Declined("max_iter allows no step. Make it at least 1.")


def gradient_solver(estimator: Any, l1_ratio: float, eps: float) -> Solver:
    """Describe one of those, which computes in the data's own precision."""
    solver = Solver(float(estimator.tol), int(estimator.max_iter))
    # A float32 loss is off by a few last bits, and may then seem not to fall.
    solver = solver._replace(stall=max(solver.stall, 2 * eps))
    if estimator.solver == "lbfgs" or (estimator.solver == "auto" and not l1_ratio):
        return solver._replace(retraced=True)
    return solver._replace(
        steps_per_condition=_SWEEP_STEPS * ("cd" in estimator.solver or l1_ratio > 0),
        conjugate=estimator.solver == "newton-cg",
    )
