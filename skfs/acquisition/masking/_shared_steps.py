"""Preprocessing that is fitted once, for all subsets' models.

Steps that treat each column on its own give it the same outputs in any subset. One
call of a ColumnTransformer takes far longer than one of the linear model behind it.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...evaluation.exact import is_column_wise
from ...features import is_flexible, is_stock, needs_narrowing
from ...storage import record
from ..data import Cells, TrainingSet
from ._models import Masker, Setup, as_array, split_model

# The most outputs and cells of shared steps, since those are kept dense.
MAX_OUTPUTS, MAX_CELLS = 500, 30_000_000


@record("acquisition.SharedSteps")
@dataclass(frozen=True, eq=False)
class SharedSteps:
    """Fitted steps, and the group behind each output; -1 for a constant one."""

    steps: Any
    masker: Masker
    columns: np.ndarray
    sources: np.ndarray

    def table(self, cells: Cells, rows: np.ndarray, held: Any) -> np.ndarray:
        shown = self.masker.table(cells, rows, held, self.columns)
        return as_array(self.steps.transform(shown))

    def outputs(self, subset: np.ndarray) -> np.ndarray:
        """Give the positions of the outputs that come from these groups."""
        return np.flatnonzero(np.append(subset, False)[self.sources])


class Prepared(NamedTuple):
    """Shared steps, what they made of their training rows, and the model to follow."""

    shared: SharedSteps
    table: np.ndarray
    final: Any


def prepare(
    setup: Setup,
    data: TrainingSet,
    masker: Masker,
    columns: np.ndarray,
    rows: np.ndarray,
) -> Prepared | None:
    """Fit the steps on these columns; None if each subset has to fit its own."""
    if setup.narrow is not None or data.fit_params:
        return None
    try:
        steps, final = split_model(setup.narrowed(columns, data), data)
        plain = is_stock(final) and not (is_flexible(final) or needs_narrowing(final))
        if steps is None or not plain or not is_column_wise(steps, len(rows)):
            return None
        whole = masker.table(data.cells, rows, None, columns)
        table = steps.fit_transform(whole, data.y[rows])
        most = min(MAX_OUTPUTS, MAX_CELLS // len(rows))
        if table.shape[1] > most or not np.isfinite(table := as_array(table)).all():
            return None
        shared = SharedSteps(steps, masker, columns, sources=columns[:0])
        shared = replace(shared, sources=_find_sources(shared, data, rows))
    except Exception:  # if it matters, the subsets that are to blame will report it
        return None
    return Prepared(shared, table, final)


@dataclass(frozen=True, eq=False)
class _Remembered(SharedSteps):
    """A fold's steps, with their outputs for all the training rows."""

    whole: np.ndarray

    def table(self, cells: Cells, rows: np.ndarray, held: Any) -> np.ndarray:
        return self.whole[rows]  # the outputs of groups that are not held go unread


def remembering(prepared: Prepared, data: TrainingSet) -> Prepared:
    """Transform the training rows once, since a fit asks about them often."""
    shared, rows = prepared.shared, np.arange(len(data.y))
    if len(rows) * len(shared.sources) <= MAX_CELLS:
        with suppress(ValueError):  # a strict encoder has not met every level
            whole = shared.table(data.cells, rows, None)
            return prepared._replace(shared=_Remembered(**vars(shared), whole=whole))
    return prepared


def _find_sources(
    shared: SharedSteps, data: TrainingSet, rows: np.ndarray
) -> np.ndarray:
    """Count groups from 1: hiding those with a bit set shows that bit of a source."""
    whole, n_groups = shared.table(data.cells, rows, None), data.layout.n_groups
    sources = np.full(whole.shape[1], -1)
    for bit in range(n_groups.bit_length()):
        held = (np.arange(1, n_groups + 1)[None] >> bit & 1) == 0
        sources[(shared.table(data.cells, rows, held) != whole).any(axis=0)] += 1 << bit
    return sources
