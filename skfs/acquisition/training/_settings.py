"""An estimator's parameters, checked and put in the form that training uses."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from ..._checks import check_number, check_option, reject
from ...features import final_estimator, is_a, is_quick, refuse_precomputed
from .._tuning import TUNING
from ..data import Task
from ..masking import (
    MASKINGS,
    Setup,
    choose_masking,
    has_memory,
    is_streamed,
    seeded_clone,
)
from ..policy import Limits
from ._fitted_q import FittedQ
from ._learner import Learner, LearnerSettings
from ._paper import PaperFittedQ
from ._scoring import check_scorer


@dataclass(frozen=True)
class Settings:
    """What ``fit_agent`` is told.

    Attributes
    ----------
    n_late_rounds : int
        The last rounds, which the estimator plays in the networks' place.
    estimator_plans : bool
        Whether the policy observes the estimator's beliefs, or the networks'.
    tests_widely : bool
        Whether the estimator gets all the folds that the networks do.
    """

    setup: Setup
    masking: str
    learner: type[Learner]
    learning: LearnerSettings
    n_late_rounds: int
    estimator_plans: bool
    tests_widely: bool
    stopping: str
    scorer: Any
    observation: str
    imputes: bool
    blend: bool
    temperatures: list[float]
    limits: Limits
    max_rounds: int | None
    verbose: bool


def check_settings(owner: Any) -> None:
    """Check the parameters that do not depend on the data."""
    classifies = is_classifier(owner)
    stoppings = ("learned", "confidence", "oracle") if classifies else ("learned",)
    check_option("stopping", owner.stopping, stoppings)
    check_option("masking", owner.masking, ("auto", *MASKINGS))
    check_option("fill", owner.fill, ("auto", "mean", "zero", "nan"))
    check_option("observation", owner.observation, ("full", "belief"))
    check_option("missing", owner.missing, ("unavailable", "value", "unmeasured"))
    check_option("blend", owner.blend, (False, True))
    check_number("max_iter", owner.max_iter, low=0, integer=True)
    check_number("max_rounds", owner.max_rounds, low=1, integer=True, optional=True)
    check_number("discount", owner.discount, low=0, high=1, ends="[]")
    check_number("n_jobs", owner.n_jobs, integer=True, optional=True)
    if not (owner.narrow is None or callable(owner.narrow)):
        raise reject("narrow", owner.narrow, "None or a function (estimator, columns)")
    if owner.stopping == "oracle" and owner.max_rounds is not None:
        raise ValueError(
            f"max_rounds={owner.max_rounds!r} orders several features at once, but "
            "stopping='oracle' checks the answer after each one. Leave one of them out."
        )
    check_scorer(owner.scoring)
    _schedule(owner.temperature, owner.max_iter)
    if not isinstance(owner.verbose, bool):
        check_number("verbose", owner.verbose, low=0, integer=True)
    _check_model("estimator", owner.estimator, classifies)
    if owner.q_estimator is not None:
        _check_model("q_estimator", owner.q_estimator, classifies=False)
    refuse_precomputed(owner.estimator)
    choose_masking(owner.estimator, owner.masking)


def resolve_settings(
    owner: Any, task: Task, limits: Limits, rng: np.random.Generator
) -> Settings:
    """Turn checked parameters into the objects and choices that they stand for."""
    estimator, paper = owner.estimator, owner.stopping == "oracle"
    masking = choose_masking(estimator, owner.masking)
    decides = task.in_money or task.min_recall is not None
    has_proba = hasattr(estimator, "predict_proba") or has_memory(estimator)
    one_of_k = owner.observation == "belief" and is_classifier(owner) and not has_proba
    setup = Setup(
        estimator=seeded_clone(estimator, rng),
        fill=owner.fill,
        keeps_nan=owner.missing == "value",
        narrow=owner.narrow,
        n_jobs=owner.n_jobs,
        uncalibrated=(paper or owner.fill != "auto") and not decides,
    )
    regressor = owner.q_estimator
    learning = LearnerSettings(
        q_estimator=None if regressor is None else seeded_clone(regressor, rng),
        discount=owner.discount,
        reward=None if paper and task.in_money else limits.reward,
        trusts_beliefs=not (masking == "fill" and setup.uncalibrated),
    )
    # The paper's episodes end on the estimator's own answer. The user's network is as
    # quick to call as ours, and may be far stronger. A filled one needs no masks.
    plans = paper or masking == "fill" or is_streamed(estimator)
    share = 1 if masking == "fill" else TUNING.estimator_rounds * plans
    return Settings(
        setup=setup,
        masking=masking,
        learner=PaperFittedQ if paper else FittedQ,
        learning=learning,
        n_late_rounds=math.ceil(share * owner.max_iter),
        estimator_plans=plans,
        tests_widely=plans or decides or is_quick(estimator),
        stopping=owner.stopping,
        scorer=None if task.in_money else check_scorer(owner.scoring),
        observation="one_of_k" if one_of_k else owner.observation,
        imputes=owner.missing == "unmeasured",
        blend=bool(owner.blend),
        temperatures=_schedule(owner.temperature, owner.max_iter),
        limits=limits,
        max_rounds=owner.max_rounds,
        verbose=bool(owner.verbose),
    )


def _check_model(name: str, model: Any, classifies: bool) -> None:
    is_model = hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
    # A stack with its default final model shows ``predict`` only once it is fitted.
    stack = is_a(final_estimator(model), "StackingClassifier", "StackingRegressor")
    predicts = hasattr(model, "predict") or stack or (classifies and has_memory(model))
    is_other_kind = is_regressor if classifies else is_classifier
    if not (is_model and predicts) or is_other_kind(model):
        kind = "classifier" if classifies else "regressor"
        raise reject(name, model, f"a scikit-learn {kind}")


def _schedule(temperature: Any, n_rounds: int) -> list[float]:
    ends = temperature if isinstance(temperature, tuple | list) else [temperature] * 2
    if len(ends) != 2:
        raise reject("temperature", temperature, "a number or a (first, last) pair")
    for end in ends:
        check_number("temperature", end, low=0, ends="()")
    return np.geomspace(ends[0], ends[1], n_rounds).tolist()
