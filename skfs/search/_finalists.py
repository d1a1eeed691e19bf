"""Whole subsets that compete with a search's own answer.

A greedy path misses features that help only together, and under a budget it spends
everything on the first dear feature that gains most. Other paths make up for that.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..evaluation import Evaluator, Subset, with_each
from ..evaluation.screening import Screen
from ._base import Search, walk_to_answer
from ._space import SearchSpace

PRICE_POWERS = (0.0, 0.5, 1.0)  # paths go by gain / price ** power
_PATIENCE = 3  # steps without a gain that end a path whose size is open
_LEAST_GAIN = 0.001  # of the stand-in's loss without features
_N_EXTRA = 4  # groups that each ranking by importance adds to a path before pruning
_MOST_SHARED = 4  # shared costs, the largest, that get a path of their own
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


class _Path(NamedTuple):
    """How a greedy path goes."""

    power: float  # it adds by gain / price ** power
    first: Subset  # the groups that its first step may add
    pool: Subset  # and its later steps

    def choices(self, space: SearchSpace, current: Subset) -> list[int]:
        """Give the groups that the step from ``current`` may add."""
        allowed = set(self.first if current == space.start else self.pool)
        return [group for group in space.addable(current) if group in allowed]


def finalists(evaluator: Evaluator, space: SearchSpace) -> list[Subset]:
    """Give answers found by other ways; none if there is no screen and no budget."""
    backward = space.direction == "backward"
    everything = Subset(range(space.n_groups))
    start, pool = (space.fixed, space.start) if backward else (space.start, everything)
    growing = replace(space, direction="forward", start=start, screen=None)
    paths = [_Path(0.0, pool, pool)]
    if space.prices_matter():
        paths = [_Path(power, pool, pool) for power in PRICE_POWERS]
        # A shared cost can be too much for any one group, and a bargain for them all.
        shared = sorted(space._layout.shared_costs, key=lambda one: -one.amount)
        paths += [_Path(1.0, pool & one.groups, pool) for one in shared[:_MOST_SHARED]]
    if space.screen is not None:
        found = _StandInPaths(space.screen, growing, pool).finalists(paths)
    else:  # the search itself has gone by gain alone
        found = [_priced_path(evaluator, growing, path) for path in paths[1:]]
    return list(dict.fromkeys(filter(space.allows, found)))


def _priced_path(evaluator: Evaluator, space: SearchSpace, path: _Path) -> Subset:
    """Add by the estimator's own gain per price; give the best answer on the way."""
    current, best, stale = space.start, None, 0
    while stale < _PATIENCE:
        groups = np.array(path.choices(space, current), dtype=np.intp)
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
        worth = gains / np.array([price for _, price in front]) ** path.power
        worth[gains <= max(evaluator.tol, 0)] = -math.inf
        current = front[int(worth.argmax())][0]
        if space.allows(current):
            stale += 1
            if is_better(evaluator, space, current, best):
                best, stale = current, 0
    return best or current


class _StandInPaths:
    """Paths on which the stand-in takes every step, so that nothing is fitted."""

    def __init__(self, screen: Screen, space: SearchSpace, pool: Subset) -> None:
        self._screen = screen
        self._space = space
        self._pool = pool
        self._least_gain = _LEAST_GAIN * screen.loss(Subset())

    def finalists(self, paths: list[_Path]) -> list[Subset]:
        """Give the ends of greedy paths, the best pruned, and importance's choices."""
        space, screen = self._space, self._screen
        found = [self._grown(space.start, path) for path in paths]
        ends = [end for end in zip(found, paths, strict=True) if space.allows(end[0])]
        if not ends or not paths[0].choices(space, space.start):
            return found
        best, path = min(ends, key=lambda end: screen.loss(end[0]))
        priced = len(paths) > 1
        rankings = [self._ranked(one, priced) for one in screen.importances()]
        widened = best
        for ranking in rankings:
            widened |= [group for group in ranking if group not in best][:_N_EXTRA]
        pruned = self._pruned(widened, priced)
        found.append(self._grown(pruned, path) if priced else pruned)
        size = space.max_size if priced else len(pruned)
        found += [self._filled(ranking, size) for ranking in rankings]
        if screen.scarce and not priced:
            # The greedy path would win by fitting noise, and then lose on new rows.
            del found[0]
        if len(set(found)) < _LEAST_FINALISTS and pruned != space.start:
            parent = screen.best_flip(pruned, list(pruned - space.start))
            groups = paths[0].choices(space, parent)
            found += with_each(
                parent, screen.shortlist(parent, groups, _LEAST_FINALISTS)
            )
        return found

    def _grown(self, current: Subset, path: _Path) -> Subset:
        """Add by gain per price until the size is reached, or the gains end."""
        space, best, stale = self._space, current, 0
        while stale < _PATIENCE and (groups := path.choices(space, current)):
            prices = space.prices(current) ** path.power
            current = self._screen.best_flip(current, groups, prices)
            stale += 1
            if not space.allows(best) or self._gains(current, best):
                best, stale = current, 0
        return best

    def _pruned(self, current: Subset, priced: bool) -> Subset:
        """Remove by least loss per price: as far as needed, and on while it is free."""
        space = self._space
        while len(current) > max(space.min_size, len(space.start)):
            prices = space.prices(current) if priced else None
            smaller = self._screen.best_flip(
                current, list(current - space.start), prices
            )
            if space.allows(current) and self._gains(current, smaller):
                break
            current = smaller
        return current

    def _gains(self, larger: Subset, smaller: Subset) -> bool:
        loss = self._screen.loss
        return loss(larger) < loss(smaller) - self._least_gain

    def _ranked(self, importances: np.ndarray, priced: bool) -> list[int]:
        worth = importances / (self._space.prices(self._space.start) if priced else 1)
        order, pool = np.argsort(-worth, kind="stable").tolist(), set(self._pool)
        return [group for group in order if group in pool]

    def _filled(self, ranking: list[int], size: int) -> Subset:
        """Take groups in this order, as far as size and budget go."""
        current = self._space.start
        while len(current) < size and (addable := set(self._space.addable(current))):
            if not (step := [group for group in ranking if group in addable][:1]):
                break
            current |= step
        return current
