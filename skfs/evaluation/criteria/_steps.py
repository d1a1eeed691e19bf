"""Refusing steps that learn from y, as their parameters cannot be counted."""

import warnings
from typing import Any

import joblib
import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags

from ...features import clone, is_stock, nested_estimators, sklearn_name, take_rows


def find_supervised(steps: list[Any], X: Any, y: Any) -> Any:
    """Give a transformer among the steps whose output depends on y, or None.

    A filter does not count: it only chooses among the columns, as the search does.
    """
    steps = [step for step in steps if hasattr(step, "get_params")]
    parts = [part for step in steps for part in nested_estimators(step)]
    filters = [part for part in parts if isinstance(part, SelectorMixin)]
    choosing = {id(inner) for part in filters for inner in nested_estimators(part)}
    for part in parts:
        tagged = sklearn_name(part) and get_tags(part).target_tags.required
        if tagged and id(part) not in choosing:
            return part
    if filters or all(map(is_stock, steps)):
        return None
    # Other libraries' tags do not tell, so each step is tried on a shuffled y.
    shuffled = take_rows(y, np.random.default_rng(0).permutation(len(y)))
    shuffled = shuffled.set_axis(y.index) if hasattr(y, "set_axis") else shuffled
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the search did not ask for these fits
        for step in steps:
            try:
                fits = (clone(step).fit(X, target) for target in (y, y, shuffled))
                outputs = [fitted.transform(X) for fitted in fits]
            except Exception:  # the search's own fits will show why
                return None
            one, again, other = map(joblib.hash, outputs)  # so that gaps are equal
            if one == again != other:
                return step
            X = outputs[0]
    return None
