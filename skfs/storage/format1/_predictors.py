"""The three ways for a fitted estimator to meet partial rows."""

from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from ...acquisition.data import Cells
from ...acquisition.policy import purchase_order
from ...features import FeatureLayout, is_frame
from .._nearest_subset import NearestChoice
from .._pickling import record
from ._tasks import Classification, Task

FLOOR = 1e-4
DENSE_COLUMNS = 1000


@record("format 1 model")
@dataclass
class Model:
    """A fitted estimator, with its preprocessing kept apart.

    A subset's model is ``wide`` if it takes all columns, the others held constant.
    """

    preprocessing: Any
    final: Any
    wide: bool = False

    def prepare(self, table: Any) -> Any:
        if self.preprocessing is None:
            return table
        return self.preprocessing.transform(table)


@record("format 1 masker")
@dataclass
class Masker:
    """Builds the estimator's input, with stand-ins for the cells not held."""

    owners: np.ndarray
    fills: np.ndarray
    keeps_nan: bool

    def table(
        self, cells: Cells, rows: np.ndarray, held: Any, columns: np.ndarray
    ) -> Any:
        """``held`` is a mask of groups per row, or None for all of them."""
        whole = len(columns) == len(self.owners)
        values = cells.values[rows] if whole else cells.values[np.ix_(rows, columns)]
        shown = np.True_ if held is None else held[:, self.owners[columns]]
        if not self.keeps_nan:
            shown = shown & ~np.isnan(values)
        return cells.table(np.where(shown, values, self.fills[columns]), columns)


@record("format 1 filled")
@dataclass
class Filled:
    """One model, trained on whole rows, that gets stand-ins for absent cells."""

    task: Task
    masker: Masker
    model: Model
    floor: float = FLOOR
    offset: Any = 0.0  # the class weights, for a model that was not fitted with them

    def output(self, cells: Cells, rows: np.ndarray, when: np.ndarray) -> np.ndarray:
        columns = np.arange(len(self.masker.owners))
        table = self.model.prepare(self.masker.table(cells, rows, when != 0, columns))
        final = self.model.final
        has_memory = hasattr(final, "predict_proba_sequence")
        if has_memory and isinstance(self.task, Classification):
            proba = final.predict_proba_sequence(table, purchase_order(when))
            return self.task.log_proba(proba, final.classes_, self.floor) + self.offset
        return self.task.output(final, table, self.floor) + self.offset


@record("format 1 augmented")
@dataclass
class Augmented:
    """One model, trained on masked rows, and told the mask unless NaN shows it."""

    task: Task
    masker: Masker
    model: Model
    columns: np.ndarray
    flagged: np.ndarray  # the groups that get a column saying whether they are held

    def unread(self, held: np.ndarray) -> np.ndarray:
        read = self.masker.owners[self.columns]
        return held & ~np.isin(np.arange(held.shape[1]), read)

    def inputs(self, cells: Cells, rows: np.ndarray, held: np.ndarray) -> Any:
        table = self.model.prepare(self.masker.table(cells, rows, held, self.columns))
        if sparse.issparse(table) and table.shape[1] <= DENSE_COLUMNS:
            table = table.toarray()  # faster, and trees take NaN only when dense
        if not len(self.flagged):
            return table
        flags = held[:, self.flagged].astype(np.float32)
        if sparse.issparse(table):
            return sparse.hstack([table, sparse.csr_matrix(flags)], format="csr")
        if not is_frame(table):
            return np.hstack([table, flags])
        frame = nw.from_native(table, eager_only=True)
        if not all(isinstance(name, str) for name in frame.columns):
            return np.hstack([frame.to_numpy(), flags])
        names = [f"skfs_held_{group}" for group in self.flagged]
        extra = nw.from_numpy(flags, schema=names, backend=frame.implementation)
        return nw.concat([frame, extra], how="horizontal").to_native()

    def output(self, cells: Cells, rows: np.ndarray, when: np.ndarray) -> np.ndarray:
        inputs = self.inputs(cells, rows, when != 0)
        return self.task.output(self.model.final, inputs, FLOOR)


@record("format 1 refitted")
@dataclass
class Refitted(NearestChoice):
    """A model for each of a bounded number of subsets; others use the nearest."""

    task: Task
    masker: Masker
    layout: FeatureLayout
    importance: np.ndarray  # whole numbers per group, so that distances are exact
    subsets: np.ndarray
    models: list[Model]

    def output(self, cells: Cells, rows: np.ndarray, when: np.ndarray) -> np.ndarray:
        held = when != 0
        nearest = self._nearest(held)
        result = np.empty((len(rows), len(self.task.prior)))
        for index in np.unique(nearest):
            own, model = nearest == index, self.models[index]
            subset = self.subsets[index]
            columns = self.layout.columns(np.flatnonzero(subset | model.wide))
            table = self.masker.table(cells, rows[own], held[own] & subset, columns)
            result[own] = self.task.output(model.final, model.prepare(table), FLOOR)
        return result
