"""Which subsets a search may visit, and which may be its answer."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..evaluation import (
    Evaluator,
    Prerequisites,
    Subset,
    pack,
    unpack,
    with_each,
    without_each,
)
from ..evaluation.screening import Screen
from ..features import (
    FeatureLayout,
    cheapest_completion,
    cheapest_with_prerequisites,
    within_budget,
)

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
    layout, prerequisites : object
        The groups' columns and costs, and the rules of ``requires``. The methods allow
        for both.

    Examples
    --------
    >>> from skfs.search import Search
    >>> class OneStep(Search):
    ...     def run(self, evaluator, space):
    ...         return evaluator.best(space.neighbors(space.start))
    """

    layout: FeatureLayout
    n_groups: int
    fixed: Subset
    start: Subset
    min_size: int
    max_size: int
    own_size: bool
    direction: str
    budget: float
    screen: Screen | None = None
    prerequisites: Prerequisites = field(default_factory=Prerequisites)
    _evaluator: Evaluator | None = None

    def neighbors(self, subset: Iterable[int]) -> list[Subset]:
        """Give the subsets one move away in ``direction``, removals first."""
        return [
            *(self.removals(subset) if self.direction != "forward" else ()),
            *(self.additions(subset) if self.direction != "backward" else ()),
        ]

    def additions(self, subset: Iterable[int]) -> list[Subset]:
        """Give the subsets with one more group, in the order of that group.

        With a screen, only its shortlist of ``addable(subset)``. Under ``requires``
        the last may add a group together with its prerequisites.
        """
        return self.moves(Subset(subset), self.addable(subset))

    def removals(self, subset: Iterable[int]) -> list[Subset]:
        """Give the subsets with one group less, in the order of that group.

        With a screen, only its shortlist of ``removable(subset)``.
        """
        return self.moves(Subset(subset), self.removable(subset))

    def moves(self, subset: Subset, groups: list[int]) -> list[Subset]:
        """Do as ``additions`` or ``removals``, for some of their groups."""
        if self.screen is not None:
            groups = self.screen.shortlist(subset, groups)
        if groups and groups[0] in subset:
            return without_each(subset, groups)
        moves = with_each(subset, groups)
        if not self.prerequisites:
            return moves
        return self._worth_their_size(subset, map(self.prerequisites.completed, moves))

    def grown(self, subset: Iterable[int], group: int) -> Subset:
        """Give ``subset`` with ``group``, and the prerequisites that it lacks."""
        return self.prerequisites.completed(Subset(subset) | {group})

    def addable(self, subset: Iterable[int]) -> list[int]:
        """Give the groups that fit the budget, leaving enough for ``min_size``.

        Their prerequisites have to fit too.
        """
        subset, most = Subset(subset), max(self.max_size, len(self.start))
        if len(subset) >= most:
            return []
        held = self._mask(subset)
        if self.prerequisites:
            grown = {g: self.grown(subset, g) for g in np.flatnonzero(~held).tolist()}
            return [
                group
                for group, one in grown.items()
                if len(one) <= most and self.affords(one) and self._viable(one)
            ]
        if self.budget == math.inf:
            return np.flatnonzero(~held).tolist()
        layout, prices = self.layout, self._marginal_costs(held)
        fits = ~held & within_budget(layout.cost_of_masks(held) + prices, self.budget)
        groups = np.flatnonzero(fits).tolist()
        if len(subset) + 1 >= self.min_size:
            return groups
        rest = cheapest_completion(layout, held, ~held, self.min_size - 1)
        sure = ~rest & within_budget(layout.cost_of_masks(rest) + prices, self.budget)
        return [one for one in groups if sure[one] or self._viable(subset | {one})]

    def removable(self, subset: Iterable[int]) -> list[int]:
        """Give the groups that may leave, and without which an answer is left."""
        subset = Subset(subset)
        floor = self.min_size if self.direction == "backward" else 1
        groups = list(self.unneeded(subset)) if len(subset) > floor else []
        if self.budget == math.inf or not groups:
            return groups
        core = self._completion(self._mask(self.fixed), self._mask(subset))
        sure = ~core & (len(subset) > self.min_size and self._affords_mask(core))
        return [one for one in groups if sure[one] or self._viable(subset - {one})]

    def unneeded(self, subset: Subset) -> Subset:
        """Give the members that are not fixed, and that no other member requires."""
        return subset - self.fixed - self.prerequisites.needed_by(subset)

    def prices(self, subset: Iterable[int]) -> np.ndarray:
        """Give what each group would add to the cost of ``subset``, or save if in it.

        Shared costs count, and so do the prerequisites that ``subset`` lacks. A free
        group gets a tiny price, fit to divide by.
        """
        held, cost = self._mask(subset), self.layout.cost_of_masks
        prices = self._marginal_costs(held)
        if self.prerequisites:
            prices[~held] = cost(self._bundles[~held] | held) - cost(held)
        return np.maximum(prices, _PRICE_OF_FREE * (prices.max() or 1.0))

    def prices_matter(self) -> bool:
        """Tell whether the budget rules anything out, and groups differ in price."""
        layout = self.layout
        differ = bool(layout.shared_costs) or np.ptp(layout.costs) > 0
        return differ and not self.affords(range(self.n_groups))

    def toward(self, subset: Iterable[int]) -> list[Subset]:
        """Give the moves that bring a subset that is not allowed closer to being so."""
        subset = Subset(subset)
        moves = self.additions(subset) if len(subset) < self.min_size else []
        moves = moves or self.removals(subset)
        if not moves:  # no answer holds these groups, or can be cut from them
            moves = [subset - {group} for group in self.unneeded(subset)]
        return self.additions(()) if moves == [Subset()] else moves

    def allows(self, subset: Iterable[int]) -> bool:
        """Tell whether ``subset`` may be the answer."""
        subset = Subset(subset)
        sized = self.min_size <= len(subset) <= self.max_size
        return sized and self._is_whole(subset) and self.affords(subset)

    def admits(self, subset: Iterable[int]) -> bool:
        """Tell whether ``subset`` is worth a visit: an answer, or on the way to one."""
        subset = Subset(subset)
        floor = self.min_size if self.direction == "backward" else 1
        sized = floor <= len(subset) <= max(self.max_size, len(self.start))
        if not (sized and self._is_whole(subset)):
            return False
        return (self.affords(subset) or subset <= self.start) and self._viable(subset)

    def affords(self, subset: Iterable[int]) -> bool:
        """Tell whether ``subset`` is within the budget."""
        return self.budget == math.inf or self._affords_mask(self._mask(subset))

    def cheapest(self) -> Subset:
        """Give the cheapest subset of ``min_size`` groups."""
        everything = np.ones(self.n_groups, dtype=bool)
        mask = self._completion(self._mask(self.fixed), everything)
        return Subset(np.flatnonzero(mask))

    def _is_whole(self, subset: Subset) -> bool:
        return not self.fixed - subset and self.prerequisites.are_met(subset)

    def _worth_their_size(self, base: Subset, moves: Iterable[Subset]) -> list[Subset]:
        """Keep the moves that add one group, and a larger one that gains more a group.

        On its plain score, a useless interaction would win by bringing two strong main
        effects at once.
        """
        by_growth: dict[int, list[Subset]] = {1: []}
        for move in moves:
            by_growth.setdefault(len(move) - len(base), []).append(move)
        if len(by_growth) == 1 or self._evaluator is None:
            return [move for alike in by_growth.values() for move in alike]
        best = list(filter(None, map(self._evaluator.best, by_growth.values())))
        if not best:
            return by_growth[1]
        before, *scores = self._evaluator.scores([base, *best])
        if before == -math.inf:  # the worst move stands in for no move
            others = self._evaluator.scores([*by_growth[1], *best])
            before = others[others > -math.inf].min()
        gains = np.subtract(scores, before)
        leader = best[int(np.argmax(gains / [len(one - base) for one in best]))]
        return by_growth[1] + ([leader] if len(leader - base) > 1 else [])

    def _completion(
        self, held: np.ndarray, pool: np.ndarray, good_enough: float = 0.0
    ) -> np.ndarray:
        """Fill ``held`` up to ``min_size`` from ``pool``, as cheaply as can be."""
        layout, size = self.layout, self.min_size
        if self.prerequisites:
            return cheapest_with_prerequisites(layout, held, pool, size, self._bundles)
        return cheapest_completion(layout, held, pool, size, good_enough)

    @cached_property
    def _bundles(self) -> np.ndarray:
        return np.array([self._mask(self.grown((), g)) for g in range(self.n_groups)])

    def _marginal_costs(self, held: np.ndarray) -> np.ndarray:
        prices = self.layout.costs.astype(float)
        for shared in self.layout.shared_costs:
            members = np.array(list(shared.groups), dtype=np.intp)
            is_alone = held[members].sum() == held[members]
            prices[members] += shared.amount * is_alone
        return prices

    def _viable(self, subset: Subset) -> bool:
        """Tell whether only adding, or only removing, can lead to an answer."""
        if self.budget == math.inf:
            return True
        held, pool = self._mask(subset), np.ones(self.n_groups, dtype=bool)
        if len(subset) >= self.min_size:
            if self._affords_mask(held):
                return True
            held, pool = self._mask(self.fixed), held
        return self._affords_mask(self._completion(held, pool, self.budget))

    def _mask(self, subset: Iterable[int]) -> np.ndarray:
        return unpack(pack([Subset(subset).bits], self.n_groups)[0], self.n_groups)

    def _affords_mask(self, mask: np.ndarray) -> bool:
        return bool(within_budget(self.layout.cost_of_masks(mask), self.budget))
