"""Answering a run's requests, from a table or from the user's function."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from ..features import FeatureLayout, Label, column_names, is_frame
from ._cells import read_column
from ._run import Run


@dataclass(eq=False)
class Acquisition:
    """What was bought for each row, and what was predicted from it.

    Attributes
    ----------
    mask : ndarray of bool, shaped like X
        The cells bought or fixed.
    requested : ndarray of bool, shaped like X
        Those, and the cells asked for in vain. No other cell was read.
    order : list of list
        For each row, the features or groups in the order bought.
    cost : ndarray of shape (n_rows,)
    prediction : ndarray of shape (n_rows,)
    proba : ndarray of shape (n_rows, n_classes), or None for regression
    """

    mask: np.ndarray
    requested: np.ndarray
    order: list[list[Label]] = field(repr=False)
    cost: np.ndarray
    prediction: np.ndarray
    proba: np.ndarray | None
    _unfinished: Run | None = field(default=None, repr=False)


class FetchError(RuntimeError):
    """``fetch`` failed in ``acquire_lazily``. Its own error is the ``__cause__``.

    Attributes
    ----------
    feature : str or int
        The feature or group that could not be fetched.
    rows : ndarray of int
        The rows that it was wanted for.
    partial : Acquisition
        The purchases so far. Pass it to ``acquire_lazily`` as ``resume`` to go on
        without paying for them again. It can be pickled.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs.acquisition import FetchError, SequentialFeatureClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> clf = SequentialFeatureClassifier(GaussianNB(), random_state=0).fit(X, y)
    >>> def offline(feature, rows):
    ...     raise TimeoutError("no answer")
    >>> try:
    ...     clf.acquire_lazily(offline, len(X))
    ... except FetchError as error:
    ...     partial = error.partial
    >>> result = clf.acquire_lazily(lambda j, rows: X[rows, j], len(X), resume=partial)
    >>> bool((result.prediction == clf.predict(X)).all())
    True
    """

    def __init__(
        self, message: str, feature: Label, rows: np.ndarray, partial: Acquisition
    ) -> None:
        super().__init__(message)
        self.feature, self.rows, self.partial = feature, rows, partial

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.feature, self.rows, self.partial)


def summarise(run: Run, beliefs: np.ndarray) -> Acquisition:
    task, owners = run.agent.policy.task, run.agent.layout.group_of_column()
    return Acquisition(
        run.states.held[:, owners],
        run.states.asked[:, owners],
        run.orders(),
        run.costs,
        task.prediction(beliefs),
        task.proba(beliefs.copy()),
    )


def serve_from_table(run: Run, X: Any) -> Run:
    groups = run.agent.layout.groups
    column = cache(lambda position: read_column(X, position))
    while pending := run.pending():
        for group, rows in pending:
            run.answer(group, rows, [column(at)[rows] for at in groups[group]])
    return run


def serve_by_fetching(run: Run, fetch: Callable[[Label, np.ndarray], Any]) -> Run:
    layout = run.agent.layout
    while pending := run.pending():
        for group, rows in pending:
            feature = layout.requests[group]
            try:
                values = fetch(feature, rows.copy())
                run.answer(group, rows, as_columns(values, layout, group, len(rows)))
            except Exception as error:
                # These beliefs may lag a step: the estimator is not called again
                # here, where its failure would lose the purchases.
                partial = summarise(run, run.states.belief)
                partial._unfinished = run
                message = (
                    f"Fetching {feature!r} for {len(rows)} rows failed with "
                    f"{type(error).__name__}: {error}\nPass this error's .partial as "
                    "resume= to go on without buying anything twice."
                )
                raise FetchError(message, feature, rows, partial) from error
    return run


def as_columns(
    values: Any, layout: FeatureLayout, group: int, n_rows: int
) -> list[np.ndarray]:
    """Check the values given for a group, and split them by column."""
    positions, names = layout.groups[group], layout.column_names
    keys = [names[at] if names else at for at in positions]
    if is_frame(values):
        found = column_names(values)
        columns = [read_column(values, at) for at in range(values.shape[1])]
        values = (
            dict(zip(found, columns, strict=True))
            if names and found and (len(keys) > 1 or len(found) > 1)
            else np.column_stack([column.astype(object) for column in columns])
        )
    if isinstance(values, Mapping):
        if absent := [key for key in keys if key not in values]:
            raise ValueError(
                f"The values for {layout.requests[group]!r} lack the columns {absent}."
            )
        values = np.column_stack(
            [_as_array(values[key]).astype(object) for key in keys]
        )
    table = _as_array(values)
    if table.shape == (n_rows,) and len(keys) == 1:
        return [table]
    if table.shape != (n_rows, len(keys)):
        raise ValueError(
            f"The values for {layout.requests[group]!r} have the shape {table.shape}. "
            f"Give {n_rows} rows of the {len(keys)} columns {keys[:10]}."
        )
    return list(table.T)


def _as_array(values: Any) -> np.ndarray:
    if isinstance(values, np.ndarray) and values.dtype.kind != "M":
        return values
    # As objects, numbers beside strings stay numbers, and dates stay dates.
    if isinstance(values, np.ndarray):
        return values.astype("datetime64[us]").astype(object)
    return np.array(values.to_list() if hasattr(values, "to_list") else values, object)
