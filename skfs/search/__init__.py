"""Searches over subsets, for ``ProbabilisticWrapperSelector(search=...)``."""

from ..evaluation import Evaluator, Subset
from ._base import Search
from ._space import SearchSpace

__all__ = ["Evaluator", "Search", "SearchSpace", "Subset"]
