"""Paths on which the stand-in takes every step."""

import numpy as np

from ...evaluation import Subset
from ...evaluation.screening import Screen
from .._space import SearchSpace
from ._path import Path, Pricing, pricings, take

PATIENCE = 3  # steps without a gain that end a path whose size is open
_LEAST_GAIN = 0.001  # of the stand-in's loss without features
_N_EXTRA = 4  # groups that each ranking by importance adds to a path before pruning
_RANKINGS = ("importance", "stand-in's importance")  # the estimator's own comes first


def stand_in_paths(screen: Screen, space: SearchSpace, pool: Subset) -> dict[str, Path]:
    """Give paths by importance, by pruning and by greed, the steadiest first.

    The pruned path takes the best greedy end, adds the most important groups, and
    removes again. So it finds features that help only together.
    """
    walker, ways = _Walker(screen, space), pricings(space, pool)
    priced, members = len(ways) > 1, set(pool)
    prices = space.prices(space.start) if priced else 1
    rankings = [
        [g for g in np.argsort(-one / prices, kind="stable").tolist() if g in members]
        for one in screen.importances()
    ]
    greedy = [walker.grown(space.start, way) for way in ways]
    ends = [(end, way) for (_, end), way in zip(greedy, ways, strict=True)]
    best, way = min(
        ends, key=lambda one: (not space.allows(one[0]), screen.loss(one[0]))
    )
    for ranking in rankings:
        best |= [group for group in ranking if group not in best][:_N_EXTRA]
    pruned = walker.pruned(space.prerequisites.completed(best), priced)
    size = space.max_size if priced else len(pruned)
    pruned = walker.grown(pruned, way)[1] if priced else pruned

    def continued(first: list[int]) -> list[int]:
        return list(dict.fromkeys([*first, *rankings[-1]]))

    paths = {
        name: Path(ranking, take(space, ranking, size))
        for name, ranking in zip(_RANKINGS, reversed(rankings), strict=False)
    }
    paths["pruned"] = Path(continued(screen.by_importance(pruned)), pruned)
    # On few rows a greedy path would win by fitting noise, and then lose on new ones.
    if priced or not screen.scarce:
        for number, (order, end) in enumerate(greedy):
            paths[f"greedy {number}"] = Path(continued(order), end)
    return paths


class _Walker:
    """Adds and removes groups by the stand-in's loss."""

    def __init__(self, screen: Screen, space: SearchSpace) -> None:
        self._screen = screen
        self._space = space
        self._least_gain = _LEAST_GAIN * screen.loss(Subset())

    def grown(self, current: Subset, way: Pricing) -> tuple[list[int], Subset]:
        """Add until the size or the gains end; give the order, and the best subset."""
        space, best, stale = self._space, current, 0
        order: list[int] = []
        while stale < PATIENCE and (groups := way.choices(space, current)):
            prices = space.prices(current) ** way.power
            order += self._screen.best_flip(current, groups, prices) - current
            current = space.grown(current, order[-1])
            stale += 1
            if not space.allows(best) or self._gains(current, best):
                best, stale = current, 0
        return order, best

    def pruned(self, current: Subset, priced: bool) -> Subset:
        """Remove by least loss per price: as far as needed, and on while it is free."""
        space = self._space
        while len(current) > max(space.min_size, len(space.start)):
            prices = space.prices(current) if priced else None
            groups = list(space.unneeded(current) - space.start)
            smaller = self._screen.best_flip(current, groups, prices)
            if space.allows(current) and self._gains(current, smaller):
                break
            current = smaller
        return current

    def _gains(self, larger: Subset, smaller: Subset) -> bool:
        loss = self._screen.loss
        return loss(larger) < loss(smaller) - self._least_gain
