"""Transformers that choose one subset of features for all rows."""

from ._assess import Assessment, assess
from ._best_first import BestFirstSelector
from ._probabilistic import ProbabilisticWrapperSelector
from ._race import HoeffdingRaceSelector
from ._relevance import Relevance, RelevanceSelector, relevance
from ._sequential import SequentialFeatureSelector

__all__ = [
    "Assessment",
    "BestFirstSelector",
    "HoeffdingRaceSelector",
    "ProbabilisticWrapperSelector",
    "Relevance",
    "RelevanceSelector",
    "SequentialFeatureSelector",
    "assess",
    "relevance",
]
