"""Which features are bought at which step."""

from typing import Any

import numpy as np

from .._checks import check_number
from ._canvas import label_rows, note_rest, one_axes, require_acquirer, size_for_rows

_MOST_STEPS_WRITTEN = 12


class PurchaseDisplay:
    """The share of rows that buy each feature at each step.

    Make it with :meth:`from_estimator`. A fixed order shows as a diagonal. A step's
    shares add up to that of the rows which have not yet stopped.

    Parameters
    ----------
    features : list
        Those that some row bought, the earliest on average first.
    shares : ndarray of shape (n_features, n_steps)

    Attributes
    ----------
    im_ : matplotlib AxesImage, or None if nothing was bought
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs import SequentialFeatureClassifier
    >>> from skfs.plots import PurchaseDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> clf = SequentialFeatureClassifier(GaussianNB(), max_iter=1, random_state=0)
    >>> PurchaseDisplay.from_estimator(clf.fit(X, y), X, budget=1).shares
    array([[1.]])
    """

    def __init__(self, *, features: list[Any], shares: np.ndarray) -> None:
        self.features = features
        self.shares = shares

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        *,
        max_features: int = 30,
        ax: Any = None,
        **options: Any,
    ) -> "PurchaseDisplay":
        """Buy features for some rows, and draw what was bought when.

        Parameters
        ----------
        estimator : fitted SequentialFeatureClassifier or SequentialFeatureRegressor
        X : array-like or DataFrame of shape (n_rows, n_features)
        max_features : int, default=30
            Show only this many of those bought most.
        ax : matplotlib Axes, default=None
        **options : dict
            For ``acquire``, such as ``budget``.

        Returns
        -------
        display : PurchaseDisplay
        """
        require_acquirer(estimator)
        orders = estimator.acquire(X, **options).order
        features = list(dict.fromkeys(feature for row in orders for feature in row))
        place = {feature: i for i, feature in enumerate(features)}
        counts = np.zeros((len(features), max(map(len, orders))))
        for row in orders:
            counts[[place[feature] for feature in row], range(len(row))] += 1
        mean_step = counts @ np.arange(counts.shape[1]) / counts.sum(axis=1)
        order = np.argsort(mean_step, kind="stable")
        display = cls(
            features=[features[i] for i in order], shares=counts[order] / len(orders)
        )
        return display.plot(ax, max_features=max_features)

    def plot(self, ax: Any = None, *, max_features: int = 30) -> "PurchaseDisplay":
        """Draw again.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
        max_features : int, default=30

        Returns
        -------
        self : PurchaseDisplay
        """
        check_number("max_features", max_features, low=1, integer=True)
        by_total = np.argsort(-self.shares.sum(axis=1), kind="stable")
        rows = np.sort(by_total[:max_features])
        self.ax_ = ax = one_axes(ax, size_for_rows(len(rows) + 2))
        self.figure_, self.im_ = ax.figure, None
        if not len(rows):
            ax.text(0.5, 0.5, "Nothing was bought", ha="center", transform=ax.transAxes)
            ax.set_axis_off()
            return self

        shares = self.shares[rows]
        n_steps = shares.shape[1]
        self.im_ = ax.imshow(
            np.ma.masked_equal(shares, 0),
            cmap="Blues",
            vmin=0,
            vmax=1,
            aspect="auto",
            extent=(0.5, n_steps + 0.5, len(rows) - 0.5, -0.5),
        )
        if n_steps <= _MOST_STEPS_WRITTEN:
            for row, step in np.argwhere(shares):
                share = shares[row, step]
                text = "<1%" if share < 0.01 else f"{share:.0%}"
                color = "white" if share > 0.55 else "black"
                ax.text(step + 1, row, text, ha="center", va="center", c=color, size=8)
        ax.figure.colorbar(self.im_, ax=ax, label="Share of rows", format="{x:.0%}")
        label_rows(ax, [self.features[row] for row in rows])
        note_rest(ax, len(self.features) - len(rows), "features")
        ax.set_xlabel("Step at which it is bought")
        ax.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
        return self
