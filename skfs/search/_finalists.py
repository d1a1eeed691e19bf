"""The ends of other paths, which compete with a search's own answer."""

import math
from collections.abc import Iterable

import numpy as np

from ..evaluation import Evaluator, Subset, with_each
from ._base import Search, walk_to_answer
from ._space import SearchSpace
from .paths import PRICE_POWERS, growing, pricings, stand_in_paths
from .paths._path import Pricing
from .paths._stand_in import PATIENCE

__all__ = ["PRICE_POWERS", "WithFinalists", "finalists", "is_better"]

_LEAST_FINALISTS = 3  # so that the estimator has a choice even where all paths agree


class WithFinalists(Search):
    """Run a search, and let the finalists compete with its answer."""

    def __init__(self, search: Search) -> None:
        self.search = search

    def needs(self) -> set[str]:
        return self.search.needs()

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Iterable[int] | None:
        found = self.search.run(evaluator, space)
        best = evaluator.best(finalists(evaluator, space))
        if best is None or found is None:
            return found
        answer = walk_to_answer(evaluator, space, Subset(found))
        if not is_better(evaluator, space, best, answer):
            return answer
        evaluator.move_to(best)
        return best


def is_better(
    evaluator: Evaluator, space: SearchSpace, new: Subset, old: Subset | None
) -> bool:
    """Compare answers; if the search picks the size, each group must earn ``tol``."""
    if old is None or not space.allows(old):
        return True
    growth = len(new) - len(old) if space.own_size else 0
    if growth < 0:
        return evaluator.improves(new, old)
    return evaluator.beats(new, old, growth * abs(evaluator.tol))


def finalists(evaluator: Evaluator, space: SearchSpace) -> list[Subset]:
    """Give answers found by other ways; none if there is no screen and no budget."""
    screen, (space, pool) = space.screen, growing(space)
    by_gain, *by_price = pricings(space, pool)
    if screen is None:  # the search itself has gone by gain alone
        found = [_priced_path(evaluator, space, way) for way in by_price]
    elif by_gain.choices(space, space.start):
        paths = stand_in_paths(screen, space, pool)
        found = [path.end or space.start for path in reversed(paths.values())]
        pruned = paths["pruned"].end or space.start
        spare = list(space.unneeded(pruned) - space.start)
        if spare and len(set(found)) < _LEAST_FINALISTS:
            parent = screen.best_flip(pruned, spare)
            groups = by_gain.choices(space, parent)
            shortlist = screen.shortlist(parent, groups, _LEAST_FINALISTS)
            found += [space.grown(parent, group) for group in shortlist]
    else:
        found = [space.start]
    return list(dict.fromkeys(filter(space.allows, found)))


def _priced_path(evaluator: Evaluator, space: SearchSpace, way: Pricing) -> Subset:
    """Add by the estimator's own gain per price; give the best answer on the way."""
    current, best, stale = space.start, None, 0
    while stale < PATIENCE:
        groups = np.array(way.choices(space, current), dtype=np.intp)
        prices = space.prices(current)[groups]
        # Only a move that beats all cheaper ones can have the best ratio.
        front = []
        while step := evaluator.best(with_each(current, groups)):
            price = prices[np.isin(groups, list(step - current))].max()
            front.append((step, price))
            groups, prices = groups[prices < price], prices[prices < price]
        if not front:
            break
        base, *scores = evaluator.scores([current, *(step for step, _ in front)])
        gains = np.subtract(scores, base if base > -math.inf else min(scores))
        # Gains within `tol` are noise, which a tiny price must not blow up.
        worth = gains / np.array([price for _, price in front]) ** way.power
        worth[gains <= max(evaluator.tol, 0)] = -math.inf
        current = front[int(worth.argmax())][0]
        if space.allows(current):
            stale += 1
            if is_better(evaluator, space, current, best):
                best, stale = current, 0
    return best or current
