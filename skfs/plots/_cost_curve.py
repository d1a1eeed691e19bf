"""Score against what a row costs."""

from typing import Any

import numpy as np

from ._canvas import AS_TYPED, add_legend, one_axes, require_acquirer, score_name


class CostCurveDisplay:
    """What a buying policy scores for each mean cost.

    Make it with :meth:`from_estimator`.

    Parameters
    ----------
    mean_costs, scores : ndarray of shape (n_points,)
    score_name : str, default="Score"

    Attributes
    ----------
    line_ : matplotlib Line2D
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs import SequentialFeatureClassifier
    >>> from skfs.plots import CostCurveDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> clf = SequentialFeatureClassifier(GaussianNB(), max_iter=1, random_state=0)
    >>> clf = clf.fit(X[::2], y[::2])
    >>> display = CostCurveDisplay.from_estimator(clf, X[1::2], y[1::2])
    >>> bool(display.scores[-1] > display.scores[0])
    True
    """

    def __init__(
        self, *, mean_costs: np.ndarray, scores: np.ndarray, score_name: str = "Score"
    ) -> None:
        self.mean_costs = mean_costs
        self.scores = scores
        self.score_name = score_name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        mean_budgets: Any = None,
        sample_weight: Any = None,
        ax: Any = None,
        name: str | None = None,
    ) -> "CostCurveDisplay":
        """Measure and draw an estimator's ``cost_curve``.

        Parameters
        ----------
        estimator : fitted SequentialFeatureClassifier or SequentialFeatureRegressor
        X, y : array-like
            Rows that were not used in ``fit``.
        mean_budgets, sample_weight : array-like, default=None
            As for ``cost_curve``.
        ax : matplotlib Axes, default=None
        name : str, default=None
            For the legend, when curves share their axes.

        Returns
        -------
        display : CostCurveDisplay
        """
        require_acquirer(estimator)
        curve = estimator.cost_curve(
            X, y, mean_budgets=mean_budgets, sample_weight=sample_weight
        )
        order = np.argsort(curve.mean_cost, kind="stable")
        return cls(
            mean_costs=curve.mean_cost[order],
            scores=curve.score[order],
            score_name=score_name(estimator),
        ).plot(ax, name=name)

    def plot(self, ax: Any = None, *, name: str | None = None) -> "CostCurveDisplay":
        """Draw again.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
        name : str, default=None

        Returns
        -------
        self : CostCurveDisplay
        """
        self.ax_ = ax = one_axes(ax)
        self.figure_ = ax.figure
        (self.line_,) = ax.plot(self.mean_costs, self.scores, "o-", ms=4, label=name)
        ax.set_xlabel("Mean cost of a row")
        ax.set_ylabel(self.score_name, **AS_TYPED)
        ax.grid(alpha=0.3)
        if name is not None:
            add_legend(ax)
        return self
