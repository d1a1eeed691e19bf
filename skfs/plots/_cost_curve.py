"""Score against what a row costs."""

from typing import Any

import numpy as np

from ..acquisition.reports import measure_curve
from ._canvas import AS_TYPED, add_legend, one_axes, require_acquirer, score_name

MARKERS = {"fixed_subset": "s", "cascade": "D", "nothing": "x"}


class CostCurveDisplay:
    """What a buying policy scores for each mean cost.

    Make it with :meth:`from_estimator`. With ``error_costs``, or ``class_weight`` and a
    finite ``reward``, it shows spend plus errors, so the lowest point is the best
    budget. With ``class_weight`` alone it shows the weighted error rate.

    The band is each point's 95% interval. A star marks the policy under its present
    limits, and the other marks are its rivals, as in :func:`skfs.assess`.

    Parameters
    ----------
    mean_costs, scores : ndarray of shape (n_points,)
    score_name : str, default="Score"
    mean_losses : ndarray of shape (n_points,), default=None
        If given, these are drawn in place of the scores.
    adds_spend : bool, default=True
        Whether the losses are in the units of the costs, and so can be added to them.
    margins : ndarray of shape (n_points,), default=None
        Half the height of the band.
    in_use : (float, float), default=None
        The mean cost and the height of the policy under its present limits.
    rivals : dict, default=None
        The same for "fixed_subset", "cascade", "everything" and "nothing".

    Attributes
    ----------
    line_ : matplotlib Line2D
    band_ : matplotlib PolyCollection or None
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

    # For displays that were pickled by earlier releases.
    mean_losses: np.ndarray | None = None
    margins: np.ndarray | None = None
    in_use: tuple[float, float] | None = None
    rivals: dict[str, tuple[float, float]] | None = None

    def __init__(
        self,
        *,
        mean_costs: np.ndarray,
        scores: np.ndarray,
        score_name: str = "Score",
        mean_losses: np.ndarray | None = None,
        adds_spend: bool = True,
        margins: np.ndarray | None = None,
        in_use: tuple[float, float] | None = None,
        rivals: dict[str, tuple[float, float]] | None = None,
    ) -> None:
        self.mean_costs = mean_costs
        self.scores = scores
        self.score_name = score_name
        self.mean_losses = mean_losses
        self.adds_spend = adds_spend
        self.margins = margins
        self.in_use = in_use
        self.rivals = rivals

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
        curve = measure_curve(estimator, X, y, mean_budgets, sample_weight)
        costs, scores, errors, _, margins = np.reshape(curve.points, (-1, 5)).T
        return cls(
            mean_costs=costs,
            scores=scores,
            score_name=score_name(estimator),
            mean_losses=None if np.isnan(curve.in_use.errors) else errors,
            adds_spend=curve.in_money,
            margins=margins,
            in_use=(curve.in_use.cost, curve.in_use.height),
            rivals={key: (own.cost, own.height) for key, own in curve.rivals.items()},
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
        colour, self.band_ = self.line_.get_color(), None
        prefix = "" if name is None else f"{name}: "
        if self.margins is not None:
            edges = heights - self.margins, heights + self.margins
            self.band_ = ax.fill_between(self.mean_costs, *edges, fc=colour, alpha=0.15)
        if self.in_use is not None:
            ax.plot(
                *self.in_use,
                "*",
                c=colour,
                mec="black",
                ms=14,
                zorder=3,
                label=f"{prefix}in use",
            )
        for rival, (cost, height) in (self.rivals or {}).items():
            text = prefix + rival.replace("_", " ")
            if rival == "everything":  # as a point it would squeeze the curve aside
                ax.axhline(
                    height,
                    c=colour,
                    ls="--",
                    lw=1,
                    label=f"{text}, at a cost of {cost:.3g}",
                )
            else:
                ax.plot(
                    cost,
                    height,
                    MARKERS[rival],
                    c=colour,
                    mec="black",
                    mfc="none",
                    ms=8,
                    label=text,
                )
        ax.set_xlabel("Mean cost of a row")
        ax.set_ylabel(label, **AS_TYPED)
        ax.grid(alpha=0.3)
        if name is not None or self.in_use or self.rivals:
            add_legend(ax)
        return self
