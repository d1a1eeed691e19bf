"""Floating search."""

from ..evaluation import Evaluator, Subset
from ._base import Search
from ._space import SearchSpace
from ._stepwise import stepwise


class Floating(Search):
    """Sequential selection that steps back for as long as that sets a record.

    After each step it steps the other way while that beats the best subset yet seen
    of the size (Pudil, Novovičová and Kittler, 1994). It is the search of
    ``SequentialFeatureSelector(floating=True)``, and goes forward unless the
    selector's ``direction`` is "backward".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from skfs import ProbabilisticWrapperSelector
    >>> from skfs.search import Floating
    >>> tree = DecisionTreeClassifier(random_state=0)
    >>> selector = ProbabilisticWrapperSelector(
    ...     tree, search=Floating(), n_features_to_select=1
    ... )
    >>> selector.fit(*load_iris(return_X_y=True)).get_support(indices=True)
    array([3])
    """

    def needs(self) -> set[str]:
        return {"finalists"}

    def run(self, evaluator: Evaluator, space: SearchSpace) -> Subset:
        """Search, and give the subset found best."""

        def reason_to_stop(current: Subset, step: Subset | None) -> str | None:
            if step is None or not space.own_size:
                return None
            return None if evaluator.improves(step, current) else "tol"

        return stepwise(evaluator, space, floating=True, reason_to_stop=reason_to_stop)
