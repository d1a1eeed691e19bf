"""What batch and lazy use give back."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._persistence import Versioned
from ...features import Label
from ._run import Run


@dataclass(eq=False)
class Acquisition(Versioned):
    """What was bought for each row, and what was predicted from it.

    ``acquire``, ``acquire_lazily`` and ``acquire_async`` return one.

    Attributes
    ----------
    mask : ndarray of bool, shaped like X
        The cells bought or fixed.
    requested : ndarray of bool, shaped like X
        Those, and the cells asked for in vain. No other cell was read.
    order : list of list
        For each row, the features or groups in the order bought.
    cost : ndarray of shape (n_rows,)
        The sum spent on features.
    prediction : ndarray of shape (n_rows,)
    proba : ndarray of shape (n_rows, n_classes), or None for regression
    abstained : ndarray of bool, of shape (n_rows,)
        The rows to hand to a person: that costs less than their expected errors.
        Without ``abstain_cost`` there are none.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs import SequentialFeatureClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> clf = SequentialFeatureClassifier(GaussianNB(), budget=1, random_state=0)
    >>> clf.fit(X, y).acquire(X[:3]).cost
    array([1., 1., 1.])
    """

    mask: np.ndarray
    requested: np.ndarray
    order: list[list[Label]] = field(repr=False)
    cost: np.ndarray
    prediction: np.ndarray
    proba: np.ndarray | None
    abstained: np.ndarray
    _unfinished: Run | None = field(default=None, repr=False)


def result_of(run: Run, beliefs: np.ndarray) -> Acquisition:
    agent, owners = run.agent, run.agent.layout.group_of_column()
    prediction, abstained = agent.decide(run.plan, beliefs)
    return Acquisition(
        run.states.held[:, owners],
        run.states.asked[:, owners],
        run.orders(),
        run.costs,
        prediction,
        agent.task.proba(beliefs.copy()),
        abstained,
    )


def partial_of(run: Run) -> Acquisition:
    """Give the purchases so far, in a result that can be resumed.

    Its predictions are the policy's latest guesses. The estimator is not called,
    since its failure here would lose the purchases.
    """
    partial = result_of(run, run.states.belief)
    partial._unfinished = run
    return partial


def join_results(parts: list[Acquisition]) -> Acquisition:
    def joined(name: str) -> Any:
        fields = [getattr(part, name) for part in parts]
        return None if fields[0] is None else np.concatenate(fields)

    arrays = ("mask", "requested", "cost", "prediction", "proba", "abstained")
    order = [row for part in parts for row in part.order]
    return Acquisition(order=order, **{name: joined(name) for name in arrays})


class FetchError(RuntimeError):
    """``fetch`` failed, in lazy or async use. Its own error is the ``__cause__``.

    Attributes
    ----------
    feature : str or int
        The feature or group that could not be fetched.
    rows : ndarray of int
        The rows that it was wanted for.
    partial : Acquisition
        The purchases so far, with provisional predictions. Pass it as ``resume`` to go
        on without paying for them again. It can be pickled.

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
