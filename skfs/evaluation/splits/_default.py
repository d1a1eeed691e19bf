"""The folds that a number stands for."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
)
from sklearn.utils.multiclass import type_of_target

from ...features import missing_mask, survival_events
from .._problem import Split
from ._copies import find_copies

_LARGEST_SHARE = 0.25


class DefaultFolds:
    """K-fold splits of one table that keep related rows on one side.

    Groups, a ranker's queries and copies of rows stay together. Classes, or the events
    of a survival target, are balanced. Where no rows are related, the folds are those
    of scikit-learn's ``KFold`` or ``StratifiedKFold``.

    Attributes
    ----------
    units : ndarray or None
        A number for each row, shared by the rows that stay together. None if none do.
    strata : ndarray or None
        The labels that the folds balance.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        classifies: bool,
        groups: Any = None,
        queries: np.ndarray | None = None,
        keep_copies: bool = True,
    ) -> None:
        self._rows = np.arange(X.shape[0])
        self.strata = self._events = survival_events(y)
        if classifies and y is not None:
            labelled = type_of_target(y) in ("binary", "multiclass")
            self.strata = np.ravel(y) if labelled else None
        groups = _join(_number(groups, X.shape[0]), queries)
        copies = find_copies(X, y) if keep_copies else None
        self.units = _join(groups, copies)
        self._grouped = groups is not None
        if groups is not None and self.units is not None:
            largest = np.bincount(self.units).max()
            # Copies that chain many groups into one would leave too little to split.
            if largest > _LARGEST_SHARE * len(groups):
                self.units = groups

    def most(self, wanted: int) -> int:
        """Lower a default number of folds to what a small table can fill."""
        rows = self._distinct_rows()
        if self.strata is None:
            limit = len(rows) // 2  # R2 is undefined on a single row
        else:
            limit = int(np.unique(self.strata[rows], return_counts=True)[1].max())
        return max(min(wanted, limit), 2)

    def split(self, n_folds: int, seed: int | None = None) -> list[Split]:
        """Give the folds, shuffled if seeded; fewer if groups or events are few."""
        return list(splits_of(self.assign(n_folds, seed)))

    def assign(self, n_folds: int, seed: int | None = None) -> np.ndarray:
        """Give the number of the fold that holds each row out."""
        rows, units = self._distinct_rows(), self.units
        strata = None if self.strata is None else self.strata[rows]
        if self._events is not None:  # a fold without an event cannot be scored
            if (n_events := int(self._events[rows].sum())) < 2:
                raise ValueError(
                    f"y has {n_events} events, and cross-validation needs at least 2."
                )
            n_folds = min(n_folds, n_events)
        kind, groups = KFold if strata is None else StratifiedKFold, None
        if units is not None and self._grouped:
            if not units.any():
                raise ValueError(
                    "All rows are in one group, so no fold can hold a group out. Give "
                    "two groups or more, or leave groups out."
                )
            kind = GroupKFold if strata is None else StratifiedGroupKFold
            n_folds, groups = min(n_folds, int(units.max()) + 1), units
        elif units is not None:
            n_folds = min(n_folds, len(rows))
        splitter = kind(n_folds, shuffle=seed is not None, random_state=seed)
        fold = np.empty(len(rows), dtype=np.intp)
        for k, (_, test) in enumerate(splitter.split(rows, strata, groups)):
            fold[test] = k
        fold = np.unique(fold, return_inverse=True)[1]  # a fold may have got no group
        return fold if units is None or self._grouped else fold[units]

    def _distinct_rows(self) -> np.ndarray:
        if self.units is None or self._grouped:
            return self._rows
        return np.unique(self.units, return_index=True)[1]


def splits_of(fold: np.ndarray) -> Iterator[Split]:
    """Yield the splits that hold out each fold in turn."""
    for k in range(fold.max() + 1):
        yield Split(np.flatnonzero(fold != k), np.flatnonzero(fold == k))


def _number(groups: Any, n_rows: int) -> np.ndarray | None:
    if groups is None:
        return None
    labels = np.ravel(groups)
    if len(labels) != n_rows:
        raise ValueError(
            f"groups has the shape {np.shape(groups)}, but X has {n_rows} rows. Give "
            "one label per row."
        )
    if (missing := missing_mask(labels)).any():
        raise ValueError(
            f"groups has no label in row {missing.argmax()}. Give every row a group; "
            "a row that belongs with no other can have a label of its own."
        )
    return np.unique(labels, return_inverse=True)[1]


def _join(one: np.ndarray | None, other: np.ndarray | None) -> np.ndarray | None:
    """Number the rows so that those together in either numbering stay together."""
    if one is None or other is None:
        return other if one is None else one
    size = one.max() + other.max() + 2
    links = coo_array((np.ones(len(one)), (one, one.max() + 1 + other)), (size, size))
    found = connected_components(links, directed=False)[1][one]
    return np.unique(found, return_inverse=True)[1]
