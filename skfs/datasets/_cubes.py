"""Problems in which the features worth buying differ from row to row."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from skfs._checks import check_number

_N_BITS = 3
_N_CLASSES = 2**_N_BITS
_BLOCK_WIDTH = _N_CLASSES + _N_BITS - 1
_N_CONTEXTS = 5
_BACKGROUND_MEAN = 0.5


def make_cube(
    n_samples: int = 1000,
    *,
    n_features: int = 20,
    sigma: float = 0.1,
    background_sigma: float = 0.3,
    random_state: Any = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Generate the cube problem: eight classes, each marked in three columns.

    Columns ``y``, ``y + 1`` and ``y + 2`` hold the bits of the class ``y``, lowest
    first, plus noise. Every other cell is noise around 0.5. Choosing columns row by
    row therefore beats any fixed subset of the same size.

    Parameters
    ----------
    n_samples : int, default=1000
        The number of rows.
    n_features : int, default=20
        The number of columns, at least 10. Only the first ten carry signal.
    sigma : float, default=0.1
        The standard deviation of the noise on the bits.
    background_sigma : float, default=0.3
        The standard deviation of the other cells.
    random_state : int, RandomState instance or None, default=None
        Seeds the draw.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features)
    y : ndarray of shape (n_samples,)

    Examples
    --------
    >>> from skfs.datasets import make_cube
    >>> X, y = make_cube(1, n_features=10, sigma=0, background_sigma=0, random_state=0)
    >>> int(y[0]), X[0].tolist()
    (4, [0.5, 0.5, 0.5, 0.5, 0.0, 0.0, 1.0, 0.5, 0.5, 0.5])
    """
    check_number("n_samples", n_samples, low=1, integer=True)
    check_number("n_features", n_features, low=_BLOCK_WIDTH, integer=True)
    rng = check_random_state(random_state)
    starts = np.zeros(n_samples, dtype=np.int64)
    return _draw_cube(starts, n_features, sigma, background_sigma, rng)


def make_context_cube(
    n_samples: int = 1000,
    *,
    sigma: float = 0.3,
    background_sigma: float = 0.3,
    context_sigma: float = 0.1,
    random_state: Any = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Generate a cube hidden in one of five blocks, with a context that says which.

    The first five columns are a noisy one-hot code of the context, meant to be
    bought together: ``feature_groups=[[0, 1, 2, 3, 4]]``. Five blocks of ten columns
    follow. The context's block is as in :func:`make_cube`, and the rest are noise.
    The context says nothing about the class, so only a policy that looks ahead buys
    it first. The problem is known as CUBE-NM in AFABench.

    Parameters
    ----------
    n_samples : int, default=1000
        The number of rows.
    sigma : float, default=0.3
        The standard deviation of the noise on the bits of the class.
    background_sigma : float, default=0.3
        The standard deviation of the blocks' other cells, around 0.5.
    context_sigma : float, default=0.1
        The standard deviation of the noise on the context.
    random_state : int, RandomState instance or None, default=None
        Seeds the draw.

    Returns
    -------
    X : ndarray of shape (n_samples, 55)
    y : ndarray of shape (n_samples,)

    Examples
    --------
    >>> from skfs.datasets import make_context_cube
    >>> X, y = make_context_cube(100, random_state=0)
    >>> X.shape
    (100, 55)
    """
    check_number("n_samples", n_samples, low=1, integer=True)
    check_number("context_sigma", context_sigma, low=0)
    rng = check_random_state(random_state)
    context = rng.randint(_N_CONTEXTS, size=n_samples, dtype=np.int64)
    blocks, y = _draw_cube(
        context * _BLOCK_WIDTH, _N_CONTEXTS * _BLOCK_WIDTH, sigma, background_sigma, rng
    )
    one_hot = rng.normal(np.eye(_N_CONTEXTS)[context], context_sigma)
    return np.hstack([one_hot, blocks]), y


def _draw_cube(
    starts: np.ndarray,
    n_features: int,
    sigma: float,
    background_sigma: float,
    rng: np.random.RandomState,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw background noise, and put each row's cube at its column in ``starts``."""
    check_number("sigma", sigma, low=0)
    check_number("background_sigma", background_sigma, low=0)
    rows = np.arange(len(starts))
    y = rng.randint(_N_CLASSES, size=len(rows), dtype=np.int64)
    X = rng.normal(_BACKGROUND_MEAN, background_sigma, size=(len(rows), n_features))
    for bit in range(_N_BITS):
        X[rows, starts + y + bit] = rng.normal((y >> bit) & 1, sigma)
    return X, y
