"""The splits on which paths are judged, and those inside each that find them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...evaluation import Folds, Problem, draw_folds
from ...evaluation._problem import Split
from ...evaluation.screening import few_splits

_MOST_FOLDS = 10  # every split has paths of its own, so more than these are merged
_N_MERGED = 5
_N_SPARE = 3


def outer_folds(folds: Folds, n_rows: int, n_repeats: int) -> Folds:
    """Give the user's folds, with up to so many of their repeats."""
    if folds.n_folds > _MOST_FOLDS:
        merged = few_splits(folds, n_rows, _N_MERGED)
        return Folds(merged, len(merged), len(merged))
    n_splits = min(n_repeats * folds.n_folds, folds.n_counted)
    return Folds([folds.splits[at] for at in range(n_splits)], folds.n_folds, n_splits)


def siblings(folds: Folds, split: int) -> np.ndarray:
    """Give the other splits of the same cross-validation."""
    first = split - split % folds.n_folds
    return np.setdiff1d(np.arange(first, first + folds.n_folds), [split])


def inner_folds(
    folds: Folds, split: int, problem: Problem, split_params: dict[str, Any]
) -> Folds:
    """Cut the other splits down to this one's training rows.

    So they keep apart what the user's folds keep apart. Where that leaves too few, as
    in the first split of a time series, the default folds are cut down instead.
    """
    rows = folds.splits[split].train
    inner = _within([folds.splits[at] for at in siblings(folds, split)], rows)
    if len(inner) < 2:
        spare = draw_folds(_N_SPARE, problem, split_params, seed=0).splits
        inner = _within(spare, rows) or [Split(rows, rows)]
    return Folds(inner, len(inner), len(inner))


def _within(splits: Sequence[Split], rows: np.ndarray) -> list[Split]:
    cut = (Split(*(part[np.isin(part, rows)] for part in one)) for one in splits)
    return [one for one in cut if len(one.train) and len(one.test)]
