"""What kind of estimator this is: unwrapping pipelines, and telling families apart.

Classes are known by name and module, so that no other library has to be imported.
"""

from typing import Any, Literal

from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

Family = Literal[
    "boosting",
    "forest",
    "ensemble",
    "tree",
    "linear",
    "bayes",
    "neighbors",
    "network",
    "other",
]

# Modules that classes come from. The first match counts.
_FAMILIES: dict[Family, tuple[str, ...]] = {
    "boosting": (
        "lightgbm",
        "xgboost",
        "catboost",
        "sklearn.ensemble._gb",
        "sklearn.ensemble._hist_gradient_boosting",
    ),
    "forest": ("sklearn.ensemble._forest",),
    "ensemble": ("sklearn.ensemble",),
    "tree": ("sklearn.tree",),
    "bayes": ("sklearn.naive_bayes", "sklearn.discriminant_analysis"),
    "neighbors": ("sklearn.neighbors",),
    "network": ("sklearn.neural_network",),
    "linear": ("sklearn.linear_model",),
}
_PIPELINE_METHODS = ("fit", "predict", "predict_proba", "decision_function")


def is_a(estimator: Any, *class_names: str) -> bool:
    """Do as ``isinstance``, without importing the classes."""
    return any(kind.__name__ in class_names for kind in type(estimator).__mro__)


def comes_from(estimator: Any, *modules: str) -> bool:
    """Tell whether the class, or a parent, is in one of these packages or modules."""
    prefixes = tuple(f"{module}." for module in modules)
    kinds = type(estimator).__mro__
    return any(f"{kind.__module__}.".startswith(prefixes) for kind in kinds)


def sklearn_name(estimator: Any) -> str | None:
    """Name the class if it is scikit-learn's own: a subclass may fit differently."""
    kind = type(estimator)
    return kind.__name__ if kind.__module__.startswith("sklearn.") else None


def family(estimator: Any) -> Family:
    """Name the family of the final model. A subclass belongs to its parent's."""
    model = final_estimator(estimator)
    found = (name for name, where in _FAMILIES.items() if comes_from(model, *where))
    return next(found, "other")


def is_flexible(estimator: Any) -> bool:
    """Tell whether the model can act differently for each pattern of absent cells."""
    return family(estimator) in ("boosting", "forest", "ensemble", "network")


def is_quick(estimator: Any) -> bool:
    """Tell whether the model fits and predicts so fast that there can be hundreds."""
    return family(estimator) in ("linear", "bayes", "tree")


def is_pipeline(estimator: Any, *, exact: bool = False) -> bool:
    """Tell whether this is a pipeline; with ``exact``, a subclass does not count."""
    return type(estimator) is Pipeline if exact else isinstance(estimator, Pipeline)


def pipeline_steps(estimator: Any, *, exact: bool = False) -> list[tuple[str, Any]]:
    """List the steps of nested pipelines in order, the final model last.

    Each comes with the prefix of its parameters, such as ``"model__"``. What is no
    pipeline is its own single step. Only the last step can be ``"passthrough"``.
    """
    if not (is_pipeline(estimator, exact=exact) and estimator.steps):
        return [("", estimator)]
    *before, last = (
        (f"{name}__{prefix}", inner)
        for name, step in estimator.steps
        for prefix, inner in pipeline_steps(step, exact=exact)
    )
    return [*((prefix, step) for prefix, step in before if not _is_idle(step)), last]


def final_estimator(estimator: Any, *, exact: bool = False) -> Any:
    """Give the last step of a pipeline, however nested; else the estimator."""
    return pipeline_steps(estimator, exact=exact)[-1][1]


def is_sampler(step: Any) -> bool:
    """Tell whether a step changes the rows in ``fit``, and is skipped afterwards."""
    return hasattr(step, "fit_resample")


def split_pipeline(estimator: Any) -> tuple[Pipeline | None, Any]:
    """Give the preprocessing, if any, and what is fitted to its output.

    The two together do what the estimator does. So the second is itself a pipeline
    if it has a sampler, or is of a subclass that fits or predicts in its own way.
    """
    steps = []
    while is_pipeline(estimator) and not _has_own_methods(estimator):
        *before, last = (step for _, step in estimator.steps)
        at = next((i for i, step in enumerate(before) if is_sampler(step)), None)
        steps += before[:at]
        if at is not None:
            estimator = estimator[at:]
            break
        estimator = last
    named = [(f"step{at}", step) for at, step in enumerate(steps) if not _is_idle(step)]
    return (Pipeline(named) if named else None), estimator


def _is_idle(step: Any) -> bool:
    return step is None or isinstance(step, str)


def _has_own_methods(pipeline: Any) -> bool:
    return any(
        method in vars(kind)
        for kind in type(pipeline).__mro__
        if not kind.__module__.startswith(("sklearn.", "imblearn."))
        for method in _PIPELINE_METHODS
    )


def nested_estimators(estimator: Any) -> list[Any]:
    """List an estimator and all those inside it."""
    inner = estimator.get_params(deep=True).values()
    return [estimator, *(value for value in inner if hasattr(value, "get_params"))]


def is_stock(estimator: Any) -> bool:
    """Tell whether an estimator is made of scikit-learn's own classes alone."""
    return all(map(sklearn_name, nested_estimators(estimator)))


def takes_nan(estimator: Any) -> bool:
    """Tell whether NaN is fine, as it is before an imputer, whatever the tags say."""
    if get_tags(estimator).input_tags.allow_nan:
        return True
    if is_pipeline(estimator):
        steps = [step for _, step in estimator.steps if not _is_idle(step)]
        if steps and all(map(takes_nan, steps)):
            return True
    return any(hasattr(part, "missing_values") for part in nested_estimators(estimator))
