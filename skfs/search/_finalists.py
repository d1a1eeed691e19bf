"""Whole subsets that compete with a search's own answer.

A greedy path misses features that help only together, and under a budget it spends
everything on the first dear feature that gains most. Other paths make up for that.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..evaluation import Evaluator, Subset
from ._base import Search, walk_to_answer
from ._space import SearchSpace

PRICE_POWERS = (0.0, 0.5, 1.0)  # paths go by gain / price ** power
_PATIENCE = 3  # steps without a gain that end a path whose size is open
_LEAST_GAIN = 0.001  # of the stand-in's loss without features
_N_EXTRA = 5  # important groups added to a path before it is pruned back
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
    backward = space.direction == "backward"
    everything = Subset(range(space.n_groups))
    start, pool = (space.fixed, space.start) if backward else (space.start, everything)
    growing = replace(space, direction="forward", start=start, screen=None)
    powers = PRICE_POWERS if space.prices_matter() else (0.0,)
    if space.screen is not None:
        found = _StandInPaths(space, growing, pool).finalists(powers)
    else:  # the search itself has gone by gain alone
        found = [_priced_path(evaluator, growing, pool, power) for power in powers[1:]]
    return list(dict.fromkeys(filter(space.allows, found)))


def _priced_path(
    evaluator: Evaluator, space: SearchSpace, pool: Subset, power: float
) -> Subset:
    """Add by the estimator's own gain per price; give the best answer on the way."""
    current, best, stale = space.start, None, 0
    while stale < _PATIENCE:
        groups = np.array([one for one in space.addable(current) if one in pool], int)
        prices = space.prices(current)[groups]
        # Only a move that beats all cheaper ones can have the best ratio.
        front = []
        while step := evaluator.best([current | {group} for group in groups]):
            price = prices[groups == next(iter(step - current))].item()
            front.append((step, price))
            groups, prices = groups[prices < price], prices[prices < price]
        if not front:
            break
        base, *scores = evaluator.scores([current, *(step for step, _ in front)])
        gains = np.subtract(scores, base if base > -math.inf else min(scores))
        # Gains within `tol` are noise, which a tiny price must not blow up.
        worth = gains / np.array([price for _, price in front]) ** power
        worth[gains <= max(evaluator.tol, 0)] = -math.inf
        current = front[int(worth.argmax())][0]
        if space.allows(current):
            stale += 1
            if is_better(evaluator, space, current, best):
                best, stale = current, 0
    return best or current


class _StandInPaths:
    """Paths on which the stand-in takes every step, so that nothing is fitted."""

    def __init__(self, space: SearchSpace, growing: SearchSpace, pool: Subset) -> None:
        assert space.screen is not None
        self._screen = space.screen
        self._space = growing
        self._pool = pool

    def finalists(self, powers: tuple[float, ...]) -> list[Subset]:
        """Give the ends of greedy paths, the best pruned, and importance's choices."""
        space, screen = self._space, self._screen
        found = [self._grown(space.start, power) for power in powers]
        best, power = min(
            zip(found, powers, strict=True), key=lambda pair: screen.loss(pair[0])
        )
        if not space.allows(best) or best == space.start:
            return found
        priced = space.prices_matter()
        size = space.max_size if priced else len(best)
        rankings = [
            self._ranked(importances, priced) for importances in screen.importances()
        ]
        extra = [group for group in rankings[0] if group not in best][:_N_EXTRA]
        pruned = self._pruned(best | extra, size, priced)
        found.append(self._grown(pruned, power) if priced else pruned)
        found += [self._filled(ranking, size) for ranking in rankings]
        if len(set(found)) < _LEAST_FINALISTS:
            parent = best - screen.ranked(best, list(best - space.start))[:1]
            others = screen.shortlist(parent, self._addable(parent), _LEAST_FINALISTS)
            found += [parent | {group} for group in others]
        return found

    def _addable(self, subset: Subset) -> list[int]:
        return [group for group in self._space.addable(subset) if group in self._pool]

    def _grown(self, current: Subset, power: float) -> Subset:
        """Add by gain per price until the size is reached, or the gains end."""
        space, screen = self._space, self._screen
        best, stale, least = current, 0, _LEAST_GAIN * screen.loss(Subset())
        while stale < _PATIENCE and (groups := self._addable(current)):
            prices = space.prices(current) ** power
            current |= screen.ranked(current, groups, prices)[:1]
            stale += 1
            if (
                not space.allows(best)
                or screen.loss(current) < screen.loss(best) - least
            ):
                best, stale = current, 0
        return best

    def _pruned(self, current: Subset, size: int, priced: bool) -> Subset:
        """Remove by least loss per price until the subset is small and cheap enough."""
        space = self._space
        while len(current) > size or not space.affords(current):
            prices = space.prices(current) if priced else None
            groups = list(current - space.start)
            current -= self._screen.ranked(current, groups, prices)[:1]
        return current

    def _ranked(self, importances: np.ndarray, priced: bool) -> list[int]:
        worth = importances / (self._space.prices(self._space.start) if priced else 1)
        order = np.argsort(-worth, kind="stable").tolist()
        return [group for group in order if group in self._pool]

    def _filled(self, ranking: list[int], size: int) -> Subset:
        """Take groups in this order, as far as size and budget go."""
        current = self._space.start
        while len(current) < size and (addable := set(self._addable(current))):
            current |= {next(group for group in ranking if group in addable)}
        return current
