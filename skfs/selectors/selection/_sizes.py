"""From ``n_features_to_select``, ``budget`` and the start to a search space."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

from ..._checks import is_integer, reject
from ...evaluation import Prerequisites
from ...features import FeatureLayout, resolve_groups, resolve_requirements
from ...search import SearchSpace

_RULES = ("auto", "best", "one_se")


def check_size(wanted: Any) -> None:
    """Check the form of ``n_features_to_select``."""
    if isinstance(wanted, str):
        valid = wanted in _RULES
    elif isinstance(wanted, tuple | list):
        valid = len(wanted) == 2 and all(map(_is_size, wanted))
    else:
        valid = _is_size(wanted)
    if not valid:
        raise reject(
            "n_features_to_select",
            wanted,
            "an int of at least 1, a fraction in the range (0, 1], a (min, max) pair "
            "of those, 'auto', 'best' or 'one_se'",
        )


def _is_size(value: Any) -> bool:
    if is_integer(value):
        return bool(value >= 1)
    is_fraction = isinstance(value, Real) and not isinstance(value, bool)
    return is_fraction and 0 < float(value) <= 1


def starts_strong(selector: Any) -> bool:
    """Tell whether the search is to start from the strongly relevant features."""
    given = selector.initial_features
    return isinstance(given, str) and given == "strong"


def build_space(layout: FeatureLayout, selector: Any) -> SearchSpace:
    """Work out the sizes and the start, and refuse what cannot be met."""
    wanted, budget = selector.n_features_to_select, selector.budget
    direction = selector.direction
    # Unlike a purchase, a fixed feature does not make its prerequisites needless.
    rules = resolve_requirements(replace(layout, fixed=frozenset()), selector.requires)
    prerequisites = Prerequisites(rules.chains)
    fixed = prerequisites.completed(layout.fixed)
    min_size, max_size = _size_range(layout, wanted, len(fixed))
    if selector.initial_features is not None and not starts_strong(selector):
        initial = resolve_groups(layout, selector.initial_features, "initial_features")
    else:
        initial = frozenset(range(layout.n_groups) if direction == "backward" else ())
    space = SearchSpace(
        layout,
        n_groups=layout.n_groups,
        fixed=fixed,
        start=prerequisites.completed(fixed | initial),
        min_size=min_size,
        max_size=max_size,
        own_size=wanted == "auto" if isinstance(wanted, str) else False,
        direction=direction,
        budget=math.inf if budget is None else float(budget),
        prerequisites=prerequisites,
    )
    if not space.affords(fixed):
        raise ValueError(
            f"{_fixed_name(layout, len(fixed))} cost {layout.cost(fixed):g}, which is "
            f"more than budget={budget!r}. Raise the budget, or fix fewer features."
        )
    if budget is not None and not space.affords(cheapest := space.cheapest()):
        raise ValueError(
            f"budget={budget!r} rules out n_features_to_select={wanted!r}: the "
            f"cheapest subset of {min_size} costs {layout.cost(cheapest):g}. Raise the "
            "budget" + (", or select fewer features." if min_size > 1 else ".")
        )
    return space


def _fixed_name(layout: FeatureLayout, n_fixed: int) -> str:
    more = n_fixed > len(layout.fixed)
    return "fixed_features" + (" and their prerequisites in requires" if more else "")


def _size_range(layout: FeatureLayout, wanted: Any, n_fixed: int) -> tuple[int, int]:
    n_groups = layout.n_groups
    if isinstance(wanted, str):
        return max(n_fixed, 1), n_groups
    ends = wanted if isinstance(wanted, tuple | list) else (wanted, wanted)
    low, high = (int(end if is_integer(end) else n_groups * end) for end in ends)
    unit = "features" if n_groups == layout.n_columns else "groups of features"
    prefix = f"n_features_to_select={wanted!r}"
    if high == 0:
        raise ValueError(
            f"{prefix} of {n_groups} {unit} rounds down to none. Use a larger "
            "fraction, or an int."
        )
    if low > high:
        raise ValueError(f"{prefix} has its minimum above its maximum. Swap them.")
    if low > n_groups:
        raise ValueError(
            f"n_features_to_select must be <= n_features, but {prefix} and X has "
            f"{n_groups} {unit} (n_features={n_groups}). Select fewer."
        )
    if high < n_fixed:
        raise ValueError(
            f"{prefix} is less than the {n_fixed} {_fixed_name(layout, n_fixed)}, "
            "which count toward the size. Select more, or fix fewer."
        )
    return max(low, n_fixed, 1), min(high, n_groups)
