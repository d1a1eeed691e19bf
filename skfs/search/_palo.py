"""Greiner's PALO: hill climbing to a probable local optimum."""

import math
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ..evaluation import Evaluator, Samples, Subset, key_of
from ._base import Search
from ._space import SearchSpace


class Palo(Search):
    """Move to a neighbour as soon as Hoeffding's bound shows that it is better.

    The climb ends once the bound shows that no neighbour gains more than ``tol``.
    Where the samples run out first, as they mostly do, the full means decide.

    Parameters
    ----------
    random_state : int, RandomState or None, default=None
        Draws the order of the folds. None takes the selector's.

    Examples
    --------
    >>> from skfs.search import Palo
    >>> Palo(random_state=0)
    Palo(random_state=0)
    """

    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def needs(self) -> set[str]:
        return {"finalists"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        samples, rng = evaluator.samples(), check_random_state(self.random_state)
        current, visited = space.start, {key_of(space.start)}
        while True:
            moves = [
                one for one in space.neighbors(current) if key_of(one) not in visited
            ]
            if space.allows(current):
                risk = evaluator.delta * 6 / (math.pi * len(visited)) ** 2
                step = _stage(evaluator, samples, current, moves, risk, rng)
            else:
                step = evaluator.best(space.toward(current))
                step = None if step is None or key_of(step) in visited else step
            if step is None:
                evaluator.stop_reason = "tol" if moves else "exhausted"
                return current
            current = step
            visited.add(key_of(current))
            evaluator.move_to(current)


def _stage(
    evaluator: Evaluator,
    samples: Samples,
    current: Subset,
    moves: list[Subset],
    risk: float,
    rng: np.random.RandomState,
) -> Subset | None:
    """Give a neighbour that is better than ``current``, if there is one."""
    if not moves or evaluator.best([current]) is None:
        return evaluator.best(moves)
    blocks = samples.blocks(rng)
    log_odds = math.log(2 * len(blocks) * len(moves) / risk)
    losses = np.empty((len(moves) + 1, 0))
    for block in blocks[:-1]:
        losses = np.hstack([losses, samples.draw([current, *moves], block)])
        means = samples.means(np.minimum(losses, samples.width))
        gains = np.where(
            np.isfinite(losses[1:]).all(axis=1), means[0] - means[1:], -np.inf
        )
        radius = 2 * samples.width * math.sqrt(log_odds / (2 * losses.shape[1]))
        if gains.max() > radius and (step := evaluator.best([moves[gains.argmax()]])):
            return step
        if gains.max() < evaluator.tol - radius:
            return None
    step = evaluator.best(moves)
    return step if step and evaluator.improves(step, current) else None
