"""What the solvers minimise, with its derivatives, for a batch of subsets at once.

With z a row's linear response and s its share of the total weight, that is

    sum(s * loss(y, z)) + l2 / 2 * |w|^2 + l1 * |w|_1.

The solvers see only values and derivatives, so a new loss needs no change in them.
A point is flat: the intercept's coefficients, one for each response, then those of
each column in turn. Points of smaller subsets are padded with zeros.
"""

from typing import NamedTuple

import numpy as np

from ....._jit import vector_kernel

BINOMIAL, MULTINOMIAL, SQUARED_HINGE, SQUARED, TWEEDIE = range(5)
_LOG_2 = 0.6931471805599453
_MOST_EXPONENT = 700.0


class Objective(NamedTuple):
    """A loss and its penalties. Rows come in blocks, as in ``Subsets``."""

    loss: int
    y: np.ndarray  # (n_blocks, length); for classes, their positions
    shares: np.ndarray  # (n_blocks, length); zero for rows that pad the last block
    l1: float
    l2: float
    bias: float  # the constant that the intercept multiplies; zero for none
    penalised_intercept: bool = False
    n_responses: int = 1
    power: float = 0.0  # of the Tweedie loss
    overflow: float = _MOST_EXPONENT  # from this exponent on, that loss is unknown


class Subsets(NamedTuple):
    """Subset ``c`` has the columns ``members[c, :sizes[c]]`` of ``blocks``.

    It has all the blocks, unless ``spans`` gives each its own start and stop.
    """

    blocks: np.ndarray  # (n_blocks, n_columns, length): a block stays in the cache
    members: np.ndarray
    sizes: np.ndarray
    spans: np.ndarray = np.empty((0, 2), np.intp)


@vector_kernel
def _exp(x: float) -> float:
    """Give exp(x). Unlike the library's, it compiles to vector code."""
    bounded = min(max(x, -_MOST_EXPONENT), _MOST_EXPONENT)
    twos = np.rint(bounded * (1 / _LOG_2))
    r = bounded - twos * _LOG_2
    s = r * r
    even = 1 / 720 + s * (1 / 40320 + s * (1 / 3628800 + s * (1 / 479001600)))
    odd = 1 / 120 + s * (1 / 5040 + s * (1 / 362880 + s * (1 / 39916800)))
    series = 1 + r + s * (1 / 2 + s * (1 / 24 + s * even) + r * (1 / 6 + s * odd))
    # Adding 2^52 leaves the whole number in the lowest bits.
    exponent = np.float64(twos + (2.0**52 + 1023)).view(np.int64)
    return series * np.int64(exponent << 52).view(np.float64)


@vector_kernel
def _log(x: float) -> float:
    """Give log(x) for x >= 1, in vector code too."""
    exponent = np.float64(x * 2**0.5).view(np.uint64) >> np.uint64(52)
    power = np.uint64(exponent << np.uint64(52)).view(np.float64)
    r = (x - power) / (x + power)
    s = r * r
    tail = 1 / 11 + s * (1 / 13 + s * (1 / 15 + s * (1 / 17 + s * (1 / 19))))
    series = 1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * tail))))
    return 2 * r * series + (np.float64(np.int32(exponent)) - 1023) * _LOG_2


# Each loss gives its weighted sum over block ``b``, and turns the responses in
# ``z[0]`` into weighted slopes. Those of one response also put in ``z[1]`` the least
# mean curvature that each row has on a move of at most ``z[2]``. A curvature that
# decays no faster than exp(-t) keeps at least the share 1 / (1 + t) on average.


@vector_kernel
def _binomial(y: np.ndarray, shares: np.ndarray, b: int, z: np.ndarray) -> float:
    """Sum ``log(1 + exp(z)) - y z``."""
    total = 0.0
    for i in range(z.shape[1]):
        z[1, i] = _exp(-abs(z[0, i]))
    for i in range(z.shape[1]):
        sign, small = 1 - 2 * y[b, i], z[1, i]
        against = sign * z[0, i]
        total += shares[b, i] * (_log(1 + small) + max(against, 0.0))
        faded = 1 / ((1 + small) * (1 + z[2, i]))
        likelier = faded * (1 + z[2, i])
        z[0, i] = shares[b, i] * sign * (1.0 if against > 0 else small) * likelier
        z[1, i] = shares[b, i] * small * likelier * faded
    return total


@vector_kernel
def _squared_hinge(y: np.ndarray, shares: np.ndarray, b: int, z: np.ndarray) -> float:
    """Sum ``max(1 - z, 0)^2`` for class 1, and ``max(1 + z, 0)^2`` for class 0."""
    total = 0.0
    for i in range(z.shape[1]):
        sign = 1 - 2 * y[b, i]
        short = max(1 + sign * z[0, i], 0.0)
        total += shares[b, i] * short * short
        z[0, i] = 2 * shares[b, i] * sign * short
        z[1, i] = 2 * shares[b, i] * short / max(short, z[2, i], 1e-300)
    return total


@vector_kernel
def _squared(y: np.ndarray, shares: np.ndarray, b: int, z: np.ndarray) -> float:
    """Sum ``(z - y)^2 / 2``."""
    total = 0.0
    for i in range(z.shape[1]):
        residual = z[0, i] - y[b, i]
        total += shares[b, i] * residual * residual / 2
        z[0, i], z[1, i] = shares[b, i] * residual, shares[b, i]
    return total


@vector_kernel
def _tweedie(
    y: np.ndarray,
    shares: np.ndarray,
    b: int,
    z: np.ndarray,
    power: float,
    overflow: float,
) -> float:
    """Sum ``F(2 - power) - y F(1 - power)``, with ``F(a) = exp(a z) / a``.

    ``F(0)`` is z, which gives the Poisson loss at power 1 and the Gamma loss at 2.
    """
    p, q = 2 - power, 1 - power
    rate, total, n_overflows = max(abs(p), abs(q)), 0.0, 0
    over_p, over_q = 1 / p if p else 0.0, 1 / q if q else 0.0
    for row, factor in ((1, p), (3, q)):
        if factor:
            for i in range(z.shape[1]):
                z[row, i] = _exp(factor * z[0, i])
        else:
            for i in range(z.shape[1]):
                z[row, i] = 1.0
    for i in range(z.shape[1]):
        response, first, second = z[0, i], z[1, i], z[3, i]
        n_overflows += max(p * response, q * response) > overflow
        own = first * over_p if p else response
        observed = second * over_q if q else response
        total += shares[b, i] * (own - y[b, i] * observed)
        z[0, i] = shares[b, i] * (first - y[b, i] * second)
        curvature = p * first - q * y[b, i] * second
        z[1, i] = shares[b, i] * curvature / (1 + rate * z[2, i])
    return np.nan if n_overflows else total


@vector_kernel
def _multinomial(y: np.ndarray, shares: np.ndarray, b: int, z: np.ndarray) -> float:
    """Sum ``log(sum(exp(z))) - z[y]``, where ``z[t]`` is class t + 1's lead on 0."""
    n_leads, length = len(z) - 3, z.shape[1]
    top, mass, own = n_leads, n_leads + 1, n_leads + 2  # spare rows
    for i in range(length):
        z[top, i], z[mass, i], z[own, i] = 0.0, 1.0, 0.0
    n_large = 0
    for t in range(n_leads):
        for i in range(length):
            z[own, i] += z[t, i] * (y[b, i] == t + 1)
            n_large += z[t, i] > _MOST_EXPONENT - 50
    if n_large:  # take each row's largest lead off the others, or exp would overflow
        for t in range(n_leads):
            for i in range(length):
                z[top, i] = max(z[top, i], z[t, i])
        for i in range(length):
            z[mass, i] = _exp(-z[top, i])
    for t in range(n_leads):
        for i in range(length):
            z[t, i] = odds = _exp(z[t, i] - z[top, i])
            z[mass, i] += odds
    total = 0.0
    for i in range(length):
        total += shares[b, i] * (_log(z[mass, i]) + (z[top, i] - z[own, i]))
        z[mass, i] = 1 / z[mass, i]
    for t in range(n_leads):
        for i in range(length):
            z[t, i] = shares[b, i] * (z[t, i] * z[mass, i] - (y[b, i] == t + 1))
    return total


@vector_kernel
def _combine(
    X: np.ndarray, b: int, used: np.ndarray, w: np.ndarray, z: np.ndarray, t: int
) -> None:
    """Put ``w[0] + w[1:] @ X[b, used]`` in ``z[t]``."""
    whole, level = len(used) // 4 * 4, w[0]
    for i in range(z.shape[1]):
        z[t, i] = level
    for j in range(0, whole, 4):
        c0, c1, c2, c3 = used[j], used[j + 1], used[j + 2], used[j + 3]
        w0, w1, w2, w3 = w[j + 1], w[j + 2], w[j + 3], w[j + 4]
        for i in range(z.shape[1]):
            z[t, i] += (
                w0 * X[b, c0, i]
                + w1 * X[b, c1, i]
                + w2 * X[b, c2, i]
                + w3 * X[b, c3, i]
            )
    for j in range(whole, len(used)):
        c0, w0 = used[j], w[j + 1]
        for i in range(z.shape[1]):
            z[t, i] += w0 * X[b, c0, i]


@vector_kernel
def _project(
    X: np.ndarray, b: int, used: np.ndarray, z: np.ndarray, t: int, out: np.ndarray
) -> None:
    """Add ``sum(z[t])`` to ``out[0]``, and ``X[b, used] @ z[t]`` to what follows."""
    whole, g0 = len(used) // 4 * 4, 0.0
    for i in range(z.shape[1]):
        g0 += z[t, i]
    out[0] += g0
    for j in range(0, whole, 4):
        c0, c1, c2, c3 = used[j], used[j + 1], used[j + 2], used[j + 3]
        g0 = g1 = g2 = g3 = 0.0
        for i in range(z.shape[1]):
            g0 += z[t, i] * X[b, c0, i]
            g1 += z[t, i] * X[b, c1, i]
            g2 += z[t, i] * X[b, c2, i]
            g3 += z[t, i] * X[b, c3, i]
        out[j + 1] += g0
        out[j + 2] += g1
        out[j + 3] += g2
        out[j + 4] += g3
    for j in range(whole, len(used)):
        c0, g0 = used[j], 0.0
        for i in range(z.shape[1]):
            g0 += z[t, i] * X[b, c0, i]
        out[j + 1] += g0


@vector_kernel
def evaluate(
    objective: Objective,
    subsets: Subsets,
    running: np.ndarray,
    points: np.ndarray,
    slack: np.ndarray,
    values: np.ndarray,
    gradients: np.ndarray,
    hessians: np.ndarray,
) -> None:
    """Fill in the smooth part's values and derivatives for the running subsets.

    ``hessians`` may be empty, and has to be for several responses. If ``slack``,
    (n_subsets, n_blocks, length), is not empty, they are lower bounds on the mean
    Hessian along any line on which no row's response moves by more than that.
    """
    X, members, sizes, spans = subsets
    loss, y, shares, _, l2, bias, penalised_intercept, n_responses = objective[:8]
    # Only differences between classes matter, so class 0 needs no response.
    first = int(n_responses > 1)
    n_free, width = n_responses - first, members.shape[1] + 1
    z = np.zeros((n_free + 3, X.shape[2]))
    w, g = np.empty((n_free, width)), np.empty((n_free, width))
    for c in range(len(sizes)):
        if not running[c]:
            continue
        size, used = sizes[c], members[c, : sizes[c]]
        for t in range(n_free):
            for j in range(size + 1):
                p = j * n_responses
                w[t, j], g[t, j] = points[c, p + t + first] - first * points[c, p], 0.0
            w[t, 0] *= bias
        if len(hessians):
            for j in range(size + 1):
                for m in range(j + 1):
                    hessians[c, j, m] = 0.0

        value = 0.0
        start, stop = (spans[c, 0], spans[c, 1]) if len(spans) else (0, len(X))
        for b in range(start, stop):
            for t in range(n_free):
                _combine(X, b, used, w[t], z, t)
            if len(slack):
                for i in range(z.shape[1]):
                    z[2, i] = slack[c, b, i]
            if loss == BINOMIAL:
                value += _binomial(y, shares, b, z)
            elif loss == MULTINOMIAL:
                value += _multinomial(y, shares, b, z)
            elif loss == SQUARED_HINGE:
                value += _squared_hinge(y, shares, b, z)
            elif loss == SQUARED:
                value += _squared(y, shares, b, z)
            else:
                value += _tweedie(y, shares, b, z, objective.power, objective.overflow)
            for t in range(n_free):
                _project(X, b, used, z, t, g[t])
            if len(hessians):
                _project(X, b, used[:0], z, 1, hessians[c, 0])
                for j in range(size):
                    column = used[j]
                    for i in range(z.shape[1]):
                        z[0, i] = z[1, i] * X[b, column, i]
                    _project(X, b, used[: j + 1], z, 0, hessians[c, j + 1])

        for j in range(size + 1):
            p, unit = j * n_responses, 1.0 if j else bias
            ridge = l2 if j or penalised_intercept else 0.0
            gradients[c, p] = 0.0
            for t in range(n_free):
                gradients[c, p + t + first] = unit * g[t, j]
                gradients[c, p] -= first * unit * g[t, j]
            for t in range(p, p + n_responses):
                gradients[c, t] += ridge * points[c, t]
                value += ridge * points[c, t] * points[c, t] / 2
            if len(hessians):
                hessians[c, j, 0] *= unit * bias
                hessians[c, j, j] += ridge
                for m in range(j):
                    hessians[c, m, j] = hessians[c, j, m]
        values[c] = value


@vector_kernel
def respond(
    subsets: Subsets, bias: float, points: np.ndarray, absolute: bool
) -> np.ndarray:
    """Give ``w . x`` or ``w . |x|`` on one block: (n_subsets, n_responses, length).

    ``points`` is (n_subsets, 1 + n_columns, n_responses) here.
    """
    X, members, sizes, _ = subsets
    z = np.empty((len(sizes), points.shape[2], X.shape[2]))
    for c in range(len(sizes)):
        for t in range(points.shape[2]):
            level = bias * points[c, 0, t]
            for i in range(X.shape[2]):
                z[c, t, i] = level
            for j in range(sizes[c]):
                column, w = members[c, j], points[c, j + 1, t]
                for i in range(X.shape[2]):
                    x = X[0, column, i]
                    z[c, t, i] += w * (abs(x) if absolute else x)
    return z


@vector_kernel
def measure(subsets: Subsets, bias: float, triangles: np.ndarray) -> np.ndarray:
    """Give each row's ``|triangles[c] @ x|``, as (n_subsets, n_blocks, length).

    Each triangle is lower, and x starts with ``bias``.
    """
    X, members, sizes, _ = subsets
    lengths = np.zeros((len(sizes), len(X), X.shape[2]))
    z, w = np.empty((1, X.shape[2])), np.empty(triangles.shape[2])
    for c in range(len(sizes)):
        for b in range(len(X)):
            for j in range(sizes[c] + 1):
                for m in range(j + 1):
                    w[m] = triangles[c, j, m] * (1.0 if m else bias)
                _combine(X, b, members[c, :j], w, z, 0)
                for i in range(z.shape[1]):
                    lengths[c, b, i] += z[0, i] * z[0, i]
            for i in range(z.shape[1]):
                lengths[c, b, i] = np.sqrt(lengths[c, b, i])
    return lengths
