"""Which subsets a search may visit, and which may be its answer."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..evaluation import Subset, pack, unpack, with_each, without_each
from ..evaluation.screening import Screen
from ..features import FeatureLayout, within_budget
from ..features._cheapest import cheapest_completion

_PRICE_OF_FREE = 1e-6  # as a share of the highest price


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """The subsets open to a search. A selector makes it.

    Attributes
    ----------
    n_groups : int
        Groups are numbered from 0 up to this.
    fixed : Subset
        The groups that every subset holds.
    start : Subset
        Where to begin. It may be empty, or too large or costly to be an answer.
    min_size, max_size : int
        The sizes that an answer may have, fixed groups included.
    own_size : bool
        True for ``n_features_to_select="auto"``: the search's answer stands. Otherwise
        the winner is picked from all that was scored, so a search should cover the
        sizes from ``min_size`` to ``max_size``.
    direction : {"forward", "backward", "both"}
    budget : float
        The most that an answer may cost.
    screen : object or None
        What shortlists the moves, if the selector screens. To get every move, use
        ``dataclasses.replace(space, screen=None)``.

    Examples
    --------
    >>> from skfs.search import Search
    >>> class OneStep(Search):
    ...     def run(self, evaluator, space):
    ...         return evaluator.best(space.neighbors(space.start))
    """

    _layout: FeatureLayout
    n_groups: int
    fixed: Subset
    start: Subset
    min_size: int
    max_size: int
    own_size: bool
    direction: str
    budget: float
    screen: Screen | None = None

    def neighbors(self, subset: Iterable[int]) -> list[Subset]:
        """Give the subsets one move away in ``direction``, removals first."""
        return [
            *(self.removals(subset) if self.direction != "forward" else ()),
            *(self.additions(subset) if self.direction != "backward" else ()),
        ]

    def additions(self, subset: Iterable[int]) -> list[Subset]:
        """Give the subsets with one more group, in the order of that group.

        With a screen, only its shortlist of ``addable(subset)``.
        """
        return self._flipped(Subset(subset), self.addable(subset))

    def removals(self, subset: Iterable[int]) -> list[Subset]:
        """Give the subsets with one group less, in the order of that group.

        With a screen, only its shortlist of ``removable(subset)``.
        """
        return self._flipped(Subset(subset), self.removable(subset))

    def addable(self, subset: Iterable[int]) -> list[int]:
        """Give the groups that fit the budget, leaving enough for ``min_size``."""
        subset = Subset(subset)
        if len(subset) >= max(self.max_size, len(self.start)):
            return []
        held = self._mask(subset)
        if self.budget == math.inf:
            return np.flatnonzero(~held).tolist()
        layout, prices = self._layout, self._marginal_costs(held)
        fits = ~held & within_budget(layout.cost_of_masks(held) + prices, self.budget)
        groups = np.flatnonzero(fits).tolist()
        if len(subset) + 1 >= self.min_size:
            return groups
        rest = cheapest_completion(layout, held, ~held, self.min_size - 1)
        sure = ~rest & within_budget(layout.cost_of_masks(rest) + prices, self.budget)
        return [one for one in groups if sure[one] or self._viable(subset | {one})]

    def removable(self, subset: Iterable[int]) -> list[int]:
        """Give the groups that are not fixed, and without which an answer is left."""
        subset = Subset(subset)
        floor = self.min_size if self.direction == "backward" else 1
        groups = list(subset - self.fixed) if len(subset) > floor else []
        if self.budget == math.inf or not groups:
            return groups
        core = cheapest_completion(
            self._layout, self._mask(self.fixed), self._mask(subset), self.min_size
        )
        sure = ~core & (len(subset) > self.min_size and self._affords_mask(core))
        return [one for one in groups if sure[one] or self._viable(subset - {one})]

    def prices(self, subset: Iterable[int]) -> np.ndarray:
        """Give what each group would add to the cost of ``subset``, or save if in it.

        Shared costs count. A free group gets a tiny price, fit to divide by.
        """
        prices = self._marginal_costs(self._mask(subset))
        return np.maximum(prices, _PRICE_OF_FREE * (prices.max() or 1.0))

    def prices_matter(self) -> bool:
        """Tell whether the budget rules anything out, and groups differ in price."""
        layout = self._layout
        differ = bool(layout.shared_costs) or np.ptp(layout.costs) > 0
        return differ and not self.affords(range(self.n_groups))

    def toward(self, subset: Iterable[int]) -> list[Subset]:
        """Give the moves that bring a subset that is not allowed closer to being so."""
        subset = Subset(subset)
        moves = self.additions(subset) if len(subset) < self.min_size else []
        moves = moves or self.removals(subset)
        if not moves:  # no answer holds these groups, or can be cut from them
            moves = [subset - {group} for group in subset - self.fixed]
        return self.additions(()) if moves == [Subset()] else moves

    def allows(self, subset: Iterable[int]) -> bool:
        """Tell whether ``subset`` may be the answer."""
        subset = Subset(subset)
        sized = self.min_size <= len(subset) <= self.max_size
        return sized and not self.fixed - subset and self.affords(subset)

    def admits(self, subset: Iterable[int]) -> bool:
        """Tell whether ``subset`` is worth a visit: an answer, or on the way to one."""
        subset = Subset(subset)
        floor = self.min_size if self.direction == "backward" else 1
        sized = floor <= len(subset) <= max(self.max_size, len(self.start))
        if not sized or self.fixed - subset:
            return False
        if self.budget == math.inf:
            return True
        return (self.affords(subset) or subset <= self.start) and self._viable(subset)

    def affords(self, subset: Iterable[int]) -> bool:
        """Tell whether ``subset`` is within the budget."""
        return self.budget == math.inf or self._affords_mask(self._mask(subset))

    def cheapest(self) -> Subset:
        """Give the cheapest subset of ``min_size`` groups."""
        everything = np.ones(self.n_groups, dtype=bool)
        held = self._mask(self.fixed)
        mask = cheapest_completion(self._layout, held, everything, self.min_size)
        return Subset(np.flatnonzero(mask))

    def _flipped(self, subset: Subset, groups: list[int]) -> list[Subset]:
        if self.screen is not None:
            groups = self.screen.shortlist(subset, groups)
        inside = bool(groups) and groups[0] in subset
        return (without_each if inside else with_each)(subset, groups)

    def _marginal_costs(self, held: np.ndarray) -> np.ndarray:
        prices = self._layout.costs.astype(float)
        for shared in self._layout.shared_costs:
            members = np.array(list(shared.groups), dtype=np.intp)
            is_alone = held[members].sum() == held[members]
            prices[members] += shared.amount * is_alone
        return prices

    def _viable(self, subset: Subset) -> bool:
        """Tell whether only adding, or only removing, can lead to an answer."""
        held, pool = self._mask(subset), np.ones(self.n_groups, dtype=bool)
        if len(subset) >= self.min_size:
            if self._affords_mask(held):
                return True
            held, pool = self._mask(self.fixed), held
        return self._affords_mask(
            cheapest_completion(self._layout, held, pool, self.min_size, self.budget)
        )

    def _mask(self, subset: Iterable[int]) -> np.ndarray:
        return unpack(pack([Subset(subset).bits], self.n_groups)[0], self.n_groups)

    def _affords_mask(self, mask: np.ndarray) -> bool:
        return bool(within_budget(self._layout.cost_of_masks(mask), self.budget))
