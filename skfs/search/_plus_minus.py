"""Plus l, take away r."""

from .._checks import check_number, reject
from ..evaluation import Evaluator, Subset
from ._base import Search
from ._incumbent import Incumbent
from ._space import SearchSpace
from ._stepwise import dead_end


class PlusMinus(Search):
    """Take a few greedy steps ahead, then fewer back, and repeat (Stearns, 1976).

    Also known as "plus l, take away r". A step ahead deletes a group if the selector's
    ``direction`` is "backward", and else adds one. The steps back let it drop a choice
    that later ones have made useless.

    Parameters
    ----------
    n_ahead : int, default=2
        The steps ahead in each round.
    n_back : int, default=1
        The steps back in each round; fewer than ``n_ahead``.
    patience : int, default=2
        With ``n_features_to_select="auto"``, stop after this many rounds in a row that
        bring no gain.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.search import PlusMinus
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> selector = ProbabilisticWrapperSelector(
    ...     tree, search=PlusMinus(3, 2), n_features_to_select=1
    ... )
    >>> selector.fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([3])
    """

    def __init__(self, n_ahead: int = 2, n_back: int = 1, patience: int = 2) -> None:
        self.n_ahead = n_ahead
        self.n_back = n_back
        self.patience = patience

    def needs(self) -> set[str]:
        return {"finalists"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        """Search, and give the subset found best."""
        check_number("n_ahead", self.n_ahead, low=1, integer=True)
        check_number("n_back", self.n_back, low=0, integer=True)
        check_number("patience", self.patience, low=1, integer=True)
        if self.n_back >= self.n_ahead:
            raise reject("n_back", self.n_back, f"less than n_ahead={self.n_ahead}")
        ahead, back, sign = space.additions, space.removals, 1
        if space.direction == "backward":
            ahead, back, sign = back, ahead, -1
        incumbent = Incumbent(evaluator, space)
        current = furthest = space.start
        incumbent.offer(current)
        while not incumbent.is_stale(self.patience):
            reach = len(furthest)
            for moves in [ahead] * self.n_ahead + [back] * self.n_back:
                current = evaluator.best(moves(current)) or current
                evaluator.move_to(current)
                incumbent.offer(current)
                furthest = max(current, furthest, key=lambda one: sign * len(one))
            if len(furthest) == reach:
                evaluator.stop_reason = dead_end(space, furthest)
                break
        else:
            evaluator.stop_reason = "patience"
        return incumbent.subset or furthest
