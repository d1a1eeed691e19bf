"""A policy's first decisions as text."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from ..._checks import check_number, reject
from ...features import check_table
from ..data import Cells
from ..serving import Run, answer_from_table
from ._scoring import unwrap
from ._text import Line, outline
from .tree import PolicyTree


def export_policy(
    estimator: Any, X: Any, *, max_depth: int = 3, min_share: float = 0.02
) -> str:
    """Show what a policy buys first for the rows of X, as a tree.

    Each line gives a decision, the share of all rows that take it, and the values
    that set those rows apart: of the last purchase, and of a fixed or free feature if
    that does it better. Ranges may overlap, since a decision depends on everything
    bought so far. For a tree that can be followed, see :func:`distill`.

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
    buyer, X, _ = unwrap(estimator, X)
    if isinstance(buyer, PolicyTree):
        raise reject("estimator", "PolicyTree", "a policy; to read a tree, print it")
    limits, X = buyer._limits_in_force(), check_table(buyer, X, reset=False)
    run, n_rows = Run.start(buyer._agent, limits, X.shape[0]), X.shape[0]
    decisions = _decisions(run, X, is_classifier(buyer))
    layout, cells = run.agent.layout, run.inputs.cells
    given = layout.columns(run.agent.opening).tolist()

    def lines(rows: list[int], last: list[int], depth: int) -> list[Line]:
        takers = defaultdict(list)
        for row in rows:
            takers[decisions[row][depth]].append(row)
        branches = sorted(
            takers.items(), key=lambda branch: (-len(branch[1]), branch[0])
        )
        n_shown = sum(len(own) >= min_share * n_rows for _, own in branches)
        if len(branches) > n_shown + 1:
            rest = [row for _, own in branches[n_shown:] for row in own]
            branches[n_shown:] = [(("other", ()), rest)]
        found = []
        for (text, groups), own in branches:
            columns, others = last[:1], np.setdiff1d(rows, own)
            if len(others):
                gaps = {c: _gap(cells, c, own, others) for c in last + given}
                best = [
                    max(some, key=gaps.__getitem__) for some in (last, gaps) if some
                ]
                columns = list(dict.fromkeys(best))
            why = "; ".join(_condition(run, column, own) for column in columns)
            text = f"{text}: {len(own) / n_rows:.0%}" + f" ({why})" * bool(why)
            goes_on = groups and depth + 1 < max_depth
            bought = layout.columns(groups).tolist()
            found.append(Line(text, lines(own, bought, depth + 1) if goes_on else ()))
        return found

    return "\n".join(outline(lines(list(range(n_rows)), [], 0)))


def _decisions(run: Run, X: Any, classifies: bool) -> list[list[tuple[str, Any]]]:
    """Give each row's decisions in words, with the groups that each one bought."""
    decisions: list[list[tuple[str, Any]]] = [[] for _ in range(X.shape[0])]
    for bought in answer_from_table(run, X):
        bought[:, run.agent.opening] = False  # taking what is free is no decision
        for row in np.flatnonzero(bought.any(axis=1)):
            groups = tuple(np.flatnonzero(bought[row]).tolist())
            names = ", ".join(_name(run, group) for group in groups)
            decisions[row].append((f"buy {names}", groups))
    answers = run.agent.decide(run.plan, run.beliefs())
    for own, answer, abstained in zip(decisions, *answers, strict=True):
        said = f"predict {answer}" if classifies else "predict"
        own.append(("abstain" if abstained else said, ()))
    return decisions


def _name(run: Run, group: int) -> str:
    request, columns = run.agent.layout.requests[group], run.agent.layout.groups[group]
    if isinstance(request, str):
        return request
    return f"x{request}" if len(columns) == 1 else f"group {request}"


def _gap(cells: Cells, column: int, own: list[int], others: np.ndarray) -> float:
    """Give the largest difference between the rows' shares in a range of values.

    For labels, which have no order, it is in any set of values.
    """
    values = cells.values[np.append(own, others), column]
    shares = np.repeat([1 / len(own), -1 / len(others)], [len(own), len(others)])
    excess = np.bincount(np.unique(values, return_inverse=True)[1], shares)
    return (
        np.abs(excess).sum() / 2 if column in cells.levels else np.ptp(excess.cumsum())
    )


def _condition(run: Run, column: int, rows: list[int]) -> str:
    layout, cells = run.agent.layout, run.inputs.cells
    group, label = layout.group_of_column()[column], layout.column_labels[column]
    name = label if isinstance(label, str) else f"x{label}"
    if len(layout.groups[group]) == 1:
        name = _name(run, group)
    values = cells.values[rows, column]
    values = values[~np.isnan(values)]
    if not len(values):
        return f"{name} is missing"
    if (levels := cells.levels.get(column)) is not None:
        seen = [str(levels[int(code)]) for code, _ in Counter(values).most_common()]
        return f"{name} = {', '.join(seen[:4])}{', ...' * (len(seen) > 4)}"
    low, high = f"{values.min():.4g}", f"{values.max():.4g}"
    return f"{name} = {low}" if low == high else f"{name} from {low} to {high}"
