"""A policy's first decisions as text."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from .._checks import check_number
from ..features import check_table
from ._scoring import unwrap
from .serving import Run, answer_from_table

MAX_CONDITIONS = 3
# A further column is shown if it sets a branch apart nearly as well as the best one.
NEARLY_AS_WELL = 0.75

# A line's text, the groups that it buys, and its rows.
Branch = tuple[str, tuple[int, ...], np.ndarray]


def export_policy(
    estimator: Any, X: Any, *, max_depth: int = 3, min_share: float = 0.02
) -> str:
    """Show what a policy buys first for the rows of X, as a tree.

    Each line gives a decision, the share of all rows that take it, and the values
    of the last purchase that led there. Of a group's or a panel's columns, and of the
    fixed and free features, it gives those that best set the branch apart from the
    others. Ranges may overlap, since a decision depends on everything bought so far.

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
    limits, X = buyer._limits_in_force(), check_table(buyer, X, reset=False)
    run = Run.start(buyer._agent, limits, X.shape[0])
    rounds: list[list[tuple[int, ...]]] = [[] for _ in range(X.shape[0])]
    for bought in answer_from_table(run, X):
        bought[:, run.agent.opening] = False  # taking what is free is no decision
        for row in np.flatnonzero(bought.any(axis=1)):
            if len(rounds[row]) < max_depth:
                rounds[row].append(tuple(np.flatnonzero(bought[row]).tolist()))
    tree = _Tree(run, rounds, is_classifier(buyer), max_depth, min_share)
    return "\n".join(tree.lines(np.arange(len(rounds)), (), 0, ""))


class _Tree:
    def __init__(
        self,
        run: Run,
        rounds: list[list[tuple[int, ...]]],
        classifies: bool,
        max_depth: int,
        min_share: float,
    ) -> None:
        self.layout, self.cells = run.agent.layout, run.inputs.cells
        self.given = self.layout.columns(run.agent.opening).tolist()
        self.rounds, self.classifies = rounds, classifies
        self.max_depth, self.min_share = max_depth, min_share
        self.predictions, self.abstained = run.agent.decide(run.plan, run.beliefs())

    def lines(
        self, rows: np.ndarray, last_bought: tuple[int, ...], depth: int, indent: str
    ) -> Iterator[str]:
        branches = self._branches(rows, depth)
        for at, (text, groups, own) in enumerate(branches):
            last = at == len(branches) - 1
            stem = "" if not depth else "`-- " if last else "|-- "
            columns = self._telling_columns(last_bought, own, np.setdiff1d(rows, own))
            why = "; ".join(self._condition(column, own) for column in columns)
            share = len(own) / len(self.rounds)
            yield f"{indent}{stem}{text}: {share:.0%}" + (f" ({why})" if why else "")
            if groups and depth + 1 < self.max_depth:
                deeper = "" if not depth else "    " if last else "|   "
                yield from self.lines(own, groups, depth + 1, indent + deeper)

    def _branches(self, rows: np.ndarray, depth: int) -> list[Branch]:
        takers = defaultdict(list)
        for row in rows:
            rounds = self.rounds[row]
            takers[rounds[depth] if depth < len(rounds) else ()].append(row)
        stopped = np.array(takers.pop((), []), dtype=np.intp)
        branches: list[Branch] = [
            ("buy " + ", ".join(map(self._name, groups)), groups, np.array(own))
            for groups, own in sorted(takers.items())
        ]
        branches += [leaf for leaf in self._leaves(stopped) if len(leaf[2])]
        branches.sort(key=lambda branch: -len(branch[2]))
        n_shown = sum(
            len(own) >= self.min_share * len(self.rounds) for *_, own in branches
        )
        if len(branches) <= n_shown + 1:
            return branches
        rest = np.concatenate([own for *_, own in branches[n_shown:]])
        return [*branches[:n_shown], ("other", (), rest)]

    def _leaves(self, rows: np.ndarray) -> Iterator[Branch]:
        if not self.classifies:
            yield "predict", (), rows
            return
        decided = rows[~self.abstained[rows]]
        for answer in np.unique(self.predictions[decided]):
            yield f"predict {answer}", (), decided[self.predictions[decided] == answer]
        yield "abstain", (), rows[self.abstained[rows]]

    def _name(self, group: int) -> str:
        request, columns = self.layout.requests[group], self.layout.groups[group]
        if isinstance(request, str):
            return request
        return f"x{request}" if columns == (request,) else f"group {request}"

    def _telling_columns(
        self, last_bought: tuple[int, ...], own: np.ndarray, others: np.ndarray
    ) -> list[int]:
        """Pick the last purchase's best column, and any that tell as much."""
        bought = self.layout.columns(last_bought).tolist()
        if not len(others):
            return bought[:1]
        candidates = bought + self.given
        gaps = {column: self._gap(column, own, others) for column in candidates}
        ranked = sorted(candidates, key=lambda column: -gaps[column])
        first = [column for column in ranked if column in bought][:1]
        enough = NEARLY_AS_WELL * max(gaps.values(), default=0)
        further = [c for c in ranked if gaps[c] > enough and c not in first]
        return (first + further)[:MAX_CONDITIONS]

    def _gap(self, column: int, own: np.ndarray, others: np.ndarray) -> float:
        """Give the largest difference between the rows' shares in a range of values.

        For labels, which have no order, it is in any set of values.
        """
        values = self.cells.values[np.append(own, others), column]
        places = np.unique(values, return_inverse=True)[1]
        shares = np.repeat([1 / len(own), -1 / len(others)], [len(own), len(others)])
        excess = np.bincount(places, shares)
        if column in self.cells.levels:
            return float(np.abs(excess).sum() / 2)
        return float(np.ptp(excess.cumsum()))

    def _condition(self, column: int, rows: np.ndarray) -> str:
        group, names = self.layout.group_of_column()[column], self.layout.column_names
        name = names[column] if names else f"x{column}"
        if len(self.layout.groups[group]) == 1:
            name = self._name(group)
        values = self.cells.values[rows, column]
        values = values[~np.isnan(values)]
        if not len(values):
            return f"{name} is missing"
        if (levels := self.cells.levels.get(column)) is not None:
            seen = [str(levels[int(code)]) for code, _ in Counter(values).most_common()]
            return f"{name} = {', '.join(seen[:4])}{', ...' * (len(seen) > 4)}"
        low, high = f"{values.min():.4g}", f"{values.max():.4g}"
        return f"{name} = {low}" if low == high else f"{name} from {low} to {high}"
