"""An estimator's parameters, checked and put in the form that training uses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from .._checks import check_number, check_option, reject
from ..features import FeatureLayout
from ._judging import check_scorer
from ._limits import Limits
from ._models import choose_masking, has_memory


@dataclass(frozen=True)
class Settings:
    """``reward`` is finite here: the paper's returns and ``history_`` use it."""

    estimator: Any
    q_estimator: Any
    scorer: Any
    stopping: str
    masking: str
    fill: str
    observation: str
    keeps_nan: bool
    reward: float
    temperatures: np.ndarray
    discount: float
    n_jobs: int | None
    verbose: bool


def check_settings(owner: Any, layout: FeatureLayout, limits: Limits) -> Settings:
    classifies, estimator = is_classifier(owner), owner.estimator
    stoppings = ("learned", "confidence", "oracle") if classifies else ("learned",)
    check_option("stopping", owner.stopping, stoppings)
    check_option("masking", owner.masking, ("auto", "augment", "fill", "refit"))
    check_option("fill", owner.fill, ("auto", "mean", "zero", "nan"))
    check_option("observation", owner.observation, ("full", "belief"))
    check_option("missing", owner.missing, ("unavailable", "value"))
    check_number("max_iter", owner.max_iter, low=0, integer=True)
    check_number("discount", owner.discount, low=0, high=1, ends="[]")
    check_number("n_jobs", owner.n_jobs, integer=True, optional=True)
    if not isinstance(owner.verbose, bool):
        check_number("verbose", owner.verbose, low=0, integer=True)
    _check_model("estimator", estimator, classifies)
    if owner.q_estimator is not None:
        _check_model("q_estimator", owner.q_estimator, classifies=False)

    reward = limits.reward
    if reward is None or reward == np.inf:
        reward = layout.cost(set(range(layout.n_groups)) - layout.fixed)
    has_proba = hasattr(estimator, "predict_proba") or has_memory(estimator)
    one_of_k = owner.observation == "belief" and classifies and not has_proba
    return Settings(
        estimator=estimator,
        q_estimator=owner.q_estimator,
        scorer=check_scorer(owner.scoring),
        stopping=owner.stopping,
        masking=choose_masking(estimator, owner.masking),
        fill=owner.fill,
        observation="one_of_k" if one_of_k else owner.observation,
        keeps_nan=owner.missing == "value",
        reward=reward,
        temperatures=_schedule(owner.temperature, owner.max_iter),
        discount=owner.discount,
        n_jobs=owner.n_jobs,
        verbose=bool(owner.verbose),
    )


def _check_model(name: str, model: Any, classifies: bool) -> None:
    is_model = hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
    predicts = hasattr(model, "predict") or (classifies and has_memory(model))
    is_other_kind = is_regressor if classifies else is_classifier
    if not (is_model and predicts) or is_other_kind(model):
        kind = "classifier" if classifies else "regressor"
        raise reject(name, model, f"a scikit-learn {kind}")


def _schedule(temperature: Any, n_rounds: int) -> np.ndarray:
    ends = temperature if isinstance(temperature, tuple | list) else [temperature] * 2
    if len(ends) != 2:
        raise reject("temperature", temperature, "a number or a (first, last) pair")
    for end in ends:
        check_number("temperature", end, low=0, ends="()")
    return np.geomspace(ends[0], ends[1], n_rounds)
