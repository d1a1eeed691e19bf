"""Getting ``groups``, ``sample_weight`` and the like to where they belong."""

from inspect import Parameter, signature
from typing import Any, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.model_selection import KFold
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    process_routing,
)

from ..._checks import ParameterError
from ...evaluation._queries import QUERY_NAMES, is_ranker, mean_ndcg
from ...evaluation.criteria import get_scorer, is_criterion
from ...features import (
    check_weights,
    final_estimator,
    is_a,
    is_pipeline,
    pipeline_steps,
    weight_fit_params,
)
from ...features._objectives import tweedie_power
from ._exposure import request_weights, takes_exposure

# CatBoost's ``score`` gives these, but takes no weights.
_CATBOOST_SCORES = {"CatBoostClassifier": "accuracy", "CatBoostRegressor": "r2"}


class Metadata(NamedTuple):
    """Arguments for the splitter, and the fields of a Problem that hold the others."""

    split_params: dict[str, Any]
    problem_fields: dict[str, Any]


def routing_enabled() -> bool:
    """Tell whether scikit-learn's metadata routing is on."""
    return bool(get_config()["enable_metadata_routing"])


def build_router(selector: Any, cv: Any) -> MetadataRouter:
    """Route as scikit-learn's selector does."""
    estimator = selector.estimator
    to_estimator = MethodMapping().add(caller="fit", callee="fit")
    if selector.refit:
        to_estimator.add(caller="score", callee="score")
    router = MetadataRouter(owner=type(selector).__name__)
    router.add(estimator=estimator, method_mapping=to_estimator)
    if tweedie_power(estimator) is not None and not takes_exposure(estimator):
        own = MetadataRequest(owner=type(selector).__name__)
        own.fit.add_request(param="exposure", alias=True)
        own.score.add_request(param="exposure", alias=True)
        router.add_self_request(own)
    # Only a splitter can request anything, and looking at a generator would use it up.
    router.add(
        splitter=cv if hasattr(cv, "split") else KFold(),
        method_mapping=MethodMapping().add(caller="fit", callee="split"),
    )
    return router.add(
        scorer=get_scorer(estimator, _or_ranking(selector)),
        method_mapping=MethodMapping().add(caller="fit", callee="score"),
    )


def _or_ranking(selector: Any) -> Any:
    ranks = selector.scoring is None and is_ranker(selector.estimator)
    return mean_ndcg if ranks else selector.scoring


def resolve_scoring(selector: Any, params: dict[str, Any]) -> Any:
    """Give ``scoring``, named outright where the model's own score will not do.

    A ranker's knows nothing of queries, and CatBoost's nothing of weights or offsets.
    """
    scoring, model = selector.scoring, final_estimator(selector.estimator)
    given = {key.rpartition("__")[2] for key in params if params[key] is not None}
    if given.intersection(QUERY_NAMES):
        scoring = _or_ranking(selector)
    if scoring is None and "baseline" in given:
        scoring = _catboost_score(model)
    unweighted = params.get("sample_weight") is None or routing_enabled()
    if scoring is not None or unweighted or not hasattr(model, "score"):
        return scoring
    # A search's score takes any keyword, but only with routing on.
    refuses = getattr(model.score, "__qualname__", "") == "BaseSearchCV.score"
    weighs = _takes(model.score, "sample_weight") and not refuses
    if weighs or not _takes(model.fit, "sample_weight"):
        return None
    if metric := _catboost_score(model):
        return metric
    raise ValueError(
        f"sample_weight was given, but the score of {type(model).__name__} does not "
        "accept it. Name a scoring, such as 'r2', or leave the weights out."
    )


def _catboost_score(model: Any) -> str | None:
    for name, metric in _CATBOOST_SCORES.items():
        if is_a(model, name) and model.score.__module__.startswith("catboost"):
            return metric
    return None


def route(
    selector: Any,
    estimator: Any,
    scorer: Any,
    params: dict[str, Any],
    n_rows: int,
    exposure: np.ndarray | None,
) -> Metadata:
    """Share out the extra arguments of ``fit``.

    The weights that stand for an exposure go to the final model and the score, whatever
    was requested. To that end, the requests of the clone ``estimator`` are changed.
    """
    if not routing_enabled():
        split_params, fields = _by_convention(selector, scorer, params, n_rows)
    elif exposure is None:
        return _by_request(selector, params, n_rows)
    else:
        request_weights(estimator)
        others = {key: params[key] for key in params if key != "sample_weight"}
        split_params, fields = _by_request(selector, others, n_rows)
        for side in ("fit", "score"):
            weights = fields[f"{side}_weight"] = params["sample_weight"]
            fields[f"{side}_params"]["sample_weight"] = weights
    if exposure is not None and is_criterion(selector.scoring):
        fields["score_params"]["exposure"] = exposure
    return Metadata(split_params, fields | {"exposure": exposure})


def _by_request(selector: Any, params: dict[str, Any], n_rows: int) -> Metadata:
    direct = _for_unroutable(selector.estimator, params)
    routed = process_routing(
        selector, "fit", **{k: params[k] for k in params if k not in direct}
    )
    fit_params = {**routed.estimator.fit, **direct}
    score_params = dict(routed.scorer.score)
    fields: dict[str, Any] = {"fit_params": fit_params, "score_params": score_params}
    split_params = dict(routed.splitter.split)
    # In a routing pipeline any step may take the weights, under any alias.
    hidden = fit_params and is_pipeline(selector.estimator)
    if hidden or {*fit_params, *score_params} - {"sample_weight"}:
        return Metadata(split_params, {**fields, "other_params": True})
    for name, given in (("fit_weight", fit_params), ("score_weight", score_params)):
        if given.get("sample_weight") is not None:
            weights = check_weights(given["sample_weight"], n_rows)
            fields[name] = given["sample_weight"] = weights
    return Metadata(split_params, fields)


def _for_unroutable(estimator: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Give the arguments of an estimator that, like CatBoost, cannot request any."""
    if hasattr(estimator, "get_metadata_routing"):
        return {}
    named = set(signature(estimator.fit).parameters) - {"sample_weight", "groups"}
    return {key: value for key, value in params.items() if key in named}


def _by_convention(
    selector: Any, scorer: Any, params: dict[str, Any], n_rows: int
) -> Metadata:
    """Send groups to the splitter, weights to fit and score, and the rest to fit."""
    others = {k: v for k, v in params.items() if k not in ("groups", "sample_weight")}
    _refuse_unknown(selector, others)
    groups = params.get("groups")
    if groups is not None and np.shape(groups)[:1] != (n_rows,):
        raise ValueError(
            f"groups has the shape {np.shape(groups)}, but X has {n_rows} rows. Give "
            "one label per row; groups of columns go in feature_groups."
        )
    split_params = {} if groups is None else {"groups": groups}
    for prefix, step in pipeline_steps(selector.estimator) if split_params else ():
        if splits_by_group(getattr(step, "cv", None)) and _takes(step.fit, "groups"):
            others.setdefault(f"{prefix}groups", groups)
    fields: dict[str, Any] = {"fit_params": others, "other_params": bool(others)}
    if params.get("sample_weight") is None:
        return Metadata(split_params, fields)

    weights = check_weights(params["sample_weight"], n_rows)
    fit_params = weight_fit_params(selector.estimator, weights)
    if not fit_params or not _takes(scorer, "sample_weight"):
        refuser = selector.scoring if fit_params else selector.estimator
        raise ValueError(
            f"sample_weight was given, but {refuser!r} does not accept it. Leave the "
            "weights out, or turn on metadata routing to say where they go."
        )
    fields |= {
        "fit_params": fit_params | others,
        "score_params": {"sample_weight": weights},
        "fit_weight": weights,
        "score_weight": weights,
    }
    return Metadata(split_params, fields)


def splits_by_group(cv: Any) -> bool:
    """Tell whether ``cv`` is a splitter that needs ``groups``."""
    routing = getattr(cv, "get_metadata_routing", None)
    return routing is not None and bool(routing().consumes("split", ["groups"]))


def _refuse_unknown(selector: Any, params: dict[str, Any]) -> None:
    """Raise at once for a keyword that the estimator's ``fit`` has no place for."""
    steps = pipeline_steps(selector.estimator, exact=True)
    for key in params:
        found = [(prefix, step) for prefix, step in steps if key.startswith(prefix)]
        if any(
            hasattr(step, "fit") and _takes(step.fit, key.removeprefix(prefix))
            for prefix, step in found
        ):
            continue
        prefix = steps[-1][0]
        hint = (
            f" In a pipeline, name the step, as in {prefix + key!r}."
            if not found
            else ""
        )
        raise ParameterError(
            f"{type(selector).__name__}.fit was given {key!r}, which the fit of "
            f"{type(selector.estimator).__name__} does not take.{hint} To send it to "
            "the scorer or the splitter, set enable_metadata_routing=True."
        )


def _takes(function: Any, name: str) -> bool:
    return any(
        parameter.name == name or parameter.kind is Parameter.VAR_KEYWORD
        for parameter in signature(function).parameters.values()
    )
