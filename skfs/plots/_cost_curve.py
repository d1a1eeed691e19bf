"""Score against what a row costs."""

from typing import Any

import numpy as np

from ._canvas import AS_TYPED, add_legend, one_axes, require_acquirer, score_name


class CostCurveDisplay:
    """What a buying policy scores for each mean cost.

    Make it with :meth:`from_estimator`. With ``error_costs``, or ``class_weight`` and a
    finite ``reward``, it shows spend plus errors, so the lowest point is the best
    budget. With ``class_weight`` alone it shows the weighted error rate.

    Parameters
    ----------
    mean_costs, scores : ndarray of shape (n_points,)
    score_name : str, default="Score"
    mean_losses : ndarray of shape (n_points,), default=None
        If given, these are drawn in place of the scores.
    adds_spend : bool, default=True
        Whether the losses are in the units of the costs, and so can be added to them.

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

    # For displays that were pickled before there were losses.
    mean_losses: np.ndarray | None = None

    def __init__(
        self,
        *,
        mean_costs: np.ndarray,
        scores: np.ndarray,
        score_name: str = "Score",
        mean_losses: np.ndarray | None = None,
        adds_spend: bool = True,
    ) -> None:
        self.mean_costs = mean_costs
        self.scores = scores
        self.score_name = score_name
        self.mean_losses = mean_losses
        self.adds_spend = adds_spend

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
        task, reward = estimator._agent.task, estimator._limits().reward
        worth = None if reward == np.inf else reward
        if getattr(task, "error_costs", None) is not None:
            worth = 1.0
        losses = curve.mean_loss[order] * (1.0 if worth is None else worth)
        return cls(
            mean_costs=curve.mean_cost[order],
            scores=curve.score[order],
            score_name=score_name(estimator),
            mean_losses=losses if task.has_stakes else None,
            adds_spend=worth is not None,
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
        if self.mean_losses is None:
            heights, label = self.scores, self.score_name
        elif self.adds_spend:
            heights = self.mean_costs + self.mean_losses
            label = "Spend plus errors, per row"
        else:
            heights, label = self.mean_losses, "Error rate, weighted by class"
        (self.line_,) = ax.plot(self.mean_costs, heights, "o-", ms=4, label=name)
        ax.set_xlabel("Mean cost of a row")
        ax.set_ylabel(label, **AS_TYPED)
        ax.grid(alpha=0.3)
        if name is not None:
            add_legend(ax)
        return self
