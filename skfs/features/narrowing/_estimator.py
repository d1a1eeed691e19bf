"""Giving an estimator for fewer columns than it was written for, or for more."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._clone import clone
from .._estimators import pipeline_steps
from .._table import column_labels
from ._kept import Kept, NarrowingError
from ._libraries import library_of
from ._walk import input_branches, narrow_step

Names = tuple[str, ...] | None


def narrow_estimator(
    estimator: Any,
    columns: np.ndarray,
    n_columns: int,
    names: Names,
    narrow: Callable[[Any, list[Any]], Any] | None = None,
    X: Any = None,
) -> Any:
    """Give an unfitted clone that works on ``take_columns(X, columns)``.

    ``columns`` are sorted positions among X's ``n_columns``, called ``names``. The
    user's ``narrow`` takes the place of ours. Of ``X`` only names and dtypes are read.
    """
    if narrow is not None:
        known = names or column_labels(X) or range(n_columns)
        labels = [known[at] for at in columns]
        estimator = narrow(clone(estimator), labels)
        if not hasattr(estimator, "fit"):
            raise NarrowingError(
                f"narrow must return the estimator to fit, but for the columns "
                f"{labels} it returned {estimator!r}."
            )
    elif len(columns) < n_columns:
        kept = Kept.subset(columns, n_columns, names, X)
        estimator = narrow_step(estimator, kept)[0]
    return clone(estimator)


def widen_estimator(
    estimator: Any,
    n_columns: int,
    names: Names,
    flags: Sequence[Sequence[int]],
) -> Any:
    """Give an unfitted clone for a table with flag columns appended to its own.

    Each of ``flags`` lists the columns that one flag describes, if they are known. A
    flag is unconstrained, and may interact wherever one of its columns may.
    """
    if len(flags):
        added = tuple(map(tuple, flags))
        whole = Kept.of(np.ones(n_columns, dtype=bool), names)
        estimator = narrow_step(estimator, replace(whole, flags=added))[0]
    return clone(estimator)


def category_columns(estimator: Any, n_columns: int, names: Names) -> np.ndarray:
    """Give the positions that the model's settings declare as categories or text.

    They are followed back through wrappers and preprocessing, as far as that can be.
    """
    whole = Kept.of(np.ones(n_columns, dtype=bool), names)
    found = _categories(estimator, replace(whole, origins=np.arange(n_columns)), names)
    return np.array(sorted(set(found)), dtype=np.intp)


def _categories(estimator: Any, kept: Kept | None, names: Names) -> Iterator[int]:
    *steps, (_, model) = pipeline_steps(estimator)
    try:
        for _, step in steps:
            kept = narrow_step(step, kept)[1]
    except NarrowingError:  # which need not matter to a fit on all the columns
        kept = Kept(None)
    if kept is None:
        return
    setting = f"A list of categorical columns of {type(model).__name__}"
    for key in library_of(model).categories(model):
        placed = not isinstance(key, str) or key in (kept.names or ())
        if kept.origins is not None and placed:
            yield from kept.origins[kept.positions([key], setting)].tolist()
        elif names and key in names:
            yield names.index(key)
    for branch in input_branches(model):
        yield from _categories(branch, kept, names)
