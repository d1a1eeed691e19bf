"""The partial rows that masked models train on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..data import MAX_FOR_SALE, TrainingSet
from ..policy import States

# The share of masks from the policy's own states. With those alone a model learns to
# read the class off the mask, and fails once the policy or a price changes.
POLICY_SHARE = 2 / 3
# How often such a mask gains a group, as the policy weighs those that it passes over.
STRAY_SHARE = 0.3
# Noise on the ranks of the other masks' orders. The last makes an order random, so that
# a model also knows what to make of a group that a person adds, or that was dear.
SETTLED_NOISE, UNSETTLED_NOISE = (0, 0.5, 1.0, 10.0), (1.0, 2.0)


class Visited(NamedTuple):
    """Rows, drawn by weight and boost, and the groups that the policy gave them."""

    rows: np.ndarray
    held: np.ndarray


@dataclass(frozen=True)
class Masks:
    """A mix of states that the policy visits and of orders near the fixed one.

    Uniform masks would waste a model on subsets that nobody buys.

    Attributes
    ----------
    order : ndarray of int
        The groups that can be bought, best first.
    settled : bool
        Whether ``order`` is the fixed order itself, or only a guess at it.
    subsets : ndarray of bool
        Sets of groups that should have a model of their own.
    """

    data: TrainingSet
    order: np.ndarray
    settled: bool = False
    visited: Visited | None = None
    subsets: Any = ()

    @property
    def groups(self) -> np.ndarray:
        """The groups that the policy can hold: those for sale, and the opening ones."""
        return np.append(self.order, self.data.opening)

    @property
    def listed(self) -> np.ndarray:
        """Mark the groups that models read: all, unless a shortlist is for sale."""
        n_groups, opening = self.data.layout.n_groups, self.data.opening
        listed = np.full(n_groups, n_groups - len(opening) <= MAX_FOR_SALE)
        listed[self.groups] = True
        return listed

    def draw(
        self, rows: np.ndarray, count: int, rng: np.random.Generator, boost: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give ``count`` of ``rows``, by weight and boost, and what each holds."""
        data = self.data
        boost = data.boost if boost is None else boost
        drawn, held = self._from_policy(rows, count, boost, rng)
        others = data.draw(rows, count - len(drawn), rng, boost)
        drawn = np.concatenate([drawn, others])
        held = np.concatenate([held, self._near_order(len(others), rng)])
        held[:, data.opening] = True
        for group, chain in data.requirements.chains.items():
            held[:, chain] |= held[:, [group]]
        shuffled = rng.permutation(count)
        return drawn[shuffled], (held & data.answered[drawn])[shuffled]

    def states(self, rows: np.ndarray, held: np.ndarray) -> States:
        """Give drawn rows as states that have asked for these groups."""
        states = States.empty(rows, held.shape[-1], self.data.task.prior)
        states.when[:], states.asked[:] = held & self.data.available[rows], held
        return states

    def _from_policy(
        self, rows: np.ndarray, count: int, boost: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        data, visited = self.data, self.visited
        if visited is None or not (own := np.isin(visited.rows, rows)).any():
            return rows[:0], data.available[:0]
        # The policy stays longer with some rows. Drawing by class keeps the classes'
        # shares, and within a class its states are used evenly.
        wanted = data.draw(rows, int(POLICY_SHARE * count), rng, boost)
        codes = np.where(own, data.codes[visited.rows], -1)
        picked = np.concatenate(
            [rows[:0]]
            + [
                np.resize(rng.permutation(np.flatnonzero(codes == code)), size)
                for code, size in enumerate(np.bincount(data.codes[wanted]))
                if (codes == code).any()
            ]
        )
        held = visited.held[picked]
        strays = np.flatnonzero(rng.random(len(picked)) < STRAY_SHARE)
        places = (len(self.order) * rng.random(len(strays)) ** 2).astype(int)
        held[strays, self.order[places]] = True
        return visited.rows[picked], held

    def _near_order(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Take prefixes, of log-uniform sizes, of the order with noise in its ranks."""
        n_actions = len(self.order)
        held = np.zeros((count, self.data.layout.n_groups), dtype=bool)
        if not n_actions or not count:
            return held
        # Sorting is slow, so a pool of orders serves all rows.
        pool = min(count, 4000)
        noise = rng.choice(
            SETTLED_NOISE if self.settled else UNSETTLED_NOISE, (pool, 1)
        )
        keys = np.log(np.arange(n_actions) + 2.0)
        keys = keys - noise * rng.gumbel(size=(pool, n_actions))
        places = keys.argsort(axis=1).argsort(axis=1).astype(np.int16)
        alone = bool(len(self.data.opening))  # a row may then buy nothing at all
        sizes = ((n_actions + 1.5 + alone) ** rng.random(count)).astype(int) - alone
        held[:, self.order] = places[rng.integers(pool, size=count)] < sizes[:, None]
        return held


def distinct_rows(masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Do as ``np.unique`` along rows with counts, less any empty row, and sooner."""
    masks = masks[masks.any(axis=1)]
    packed = np.ascontiguousarray(np.packbits(masks, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return masks[first], counts
