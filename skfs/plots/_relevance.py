"""Each feature's gain, against what chance gives."""

from typing import Any

import numpy as np

from .._checks import check_number, reject
from ..selectors import Relevance
from ._canvas import label_rows, note_rest, one_axes, require_fitted, size_for_rows

_COLORS = {"strong": "tab:blue", "weak": "lightskyblue", "irrelevant": "lightgray"}


class RelevanceDisplay:
    """A bar for each feature's gain, and a mark for the gain that chance reaches.

    Make it with :meth:`from_relevance` or :meth:`from_estimator`. A feature is relevant
    if its bar passes its mark, which lies further out for one that has more ways to
    fit noise, such as a column of many levels.

    Parameters
    ----------
    relevance : Relevance
        What :func:`skfs.relevance` returns.

    Attributes
    ----------
    bars_ : matplotlib BarContainer
    chance_ : matplotlib Line2D
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> from skfs import relevance
    >>> from skfs.plots import RelevanceDisplay
    >>> found = relevance(Ridge(), *load_diabetes(return_X_y=True), random_state=0)
    >>> len(RelevanceDisplay.from_relevance(found).bars_)
    10
    """

    def __init__(self, *, relevance: Relevance) -> None:
        self.relevance = relevance

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, max_features: int = 30, ax: Any = None
    ) -> "RelevanceDisplay":
        """Draw what a fitted :class:`skfs.RelevanceSelector` has found.

        Parameters
        ----------
        estimator : RelevanceSelector
        max_features : int, default=30
            Show only this many: the relevant ones first, and by their gain.
        ax : matplotlib Axes, default=None

        Returns
        -------
        display : RelevanceDisplay
        """
        require_fitted(estimator, "relevance_", "a RelevanceSelector")
        return cls(relevance=estimator.relevance_).plot(ax, max_features=max_features)

    @classmethod
    def from_relevance(
        cls, relevance: Relevance, *, max_features: int = 30, ax: Any = None
    ) -> "RelevanceDisplay":
        """Draw what :func:`skfs.relevance` has found.

        Parameters
        ----------
        relevance : Relevance
        max_features : int, default=30
        ax : matplotlib Axes, default=None

        Returns
        -------
        display : RelevanceDisplay
        """
        if not isinstance(relevance, Relevance):
            kind = type(relevance).__name__
            raise reject("relevance", kind, "the result of skfs.relevance")
        return cls(relevance=relevance).plot(ax, max_features=max_features)

    def plot(self, ax: Any = None, *, max_features: int = 30) -> "RelevanceDisplay":
        """Draw again.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
        max_features : int, default=30

        Returns
        -------
        self : RelevanceDisplay
        """
        check_number("max_features", max_features, low=1, integer=True)
        table = self.relevance.summary()
        verdicts, gains = table["verdict"], table["gain"]
        shown = np.lexsort([-gains, verdicts == "irrelevant"])[:max_features]
        self.ax_ = ax = one_axes(ax, size_for_rows(len(shown)))
        self.figure_, places = ax.figure, np.arange(len(shown))
        colors = [_COLORS[verdict] for verdict in verdicts[shown]]
        self.bars_ = ax.barh(places, gains[shown], color=colors)
        chance = self.relevance.chance_gain[shown]
        [self.chance_] = ax.plot(chance, places, "k|", markersize=9)
        keys = dict(zip(verdicts[shown], self.bars_, strict=True))
        keys[f"chance, at a false discovery rate of {self.relevance.delta:g}"] = (
            self.chance_
        )
        ax.legend(keys.values(), keys, loc="lower right", fontsize="small")
        label_rows(ax, table["feature"][shown].tolist())
        note_rest(ax, len(gains) - len(shown), "features")
        ax.set_xlim(left=0)
        ax.set_xlabel("Gain: share of the target's variation explained")
        return self
