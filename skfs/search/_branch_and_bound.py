"""Branch and bound."""

import math
from itertools import combinations

from ..evaluation import Evaluator, Subset
from ._base import Search
from ._counting import sizes_to_cover
from ._incumbent import Incumbent
from ._space import SearchSpace

# Far more than exhaustive search takes on, as a monotone score prunes nearly all.
_MOST_SUBSETS = 2**30


class BranchAndBound(Search):
    """Find the best subset of each size, **assuming that the score is monotone**.

    If no feature ever lowers the score, a subset that is no better than the best
    answer so far rules out all of its own subsets (Narendra and Fukunaga, 1977). That
    holds for the training fit of least squares. It does not hold for cross-validated
    scores, and with them this search is only a heuristic.

    With ``n_features_to_select="auto"`` it stops at the first size that comes within
    ``tol`` of the full set. It has no start and no direction. More than 2**30 possible
    answers are refused, unless ``max_time`` or ``max_evaluations`` is set.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.search import BranchAndBound
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> selector = ProbabilisticWrapperSelector(
    ...     tree, search=BranchAndBound(), n_features_to_select=1
    ... )
    >>> selector.fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([3])
    """

    def needs(self) -> set[str]:
        return set()

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset | None:
        """Search, and give the subset found best."""
        everything = Subset(range(space.n_groups))
        incumbent = Incumbent(evaluator, space)
        evaluator.stop_reason = "exhausted"
        greedy = space.fixed
        for size in sizes_to_cover(evaluator, space, "Branch and bound", _MOST_SUBSETS):
            # A greedy answer gives a bound at once, and a result if time runs out.
            while len(greedy) < size:
                moves = space.additions(greedy)
                step = evaluator.best([one for one in moves if len(one) <= size])
                if step is None:
                    break
                greedy = step
            bound = evaluator.best([greedy]) if len(greedy) == size else None
            best = _best_of_size(evaluator, space, size, bound)
            if best is None:
                continue
            greedy = best
            evaluator.move_to(best)
            incumbent.offer(best)
            may_stop = space.own_size and evaluator.best([everything]) is not None
            if may_stop and not evaluator.beats(everything, best, abs(evaluator.tol)):
                evaluator.stop_reason = "tol"
                break
        return incumbent.subset


def _best_of_size(
    evaluator: Evaluator, space: SearchSpace, size: int, best: Subset | None
) -> Subset | None:
    """Improve on ``best``, deleting from the full set depth first."""
    everything = Subset(range(space.n_groups))
    stack = [(everything, list(everything - space.fixed))]
    while stack:
        subset, removable = stack.pop()
        kept, excess = subset - removable, len(subset) - size
        needed = space.prerequisites.completed(kept)
        if needed - subset or len(needed) > size or not space.affords(needed):
            continue
        failed = evaluator.best([subset]) is None  # that bounds nothing
        if not (failed or best is None or evaluator.beats(subset, best)):
            continue
        if math.comb(len(removable), excess) <= max(len(removable), 1):
            # Scoring the answers themselves is no dearer than ordering the branches.
            answers = (
                kept | more for more in combinations(removable, size - len(kept))
            )
            best = evaluator.best(
                [*filter(None, [best]), *filter(space.allows, answers)]
            )
            continue
        # The most damaging removals head the largest branches, which are tried last.
        scores = evaluator.scores([subset - {group} for group in removable])
        order = [removable[at] for at in scores.argsort(kind="stable")]
        stack += [
            (subset - {order[at]}, order[at + 1 :])
            for at in range(len(order) - excess + 1)
        ]
    return best
