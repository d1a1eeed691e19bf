"""What is known about rows part-way through their purchases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...features import FeatureLayout
from ...storage import record

GIVEN = -1  # in ``when``: the group came free at the start
DONE = -1  # in place of a group: there is nothing to request


@record("acquisition.States")
@dataclass
class States:
    """A batch of rows, each with some groups in hand.

    Attributes
    ----------
    rows : ndarray of shape (n,)
        Where each row's cells are.
    when : ndarray of shape (n, n_groups)
        1 for the first group bought, and so on; ``GIVEN``; 0 if it is not held.
    asked : ndarray of shape (n, n_groups)
        Held, or requested in vain.
    spent, budget : ndarray of shape (n,)
    belief : ndarray of shape (n, n_outputs)
        What the policy plans with, which need not be the reported answer.
    score : ndarray of shape (n,)
        The running continue score, which is held against the threshold.
    rounds : ndarray of shape (n,)
        Rounds of requests made so far.
    stop : ndarray of shape (n,)
        Why the row has stopped, as a ``Stop``; 0 while it goes on.
    """

    rows: np.ndarray
    when: np.ndarray
    asked: np.ndarray
    spent: np.ndarray
    budget: np.ndarray
    belief: np.ndarray
    score: np.ndarray
    rounds: np.ndarray
    stop: np.ndarray

    @classmethod
    def empty(
        cls, rows: np.ndarray, n_groups: int, prior: np.ndarray, budget: Any = np.inf
    ) -> "States":
        count = len(rows)
        return cls(
            rows=rows,
            when=np.zeros((count, n_groups), dtype=np.int16),
            asked=np.zeros((count, n_groups), dtype=bool),
            spent=np.zeros(count),
            budget=np.full(count, budget, dtype=float),
            belief=np.tile(prior, (count, 1)),
            score=np.full(count, np.inf),
            rounds=np.zeros(count, dtype=np.int16),
            stop=np.zeros(count, dtype=np.int8),
        )

    @classmethod
    def join(cls, batches: Sequence["States"]) -> "States":
        fields = zip(*(vars(batch).values() for batch in batches), strict=True)
        return cls(*map(np.concatenate, fields))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> "States":
        return States(*(field[which] for field in vars(self).values()))

    @property
    def held(self) -> np.ndarray:
        return self.when != 0

    def buy(self, which: np.ndarray, groups: Any, layout: FeatureLayout) -> None:
        """Record one purchase for each of the rows ``which``."""
        before = self.when[which]
        self.when[which, groups] = before.max(axis=1, initial=0) + 1
        self.asked[which, groups] = True
        if layout.shared_costs:
            self.spent[which] = layout.cost_of_masks(self.when[which] > 0)
        else:
            self.spent[which] += layout.costs[groups]


def purchase_order(when: np.ndarray) -> np.ndarray:
    """Give each row's groups in the order they came, padded with ``DONE``."""
    counts = (when != 0).sum(axis=1)
    order = np.argsort(np.where(when == 0, np.inf, when), axis=1, kind="stable")
    order = order[:, : counts.max(initial=0)]
    return np.where(np.arange(order.shape[1]) < counts[:, None], order, DONE)
