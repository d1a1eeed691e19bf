"""Genetic search."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from .._checks import check_number
from ..evaluation import Evaluator, Subset
from ._base import Search
from ._incumbent import Incumbent
from ._random import random_answer, repair
from ._space import SearchSpace


class Genetic(Search):
    """Breed a population of subsets (Siedlecki and Sklansky, 1989).

    The best subset lives on. Every other place goes to the child of two parents, each
    the better of two drawn at random. A child takes each group from either parent, so
    the order of the columns does not matter. One of the wrong size or over the budget
    is repaired at random. The first generation holds the selector's start.

    Parameters
    ----------
    population_size : int, default=20
        The subsets in a generation.
    n_generations : int, default=20
        The generations bred after the first, which is random.
    mutations : float, default=1.0
        How many of a child's groups are flipped, on average.
    random_state : int, RandomState instance or None, default=None
        None takes a seed from the selector's ``random_state``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.search import Genetic
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> selector = ProbabilisticWrapperSelector(
    ...     tree, search=Genetic(10, 5), n_features_to_select=1, random_state=0
    ... )
    >>> selector.fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([3])
    """

    def __init__(
        self,
        population_size: int = 20,
        n_generations: int = 20,
        mutations: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.population_size = population_size
        self.n_generations = n_generations
        self.mutations = mutations
        self.random_state = random_state

    def needs(self) -> set[str]:
        return {"finalists"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset | None:
        """Search, and give the subset found best."""
        check_number("population_size", self.population_size, low=2, integer=True)
        check_number("n_generations", self.n_generations, low=1, integer=True)
        check_number("mutations", self.mutations, low=0)
        rng = check_random_state(self.random_state)
        others = range(self.population_size - 1)
        population = [repair(space, space.start, rng)]
        population += [random_answer(space, rng) for _ in others]
        incumbent = Incumbent(evaluator, space)
        for _ in range(self.n_generations + 1):
            ranking = evaluator.ranking()
            ranking.add(population)
            ranked = list(iter(ranking.pop, None))
            if not ranked:
                population = [random_answer(space, rng) for _ in population]
                continue
            evaluator.move_to(ranked[0])
            for subset in ranked:
                incumbent.offer(subset)
            population = [ranked[0], *(self._child(space, ranked, rng) for _ in others)]
        evaluator.stop_reason = "n_generations"
        return incumbent.subset

    def _child(
        self, space: SearchSpace, ranked: list[Subset], rng: np.random.RandomState
    ) -> Subset:
        mother, father = (ranked[rng.randint(len(ranked), size=2).min()] for _ in "mf")
        from_father = np.flatnonzero(rng.random_sample(space.n_groups) < 0.5)
        flips = rng.random_sample(space.n_groups) < self.mutations / space.n_groups
        child = (mother - from_father | father & from_father) ^ np.flatnonzero(flips)
        return repair(space, child | space.fixed, rng)
