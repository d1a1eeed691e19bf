"""Score against size or cost."""

from typing import Any

import numpy as np

from .._checks import check_option
from ..evaluation.criteria import is_criterion
from ._canvas import (
    AS_TYPED,
    SIZE,
    add_legend,
    one_axes,
    require_fitted,
    score_name,
    text_of,
)

_ROOM_FOR_A_NAME = 1 / 25  # of the width
_INCHES_FOR_A_NAME = 0.17
_MOST_NAMES = 60
_CHANGES_IN_A_LINE, _MOST_CHANGES = 3, 12  # more would not fit in a label
_LABEL = {"size": "small", "in_layout": False, **AS_TYPED}

Change = tuple[str, tuple[float, float]]  # a label, and its point


class SelectionCurveDisplay:
    """The best score that a search found at each size or cost.

    Make it with :meth:`from_estimator`. The band is one standard error over the
    folds. Up to the selected size, parts of the selected subset come before better
    subsets that led elsewhere. All were chosen on these rows, so the curve is
    optimistic.

    Parameters
    ----------
    x : ndarray of shape (n_points,)
        Sizes or costs, rising.
    scores, errors : ndarray of shape (n_points,)
        The mean scores, and their standard errors.
    subsets : list of tuple
        The features at each point.
    selected : (float, float)
        The size or cost, and the score, of the subset that was selected.
    by : {"n_features", "cost"}, default="n_features"
    score_name : str, default="Score"

    Attributes
    ----------
    line_ : matplotlib Line2D
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> from skfs import SequentialFeatureSelector
    >>> from skfs.plots import SelectionCurveDisplay
    >>> selector = SequentialFeatureSelector(LinearRegression(), n_features_to_select=3)
    >>> selector = selector.fit(*load_diabetes(return_X_y=True))
    >>> SelectionCurveDisplay.from_estimator(selector).x
    array([1, 2, 3])
    """

    def __init__(
        self,
        *,
        x: np.ndarray,
        scores: np.ndarray,
        errors: np.ndarray,
        subsets: list[tuple[Any, ...]],
        selected: tuple[float, float],
        by: str = "n_features",
        score_name: str = "Score",
    ) -> None:
        self.x = x
        self.scores = scores
        self.errors = errors
        self.subsets = subsets
        self.selected = selected
        self.by = by
        self.score_name = score_name

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        by: str = "n_features",
        ax: Any = None,
        name: str | None = None,
    ) -> "SelectionCurveDisplay":
        """Draw the curve of a fitted selector.

        Parameters
        ----------
        estimator : fitted skfs selector
        by : {"n_features", "cost"}, default="n_features"
            By cost, only the subsets that beat all cheaper ones are shown.
        ax : matplotlib Axes, default=None
        name : str, default=None
            For the legend, when curves share their axes.

        Returns
        -------
        display : SelectionCurveDisplay
        """
        require_fitted(estimator, "path_", "one of the selectors of skfs")
        check_option("by", by, ("n_features", "cost"))
        results = estimator.cv_results_
        x, means = results[by], results["mean_test_score"]
        shown = results["best_at_cost" if by == "cost" else "complete"]
        rows = np.flatnonzero(shown & np.isfinite(means))
        layout = estimator._layout
        groups = set(layout.group_of_column()[estimator.support_].tolist())
        answer = {layout.labels[group] for group in groups}
        # Up to the selected size, the curve keeps to subsets that lead to the answer.
        strays = np.array([not answer.issuperset(one) for one in results["features"]])
        strays &= x <= len(groups) if by == "n_features" else False
        rows = rows[np.lexsort((-means[rows], strays[rows], x[rows]))]
        rows = rows[np.unique(x[rows], return_index=True)[1]]
        freedom = np.maximum(results["n_splits"][rows] - 1, 1)
        selected = layout.cost(groups) if by == "cost" else len(groups)
        return cls(
            x=x[rows],
            scores=means[rows],
            errors=results["std_test_score"][rows] / np.sqrt(freedom),
            subsets=list(results["features"][rows]),
            selected=(selected, estimator.best_score_),
            by=by,
            score_name=score_name(estimator),
        ).plot(ax, name=name)

    def plot(
        self, ax: Any = None, *, name: str | None = None
    ) -> "SelectionCurveDisplay":
        """Draw again.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
        name : str, default=None
            For the legend. Without one, the steps are named: on a long curve,
            those up to the selected subset.

        Returns
        -------
        self : SelectionCurveDisplay
        """
        gaps = np.diff(self.x)
        roomy = (gaps >= _ROOM_FOR_A_NAME * gaps.sum()).all()
        changes = [] if name else self._changes(np.inf if roomy else self.selected[0])
        height = max(SIZE[1], 1.5 + _INCHES_FOR_A_NAME * len(changes) * (not roomy))
        self.ax_ = ax = one_axes(ax, (SIZE[0], height))
        self.figure_ = ax.figure
        by_cost = self.by == "cost"
        # Between two costs, nothing better than the cheaper subset can be had.
        style, step = ("steps-post", "post") if by_cost else ("default", None)
        (self.line_,) = ax.plot(
            self.x, self.scores, marker="o", ms=4, drawstyle=style, label=name
        )
        color = self.line_.get_color()
        low, high = self.scores - self.errors, self.scores + self.errors
        ax.fill_between(self.x, low, high, color=color, alpha=0.2, lw=0, step=step)
        is_listed = any(line.get_label() == "selected" for line in ax.lines)
        label = None if is_listed else "selected"
        ax.plot(*self.selected, "o", ms=11, mfc="none", color="black", label=label)
        if changes:
            (_name_at_points if roomy else _name_in_a_list)(ax, changes)
        ax.set_xlabel("Cost" if by_cost else "Number of features")
        rows = "on all rows" if is_criterion(self.score_name) else "cross-validated"
        ax.set_ylabel(f"{self.score_name}, {rows}", **AS_TYPED)
        ax.xaxis.get_major_locator().set_params(integer=not by_cost, min_n_ticks=1)
        add_legend(ax, "lower right")
        return self

    def _changes(self, up_to: float) -> list[Change]:
        """Spell how each point's subset differs from the one before."""
        changes: list[Change] = []
        previous: tuple[Any, ...] = ()
        for x, score, subset in zip(self.x, self.scores, self.subsets, strict=True):
            parts = [f"+ {text_of(new)}" for new in subset if new not in previous]
            parts += [f"- {text_of(old)}" for old in previous if old not in subset]
            previous = subset
            if x > up_to or len(changes) == _MOST_NAMES:
                break
            lines = range(0, len(parts), _CHANGES_IN_A_LINE)
            if len(parts) > _MOST_CHANGES:
                text = f"{len(parts)} changes"
            else:
                text = "\n".join(
                    "  ".join(parts[at:][:_CHANGES_IN_A_LINE]) for at in lines
                )
            changes.append((text, (x, score)))
        return changes


def _name_at_points(ax: Any, changes: list[Change]) -> None:
    middle = np.mean(ax.get_ylim())
    for text, point in changes:
        below = point[1] > middle
        ax.annotate(
            text,
            point,
            (0, -9 if below else 9),
            textcoords="offset points",
            rotation=90,
            ha="center",
            va="top" if below else "bottom",
            **_LABEL,
        )


def _name_in_a_list(ax: Any, changes: list[Change]) -> None:
    """Stack the names under the curve, each with a line to its point."""
    left, right = ax.get_xlim()
    last = (changes[-1][1][0] - left) / (right - left)
    heights = np.linspace(0.04, min(0.8, 0.06 * len(changes)), len(changes))
    line = {"arrowstyle": "-", "color": "0.7", "lw": 0.5, "relpos": (0, 0.5)}
    for (text, point), height in zip(changes, heights, strict=True):
        ax.annotate(
            text,
            point,
            (min(last + 0.15, 0.5), height),
            textcoords="axes fraction",
            va="center",
            arrowprops=line,
            **_LABEL,
        )
