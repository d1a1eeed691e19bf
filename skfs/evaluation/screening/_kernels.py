"""The compiled loops of the stand-in: small boosted trees on binned columns.

Rows carry statistics: a gradient for each output, a hessian for each, and a count of 1.
Summed over a set of rows as G and H, they give that set the worth

    W = sum over outputs of G^2 / (H + penalty),

and a split gains W(left) + W(right) - W(both). The kernels allocate nothing, which
halves the time to compile them.
"""

import numpy as np

from ..._jit import kernel

# What is kept of a node: its stretch of the rows, and its split. A leaf has none.
_START, _STOP, _COLUMN, _FIRST_RIGHT = range(4)


@kernel
def _best_split(
    histogram: np.ndarray,
    total: np.ndarray,
    left: np.ndarray,
    penalty: float,
    least_rows: int,
) -> tuple[float, int]:
    """Give the best gain in a column's histogram, and the last bin on its left."""
    k = len(total) // 2
    best, best_bin = 0.0, -1
    if k == 1:  # the usual case, three times quicker with its sums in registers
        g, h, count = 0.0, penalty, 0.0
        g_all, h_all, most = total[0], total[1] + 2 * penalty, total[2] - least_rows
        for at in range(len(histogram) - 1):
            g += histogram[at, 0]
            h += histogram[at, 1]
            count += histogram[at, 2]
            if count > most:
                break
            if count >= least_rows:
                worth = g * g / h + (g_all - g) ** 2 / (h_all - h)
                if worth > best:
                    best, best_bin = worth, at
    else:
        for s in range(len(left)):
            left[s] = 0.0
        for at in range(len(histogram) - 1):
            if histogram[at, 2 * k] == 0:
                continue
            for s in range(len(left)):
                left[s] += histogram[at, s]
            if least_rows <= left[2 * k] <= total[2 * k] - least_rows:
                worth = 0.0
                for c in range(k):
                    g, h = total[c] - left[c], total[k + c] - left[k + c]
                    worth += left[c] ** 2 / (left[k + c] + penalty)
                    worth += g * g / (h + penalty)
                if worth > best:
                    best, best_bin = worth, at
    for c in range(k):
        best -= total[c] ** 2 / (total[k + c] + penalty)
    return (best if best > 0 else 0.0), best_bin


@kernel
def _clear(histograms: np.ndarray) -> None:
    flat = histograms.flat
    for at in range(histograms.size):
        flat[at] = 0.0


@kernel
def _fill_histograms(
    bins: np.ndarray, statistics: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    _clear(out)
    for i in rows:
        if statistics.shape[1] == 3:
            g, h = statistics[i, 0], statistics[i, 1]
            for j in range(bins.shape[1]):
                at = bins[i, j]
                out[j, at, 0] += g
                out[j, at, 1] += h
                out[j, at, 2] += 1.0
        else:
            for j in range(bins.shape[1]):
                at = bins[i, j]
                for s in range(statistics.shape[1]):
                    out[j, at, s] += statistics[i, s]


@kernel
def add_tree(
    bins: np.ndarray,
    statistics: np.ndarray,
    rows: np.ndarray,
    histograms: np.ndarray,
    nodes: np.ndarray,
    totals: np.ndarray,
    settings: tuple[float, float, int, float],
    raw: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Grow a tree on ``rows``, which it reorders; add its prediction to all of ``raw``.

    ``bins`` has a row for each row of X. Each column's gain is added to ``gains``.
    Node i has the children 2i and 2i + 1. ``histograms`` is room for the inner nodes,
    and ``nodes`` and ``totals``, which are zeros, for all. Node 0 is scratch space.
    """
    rate, penalty, least_rows, longest_step = settings
    n_inner, n_columns, n_bins, width = histograms.shape
    nodes[1, _STOP] = len(rows)
    for node in range(1, n_inner):
        start, stop, sibling = nodes[node, _START], nodes[node, _STOP], node ^ 1
        if stop == start:
            continue
        if node % 2 == 0 or node == 1:  # count the smaller child; the other is the rest
            is_larger = node > 1 and stop - start > nodes[sibling, _STOP] - stop
            small = sibling if is_larger else node
            own = rows[nodes[small, _START] : nodes[small, _STOP]]
            _fill_histograms(bins, statistics, own, histograms[small])
            both, one = histograms[node >> 1].flat, histograms[small].flat
            other = histograms[small ^ 1].flat
            for at in range(n_columns * n_bins * width):
                other[at] = both[at] - one[at]
        if node == 1:
            for at in range(n_bins):
                for s in range(width):
                    totals[1, s] += histograms[1, 0, at, s]
        if stop - start < 2 * least_rows:
            continue
        best, column, cut = 0.0, -1, -1
        for j in range(n_columns):
            gain, at = _best_split(
                histograms[node, j], totals[node], totals[0], penalty, least_rows
            )
            if gain > best:
                best, column, cut = gain, j, at
        if column < 0:
            continue
        gains[column] += best
        left, right, middle = 2 * node, 2 * node + 1, start
        for at in range(start, stop):
            row = rows[at]
            rows[at], rows[middle] = rows[middle], row
            middle += bins[row, column] <= cut
        nodes[node, _COLUMN], nodes[node, _FIRST_RIGHT] = column, cut + 1
        nodes[left, _START], nodes[left, _STOP] = start, middle
        nodes[right, _START], nodes[right, _STOP] = middle, stop
        for s in range(width):
            for at in range(cut + 1):
                totals[left, s] += histograms[node, column, at, s]
            totals[right, s] = totals[node, s] - totals[left, s]
    k = raw.shape[1]
    for node in range(len(totals)):
        for c in range(k):
            step = rate * totals[node, c] / (totals[node, k + c] + penalty)
            step = step if step < longest_step else longest_step
            totals[node, c] = step if step > -longest_step else -longest_step
    for i in range(len(raw)):
        node = 1
        while nodes[node, _FIRST_RIGHT] > 0:
            goes_right = bins[i, nodes[node, _COLUMN]] >= nodes[node, _FIRST_RIGHT]
            node = 2 * node + goes_right
        for c in range(k):
            raw[i, c] += totals[node, c]


@kernel
def add_split_gains(
    bins: np.ndarray,
    statistics: np.ndarray,
    cells: np.ndarray,
    totals: np.ndarray,
    histograms: np.ndarray,
    scratch: np.ndarray,
    penalty: float,
    least_rows: int,
    out: np.ndarray,
) -> None:
    """Add to ``out`` each column's best gain in each cell of a partition of the rows.

    ``bins`` has a row for each column of X; ``totals`` and ``histograms``, which is
    scratch space, have one for each cell.
    """
    width = statistics.shape[1]
    for j in range(len(bins)):
        _clear(histograms)
        if width == 3:
            for i in range(len(cells)):
                cell, at = cells[i], bins[j, i]
                histograms[cell, at, 0] += statistics[i, 0]
                histograms[cell, at, 1] += statistics[i, 1]
                histograms[cell, at, 2] += 1.0
        else:
            for i in range(len(cells)):
                cell, at = cells[i], bins[j, i]
                for s in range(width):
                    histograms[cell, at, s] += statistics[i, s]
        for cell in range(len(totals)):
            out[j] += _best_split(
                histograms[cell], totals[cell], scratch, penalty, least_rows
            )[0]
