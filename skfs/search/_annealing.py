"""The stochastic ruler, a kind of annealing made for noisy scores."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._checks import check_number
from ..evaluation import Evaluator, Subset
from ._base import Search
from ._estimates import Estimates
from ._random import random_answer, repair
from ._space import SearchSpace

_PILOT_SUBSETS = 10


class Annealing(Search):
    """A random walk that grows ever harder to please (Yan and Mukai, 1992).

    Step k proposes to flip one group, or to swap two. The walk moves only if the
    proposal passes about log2(k) tests in a row. In each, its score on a random split
    has to reach a random mark on a ruler, so a poor proposal costs a fit or two. The
    ruler spans the scores of the selector's start and of ten random subsets, and the
    walk sets out from the best of these. In the end, the subsets visited race for the
    answer.

    The method's convergence to the best subset needs an endless walk and slower
    cooling. A run of this one guarantees nothing.

    Parameters
    ----------
    n_steps : int, default=500
        The proposals made.
    random_state : int, RandomState instance or None, default=None
        None takes a seed from the selector's ``random_state``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.search import Annealing
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> selector = ProbabilisticWrapperSelector(
    ...     tree, search=Annealing(n_steps=50), n_features_to_select=1, random_state=0
    ... )
    >>> selector.fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([3])
    """

    def __init__(self, n_steps: int = 500, random_state: Any = None) -> None:
        self.n_steps = n_steps
        self.random_state = random_state

    def needs(self) -> set[str]:
        return {"repeats", "finalists"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset | None:
        """Search, and give the subset found best."""
        check_number("n_steps", self.n_steps, low=1, integer=True)
        rng = check_random_state(self.random_state)
        visited = [repair(space, space.start, rng)]
        visited += [random_answer(space, rng) for _ in range(_PILOT_SUBSETS)]
        low, high = _ruler(evaluator, visited)
        # At the foot of the ruler hardly any proposal passes, and the walk is stuck.
        current = evaluator.best(visited) or visited[0]
        evaluator.move_to(current)
        for step in range(1, self.n_steps + 1):
            proposal = space.prerequisites.completed(_propose(space, current, rng))
            if space.allows(proposal) and all(
                _score(evaluator, proposal, rng) >= rng.uniform(low, high)
                for _ in range(step.bit_length())
            ):
                current = proposal
                visited.append(current)
                evaluator.move_to(current)
        evaluator.stop_reason = "n_steps"
        return Estimates(evaluator).pick(list(dict.fromkeys(visited)))


def _ruler(evaluator: Evaluator, pilot: list[Subset]) -> tuple[float, float]:
    """Give the pilot's lowest mean score, and its highest score on any fold."""
    scores = evaluator.fold_scores(pilot, range(evaluator.n_folds))
    scores = scores - [[evaluator.size_penalty * len(subset)] for subset in pilot]
    scores = scores[np.isfinite(scores).all(axis=1)]
    return (scores.mean(axis=1).min(), scores.max()) if len(scores) else (0.0, 0.0)


def _score(evaluator: Evaluator, subset: Subset, rng: np.random.RandomState) -> float:
    score = evaluator.fold_scores([subset], [rng.randint(evaluator.n_splits)]).item()
    return score - evaluator.size_penalty * len(subset)


def _propose(space: SearchSpace, current: Subset, rng: np.random.RandomState) -> Subset:
    """Flip a group or swap two. Either is as likely as the move that undoes it."""
    inside = list(current - space.fixed)
    outside = list(Subset(range(space.n_groups)) - current)
    if space.min_size < space.max_size and rng.random_sample() < 0.5:
        return current ^ {rng.choice(inside + outside)}
    if not (inside and outside):
        return current
    return current ^ {rng.choice(inside), rng.choice(outside)}
