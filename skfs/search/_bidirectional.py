"""Bidirectional search."""

from ..evaluation import Evaluator, Subset
from ._base import Search
from ._incumbent import Incumbent
from ._space import SearchSpace
from ._stepwise import dead_end


class Bidirectional(Search):
    """Grow a small subset and shrink a large one, in turn, until they meet.

    The small one takes only groups that the large one still holds, and the large one
    keeps all that the small one has taken. The answer is the best subset on either
    path. ``initial_features`` start the small one, or the large one if the selector's
    ``direction`` is "backward".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.search import Bidirectional
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> selector = ProbabilisticWrapperSelector(
    ...     tree, search=Bidirectional(), n_features_to_select=1
    ... )
    >>> selector.fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([3])
    """

    def needs(self) -> set[str]:
        return {"finalists"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        """Search, and give the subset found best."""
        small, large = space.start, Subset(range(space.n_groups))
        if space.direction == "backward":
            small, large = space.fixed, space.start
        incumbent = Incumbent(evaluator, space)
        incumbent.offer(small)
        while len(small) < space.max_size:
            groups = [group for group in space.addable(small) if group in large]
            grown = evaluator.best(space.moves(small, groups))
            if grown is None:
                break
            small = grown
            evaluator.move_to(small)
            incumbent.offer(small)
            incumbent.offer(large)
            if len(large) > space.min_size and len(small) < space.max_size:
                shrunk = space.moves(large, list(space.unneeded(large) - small))
                large = evaluator.best(shrunk) or large
        incumbent.offer(large)
        evaluator.stop_reason = dead_end(space, small)
        return incumbent.subset or small
