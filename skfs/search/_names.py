"""The searches by name."""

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

SEARCHES: dict[str, type[Search]] = {
    "best_first": BestFirst,
    "hill_climb": HillClimb,
    "race": Race,
    "schemata": Schemata,
    "palo": Palo,
    "annealing": Annealing,
    "beam": Beam,
    "plus_minus": PlusMinus,
    "floating": Floating,
    "bidirectional": Bidirectional,
    "branch_and_bound": BranchAndBound,
    "genetic": Genetic,
    "exhaustive": Exhaustive,
    "eliminate": Eliminate,
}
