"""Checks of constructor arguments, with errors that name the way out."""

import math
from collections.abc import Collection
from copy import deepcopy
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state


class ParameterError(ValueError, TypeError):
    """A bad argument. Like scikit-learn's own, it is both kinds of error."""


def reject(name: str, value: Any, expected: str) -> ParameterError:
    """Build the error for an argument that is not what was expected."""
    return ParameterError(
        f"The {name!r} parameter must be {expected}. Got {value!r} instead."
    )


def is_integer(value: Any) -> bool:
    """Tell whether ``value`` is a whole number and not a boolean."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def check_option(name: str, value: Any, options: Collection[Any]) -> None:
    """Require one of a few values."""
    if not (getattr(value, "ndim", 0) == 0 and value in list(options)):
        raise reject(name, value, "one of " + ", ".join(map(repr, options)))


def check_number(
    name: str,
    value: Any,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    ends: str = "[)",
    integer: bool = False,
    optional: bool = False,
) -> None:
    """Require a number in the interval that ``low``, ``high`` and ``ends`` spell."""
    if optional and value is None:
        return
    if isinstance(value, Integral if integer else Real) and not isinstance(value, bool):
        number = float(value)
        above = number >= low if ends[0] == "[" else number > low
        below = number <= high if ends[1] == "]" else number < high
        if above and below:
            return
    kind = "an int" if integer else "a number"
    expected = f"{kind} in the range {ends[0]}{low}, {high}{ends[1]}"
    raise reject(name, value, expected + (" or None" if optional else ""))


def private_generator(random_state: Any) -> np.random.RandomState:
    """Give a generator whose use leaves the user's own ``random_state`` as it was."""
    valid = random_state is None or isinstance(random_state, np.random.RandomState)
    if not (valid or (is_integer(random_state) and 0 <= random_state < 2**32)):
        raise reject("random_state", random_state, "a seed, a RandomState or None")
    return check_random_state(deepcopy(random_state))


def draw_seed(random_state: Any) -> int:
    """Give the first seed that ``random_state`` leads to, and leave it as it was."""
    return int(private_generator(random_state).randint(2**31 - 1))
