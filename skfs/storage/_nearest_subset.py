"""How refitted models that were stored in format 2 answer. No fit makes one now."""

from dataclasses import dataclass

import numpy as np

from ..acquisition.data import Inputs, Task
from ..acquisition.masking._models import FLOOR, Masker, Model
from ..acquisition.masking._shared_steps import SharedSteps
from ..acquisition.policy import States
from ..features import FeatureLayout
from ._pickling import record


class NearestChoice:
    """How formats 1 and 2 both pick the modelled subset that answers a row."""

    importance: np.ndarray
    subsets: np.ndarray

    def unread(self, held: np.ndarray) -> np.ndarray:
        return held & ~self.subsets[self._nearest(held)]

    def _nearest(self, held: np.ndarray) -> np.ndarray:
        # Ignoring a cell loses its information. Faking one misleads, which is worse.
        ignored = (held * self.importance) @ ~self.subsets.T
        faked = (~held * self.importance) @ self.subsets.T
        return (2 * ignored + 3 * faked).argmin(axis=1)


@record("acquisition.SubsetModels")
@dataclass(frozen=True, eq=False)
class NearestSubset(NearestChoice):
    """A model for each of some subsets. Any other uses the nearest, and may lose cells.

    Given ``shared``, a model with no preprocessing of its own reads those outputs.
    """

    task: Task
    masker: Masker
    layout: FeatureLayout
    importance: np.ndarray  # whole numbers per group, so that distances are exact
    subsets: np.ndarray
    models: list[Model]
    shared: SharedSteps | None = None
    floor: float = FLOOR

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        nearest = self._nearest(states.held)
        shown = states.held & self.subsets[nearest]
        result = np.empty(states.belief.shape)
        if self.shared is not None and len(states):
            outputs = self.shared.table(inputs.cells, states.rows, shown)
        for index in np.unique(nearest):
            own = np.flatnonzero(nearest == index)
            model, subset = self.models[index], self.subsets[index]
            if self.shared is not None and model.preprocessing is None:
                table = outputs[np.ix_(own, self.shared.outputs(subset))]
            else:
                columns = self.layout.columns(np.flatnonzero(subset | model.wide))
                given = inputs.cells, states.rows[own], shown[own], columns
                table = model.prepare(self.masker.table(*given))
            result[own] = self.task.output(model.final, table, self.floor)
        return result
