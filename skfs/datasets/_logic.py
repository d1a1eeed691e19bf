"""Logical rules over a few discrete features, which trip up greedy selection."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from skfs._checks import check_number, check_option

_MONK_LEVELS = (3, 3, 2, 3, 4, 2)
_MAX_LISTED_BITS = 20


def make_monks(
    n_samples: int | None = None,
    *,
    problem: int = 1,
    noise: float = 0.0,
    random_state: Any = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Generate one of the three MONK's problems (Thrun et al., 1991).

    The columns a1 to a6 are categories, coded from 1, with 3, 3, 2, 3, 4 and 2
    levels. The class is 1 where:

    1. ``a1 == a2 or a5 == 1``;
    2. exactly two of the six equal 1;
    3. ``(a5 == 3 and a4 == 1) or (a5 != 4 and a2 != 3)``.

    Parameters
    ----------
    n_samples : int, default=None
        Rows to draw, with replacement. None lists all 432 inputs in order.
    problem : {1, 2, 3}, default=1
        Which rule gives the class.
    noise : float, default=0.0
        The chance that a label is flipped. The published training set of
        problem 3 has 0.05.
    random_state : int, RandomState instance or None, default=None
        Seeds the rows and the flips.

    Returns
    -------
    X : ndarray of shape (n_samples, 6)
    y : ndarray of shape (n_samples,)

    Examples
    --------
    >>> from skfs.datasets import make_monks
    >>> X, y = make_monks(problem=1)
    >>> X.shape, int(y.sum())
    ((432, 6), 216)
    """
    check_option("problem", problem, (1, 2, 3))
    rng = check_random_state(random_state)
    X = _draw_codes(_MONK_LEVELS, n_samples, rng) + 1
    a1, a2, _, a4, a5, _ = X.T
    if problem == 1:
        y = (a1 == a2) | (a5 == 1)
    elif problem == 2:
        y = (X == 1).sum(axis=1) == 2
    else:
        y = ((a5 == 3) & (a4 == 1)) | ((a5 != 4) & (a2 != 3))
    return X, _flip_labels(y, noise, rng)


def make_corral(
    n_samples: int | None = None, *, random_state: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Generate the Corral problem (John, Kohavi and Pfleger, 1994).

    The binary columns are A0, A1, B0, B1, Irrelevant and Correlated, and the class
    is ``(A0 and A1) or (B0 and B1)``. Correlated equals the class three times in
    four: it is the best single column, and no part of the best subset.

    Parameters
    ----------
    n_samples : int, default=None
        Rows to draw, with replacement. None lists 128: each setting of the first
        five columns four times, with Correlated wrong in one of them.
    random_state : int, RandomState instance or None, default=None
        Seeds the rows.

    Returns
    -------
    X : ndarray of shape (n_samples, 6)
    y : ndarray of shape (n_samples,)

    Examples
    --------
    >>> from skfs.datasets import make_corral
    >>> X, y = make_corral()
    >>> float((X[:, 5] == y).mean())
    0.75
    """
    X = _draw_codes((2, 2, 2, 2, 2, 4), n_samples, check_random_state(random_state))
    y = (X[:, 0] & X[:, 1]) | (X[:, 2] & X[:, 3])
    X[:, 5] = np.where(X[:, 5] == 0, 1 - y, y)
    return X, y


def make_parity(
    n_samples: int | None = None,
    *,
    n_features: int = 10,
    n_informative: int = 3,
    noise: float = 0.0,
    random_state: Any = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Generate random bits whose class is the parity of the first few.

    A subset that lacks even one of those bits says nothing about the class.

    Parameters
    ----------
    n_samples : int, default=None
        Rows to draw, with replacement. None lists all ``2 ** n_features`` inputs
        in order, for up to 20 features.
    n_features : int, default=10
        The number of bits.
    n_informative : int, default=3
        How many of the first bits decide the class. Two gives XOR.
    noise : float, default=0.0
        The chance that a label is flipped.
    random_state : int, RandomState instance or None, default=None
        Seeds the rows and the flips.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
    y : ndarray of shape (n_samples,)

    Examples
    --------
    >>> from skfs.datasets import make_parity
    >>> X, y = make_parity(n_features=2, n_informative=2)
    >>> X.tolist(), y.tolist()
    ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    """
    check_number("n_features", n_features, low=1, integer=True)
    check_number(
        "n_informative", n_informative, low=1, high=n_features, ends="[]", integer=True
    )
    if n_samples is None and n_features > _MAX_LISTED_BITS:
        raise ValueError(
            f"n_features={n_features} has 2**{n_features} inputs, too many to list. "
            "Pass n_samples to draw some of them."
        )
    rng = check_random_state(random_state)
    X = _draw_codes((2,) * n_features, n_samples, rng)
    return X, _flip_labels(X[:, :n_informative].sum(axis=1) % 2 == 1, noise, rng)


def _draw_codes(
    levels: Sequence[int], n_samples: int | None, rng: np.random.RandomState
) -> np.ndarray:
    """Draw uniform codes from zero, or list every combination."""
    check_number("n_samples", n_samples, low=1, integer=True, optional=True)
    if n_samples is None:
        return np.indices(levels, dtype=np.int64).reshape(len(levels), -1).T.copy()
    return rng.randint(np.array(levels), size=(n_samples, len(levels)), dtype=np.int64)


def _flip_labels(y: np.ndarray, noise: float, rng: np.random.RandomState) -> np.ndarray:
    check_number("noise", noise, low=0, high=1, ends="[]")
    return (y ^ (rng.random_sample(len(y)) < noise)).astype(np.int64)
