"""Searches over subsets, for ``ProbabilisticWrapperSelector(search=...)``."""

from ..evaluation import Evaluator, Subset
from ..storage import publish as _publish
from ._annealing import Annealing
from ._base import Search
from ._beam import Beam
from ._best_first import BestFirst
from ._bidirectional import Bidirectional
from ._branch_and_bound import BranchAndBound
from ._eliminate import Eliminate
from ._exhaustive import Exhaustive
from ._floating import Floating
from ._genetic import Genetic
from ._hill_climb import HillClimb
from ._palo import Palo
from ._plus_minus import PlusMinus
from ._race import Race
from ._schemata import Schemata
from ._space import SearchSpace

__all__ = [
    "Annealing",
    "Beam",
    "BestFirst",
    "Bidirectional",
    "BranchAndBound",
    "Eliminate",
    "Evaluator",
    "Exhaustive",
    "Floating",
    "Genetic",
    "HillClimb",
    "Palo",
    "PlusMinus",
    "Race",
    "Schemata",
    "Search",
    "SearchSpace",
    "Subset",
]

_publish(globals())
