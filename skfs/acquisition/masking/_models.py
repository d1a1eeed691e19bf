"""The user's estimator: the table that it is shown, and fitting it with weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from ..._persistence import record
from ...features import (
    category_columns,
    clone,
    comes_from,
    final_estimator,
    narrow_estimator,
    split_pipeline,
    take_rows,
)
from ..data import Cells, TrainingSet, draw_rows, with_tables

# Trees give probabilities of exactly zero, which no temperature could soften.
FLOOR = 1e-4


@record("acquisition.Masker")
@dataclass(frozen=True, eq=False)
class Masker:
    """Builds the estimator's input, with stand-ins for the cells not held.

    ``keeps_nan`` marks the columns in which a missing value is shown as one.
    ``whole_numbers`` are columns that must reach it as integers, even in an array.
    """

    owners: np.ndarray
    fills: np.ndarray
    keeps_nan: np.ndarray
    whole_numbers: np.ndarray

    def table(
        self, cells: Cells, rows: np.ndarray, held: Any, columns: np.ndarray
    ) -> Any:
        """``held`` is a mask of groups per row, or None for all of them."""
        whole = len(columns) == len(self.owners)
        values = cells.values[rows] if whole else cells.values[np.ix_(rows, columns)]
        shown = np.True_ if held is None else held[:, self.owners[columns]]
        shown = shown & (self.keeps_nan[columns] | ~np.isnan(values))
        table = cells.table(np.where(shown, values, self.fills[columns]), columns)
        if len(self.whole_numbers) and isinstance(table, np.ndarray):
            codes, table = np.isin(columns, self.whole_numbers), table.astype(object)
            table[:, codes] = table[:, codes].astype(int)
        return table


@dataclass(frozen=True)
class Setup:
    """The user's estimator, and their settings for how it meets partial rows.

    ``verbatim`` keeps a filled model's decisions, and a frozen one's probabilities,
    as they are on partial rows.
    """

    estimator: Any
    fill: str
    keeps_nan: bool
    narrow: Any
    n_jobs: int | None
    verbatim: bool

    def narrowed(self, columns: np.ndarray, data: TrainingSet) -> Any:
        n_columns, names = data.layout.n_columns, data.layout.column_names
        if len(columns) == n_columns and self.narrow is None:
            return clone(self.estimator)
        return narrow_estimator(
            self.estimator, columns, n_columns, names, self.narrow, data.X
        )

    def masker(self, data: TrainingSet, fill: str) -> Masker:
        """Give ``fill``'s stand-ins, but a real level where the model needs one."""
        layout, cells, estimator = data.layout, data.cells, self.estimator
        if isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        coded = list(category_columns(estimator, layout.n_columns, layout.column_names))
        strict = comes_from(final_estimator(estimator), "catboost")
        fills = cells.fill_values(fill, data.frequencies)
        if levelled := [*coded, *cells.levels] * (strict or fill == "mean"):
            fills[levelled] = cells.fill_values("typical", data.frequencies)[levelled]
        whole = np.array(
            [c for c in coded if strict and c not in cells.levels], np.intp
        )
        keeps_nan = np.full(layout.n_columns, self.keeps_nan)
        keeps_nan[levelled * strict] = False
        return Masker(layout.group_of_column(), fills, keeps_nan, whole)


@record("acquisition.Model")
@dataclass(frozen=True)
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


def as_array(table: Any) -> np.ndarray:
    return table.toarray() if sparse.issparse(table) else np.asarray(table)


def has_memory(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba_sequence")


def seeded_clone(estimator: Any, rng: np.random.Generator) -> Any:
    """Clone, giving a seed to every part that the user left without one."""
    estimator = clone(estimator)
    if isinstance(estimator, FrozenEstimator):
        return estimator
    seed = int(rng.integers(2**31 - 1))
    unseeded = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    }
    return estimator.set_params(**unseeded) if unseeded else estimator


def lost_its_classes(model: Any, y: np.ndarray) -> bool:
    """Tell whether a classifier would be fitted on one class, as in a small fold."""
    return get_tags(model).estimator_type == "classifier" and bool((y == y[0]).all())


def fit_model(
    estimator: Any,
    data: TrainingSet,
    rows: np.ndarray,
    weights: np.ndarray,
    show: Callable[[Cells, np.ndarray], Any],
) -> Model:
    """Fit ``estimator`` itself, on the table that ``show`` makes of ``rows``.

    A model that takes no weights gets a resample.
    """
    preprocessing, final = split_pipeline(estimator)
    table, y = show(data.cells, rows), data.y[rows]
    if lost_its_classes(final, y):
        return Model(None, DummyClassifier().fit(table, y))
    if preprocessing is not None:
        table = preprocessing.fit_transform(table, y)
    model = Model(preprocessing, final)
    params = with_tables(data.fit_params, lambda *own: model.prepare(show(*own)))
    if np.ptp(weights) == 0:
        final.fit(table, y, **params)
    elif has_fit_parameter(final, "sample_weight"):
        final.fit(table, y, sample_weight=weights / weights.mean(), **params)
    else:
        rows = draw_rows(weights, len(y), np.random.default_rng(0))
        final.fit(take_rows(table, rows), y[rows], **params)
    return model
