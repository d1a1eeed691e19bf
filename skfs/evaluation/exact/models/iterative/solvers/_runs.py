"""One run of a solver for each subset of a batch, all advancing together."""

from collections.abc import Iterator

import numpy as np

from ...._chunks import checkpoint
from .._objective import Objective, Subsets, evaluate

# A run is cut short by max_iter, and stalls on gains that are near rounding.
RUNNING, CONVERGED, CUT_SHORT, STALLED, LOST = range(5)
_NOTHING = np.empty((0, 0, 0))


class Runs:
    """Points, and the objective's values and derivatives at them.

    A solver loops over ``rounds``. In each it moves the points of the runs that are
    still ``RUNNING``, or gives them another ending.
    """

    def __init__(
        self,
        objective: Objective,
        subsets: Subsets,
        starts: np.ndarray,
        wanted: np.ndarray,
    ) -> None:
        self.objective, self.subsets = objective, subsets
        self.sizes = (subsets.sizes + 1) * objective.n_responses
        self.endings = np.where(wanted, RUNNING, LOST)
        self.n_rounds = np.zeros(len(starts), dtype=np.intp)
        self.points = starts.copy()
        self.values = np.zeros(len(starts))
        self.gradients = np.zeros(starts.shape)
        self.hessians = _NOTHING
        self.noises = np.zeros(len(starts))  # by which a solver shakes its own results
        self.slack = _NOTHING  # as the kernel takes it

    def rounds(self, *, hessians: bool = False) -> Iterator[None]:
        """Evaluate the running points, until there are none."""
        while np.count_nonzero(running := self.endings == RUNNING):
            self.evaluate(running, hessians=hessians)
            self.n_rounds += running
            yield

    def evaluate(self, wanted: np.ndarray, *, hessians: bool) -> None:
        """Evaluate some points once."""
        checkpoint()
        if hessians and not len(self.hessians):
            self.hessians = np.zeros((*self.points.shape, self.points.shape[1]))
        self.fill(self.objective, self.subsets, wanted)

    def fill(self, objective: Objective, subsets: Subsets, wanted: np.ndarray) -> None:
        evaluate(
            objective,
            subsets,
            wanted,
            self.points,
            self.slack,
            self.values,
            self.gradients,
            self.hessians,
        )
