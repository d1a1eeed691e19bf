"""What a path is, and how to follow one within the sizes, the budget and the rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...evaluation import Subset
from .._space import SearchSpace

PRICE_POWERS = (0.0, 0.5, 1.0)  # paths go by gain / price ** power
_MOST_SHARED = 4  # shared costs, the largest, that get a path of their own


class Path(NamedTuple):
    """Groups, the first to be taken first, and where the path itself would stop."""

    order: Sequence[int]
    end: Subset | None = None


class Pricing(NamedTuple):
    """How a greedy path weighs gain against price."""

    power: float  # it adds by gain / price ** power
    first: Subset  # the groups that its first step may add
    pool: Subset  # and its later steps

    def choices(self, space: SearchSpace, current: Subset) -> list[int]:
        """Give the groups that the step from ``current`` may add."""
        allowed = set(self.first if current == space.start else self.pool)
        return [group for group in space.addable(current) if group in allowed]


def growing(space: SearchSpace) -> tuple[SearchSpace, Subset]:
    """Give the space as a forward path sees it, and the groups that it may add."""
    backward = space.direction == "backward"
    everything = Subset(range(space.n_groups))
    start, pool = (space.fixed, space.start) if backward else (space.start, everything)
    return replace(space, direction="forward", start=start, screen=None), pool


def pricings(space: SearchSpace, pool: Subset) -> list[Pricing]:
    """Give the ways to go: by gain alone and, if prices matter, by gain per price."""
    if not space.prices_matter():
        return [Pricing(0.0, pool, pool)]
    # A shared cost can be too much for any one group, and a bargain for them all.
    shared = sorted(space.layout.shared_costs, key=lambda one: -one.amount)
    return [
        *(Pricing(power, pool, pool) for power in PRICE_POWERS),
        *(Pricing(1.0, pool & one.groups, pool) for one in shared[:_MOST_SHARED]),
    ]


def steps(space: SearchSpace, order: Sequence[int], size: int) -> Iterator[Subset]:
    """Add groups in this order up to ``size``, passing over those that do not fit."""
    current = space.start
    while len(current) < size:
        addable = set(space.addable(current))
        grown = (space.grown(current, group) for group in order if group in addable)
        step = next((one for one in grown if len(one) <= size), None)
        if step is None:
            return
        yield (current := step)


def take(space: SearchSpace, order: Sequence[int], size: int) -> Subset:
    """Give the last of ``steps``."""
    start = space.start
    new = [group for group in order[: size + len(start)] if group not in start]
    if space.allows(simple := start | new[: max(size - len(start), 0)]):
        return simple
    return [start, *steps(space, order, size)][-1]
