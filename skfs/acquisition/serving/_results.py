"""What batch and lazy use give back."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...features import Label
from ...storage import Versioned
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
    prediction : ndarray of shape (n_rows,) or (n_rows, n_targets)
    proba : ndarray of shape (n_rows, n_classes), or None for regression
    abstained : ndarray of bool, of shape (n_rows,)
        The rows to hand to a person: that costs less than their expected errors.
        Without ``abstain_cost`` there are none.
    std : ndarray shaped like ``prediction``, or None for classification
        The error to expect of each prediction, as a standard deviation. It was
        measured on held-out rows, and depends on what the row holds.
    stop_reason : ndarray of shape (n_rows,)
        Why each row stopped, as :attr:`Episode.stop_reason` says it.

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
    std: np.ndarray | None = None
    stop_reason: np.ndarray | None = field(default=None, repr=False)
    _unfinished: Run | None = field(default=None, repr=False)

    def summary(self) -> dict[str, np.ndarray]:
        """Give a table with one entry for each row.

        Returns
        -------
        summary : dict of ndarray
            ``prediction``; for regression its ``std``, and for classes ``confidence``,
            the top probability, and ``abstained``; ``cost``; ``n_bought``; ``order``;
            and ``stop_reason``. Several targets have the columns ``prediction_0``,
            ``std_0`` and so on. ``pandas.DataFrame`` takes it as it is.
        """
        n_rows, table = len(self.cost), {}
        for name, values in ("prediction", self.prediction), ("std", self.std):
            if values is not None and values.ndim == 1:
                table[name] = values
            elif values is not None:
                table |= {f"{name}_{at}": own for at, own in enumerate(values.T)}
        if self.proba is not None:
            table |= {"confidence": self.proba.max(axis=1), "abstained": self.abstained}
        reasons = self.stop_reason
        return table | {
            "cost": self.cost,
            "n_bought": np.fromiter(map(len, self.order), int, n_rows),
            "order": np.fromiter(self.order, object, n_rows),
            "stop_reason": np.full(n_rows, None) if reasons is None else reasons,
        }


def result_of(run: Run) -> Acquisition:
    return _result(run, run.beliefs(), run.std())


def _result(run: Run, beliefs: np.ndarray, std: np.ndarray | None) -> Acquisition:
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
        std,
        run.stop_reasons(),
    )


def partial_of(run: Run) -> Acquisition:
    """Give the purchases so far, in a result that can be resumed.

    Its predictions are the policy's latest guesses. The estimator is not called,
    since its failure here would lose the purchases.
    """
    partial = _result(run, run.states.belief, None)
    partial._unfinished = run
    return partial


def join_results(parts: list[Acquisition]) -> Acquisition:
    def joined(name: str) -> Any:
        fields = [getattr(part, name) for part in parts]
        return None if fields[0] is None else np.concatenate(fields)

    arrays = (
        "mask",
        "requested",
        "cost",
        "prediction",
        "proba",
        "abstained",
        "std",
        "stop_reason",
    )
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
