"""Beam search."""

from .._checks import check_number
from ..evaluation import Evaluator, Subset, key_of
from ._base import Search
from ._incumbent import Incumbent
from ._space import SearchSpace
from ._stepwise import dead_end


class Beam(Search):
    """Sequential selection that carries the best few subsets of each size along.

    It deletes groups if the selector's ``direction`` is "backward", and else adds them.

    Parameters
    ----------
    width : int, default=5
        How many subsets to keep. 1 is plain sequential selection.
    patience : int, default=2
        With ``n_features_to_select="auto"``, stop after this many sizes in a row that
        bring no gain.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.search import Beam
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> selector = ProbabilisticWrapperSelector(
    ...     tree, search=Beam(width=2), n_features_to_select=1
    ... )
    >>> selector.fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([3])
    """

    def __init__(self, width: int = 5, patience: int = 2) -> None:
        self.width = width
        self.patience = patience

    def needs(self) -> set[str]:
        return {"finalists"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        """Search, and give the subset found best."""
        check_number("width", self.width, low=1, integer=True)
        check_number("patience", self.patience, low=1, integer=True)
        onward = space.removals if space.direction == "backward" else space.additions
        incumbent = Incumbent(evaluator, space)
        beam = [space.start]
        while True:
            incumbent.offer(next(filter(space.allows, beam), None))
            if incumbent.is_stale(self.patience):
                evaluator.stop_reason = "patience"
                break
            children = {key_of(child): child for one in beam for child in onward(one)}
            ranking = evaluator.ranking()
            ranking.add(list(children.values()))
            places = range(min(self.width, len(children)))
            kept = [child for _ in places if (child := ranking.pop()) is not None]
            if not kept:
                evaluator.stop_reason = dead_end(space, beam[0])
                break
            beam = kept
            evaluator.move_to(beam[0])
        return incumbent.subset or beam[0]
