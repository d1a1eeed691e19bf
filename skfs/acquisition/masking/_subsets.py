"""Models for some subsets, which between them answer for any subset."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...storage import record
from ..data import Cells, Inputs, Task
from ..policy import States
from ._imputer import MAX_CELLS, Imputer
from ._models import FLOOR, Masker, Model
from ._shared_steps import SharedSteps


@record("acquisition.Supersets")
@dataclass(frozen=True, eq=False)
class Supersets:
    """A row is answered by the smallest of ``subsets`` that has all that it holds.

    Where that has more, the other cells are drawn several times given those held, and
    the answers are averaged. So no held cell is dropped.

    The models and ``imputer`` read the outputs of ``shared``, or else the ``columns``
    of X. Without an imputer, each row must have asked for just one of ``subsets``.
    """

    task: Task
    masker: Masker
    columns: np.ndarray
    shared: SharedSteps | None
    imputer: Imputer | None
    subsets: np.ndarray
    models: list[Model]
    floor: float = FLOOR

    @cached_property
    def _owners(self) -> np.ndarray:
        """The group behind each input of the models; -1 for a constant one."""
        if self.shared is None:
            return self.masker.owners[self.columns]
        return self.shared.sources

    @cached_property
    def _distances(self) -> tuple[np.ndarray, np.ndarray]:
        """A subset's size, and a charge above any size for each held group outside."""
        outside = ~self.subsets.T * (len(self.subsets.T) + 1)
        return outside.astype(np.float32), self.subsets.sum(axis=1)

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        cells, held = inputs.cells, states.held
        if self.shared is None:
            table = self.masker.values(cells, states.rows, held, self.columns)
        else:
            table = self.shared.table(cells, states.rows, held)
        outside, sizes = self._distances
        if self.imputer is None:
            chosen = (states.asked @ outside + sizes).argmin(axis=1)
            return self._answer(cells, table[:, None], chosen)
        chosen = (held @ outside + sizes).argmin(axis=1)
        lacking = (self.subsets[chosen] & ~held).any(axis=1)
        result = np.empty(states.belief.shape)
        if len(own := np.flatnonzero(~lacking)):
            result[own] = self._answer(cells, table[own, None], chosen[own])
        own = np.flatnonzero(lacking)[np.argsort(chosen[lacking], kind="stable")]
        size = max(MAX_CELLS // self.imputer.samples.size, 1)
        for at in range(0, len(own), size):
            part = own[at : at + size]
            absent = self._inputs_of(self.subsets[chosen[part]] & ~held[part])
            wanted = np.flatnonzero(absent.any(axis=0))
            copies = self.imputer.draw(table[part], self._inputs_of(held[part]), wanted)
            result[part] = self._answer(cells, copies, chosen[part])
        return result

    def _inputs_of(self, groups: np.ndarray) -> np.ndarray:
        return groups[..., self._owners] & (self._owners >= 0)

    def _answer(
        self, cells: Cells, copies: np.ndarray, chosen: np.ndarray
    ) -> np.ndarray:
        """Average each row's chosen model over its copies."""
        outputs = np.empty((*copies.shape[:2], len(self.task.prior)))
        for index in np.unique(chosen):
            own, model = chosen == index, self.models[index]
            table = self._table(
                cells, copies[own], self._inputs_of(self.subsets[index]), model
            )
            output = model.output(self.task, model.prepare(table), self.floor)
            outputs[own] = output.reshape(-1, *outputs.shape[1:])
        return self.task.average(outputs)

    def _table(
        self, cells: Cells, copies: np.ndarray, inside: np.ndarray, model: Model
    ) -> Any:
        values = copies[:, :, inside].reshape(len(copies) * copies.shape[1], -1)
        columns = np.flatnonzero(inside) if self.shared else self.columns[inside]
        if model.wide:
            fills = np.zeros(len(inside)) if self.shared else self.masker.fills
            whole = np.tile(fills, (len(values), 1))
            whole[:, columns] = values
            values, columns = whole, np.arange(len(fills))
        return values if self.shared else self.masker.show(cells, values, columns)


@record("acquisition.BeyondShortlist")
@dataclass(frozen=True, eq=False)
class BeyondShortlist:
    """Lets groups that the policy never buys, but a person may give, reach the answer.

    ``main`` reads the ``listed`` groups. Others move its output by as much as they move
    that of ``whole``, a model of all the columns.
    """

    main: Any
    whole: Supersets
    listed: np.ndarray

    def output(self, inputs: Inputs, states: States) -> np.ndarray:
        others = (states.held & ~self.listed).any(axis=1)
        if not others.any():
            return self.main.output(inputs, states)
        fewer = states[np.arange(len(states))]
        fewer.when[:, ~self.listed] = 0
        result = self.main.output(inputs, fewer)
        result[others] += self.whole.output(inputs, states[others])
        result[others] -= self.whole.output(inputs, fewer[others])
        return result
