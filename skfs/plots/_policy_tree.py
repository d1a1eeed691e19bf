"""A distilled policy as a chart that reads from left to right."""

import re
from textwrap import wrap
from typing import Any

import numpy as np

from .._checks import reject
from ..acquisition.reports.tree import Clause, PolicyTree, clauses
from ._canvas import AS_TYPED, one_axes

FONT_SIZE = 9
# Characters in a line of text, and a character's generous width and height in inches.
LINE_WIDTH = 22
CHARACTER = (0.078, 0.17)
# The room around a text, in characters.
MARGIN = 3


class PolicyTreeDisplay:
    """What a :class:`~skfs.PolicyTree` buys, asks and answers.

    Make it with :meth:`from_estimator`. Purchases are outlined, conditions stand on the
    branches, and each answer has its own colour.

    Parameters
    ----------
    tree : PolicyTree

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs import SequentialFeatureClassifier, distill
    >>> from skfs.plots import PolicyTreeDisplay
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> clf = SequentialFeatureClassifier(GaussianNB(), max_iter=0, random_state=0)
    >>> tree = distill(clf.fit(X, y), X, y, max_leaves=3)
    >>> PolicyTreeDisplay.from_estimator(tree).tree.n_leaves_
    3
    """

    def __init__(self, *, tree: PolicyTree) -> None:
        self.tree = tree

    @classmethod
    def from_estimator(
        cls, estimator: PolicyTree, *, ax: Any = None
    ) -> "PolicyTreeDisplay":
        """Draw a tree.

        Parameters
        ----------
        estimator : PolicyTree
            From :func:`~skfs.distill`.
        ax : matplotlib Axes, default=None
            The text shrinks to fit it. A new figure is as large as the tree needs.

        Returns
        -------
        display : PolicyTreeDisplay
        """
        if not isinstance(estimator, PolicyTree):
            expected = "a PolicyTree, as distill(policy, X) gives"
            raise reject("estimator", type(estimator).__name__, expected)
        return cls(tree=estimator).plot(ax)

    def plot(self, ax: Any = None) -> "PolicyTreeDisplay":
        """Draw again.

        Parameters
        ----------
        ax : matplotlib Axes, default=None

        Returns
        -------
        self : PolicyTreeDisplay
        """
        data = self.tree.to_dict()
        chart = _Chart()
        chart.place(clauses(data, data["root"]), "", 0)
        size = np.multiply(CHARACTER, (chart.width, chart.height))
        own_figure = ax is None
        self.ax_ = ax = one_axes(ax, size + 0.1)
        self.figure_ = ax.figure
        room = size if own_figure else np.divide(ax.bbox.size, ax.figure.dpi)
        style = {"size": FONT_SIZE * min(1, *(room / size)), "va": "center", **AS_TYPED}
        answers = sorted(
            {clause.action for *_, clause in chart.boxes if not clause.under}
        )
        for xs, ys in chart.lines:
            ax.plot(xs, ys, c="grey", lw=1)
        for x, y, text in chart.conditions:
            ax.text(x, y, text, bbox={"fc": "white", "lw": 0, "pad": 1.5}, **style)
        for x, y, text, clause in chart.boxes:
            box: dict[str, Any] = {"boxstyle": "round", "fc": "white"}
            if not clause.under:
                colour = answers.index(clause.action) if data["classes"] else 0
                box.update(fc=(f"C{colour % 10}", 0.3), lw=0)
            ax.text(x, y, text, bbox=box, **style)
        ax.set(xlim=(0, chart.width), ylim=(chart.height, 0))
        ax.set_axis_off()
        return self


class _Chart:
    """Lays clauses out, in characters and lines. Each leaf has rows of its own."""

    def __init__(self) -> None:
        self.width = self.height = 0.0
        self.boxes: list[tuple[float, float, str, Clause]] = []
        self.conditions: list[tuple[float, float, str]] = []
        self.lines: list[tuple[list[float], list[float]]] = []

    def place(self, clause: Clause, column: str, left: float) -> float:
        """Put a clause and all under it below what is there, and give its height."""
        # A line does not break between a comparison and its number.
        joined = re.sub(r"(<=|>|\bor) (?=[-\d]|missing)", "\\1\0", clause.condition)
        lines = wrap(f"{column} {joined}", LINE_WIDTH, break_on_hyphens=False)
        condition = [line.replace("\0", " ") for line in lines]
        box = wrap(clause.action, LINE_WIDTH) + [clause.remark] * bool(clause.remark)
        start = left + MARGIN / 2 + (max(map(len, condition)) + 1 if condition else 0)
        end = start + max(map(len, box), default=-MARGIN / 2) + MARGIN / 2
        top = self.height
        ys = [self.place(child, clause.column, end) for child in clause.under]
        self.height = max(self.height, top + max(len(condition), len(box)) + 1)
        self.width, y = max(self.width, end), (top + self.height) / 2
        if ys:
            self.lines.append(([end] * (len(ys) + 1), [*ys, y]))
        if condition or ys:
            self.lines.append(
                ([left if condition else start, end if ys else start - 0.4], [y, y])
            )
        if condition:
            self.conditions.append((left + MARGIN / 2, y, "\n".join(condition)))
        if box:
            self.boxes.append((start, y, "\n".join(box), clause))
        return y
