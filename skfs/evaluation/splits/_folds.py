"""The splits of one fit, drawn once."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    check_cv,
)

from ..._checks import is_integer, reject
from ...features import sklearn_name, with_attributes
from .._memory import refuse_oversized_archive
from .._problem import Problem, Split
from ._default import DefaultFolds, splits_of
from ._lazy import DrawnSplits, EachRow

_N_FOLDS = 5
_RESHUFFLED = (KFold, StratifiedKFold, GroupKFold, StratifiedGroupKFold)
# Splits are made as they are needed if they are this many, and hold this many rows.
_MANY_SPLITS = 16
_MANY_POSITIONS = 2**23


class Folds(NamedTuple):
    """Splits by number.

    The first ``n_folds`` are one cross-validation, and the first ``n_counted`` are it
    and its repeats. With ``left_out`` each row has a split, and the counts are of
    blocks of rows.
    """

    splits: Sequence[Split]
    n_folds: int
    n_counted: int
    left_out: bool = False


def default_folds(
    problem: Problem, split_params: dict[str, Any], *, keep_copies: bool = True
) -> DefaultFolds:
    """Give what draws a problem's folds where ``cv`` is a number."""
    return DefaultFolds(
        problem.X,
        problem.y,
        classifies=is_classifier(problem.estimator),
        groups=split_params.get("groups"),
        queries=problem.queries,
        keep_copies=keep_copies,
    )


def draw_folds(
    cv: Any,
    problem: Problem,
    split_params: dict[str, Any],
    repeat_seeds: Iterable[int] = (),
    *,
    seed: int | None = None,
    default: DefaultFolds | None = None,
) -> Folds:
    """Split as ``cv`` says, then once more, reshuffled, for each of ``repeat_seeds``.

    A number or None means the ``default`` folds, shuffled if there is a ``seed``. Of
    other splitters only the k-fold ones are repeated: reshuffling would break a time
    series, and means nothing for given splits.
    """
    X, y, n_rows = problem.X, problem.y, problem.X.shape[0]
    if is_fold_count(cv):
        default = default or default_folds(problem, split_params)
        rounds = [default.assign(cv or _N_FOLDS, one) for one in (seed, *repeat_seeds)]
        counts = [int(fold.max()) + 1 for fold in rounds]
        splits = _keep(chain(*map(splits_of, rounds)), sum(counts), n_rows)
        return Folds(splits, counts[0], len(splits))
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        expected = "a number of folds (2 or more), a splitter or a list of splits"
        raise reject("cv", cv, expected)
    if type(cv) is LeaveOneOut and n_rows > 1 and problem.queries is None:
        next(cv.split(X, y, **split_params))  # for its warning about groups
        return Folds(EachRow(n_rows), n_rows, n_rows)
    splitters = [check_cv(cv)]
    for seed in repeat_seeds if type(cv) in _RESHUFFLED else ():
        splitters.append(with_attributes(cv, shuffle=True, random_state=seed))
    rows = np.arange(n_rows)  # indexing it turns masks into positions
    drawn = (
        Split(rows[np.asarray(train)], rows[np.asarray(test)])
        for splitter in splitters
        for train, test in splitter.split(X, y, **split_params)
    )
    # Only scikit-learn's own splitters are sure to give as many as they say.
    groups = split_params.get("groups")
    n_folds = int(cv.get_n_splits(X, y, groups)) if sklearn_name(cv) else 0
    if not (splits := _keep(drawn, n_folds * len(splitters), n_rows)):
        raise ValueError(
            f"cv={cv!r} gave no splits. If it is a generator, an earlier fit has used "
            "it up: pass the splitter itself, or a list of splits."
        )
    if (queries := problem.queries) is not None and any(
        np.isin(queries[test], queries[train]).any() for train, test in splits
    ):
        raise ValueError(
            f"cv={cv!r} puts rows of one query on both sides of a split, and a ranker "
            "is scored on whole queries. Give cv a number of folds, or GroupKFold."
        )
    return Folds(splits, len(splits) // len(splitters), len(splits))


def is_fold_count(cv: Any) -> bool:
    """Tell whether ``cv`` leaves it to skfs how the folds are drawn."""
    return cv is None or (is_integer(cv) and cv >= 2)


def outer_splitter(inner: Any, n_splits: int | None, grouped: bool) -> Any:
    """Give outer folds of the kind of ``inner``; None if the default folds will do."""
    if isinstance(inner, KFold | StratifiedKFold):
        follows = not grouped
    elif sklearn_name(inner):
        follows = isinstance(inner, TimeSeriesSplit | GroupKFold | StratifiedGroupKFold)
    else:
        follows = hasattr(inner, "get_n_splits")
    if not follows:
        return None
    outer = copy(inner)
    if "n_splits" in vars(outer):
        outer.n_splits = n_splits or _N_FOLDS
    return outer


def _keep(splits: Iterator[Split], n_splits: int, n_rows: int) -> Sequence[Split]:
    if n_splits > _MANY_SPLITS and n_splits * n_rows > _MANY_POSITIONS:
        refuse_oversized_archive(2, n_splits)
        return DrawnSplits(splits, n_splits, n_rows)
    return list(splits)
