"""The splits of one fit, drawn once."""

from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.utils.multiclass import type_of_target

from ..._checks import is_integer, reject
from .._problem import Problem, Split

_RESHUFFLED = (KFold, StratifiedKFold, GroupKFold, StratifiedGroupKFold)


class Folds(NamedTuple):
    """Splits by number.

    The first ``n_folds`` are one cross-validation, and the first ``n_counted`` are it
    and its repeats. Any others are trials on fewer rows, which no mean includes.
    With ``left_out`` each row has a split, and the counts are of blocks of rows.
    """

    splits: Sequence[Split]
    n_folds: int
    n_counted: int
    exchangeable: bool = False  # any row may be tested against any other
    left_out: bool = False

    def is_trial(self, split: int) -> bool:
        """Tell whether a split is a trial."""
        return split >= self.n_counted and not self.left_out


def draw_folds(
    cv: Any,
    problem: Problem,
    split_params: dict[str, Any],
    repeat_seeds: Iterable[int] = (),
) -> Folds:
    """Split as ``cv`` says, then once more, reshuffled, for each seed.

    Only k-fold splitters are repeated: reshuffling would break a time series, and
    means nothing for given splits.
    """
    splitter = _make_splitter(cv, problem.estimator, problem.y)
    splits = _split(splitter, problem, split_params)
    n_folds = len(splits)
    if not splits:
        raise ValueError(
            f"cv={cv!r} gave no splits. If it is a generator, an earlier fit has used "
            "it up: pass the splitter itself, or a list of splits."
        )
    for seed in repeat_seeds if type(splitter) in _RESHUFFLED else ():
        again = copy(splitter)
        again.shuffle, again.random_state = True, seed
        splits += _split(again, problem, split_params)
    return Folds(
        splits, n_folds, len(splits), type(splitter) in (KFold, StratifiedKFold)
    )


def _make_splitter(cv: Any, estimator: Any, y: Any) -> Any:
    """Check ``cv``, and turn it into a splitter."""
    is_count = is_integer(cv) and cv >= 2
    is_splits = hasattr(cv, "split") or isinstance(cv, Iterable)
    if isinstance(cv, str) or not (cv is None or is_count or is_splits):
        expected = "a number of folds (2 or more), a splitter or a list of splits"
        raise reject("cv", cv, expected)
    return check_cv(cv, y, classifier=is_classifier(estimator))


def _split(splitter: Any, problem: Problem, params: dict[str, Any]) -> list[Split]:
    rows = np.arange(problem.X.shape[0])  # indexing it turns masks into positions
    return [
        Split(rows[np.asarray(train)], rows[np.asarray(test)])
        for train, test in splitter.split(problem.X, problem.y, **params)
    ]


def k_fold(
    problem: Problem, n_folds: int, *, grouped: bool, seed: int | None = None
) -> Any:
    """Give the k-fold splitter that suits the target; it shuffles if given a seed."""
    if _stratifies(problem):
        kind = StratifiedGroupKFold if grouped else StratifiedKFold
    else:
        kind = GroupKFold if grouped else KFold
    return kind(n_folds, shuffle=seed is not None, random_state=seed)


def most_folds(problem: Problem, wanted: int) -> int:
    """Lower a default number of folds to what a small data set can fill."""
    if _stratifies(problem):
        limit = np.unique(np.asarray(problem.y), return_counts=True)[1].max()
    else:
        limit = problem.X.shape[0] // 2  # R2 is undefined on a single row
    return max(min(wanted, int(limit)), 2)


def _stratifies(problem: Problem) -> bool:
    labelled = is_classifier(problem.estimator) and problem.y is not None
    return labelled and type_of_target(problem.y) in ("binary", "multiclass")
