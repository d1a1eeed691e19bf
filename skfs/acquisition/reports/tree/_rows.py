"""The rows that a tree is fitted to, and the nodes that they fall into."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ....features import FeatureLayout, within_budget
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
        costs, n_purchases = (
            self.layout.cost_of_masks(after),
            after @ np.sign(self.prices),
        )
        allowed = within_budget(costs, self.budget) & (
            n_purchases <= self.max_purchases
        )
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
