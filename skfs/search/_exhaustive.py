"""Exhaustive search."""

import math
from collections.abc import Iterator
from itertools import accumulate, chain, islice

from ..evaluation import Evaluator, Subset, outside
from ._base import Search
from ._counting import sizes_to_cover
from ._incumbent import Incumbent
from ._space import SearchSpace

_MOST_SUBSETS = 2**20
_FAMILIES_IN_A_BATCH = 64


class Exhaustive(Search):
    """Score every subset that may be the answer, the smallest first.

    More than 2**20 subsets are refused, unless ``max_time`` or ``max_evaluations`` is
    set. It has no start and no direction. With ``n_features_to_select="auto"`` a larger
    subset has to gain more than ``tol``; with "best", anything.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.search import Exhaustive
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> selector = ProbabilisticWrapperSelector(
    ...     tree, search=Exhaustive(), n_features_to_select=1
    ... )
    >>> selector.fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([3])
    """

    def needs(self) -> set[str]:
        return set()

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset | None:
        """Search, and give the subset found best."""
        incumbent = Incumbent(evaluator, space)
        most = math.inf if _rules_leave_few(space) else _MOST_SUBSETS
        for size in sizes_to_cover(evaluator, space, "Exhaustive", most):
            families = _families(space, size)
            champion: list[Subset] = []
            while batch := list(islice(families, _FAMILIES_IN_A_BATCH)):
                best = evaluator.best([*champion, *chain.from_iterable(batch)])
                champion = [best] if best else []
            if champion:
                evaluator.move_to(champion[0])
                incumbent.offer(champion[0])
        evaluator.stop_reason = "exhausted"
        return incumbent.subset


def _rules_leave_few(space: SearchSpace) -> bool:
    """Count the subsets that keep the rules, which no formula does."""
    if not space.prerequisites:
        return False
    sizes = range(space.min_size, space.max_size + 1)
    families = chain.from_iterable(_families(space, size) for size in sizes)
    return all(count <= _MOST_SUBSETS for count in accumulate(map(len, families)))


def _families(space: SearchSpace, size: int) -> Iterator[list[Subset]]:
    """Yield the answers of this size.

    Those that differ only in their last group come together, as exact engines like.
    Other steps yield empty lists, so that the caller gets to check the time.
    """
    rules = space.prerequisites
    # A group comes after all that it needs, since those need fewer.
    order = sorted(
        outside(space.fixed, space.n_groups), key=lambda g: len(space.grown((), g))
    )
    stack = [(space.fixed, 0)]
    while stack:
        held, first = stack.pop()
        missing = size - len(held)
        if not missing:
            yield [held]
            continue
        places = range(first, len(order) - missing + 1)
        grown = [(held | {order[at]}, at + 1) for at in places]
        grown = [
            pair for pair in grown if rules.are_met(pair[0]) and space.affords(pair[0])
        ]
        if missing == 1:
            yield [subset for subset, _ in grown]
        else:
            stack += reversed(grown)
            yield []
