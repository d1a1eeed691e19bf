"""The rows given to ``fit``, in the form that training uses."""

from dataclasses import dataclass

import numpy as np

from ..features import FeatureLayout
from ._cells import Cells
from ._folds import Folds
from ._models import draw_rows
from ._tasks import Task


@dataclass
class TrainingSet:
    """The rows given to ``fit``.

    Attributes
    ----------
    weights : ndarray
        Sample weights times class weights: how much each answer matters.
    frequencies : ndarray
        Sample weights alone: how much each row's cost matters.
    available : ndarray of shape (n_rows, n_groups)
    opening : ndarray of int
        The groups that every row starts with: fixed, or free.
    parts : ndarray
        Which Q-function leaves each row out.
    """

    task: Task
    layout: FeatureLayout
    cells: Cells
    y: np.ndarray
    truth: np.ndarray
    weights: np.ndarray
    frequencies: np.ndarray
    available: np.ndarray
    opening: np.ndarray
    folds: Folds
    parts: np.ndarray

    @property
    def usable(self) -> np.ndarray:
        return np.flatnonzero(self.weights > 0)

    @property
    def held_out(self) -> np.ndarray:
        return np.concatenate([test for _, test in self.folds])

    def draw(
        self, rows: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw from ``rows`` by weight, so that what is drawn needs no weights."""
        return rows[draw_rows(self.weights[rows], count, rng)]


def available_groups(
    cells: Cells, layout: FeatureLayout, keeps_nan: bool
) -> np.ndarray:
    """Tell which groups each row has: those with at least one cell."""
    present = ~np.isnan(cells.values) | keeps_nan
    return np.column_stack([present[:, group].any(axis=1) for group in layout.groups])


def opening_groups(layout: FeatureLayout) -> np.ndarray:
    """Give the fixed groups, and then those that cost nothing."""
    alone = layout.cost_of_masks(np.eye(layout.n_groups, dtype=bool))
    free = set(np.flatnonzero(alone == 0).tolist()) - layout.fixed
    return np.array([*sorted(layout.fixed), *sorted(free)], dtype=np.intp)
