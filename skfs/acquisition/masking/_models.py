"""The user's estimator: the table that it is shown, and fitting it with weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.multioutput import MultiOutputRegressor
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from ...features import (
    category_columns,
    clone,
    comes_from,
    family,
    final_estimator,
    holds_tables,
    is_pipeline,
    narrow_estimator,
    split_pipeline,
    take_rows,
)
from ...storage import record
from ..data import Cells, Regression, Task, TrainingSet, draw_rows, with_tables
from ._copies import fit_on_copies

# Trees give probabilities of exactly zero, which no temperature could soften.
FLOOR = 1e-4


@record("acquisition.Masker")
@dataclass(frozen=True, eq=False)
class Masker:
    """Builds the estimator's input, with stand-ins for the cells not held.

    ``keeps_nan`` marks the columns in which a missing value is shown as one.
    ``whole_numbers`` are columns that must reach it as integers, even in an array.
    With ``arrays`` it gets an array even if X is a frame, which is many times quicker.
    """

    owners: np.ndarray
    fills: np.ndarray
    keeps_nan: np.ndarray
    whole_numbers: np.ndarray
    arrays: bool = False

    def table(
        self, cells: Cells, rows: np.ndarray, held: Any, columns: np.ndarray
    ) -> Any:
        """``held`` is a mask of groups per row, or None for all of them."""
        return self.show(cells, self.values(cells, rows, held, columns), columns)

    def values(
        self, cells: Cells, rows: np.ndarray, held: Any, columns: np.ndarray
    ) -> np.ndarray:
        whole = len(columns) == len(self.owners)
        values = cells.values[rows] if whole else cells.values[np.ix_(rows, columns)]
        shown = np.True_ if held is None else held[:, self.owners[columns]]
        shown = shown & (self.keeps_nan[columns] | ~np.isnan(values))
        return np.where(shown, values, self.fills[columns])

    def show(self, cells: Cells, values: np.ndarray, columns: np.ndarray) -> Any:
        table = values if self.arrays else cells.table(values, columns)
        if len(self.whole_numbers) and isinstance(table, np.ndarray):
            codes, table = np.isin(columns, self.whole_numbers), table.astype(object)
            table[:, codes] = table[:, codes].astype(int)
        return table


@dataclass(frozen=True)
class Setup:
    """The user's estimator, and their settings for how it meets partial rows.

    ``uncalibrated`` keeps a filled model's decisions, and a frozen one's probabilities,
    as they are on partial rows.
    """

    estimator: Any
    fill: str
    keeps_nan: bool
    narrow: Any
    n_jobs: int | None
    uncalibrated: bool

    def narrowed(self, columns: np.ndarray, data: TrainingSet) -> Any:
        n_columns, names = data.layout.n_columns, data.layout.column_names
        if len(columns) == n_columns and self.narrow is None:
            return clone(self.estimator)
        return narrow_estimator(
            self.estimator, columns, n_columns, names, self.narrow, data.X
        )

    def masker(self, data: TrainingSet, fill: str, keeps_nan: Any = False) -> Masker:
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
        keeps_nan = np.full(layout.n_columns, self.keeps_nan | keeps_nan)
        keeps_nan[levelled * strict] = False
        return Masker(layout.group_of_column(), fills, keeps_nan, whole)


@record("acquisition.Model")
@dataclass(frozen=True)
class Model:
    """A fitted estimator, with its preprocessing kept apart.

    A subset's model is ``wide`` if it takes all columns, the others held constant.
    ``scale`` is what several targets were divided by.
    """

    preprocessing: Any
    final: Any
    wide: bool = False
    scale: Any = None

    def prepare(self, table: Any) -> Any:
        if self.preprocessing is None:
            return table
        return self.preprocessing.transform(table)

    def targets(self, y: np.ndarray) -> np.ndarray:
        return y if self.scale is None else y / self.scale

    def output(self, task: Task, prepared: Any, floor: float) -> np.ndarray:
        if self.scale is None:
            return task.output(self.final, prepared, floor)
        return task.truth(self.final.predict(prepared) * self.scale)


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


def constant_model(data: TrainingSet, rows: np.ndarray, weights: Any = None) -> Model:
    kind = DummyRegressor if isinstance(data.task, Regression) else DummyClassifier
    return Model(None, kind().fit(rows, data.y[rows], sample_weight=weights))


def split_model(estimator: Any, data: TrainingSet) -> tuple[Any, Any]:
    """Split a pipeline, unless each of several targets needs steps of its own."""
    return split_pipeline(estimator) if data.shares_steps else (None, estimator)


def for_targets(preprocessing: Any, final: Any, data: TrainingSet) -> Model:
    """Give a model, yet to be fitted, in which several targets count equally."""
    if not isinstance(data.task, Regression) or data.y.ndim == 1:
        return Model(preprocessing, final)
    # Boosters and ensembles have settings, such as the loss, that take one target only.
    kind, native = family(final), get_tags(final).target_tags.multi_output
    if not native or kind in ("boosting", "ensemble") or is_pipeline(final):
        if tables := [name for name in data.fit_params if holds_tables(name)]:
            raise ValueError(
                f"fit cannot pass on {tables[0]!r} with several targets, since the "
                "estimator is fitted once for each. Leave it out."
            )
        return Model(preprocessing, MultiOutputRegressor(final))
    # These fit all targets at once, and would attend to the largest.
    shares = kind in ("tree", "forest", "network")
    return Model(preprocessing, final, scale=data.task.scale if shares else None)


def fit_model(
    estimator: Any,
    data: TrainingSet,
    rows: np.ndarray,
    weights: np.ndarray,
    show: Callable[[Cells, np.ndarray], Any],
) -> Model:
    """Fit ``estimator`` itself, on the table that ``show`` makes of ``rows``."""
    model = for_targets(*split_model(estimator, data), data)
    if lost_its_classes(model.final, data.y[rows]):
        return constant_model(data, rows)
    table = show(data.cells, rows)
    if model.preprocessing is not None:
        table = model.preprocessing.fit_transform(table, data.y[rows])
    params = with_tables(data.fit_params, lambda *own: model.prepare(show(*own)))
    fit_weighted(model, table, data.y[rows], weights, params)
    return model


def fit_weighted(
    model: Model, table: Any, y: np.ndarray, weights: np.ndarray, params: dict[str, Any]
) -> None:
    """Fit the final model on distinct rows; on a resample, if it takes no weights."""
    final, y = model.final, model.targets(y)
    inner = final.estimator if type(final) is MultiOutputRegressor else final
    if np.ptp(weights) == 0:
        final.fit(table, y, **params)
    elif has_fit_parameter(inner, "sample_weight"):
        with config_context(enable_metadata_routing=False):  # so no request is needed
            final.fit(table, y, sample_weight=weights / weights.mean(), **params)
    else:
        rows = draw_rows(weights, len(y), np.random.default_rng(0))
        fit_on_copies(final, take_rows(table, rows), y[rows], rows, params)
