"""The partial rows that a masked model trains on."""

from dataclasses import dataclass

import numpy as np

from ._states import States
from ._training_set import TrainingSet

POLICY_SHARE = 0.6


@dataclass
class Masks:
    """A mix of states that the policy visits and of orders near the starting one.

    Uniform masks waste a model on subsets that nobody buys. The policy's masks
    alone let it read the class off the mask, and fail once the policy changes.

    Attributes
    ----------
    order : ndarray of int
        The groups that can be bought, best first.
    settled : bool
        Whether ``order`` is the fixed order itself, or only a guess at it.
    """

    data: TrainingSet
    order: np.ndarray
    settled: bool = False
    visited: States | None = None

    def draw(
        self, rows: np.ndarray, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give ``count`` of ``rows``, drawn by weight, and the groups each holds."""
        drawn, held = self._from_policy(rows, int(POLICY_SHARE * count), rng)
        others = self.data.draw(rows, count - len(drawn), rng)
        drawn = np.concatenate([drawn, others])
        held = np.concatenate([held, self._near_order(len(others), rng)])
        held[:, self.data.opening] = True
        shuffled = rng.permutation(count)
        return drawn[shuffled], (held & self.data.available[drawn])[shuffled]

    def _from_policy(
        self, rows: np.ndarray, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        visited = self.visited
        if visited is None or not (own := np.isin(visited.rows, rows)).any():
            return rows[:0], self.data.available[:0]
        picked = np.resize(rng.permutation(np.flatnonzero(own)), count)
        held = visited.when[picked] != 0
        # One more group, since the policy weighs purchases that it does not make.
        strays = np.flatnonzero(rng.random(count) < 0.3)
        places = (len(self.order) * rng.random(len(strays)) ** 2).astype(int)
        held[strays, self.order[places]] = True
        return visited.rows[picked], held

    def _near_order(self, count: int, rng: np.random.Generator) -> np.ndarray:
        n_actions = len(self.order)
        held = np.zeros((count, self.data.layout.n_groups), dtype=bool)
        if not n_actions:
            return held
        noise = rng.choice([0, 0.5, 1.0] if self.settled else [1.0, 2.0], (count, 1))
        keys = np.log(np.arange(n_actions) + 2.0)
        keys = keys - noise * rng.gumbel(size=(count, n_actions))
        sizes = ((n_actions + 1.5) ** rng.random(count)).astype(int)
        last = np.sort(keys, axis=1)[np.arange(count), np.minimum(sizes, n_actions) - 1]
        held[:, self.order] = keys <= last[:, None]
        return held
