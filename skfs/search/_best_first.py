"""Best-first search on noisy estimates."""

from .._checks import check_number
from ..evaluation import Evaluator, Subset, key_of
from ._base import Search
from ._estimates import Estimates
from ._space import SearchSpace


class BestFirst(Search):
    """Best-first search that spends fits only where they could change a decision.

    It always expands the most promising subset not yet expanded, by adding and by
    deleting a group. A new subset meets a few folds at first. It gets more, and then
    reshuffled repeats, only while it could still be the one to expand. A larger subset
    becomes the answer only if its gain stands out from the noise.

    The intervals are heuristics that share out effort, and guarantee nothing.

    Parameters
    ----------
    patience : int, default=6
        Stop after this many expansions in a row that bring no gain.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.datasets import make_parity
    >>> from skfs.search import BestFirst
    >>> X, y = make_parity(200, n_features=4, n_informative=2, random_state=0)
    >>> selector = ProbabilisticWrapperSelector(
    ...     DecisionTreeClassifier(), search=BestFirst(patience=3), random_state=0
    ... )
    >>> selector.fit(X, y).get_support(indices=True)
    array([0, 1])
    """

    def __init__(self, patience: int = 6) -> None:
        self.patience = patience

    def needs(self) -> set[str]:
        return {"repeats", "finalists"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        """Search, and give the subset found best."""
        check_number("patience", self.patience, low=1, integer=True)
        estimates = Estimates(evaluator)
        best, frontier = _approach(evaluator, estimates, space)
        seen = {key_of(subset) for subset in [best, *frontier]}
        current, stale = best, 0
        while stale < self.patience:
            moves = [*space.removals(current), *space.additions(current)]
            frontier += [
                move
                for move in moves
                if key_of(move) not in seen and _near(space, move)
            ]
            seen.update(key_of(move) for move in moves)
            following = estimates.pick(frontier)
            if following is None:
                evaluator.stop_reason = "exhausted"
                return best
            frontier.remove(following)
            # A stepping stone of the wrong size must not hide the answers behind it.
            challenger = following
            if not space.allows(following):
                challenger = estimates.pick(list(filter(space.allows, moves))) or best
            stale += 1
            if challenger != best and estimates.replaces(challenger, best):
                best, stale = challenger, 0
            current = following
            if stale < self.patience:
                evaluator.move_to(current)
        evaluator.stop_reason = "patience"
        return best


def _approach(
    evaluator: Evaluator, estimates: Estimates, space: SearchSpace
) -> tuple[Subset, list[Subset]]:
    """Go greedily to a subset that may be the answer; also give those passed by."""
    current, passed = space.start, []
    while not space.allows(current):
        moves = space.toward(current)
        step = estimates.pick(moves)
        if step is None:
            break
        passed += [move for move in moves if move != step and _near(space, move)]
        current = step
        evaluator.move_to(current)
    return current, passed


def _near(space: SearchSpace, subset: Subset) -> bool:
    """Tell whether ``subset`` is an answer, or one group away from the right size."""
    sized = space.min_size - 1 <= len(subset) <= space.max_size + 1
    return sized and space.affords(subset)
