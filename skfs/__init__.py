"""Feature selection and per-row feature buying for scikit-learn."""

from . import datasets, search
from ._assess import assess
from .acquisition import (
    Acquisition,
    Episode,
    FetchError,
    NetRewardScorer,
    PolicyAssessment,
    PolicyTree,
    SequentialFeatureClassifier,
    SequentialFeatureRegressor,
    distill,
    export_policy,
    make_net_reward_scorer,
    mean_cost_scorer,
)
from .features import PresentColumns
from .lwpr import LWPRRegressor
from .selectors import (
    Assessment,
    BestFirstSelector,
    HoeffdingRaceSelector,
    ProbabilisticWrapperSelector,
    Relevance,
    RelevanceSelector,
    SequentialFeatureSelector,
    relevance,
)
from .storage import answer_old_imports as _answer_old_imports
from .storage import publish as _publish

__version__ = "0.1.0"

__all__ = [
    "Acquisition",
    "Assessment",
    "BestFirstSelector",
    "Episode",
    "FetchError",
    "HoeffdingRaceSelector",
    "LWPRRegressor",
    "NetRewardScorer",
    "PolicyAssessment",
    "PolicyTree",
    "PresentColumns",
    "ProbabilisticWrapperSelector",
    "Relevance",
    "RelevanceSelector",
    "SequentialFeatureClassifier",
    "SequentialFeatureRegressor",
    "SequentialFeatureSelector",
    "assess",
    "datasets",
    "distill",
    "export_policy",
    "make_net_reward_scorer",
    "mean_cost_scorer",
    "relevance",
    "search",
]

_publish(globals())
_answer_old_imports()
