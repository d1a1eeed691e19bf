"""The compiled loops of the stand-in: small boosted trees on binned columns.

Rows carry statistics: a gradient for each output, a hessian for each, and a count of 1.
Summed over a set of rows as G and H, they give that set the worth

    W = sum over outputs of G^2 / (H + penalty),

and a split gains W(left) + W(right) - W(both).
"""

import numpy as np

from ..._jit import kernel

SQUARED, LOGISTIC, SOFTMAX = range(3)


@kernel
def fill_statistics(
    link: int,
    raw: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the statistics of ``rows`` at the raw predictions."""
    k = raw.shape[1]
    for i in rows:
        top, total = 0.0, 0.0
        if link == SOFTMAX:
            for c in range(k):
                top = max(top, raw[i, c])
            for c in range(k):
                out[i, c] = np.exp(raw[i, c] - top)
                total += out[i, c]
        for c in range(k):
            mean, curvature = raw[i, c], 1.0
            if link != SQUARED:
                mean = out[i, c] / total if link == SOFTMAX else 1 / (1 + np.exp(-mean))
                curvature = mean * (1 - mean)
            out[i, c] = weights[i] * (targets[i, c] - mean)
            out[i, k + c] = weights[i] * curvature
        out[i, 2 * k] = 1.0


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
    return max(best, 0.0), best_bin


@kernel
def _fill_histograms(
    bins: np.ndarray, statistics: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    out.fill(0.0)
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
def _grow(
    bins: np.ndarray,
    statistics: np.ndarray,
    rows: np.ndarray,
    histograms: np.ndarray,
    penalty: float,
    least_rows: int,
    gains: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Grow a tree whose node i has the children 2i and 2i + 1; reorder ``rows``.

    Give each node's column (-1 for a leaf), last bin on the left, and statistics.
    """
    n_inner, n_columns, n_bins, width = histograms.shape
    columns, cuts = np.full(2 * n_inner, -1), np.full(2 * n_inner, -1)
    starts, stops = np.full(2 * n_inner, 0), np.full(2 * n_inner, 0)
    totals, scratch = np.zeros((2 * n_inner, width)), np.zeros(width)
    stops[1] = len(rows)
    _fill_histograms(bins, statistics, rows, histograms[1])
    for at in range(n_bins):
        for s in range(width):
            totals[1, s] += histograms[1, 0, at, s]
    for node in range(1, n_inner):
        if stops[node] - starts[node] < 2 * least_rows:
            continue
        best = 0.0
        for j in range(n_columns):
            gain, cut = _best_split(
                histograms[node, j], totals[node], scratch, penalty, least_rows
            )
            if gain > best:
                best, columns[node], cuts[node] = gain, j, cut
        if columns[node] < 0:
            continue
        column, cut, left, right = columns[node], cuts[node], 2 * node, 2 * node + 1
        gains[column] += best
        middle = starts[node]
        for at in range(starts[node], stops[node]):
            row = rows[at]
            rows[at], rows[middle] = rows[middle], row
            middle += bins[row, column] <= cut
        starts[left], stops[left] = starts[node], middle
        starts[right], stops[right] = middle, stops[node]
        for s in range(width):
            for at in range(cut + 1):
                totals[left, s] += histograms[node, column, at, s]
            totals[right, s] = totals[node, s] - totals[left, s]
        if right < n_inner:  # count the smaller child; the other is what remains
            small = left if totals[left, -1] < totals[right, -1] else right
            own = rows[starts[small] : stops[small]]
            _fill_histograms(bins, statistics, own, histograms[small])
            flat = histograms.reshape(n_inner, -1)
            for at in range(flat.shape[1]):
                flat[small ^ 1, at] = flat[node, at] - flat[small, at]
    return columns, cuts, totals


@kernel
def boost(
    bins: np.ndarray,
    n_bins: int,
    link: int,
    targets: np.ndarray,
    weights: np.ndarray,
    train: np.ndarray,
    raw: np.ndarray,
    gains: np.ndarray,
    settings: tuple[int, int, float, float, int, float],
) -> None:
    """Fit on the rows ``train``, and add every row's prediction to ``raw``.

    ``bins`` has a row for each row of X. Each column's gain is added to ``gains``.
    """
    n_trees, depth, rate, penalty, least_rows, longest_step = settings
    k = raw.shape[1]
    statistics, rows = np.zeros((len(raw), 2 * k + 1)), train.copy()
    histograms = np.empty((2**depth, bins.shape[1], n_bins, 2 * k + 1))
    for _ in range(n_trees):
        fill_statistics(link, raw, targets, weights, train, statistics)
        columns, cuts, steps = _grow(
            bins, statistics, rows, histograms, penalty, least_rows, gains
        )
        for node in range(len(steps)):
            for c in range(k):
                step = rate * steps[node, c] / (steps[node, k + c] + penalty)
                steps[node, c] = min(max(step, -longest_step), longest_step)
        for i in range(len(raw)):
            node = 1
            while columns[node] >= 0:
                node = 2 * node + (bins[i, columns[node]] > cuts[node])
            for c in range(k):
                raw[i, c] += steps[node, c]


@kernel
def add_split_gains(
    bins: np.ndarray,
    n_bins: int,
    statistics: np.ndarray,
    cells: np.ndarray,
    totals: np.ndarray,
    penalty: float,
    least_rows: int,
    out: np.ndarray,
) -> None:
    """Add to ``out`` each column's best gain in each cell of a partition of the rows.

    ``bins`` has a row for each column of X, and ``totals`` one for each cell.
    """
    width = statistics.shape[1]
    histograms, scratch = np.zeros((len(totals), n_bins, width)), np.zeros(width)
    for j in range(len(bins)):
        histograms.fill(0.0)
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
