"""A few splits that keep apart what the user's folds keep apart."""

import numpy as np

from .._problem import Split
from ..splits._folds import Folds

_N_SPLITS = 3
_LEAST_TRAINING_SHARE = 0.6  # of one fold's training rows; merging ten folds leaves 2/3


def leaves_one_out(folds: Folds, n_rows: int) -> bool:
    """Tell whether each row is a fold of its own."""
    return folds.left_out or folds.n_folds == n_rows


def rows_of(splits: list[Split]) -> np.ndarray:
    """Give the rows that any of the splits uses. Screening reads no others."""
    return np.unique(np.concatenate([part for one in splits for part in one]))


def few_splits(folds: Folds, n_rows: int, n_splits: int = _N_SPLITS) -> list[Split]:
    """Merge neighbouring folds into at most ``n_splits`` splits.

    A merged split tests the rows of all its folds, and trains on the rows that all of
    them train on. So groups stay together, and the future stays out of training.
    """
    if leaves_one_out(folds, n_rows):
        fold = np.random.default_rng(0).permutation(n_rows) % n_splits
        return [
            Split(np.flatnonzero(fold != at), np.flatnonzero(fold == at))
            for at in range(min(n_splits, n_rows))
        ]
    merged = []
    for run in np.array_split(np.arange(folds.n_folds), min(n_splits, folds.n_folds)):
        last, *earlier = run[::-1].tolist()
        train, test = folds.splits[last]
        least = _LEAST_TRAINING_SHARE * len(train)
        for other in map(folds.splits.__getitem__, earlier):
            shared = train[np.isin(train, other.train)]
            if len(shared) < least:
                break
            train, test = shared, np.union1d(test, other.test)
        merged.append(Split(train, test))
    return merged
