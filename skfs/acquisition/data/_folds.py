"""The held-out rows behind every automatic choice."""

import warnings
from math import ceil
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from ..._checks import check_number, is_integer
from ..._warn import warn
from ...evaluation import DefaultFolds
from ._cells import Cells

Folds = list[tuple[np.ndarray, np.ndarray]]

N_FOLDS = 3
# The default folds are dealt again, up to so many times, until they have held out so
# many rows. With few rows, which of them fall together would decide the contest.
MAX_REPEATS, FEWEST_HELD_OUT = 3, 400


def draw_folds(
    cv: Any,
    X: Any,
    y: np.ndarray,
    groups: np.ndarray | None,
    usable: np.ndarray,
    classifies: bool,
    rng: np.random.Generator,
) -> Folds:
    """Give folds of the ``usable`` rows."""
    if cv is None or is_integer(cv):
        check_number("cv", cv, low=2, integer=True, optional=True)
        units = DefaultFolds(X, y, classifies=classifies, groups=groups).units
        n_repeats = 1 if cv else min(ceil(FEWEST_HELD_OUT / usable.sum()), MAX_REPEATS)
        splits = [
            split
            for _ in range(n_repeats)
            for split in _deal(cv or N_FOLDS, y, units, usable, rng)
        ]
    else:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            splits = list(check_cv(cv, y, classifier=classifies).split(X, y, groups))
    folds, rows = [], np.arange(len(y))
    for train, test in splits:
        train, test = rows[train], rows[test]
        train, test = train[usable[train]], test[usable[test]]
        if len(train) and len(test):
            folds.append((train, test))
    if not folds:
        raise ValueError(
            f"cv={cv!r} gives no split with rows both to train on and to hold out. "
            "Give more rows or more groups, or another cv."
        )
    warn_if_groups_are_split(folds, groups)
    return folds


def warn_if_groups_are_split(folds: Folds, groups: np.ndarray | None) -> None:
    if groups is not None and any(
        np.isin(groups[test], groups[train]).any() for train, test in folds
    ):
        warn(
            "cv ignores groups: it puts rows of one group on both sides of a split. "
            "Use GroupKFold, or give cv a number of folds.",
            UserWarning,
        )


def _deal(
    n_folds: int,
    y: np.ndarray,
    groups: np.ndarray | None,
    usable: np.ndarray,
    rng: np.random.Generator,
) -> Folds:
    """Deal rows, or whole groups, in order of y. No class is too rare for this."""
    rows = np.flatnonzero(usable)
    units = np.arange(len(rows)) if groups is None else groups[rows]
    _, units = np.unique(units, return_inverse=True)
    _, levels = np.unique(y[rows].reshape(len(rows), -1)[:, 0], return_inverse=True)
    mean_level = np.bincount(units, levels) / np.bincount(units)
    place = np.argsort(np.lexsort((rng.random(len(mean_level)), mean_level)))
    fold = place[units] % n_folds
    return [(rows[fold != k], rows[fold == k]) for k in range(n_folds)]


def without_unseen_levels(folds: Folds, cells: Cells) -> Folds:
    """Stop holding out the few rows with a category that their fold never met.

    A strict encoder would refuse them, though the final model knows them.
    """
    discrete = [c for c in range(cells.values.shape[1]) if cells.is_discrete(c)]
    result = []
    for train, test in folds:
        kept = np.ones(len(test), dtype=bool)
        for column in discrete:
            values = cells.values[test, column]
            known = np.isin(values, cells.values[train, column]) | np.isnan(values)
            if (kept & known).mean() >= 0.5:
                kept &= known
        result.append((train, test[kept]))
    return result
