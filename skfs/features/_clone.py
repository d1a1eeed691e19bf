"""Copying estimators, CatBoost's included.

CatBoost's ``get_params`` returns copies, so ``sklearn.base.clone`` rejects any list or
mapping among its parameters, such as ``cat_features=["city"]``.
"""

import sys
from functools import partial
from typing import Any

from sklearn import base

from ._estimators import comes_from, is_a


def clone(estimator: Any, *, safe: bool = True) -> Any:
    """Do as ``sklearn.base.clone``, but accept any CatBoost model, however nested.

    The result also survives the cloning that a wrapper does in its own ``fit``.
    """
    if "catboost" in sys.modules:
        estimator = _clonable(estimator)
    return base.clone(estimator, safe=safe)


def with_attributes(estimator: Any, /, **attributes: Any) -> Any:
    """Give a shallow copy with these attributes changed."""
    changed = object.__new__(type(estimator))
    vars(changed).update(vars(estimator), **attributes)
    return changed


def _clonable(value: Any) -> Any:
    """Replace the CatBoost models in ``value``; without any, give ``value`` itself."""
    if type(value) in (list, tuple):
        items = [_clonable(item) for item in value]
        same = all(new is old for new, old in zip(items, value, strict=True))
        return value if same else type(value)(items)
    if type(value) is dict:
        changes = _changes(value)
        return {**value, **changes} if changes else value
    if isinstance(value, type) or not hasattr(value, "get_params"):
        return value
    if comes_from(value, "catboost"):
        return _clone_catboost(value)
    if is_a(value, "FrozenEstimator"):
        return value
    own = getattr(value, "__dict__", {})
    changes = _changes({name: own[name] for name in own if not name.endswith("_")})
    return with_attributes(value, **changes) if changes else value


def _changes(entries: dict[Any, Any]) -> dict[Any, Any]:
    return {
        key: new for key, old in entries.items() if (new := _clonable(old)) is not old
    }


def _clone_catboost(model: Any) -> Any:
    params = model.get_params()
    generic = type(model).__name__ == "CatBoost"  # it takes one dict
    fresh = type(model)(params) if generic else type(model)(**params)
    # scikit-learn's hook for cloning. CatBoost leaves it out of its pickles.
    fresh.__sklearn_clone__ = partial(_clone_catboost, fresh)
    return fresh
