"""The user's estimator: what kind it is, and fitting it with weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from ..features import FeatureLayout, narrow_estimator, take_rows

# Models that can act differently for each pattern of absent cells.
FLEXIBLE = (
    "sklearn.ensemble",
    "sklearn.neural_network",
    "lightgbm",
    "xgboost",
    "catboost",
)
# Models that fit and predict so quickly that there can be hundreds.
QUICK = (
    "sklearn.linear_model",
    "sklearn.naive_bayes",
    "sklearn.discriminant_analysis",
    "sklearn.tree",
)


def split_pipeline(estimator: Any) -> tuple[Pipeline | None, Any]:
    """Give the preprocessing, if any, and the final model."""
    steps = []
    while type(estimator) is Pipeline:
        steps += [step for _, step in estimator.steps[:-1]]
        estimator = estimator.steps[-1][1]
    steps = [step for step in steps if step not in (None, "passthrough")]
    named = [(f"step{at}", step) for at, step in enumerate(steps)]
    return (Pipeline(named) if named else None), estimator


def comes_from(estimator: Any, packages: tuple[str, ...]) -> bool:
    """Tell whether the final model's class, or a parent, is in these packages."""
    _, model = split_pipeline(estimator)
    return any(kind.__module__.startswith(packages) for kind in type(model).__mro__)


def has_memory(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba_sequence")


def allows_nan(model: Any) -> bool:
    return get_tags(model).input_tags.allow_nan


def choose_masking(estimator: Any, masking: str) -> str:
    """Resolve "auto", and refuse what cannot be done."""
    if isinstance(estimator, FrozenEstimator) or has_memory(estimator):
        if masking not in ("auto", "fill"):
            raise ValueError(
                f"masking={masking!r} trains the estimator on partial rows, which a "
                "frozen estimator, or one with predict_proba_sequence, does not "
                "allow. Use masking='fill'."
            )
        return "fill"
    if masking != "auto":
        return masking
    return "augment" if comes_from(estimator, FLEXIBLE) else "refit"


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
    return estimator.set_params(**unseeded)


def narrowed(estimator: Any, columns: np.ndarray, layout: FeatureLayout) -> Any:
    if len(columns) == layout.n_columns:
        return clone(estimator)
    return narrow_estimator(estimator, columns, layout.n_columns, layout.column_names)


def draw_rows(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw positions in proportion to their weights, as evenly as possible."""
    order = rng.permutation(len(weights))
    totals = np.cumsum(weights[order])
    marks = (np.arange(count) + rng.random()) / count * totals[-1]
    drawn = np.minimum(np.searchsorted(totals, marks, side="right"), len(order) - 1)
    return rng.permutation(order[drawn])


@dataclass
class Model:
    """A fitted estimator, with its preprocessing kept apart.

    A subset's model is ``wide`` if it takes all columns, the others held constant.
    """

    preprocessing: Pipeline | None
    final: Any
    wide: bool = False

    def prepare(self, table: Any) -> Any:
        if self.preprocessing is None:
            return table
        return self.preprocessing.transform(table)


def fit_model(estimator: Any, table: Any, y: np.ndarray, weights: np.ndarray) -> Model:
    """Fit ``estimator`` itself. A model that takes no weights gets a resample."""
    preprocessing, final = split_pipeline(estimator)
    if get_tags(final).estimator_type == "classifier" and (y == y[0]).all():
        return Model(None, DummyClassifier().fit(table, y))  # a fold lost a rare class
    if preprocessing is not None:
        table = preprocessing.fit_transform(table, y)
    if np.ptp(weights) == 0:
        final.fit(table, y)
    elif has_fit_parameter(final, "sample_weight"):
        final.fit(table, y, sample_weight=weights / weights.mean())
    else:
        rows = draw_rows(weights, len(y), np.random.default_rng(0))
        final.fit(take_rows(table, rows), y[rows])
    return Model(preprocessing, final)
