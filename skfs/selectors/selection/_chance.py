"""Whether features that say nothing about y could have given a result as good.

Shuffling the labels and selecting again would tell, at twenty times the work. These
tests need no fit. A result passes if either the scores or a selected column stand out
from the best that so many candidates give by luck. Both are approximate.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit
from scipy.stats import rankdata

from ...evaluation import EMPTY_ROW, ESTIMATE, Archive, Problem, Subset
from ...evaluation.criteria import is_criterion
from ...evaluation.screening import can_stand_in, encode_target, is_linear
from ...features import read_floats

_RISK = 0.04  # of each test, so that luck passes the two less than one time in ten
_N_FIRST_MOVES = 4  # small subsets are few, so their gains need not be as large
_MOST_PEERS = 200  # enough to know how much scores vary from fold to fold
_MOST_LEVELS = 8  # the commonest of a column's categories, which are tested singly


def held_out_gain_is_clear(gains: np.ndarray, n_folds: int) -> bool:
    """Test gains on a constant by Student's t. They must be free of selection bias."""
    gains = gains[np.isfinite(gains)]
    if len(gains) < 2:
        return False
    # Folds share their training rows, which about doubles the variance of their mean.
    error = gains.std(ddof=1) * math.sqrt(2 / n_folds)
    return bool(gains.mean() > stdtrit(len(gains) - 1, 1 - _RISK) * error)


def scores_stand_out(problem: Problem, archive: Archive, winner: Subset) -> bool:
    """Test the winner and the first moves against the luckiest subset of their size."""
    folds, n_groups = slice(archive.n_folds), problem.layout.n_groups
    constant = archive.bounds[EMPTY_ROW, ESTIMATE, folds]
    if np.isnan(constant).any():  # only a linear model needs a column that stands out
        return not (can_stand_in(problem) and is_linear(problem.estimator))
    complete = archive.complete_rows()
    for bits in (winner.bits, *archive.path[1 : 1 + _N_FIRST_MOVES]):
        row, size = archive.row_of(bits), bits.bit_count()
        peers = complete[archive.sizes[complete] == size]
        if row is None or row not in peers:
            continue
        rows = np.append(row, peers[:_MOST_PEERS])
        gains = archive.bounds[rows, ESTIMATE, folds] - constant
        log_count = math.log(math.comb(n_groups, size)) - math.log(_RISK)
        if is_criterion(problem.scoring):  # in units of twice the log-likelihood
            needed = 2 * log_count
        elif archive.n_folds > 1:
            variances = gains.var(axis=1, ddof=1) / archive.n_folds
            needed = math.sqrt(2 * log_count * 2 * max(variances[0], variances.mean()))
        else:  # one split cannot show how much scores vary
            return not (can_stand_in(problem) and is_linear(problem.estimator))
        if gains[0].mean() > needed:
            return True
    return False


def a_column_stands_out(problem: Problem, columns: list[int], groups: Any) -> bool:
    """Test each column's rank correlation with y against the luckiest in X."""
    if not can_stand_in(problem):
        return False
    n_rows = problem.X.shape[0]
    residuals, weights = encode_target(problem, np.arange(n_rows)).residuals()
    targets = _centred(rankdata(residuals, axis=0), weights)
    units = None if groups is None else np.unique(groups, return_inverse=True)[1]
    for column in columns:
        views = list(_as_numbers(read_floats(problem.X, column)))
        n_tests = 2 * problem.layout.n_columns * targets.shape[1] * len(views)
        for view in views:
            centred = _centred(view[:, None], weights)
            terms = weights[:, None] * centred * targets
            if units is not None:  # related rows are one piece of evidence
                terms = np.transpose([np.bincount(units, one) for one in terms.T])
            # The second variance holds for rare values and rare classes too.
            usual = (weights @ centred**2) * (weights @ targets**2) / n_rows
            error = np.sqrt(np.maximum(usual, (terms**2).sum(axis=0)))
            if (np.abs(terms.sum(axis=0)) > -ndtri(_RISK / n_tests) * error).any():
                return True
    return False


def _as_numbers(cells: np.ndarray) -> Iterator[np.ndarray]:
    """Yield a column's ranks, or indicators of its commonest categories."""
    if cells.dtype == object:
        _, codes, counts = np.unique(
            list(map(str, cells)), return_inverse=True, return_counts=True
        )
        for level in np.argsort(-counts, kind="stable")[:_MOST_LEVELS]:
            yield (codes == level) * 1.0
        return
    known = ~np.isnan(cells)
    ranks = np.full(len(cells), (known.sum() + 1) / 2)
    ranks[known] = rankdata(cells[known])
    yield ranks
    if not known.all():
        yield known * 1.0


def _centred(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return values - weights @ values / weights.sum()
