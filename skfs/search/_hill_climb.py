"""Hill climbing on mean scores."""

from ..evaluation import Evaluator, Subset
from ._base import Search, walk_to_answer
from ._space import SearchSpace
from ._stepwise import dead_end


class HillClimb(Search):
    """Move to the best neighbour for as long as that gains more than ``tol``.

    This is the search of John, Kohavi and Pfleger (1994). It takes the mean of one
    cross-validation at face value, and misses features that help only together. The
    selector's ``direction`` says whether it adds groups, deletes them, or does both.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.search import HillClimb
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> selector = ProbabilisticWrapperSelector(
    ...     tree, search=HillClimb(), n_features_to_select=1
    ... )
    >>> selector.fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([3])
    """

    def needs(self) -> set[str]:
        return {"finalists"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        """Search, and give the subset found best."""
        current = walk_to_answer(evaluator, space, space.start)
        covers_sizes = not space.own_size and space.direction != "both"
        while True:
            moves = list(filter(space.allows, space.neighbors(current)))
            step = evaluator.best(moves)
            if step is None:
                evaluator.stop_reason = dead_end(space, current)
                return current
            if not (covers_sizes or evaluator.improves(step, current)):
                # A removal need not gain, so it may pass where a better addition fails.
                step = evaluator.best([one for one in moves if len(one) < len(current)])
                if step is None or not evaluator.improves(step, current):
                    evaluator.stop_reason = "tol"
                    return current
            current = step
            evaluator.move_to(current)
