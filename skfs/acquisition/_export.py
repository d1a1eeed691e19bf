"""A policy's first decisions as text."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from .._checks import check_number
from ._beliefs import purchase_order
from ._run import DONE, Run
from ._scorers import unwrap


def export_policy(
    estimator: Any, X: Any, *, max_depth: int = 3, min_share: float = 0.02
) -> str:
    """Show what a policy buys first for the rows of X, as a tree.

    Each line gives a decision, the share of all rows that take it, and the values
    of the last purchase that led there. Ranges may overlap, since a decision
    depends on everything bought so far.

    Parameters
    ----------
    estimator : SequentialFeatureClassifier, SequentialFeatureRegressor or Pipeline
    X : array-like or DataFrame of shape (n_rows, n_features)
    max_depth : int, default=3
        How many decisions to follow.
    min_share : float, default=0.02
        Branches with a smaller share of the rows are summed up as "other".

    Returns
    -------
    str

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs.acquisition import SequentialFeatureClassifier, export_policy
    >>> X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    >>> clf = SequentialFeatureClassifier(
    ...     DecisionTreeClassifier(), costs=[1, 2], random_state=0
    ... ).fit(X, X.all(axis=1))
    >>> print(export_policy(clf, X))
    buy x0: 100%
    |-- buy x1: 50% (x0 = 1)
    |   |-- predict False: 25% (x1 = 0)
    |   `-- predict True: 25% (x1 = 1)
    `-- predict False: 50% (x0 = 0)
    """
    check_number("max_depth", max_depth, low=1, integer=True)
    check_number("min_share", min_share, low=0, high=1, ends="[]")
    buyer, X = unwrap(estimator, X)
    tree = _Tree(
        buyer._serve(X, buyer._limits()), is_classifier(buyer), max_depth, min_share
    )
    return "\n".join(tree.lines(np.arange(len(tree.order)), 0, ""))


class _Tree:
    def __init__(self, run: Run, classifies: bool, max_depth: int, min_share: float):
        self.run, self.classifies = run, classifies
        self.max_depth, self.min_share = max_depth, min_share
        order = purchase_order(np.maximum(run.states.when, 0))
        self.order = np.pad(order, [(0, 0), (0, 1)], constant_values=DONE)
        self.predictions = run.agent.policy.task.prediction(run.beliefs)

    def lines(self, rows: np.ndarray, depth: int, indent: str) -> Iterator[str]:
        branches = self._branches(rows, depth)
        for at, (text, group, own) in enumerate(branches):
            last = at == len(branches) - 1
            stem = "" if not depth else "`-- " if last else "|-- "
            why = self._values(self.order[own[0], depth - 1], own) if depth else ""
            yield f"{indent}{stem}{text}: {len(own) / len(self.order):.0%}{why}"
            if group != DONE and depth + 1 < self.max_depth:
                deeper = "" if not depth else "    " if last else "|   "
                yield from self.lines(own, depth + 1, indent + deeper)

    def _branches(
        self, rows: np.ndarray, depth: int
    ) -> list[tuple[str, int, np.ndarray]]:
        groups = self.order[rows, depth]
        branches = [
            (f"buy {self._name(group)}", int(group), rows[groups == group])
            for group in np.unique(groups[groups != DONE])
        ]
        stopped = rows[groups == DONE]
        if self.classifies:
            answers = self.predictions[stopped]
            branches += [
                (f"predict {a}", DONE, stopped[answers == a])
                for a in np.unique(answers)
            ]
        elif len(stopped):
            branches.append(("predict", DONE, stopped))
        branches.sort(key=lambda branch: -len(branch[2]))
        n_shown = sum(
            len(own) >= self.min_share * len(self.order) for *_, own in branches
        )
        if len(branches) <= n_shown + 1:
            return branches
        rest = np.concatenate([own for *_, own in branches[n_shown:]])
        return [*branches[:n_shown], ("other", DONE, rest)]

    def _name(self, group: int) -> str:
        layout = self.run.agent.layout
        request, columns = layout.requests[group], layout.groups[group]
        if isinstance(request, str):
            return request
        return f"x{request}" if columns == (request,) else f"group {request}"

    def _values(self, group: int, rows: np.ndarray) -> str:
        columns = self.run.agent.layout.groups[group]
        if len(columns) > 1:
            return ""
        values, name = self.run.cells.values[rows, columns[0]], self._name(group)
        values = values[~np.isnan(values)]
        if not len(values):
            return f" ({name} is missing)"
        if (levels := self.run.cells.levels.get(columns[0])) is not None:
            seen = [str(levels[int(code)]) for code, _ in Counter(values).most_common()]
            return f" ({name} = {', '.join(seen[:4])}{', ...' * (len(seen) > 4)})"
        low, high = f"{values.min():.4g}", f"{values.max():.4g}"
        return (
            f" ({name} = {low})" if low == high else f" ({name} from {low} to {high})"
        )
