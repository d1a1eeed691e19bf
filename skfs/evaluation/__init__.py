"""From subsets to scores: folds, the archive, and the refit and exact engines."""

from ._archive import EMPTY_ROW, ESTIMATE, HIGH, LOW, Archive
from ._backend import Backend
from ._evaluator import Evaluator
from ._folds import Folds, draw_folds, make_splitter
from ._limits import Limits, SearchStopped
from ._problem import Problem
from ._store import ScoreStore, memory_folder
from ._subset import Subset, from_bits, pack, unpack
from .exact import Declined, ExactEngine

__all__ = [
    "EMPTY_ROW",
    "ESTIMATE",
    "HIGH",
    "LOW",
    "Archive",
    "Backend",
    "Declined",
    "Evaluator",
    "ExactEngine",
    "Folds",
    "Limits",
    "Problem",
    "ScoreStore",
    "SearchStopped",
    "Subset",
    "draw_folds",
    "from_bits",
    "make_splitter",
    "memory_folder",
    "pack",
    "unpack",
]
