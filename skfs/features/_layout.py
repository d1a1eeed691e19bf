"""Which columns go together, what they are called and what they cost."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..storage import record

Label = str | int | tuple[str | int, ...]


@record("shared cost")
class SharedCost(NamedTuple):
    """A charge paid once, with the first of ``groups``."""

    name: str
    amount: float
    groups: frozenset[int]


def within_budget(cost: Any, budget: Any) -> Any:
    """Compare, forgiving rounding alone: 0.1 + 0.2 fits a budget of 0.3."""
    return cost <= np.asarray(budget, dtype=float) * (1 + 1e-12)


@record("layout")
@dataclass(frozen=True, eq=False)
class FeatureLayout:
    """The columns of X as groups, numbered in the order of their lowest column.

    Fitted estimators keep one, so its fields are part of the stored format.

    Attributes
    ----------
    n_columns : int
    column_names : tuple of str or None
    groups : tuple of tuple of int
        Each group's column positions, in the order that the user gave.
    labels : tuple
        What results call each group: its name; for a lone column, its name or
        position; for an unnamed group, the tuple of those.
    requests : tuple
        What acquisition asks for each group by. As ``labels``, but an unnamed group
        goes by its position in ``feature_groups``, unless that could be mistaken
        for a lone column's position.
    costs : ndarray of shape (n_groups,)
        Without shared costs. One per column where the user gave none.
    shared_costs : tuple of SharedCost
    fixed : frozenset of int
    integer_names : tuple of int or None
        X's column names, if they are integers other than the columns' positions.
    """

    n_columns: int
    column_names: tuple[str, ...] | None
    groups: tuple[tuple[int, ...], ...]
    labels: tuple[Label, ...]
    requests: tuple[Label, ...]
    costs: np.ndarray
    shared_costs: tuple[SharedCost, ...] = ()
    fixed: frozenset[int] = frozenset()
    integer_names: tuple[int, ...] | None = None

    @property
    def column_labels(self) -> Sequence[str | int]:
        """What the user calls each column: its name, or else its position."""
        return self.column_names or self.integer_names or range(self.n_columns)

    @property
    def n_groups(self) -> int:
        return len(self.groups)

    def columns(self, groups: Iterable[int]) -> np.ndarray:
        """Give the positions of the columns of ``groups``, in X's order."""
        found = sorted(column for group in groups for column in self.groups[group])
        return np.array(found, dtype=np.intp)

    def group_of_column(self) -> np.ndarray:
        """Give each column's group: ``held[..., result]`` is a mask of columns."""
        owner = np.empty(self.n_columns, dtype=np.intp)
        for group, columns in enumerate(self.groups):
            owner[list(columns)] = group
        return owner

    def cost(self, groups: Iterable[int]) -> float:
        """Give the total cost of one set of groups."""
        held = np.zeros(self.n_groups, dtype=bool)
        held[list(groups)] = True
        return float(self.cost_of_masks(held))

    def cost_of_masks(self, held: np.ndarray) -> np.ndarray:
        """Give the total cost of each boolean row, of length ``n_groups``."""
        total = np.sum(np.broadcast_to(self.costs, held.shape), axis=-1, where=held)
        for shared in self.shared_costs:
            total = total + shared.amount * held[..., list(shared.groups)].any(axis=-1)
        return total
