"""Everything that decides a subset's score, apart from the folds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..features import (
    FeatureLayout,
    holds_columns,
    narrow_estimator,
    narrow_fit_params,
    needs_narrowing,
)
from ._offsets import Offset, find_offset
from ._queries import find_queries
from ._survival import Survival, as_survival


class Split(NamedTuple):
    """Row positions to train on and to test on."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Problem:
    """The data, the estimator and the scoring of one ``fit``.

    Attributes
    ----------
    estimator : estimator
        Unfitted, and written for all columns.
    X : ndarray, sparse matrix (CSC) or data frame
        In the form that the estimator is to get.
    y : ndarray or None
        With an exposure, the rates.
    layout : FeatureLayout
    scoring : str, callable or None
        As the user gave it. Fast paths go by this, since scorers are opaque.
    scorer : callable
    fit_params, score_params : dict
        For ``estimator.fit`` and ``scorer``; those with one entry a row are split.
    fit_weight, score_weight : ndarray or None
        The weights that reach the final model's ``fit``, and the score.
    other_params : bool
        Whether the params hold anything but those two: exact engines then decline.
    narrow : callable or None
        The user's own way to fit the estimator's settings to a subset.
    exposure : ndarray or None
        What the user's y was divided by. The weights already allow for it.
    """

    estimator: Any
    X: Any
    y: Any
    layout: FeatureLayout
    scoring: Any
    scorer: Callable[..., float]
    fit_params: dict[str, Any] = field(default_factory=dict)
    score_params: dict[str, Any] = field(default_factory=dict)
    fit_weight: np.ndarray | None = None
    score_weight: np.ndarray | None = None
    other_params: bool = False
    narrow: Callable[[Any, list[Any]], Any] | None = None
    exposure: np.ndarray | None = None

    @cached_property
    def survival(self) -> Survival | None:
        """The events and times, if y is a survival target."""
        return as_survival(self.y)

    @cached_property
    def offset(self) -> Offset | None:
        """What a booster starts from, if its ``fit`` is given that."""
        return find_offset(self.estimator, self.fit_params, self.X.shape[0])

    @cached_property
    def queries(self) -> np.ndarray | None:
        """The number of each row's query, if the estimator is a ranker."""
        return find_queries(self.estimator, self.fit_params, self.X.shape[0])

    @cached_property
    def narrows(self) -> bool:
        """Whether the estimator, or an argument of its fit, varies with the subset."""
        return (
            self.narrow is not None
            or any(map(holds_columns, self.fit_params))
            or needs_narrowing(self.estimator)
        )

    def narrowed(self, columns: np.ndarray) -> Any:
        """Give an unfitted estimator for these columns of X."""
        n_columns, names = self.layout.n_columns, self.layout.column_names
        return narrow_estimator(
            self.estimator, columns, n_columns, names, self.narrow, self.X
        )

    def narrowed_fit_params(self, columns: np.ndarray) -> dict[str, Any]:
        """Give the arguments for that estimator's ``fit`` on all rows."""
        params, names = self.fit_params, self.layout.column_names
        return params | narrow_fit_params(
            self.estimator, params, columns, names, self.X
        )
