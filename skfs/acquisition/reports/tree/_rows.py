"""The rows that a tree is fitted to, and the nodes that they fall into."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ....features import FeatureLayout, missing_mask, read_column, within_budget
from ...data import Cells, available_groups, impute_unmeasured
from ._splits import Test


@dataclass
class Node:
    """Some rows: what they have asked for, their summed amounts, and their spend.

    A node may have several splits to choose from, until it is pruned to one or none.
    """

    asked: np.ndarray
    n_rows: int
    sums: np.ndarray
    spend: float
    splits: list["Split"] = field(default_factory=list)

    def with_splits(self, *splits: "Split") -> "Node":
        return Node(self.asked, self.n_rows, self.sums, self.spend, list(splits))

    def leaves(self) -> Iterator["Node"]:
        if not self.splits:
            yield self
        for split in self.splits:
            yield from split.yes.leaves()
            yield from split.no.leaves()


class Split(NamedTuple):
    test: Test
    yes: Node
    no: Node


@dataclass
class Rows:
    """What each row holds and would pay, and the limits on what a path may buy.

    Attributes
    ----------
    values : ndarray of shape (n_rows, n_columns)
        The columns that may be tested; NaN where a row cannot get the value.
    labelled : ndarray of bool, of shape (n_columns,)
    needs : ndarray of bool, of shape (n_columns, n_groups)
        What testing each column asks for: its group, and that group's prerequisites.
    available, policy_bought : ndarray of bool, of shape (n_rows, n_groups)
    amounts : ndarray of shape (n_rows, n_amounts)
        See ``Objective``.
    """

    values: np.ndarray
    labelled: np.ndarray
    needs: np.ndarray
    available: np.ndarray
    policy_bought: np.ndarray
    amounts: np.ndarray
    layout: FeatureLayout
    budget: float
    max_purchases: float

    def __post_init__(self) -> None:
        self.all = np.arange(len(self.values))
        self.priced = ~np.isin(np.arange(self.layout.n_groups), list(self.layout.fixed))
        self.prices = self.layout.cost_of_masks(np.diag(self.priced))
        # Rows with the same gaps pay the same, and most rows have none.
        self._payable, self._kind = np.unique(
            self.available & self.priced, axis=0, return_inverse=True
        )

    def further_costs(self, asked: np.ndarray) -> np.ndarray:
        """Give what testing each column would add; infinity if a limit forbids it."""
        after = (self.needs | asked) & self.priced
        costs = self.layout.cost_of_masks(after)
        few = after @ np.sign(self.prices) <= self.max_purchases
        allowed = few & within_budget(costs, self.budget)
        spent = self.layout.cost_of_masks(asked & self.priced)
        return np.where(allowed, costs - spent, np.inf)

    def spends(self, asked: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.layout.cost_of_masks(self._payable & asked)[
            self._kind.ravel()[rows]
        ]

    def node(self, asked: np.ndarray, rows: np.ndarray) -> Node:
        sums, spend = self.amounts[rows].sum(axis=0), self.spends(asked, rows).sum()
        return Node(asked, len(rows), sums, float(spend))

    def passes(self, test: Test, rows: np.ndarray) -> np.ndarray:
        return test.passes(self.values[rows, test.column])


def read_rows(
    policy: Any, X: Any, bought: np.ndarray, amounts: np.ndarray
) -> tuple[Rows, np.ndarray, Cells]:
    """Read the columns that the policy may buy, and give their positions in X too."""
    agent = policy._agent
    layout, chains = agent.layout, agent.requirements.chains
    groups = agent.requirements.with_prerequisites([*agent.opening, *agent.actions])
    columns, cells = layout.columns(groups), agent.cells.blank(X.shape[0])
    for column in columns:
        cells.values[:, column] = cells.convert(column, read_column(X, column))
    available = available_groups(cells, layout, chains, agent.keeps_nan)
    owners = layout.group_of_column()[columns]
    values = np.where(available[:, owners], cells.values[:, columns], np.nan)
    needs = np.eye(layout.n_groups, dtype=bool)
    for group, chain in chains.items():
        needs[group, chain] = True
    data = Rows(
        values=values.astype(float),
        labelled=np.isin(columns, list(cells.levels)),
        needs=needs[owners],
        available=available,
        policy_bought=bought[:, [group[0] for group in layout.groups]],
        amounts=amounts,
        layout=layout,
        budget=policy._limits().budget,
        max_purchases=policy.max_rounds or np.inf,
    )
    return data, columns, cells


def as_if_measured(policy: Any, X: Any, y: np.ndarray | None) -> Any:
    """Fill the gaps as ``fit`` did, or the tree would take the tests to be free."""
    layout, rng = policy._agent.layout, np.random.default_rng(0)
    priced = layout.columns(set(range(layout.n_groups)) - layout.fixed)
    if not any(missing_mask(read_column(X, column)).any() for column in priced):
        return X
    if y is None:
        raise ValueError(
            "X has gaps, and with missing='unmeasured' they are filled by way of the "
            "target. Give y too, or give rows without gaps."
        )
    data = copy.copy(policy)._training_set(X, y, None, None, {}, rng)
    cells = impute_unmeasured(data, np.arange(layout.n_groups), rng).cells
    return cells.table(cells.values, np.arange(layout.n_columns))
