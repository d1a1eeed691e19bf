"""The estimator's k-d tree, retraced, which tells which of several tied rows it takes.

That depends on the order of the rows in each leaf, and so on how the C++ library
finds a median. ``tree_is_retraced`` checks on this machine that ours does the same.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ....._jit import kernel

_CLOSE = 1e-14  # relative; beyond this, pow(x, 2) and x * x compare alike


class Tree(NamedTuple):
    """Node i has the children 2 i + 1 and 2 i + 2, and the leaves come last."""

    rows: np.ndarray  # in the order of the leaves
    cells: np.ndarray  # (n_columns, n_rows), in that order
    spans: np.ndarray  # (n_nodes, 2): where each node's rows start and stop
    boxes: np.ndarray  # (n_nodes, n_columns, 2): their least and greatest values


def build_tree(cells: np.ndarray, leaf_size: int) -> Tree:
    """Take (n_columns, n_rows)."""
    n_columns, n_rows = cells.shape
    n_nodes = 2 ** int(np.log2(max(1, (n_rows - 1) / leaf_size)) + 1) - 1
    tree = Tree(
        np.arange(n_rows),
        np.empty((n_columns, n_rows)),
        np.empty((n_nodes, 2), np.intp),
        np.empty((n_nodes, n_columns, 2)),
    )
    _build(cells, *tree)
    return tree


def query_tree(
    tree: Tree, queries: np.ndarray, k: int, power: int
) -> tuple[np.ndarray, np.ndarray]:
    """Give each query's k distances, with no root taken, and the rows at them."""
    distances = np.full((len(queries), k), np.inf)
    rows = np.zeros((len(queries), k), np.intp)
    _query(*tree, queries, float(power), distances, rows)
    return distances, rows


@cache
def tree_is_retraced() -> bool:
    """Compare with scikit-learn's tree, on rows that tie exactly or up to rounding."""
    from sklearn.neighbors import KDTree

    rng = np.random.default_rng(0)
    X = (rng.integers(0, 5, (660, 3)) - 1.9) / 1.3
    rare = (rng.random((660, 1)) < 0.01) * 1.0  # nearly sorted, so pivots are poor
    for cells, power in ((X, 1), (X, 2), (rare, 2)):
        train, queries = cells[:600], cells[600:]
        real = KDTree(train, 10, "minkowski", p=power)
        tree = build_tree(train.T.copy(), 10)
        found = query_tree(tree, queries, 5, power)[1], real.query(queries, 5)[1]
        same_leaves = np.array_equal(tree.rows, real.get_arrays()[1])
        if not (same_leaves and np.array_equal(*np.sort(found))):
            return False
    return True


@kernel
def _before(value: float, row: int, other_value: float, other_row: int) -> bool:
    return (value < other_value) | ((value == other_value) & (row < other_row))


@kernel
def _swap(values: np.ndarray, rows: np.ndarray, a: int, b: int) -> None:
    values[a], values[b] = values[b], values[a]
    rows[a], rows[b] = rows[b], rows[a]


@kernel
def _sift_down(values: np.ndarray, rows: np.ndarray, place: int, size: int) -> None:
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size:
            child += _before(
                values[child], rows[child], values[child + 1], rows[child + 1]
            )
        if _before(values[child], rows[child], values[place], rows[place]):
            return
        _swap(values, rows, place, child)
        place = child


@kernel
def _select_by_heap(values: np.ndarray, rows: np.ndarray, wanted: int) -> None:
    size = wanted + 1
    for place in range(size // 2 - 1, -1, -1):
        _sift_down(values, rows, place, size)
    for at in range(size, len(rows)):
        if _before(values[at], rows[at], values[0], rows[0]):
            _swap(values, rows, 0, at)
            _sift_down(values, rows, 0, size)
    _swap(values, rows, 0, wanted)


@kernel
def _select(values: np.ndarray, rows: np.ndarray, start: int, stop: int) -> None:
    """Put the median in the middle, by Hoare's partitions around a median of three.

    After too many poor pivots, turn to a heap. This is Musser's introselect.
    """
    middle, tries = start + (stop - start) // 2, 2 * int(np.log2(stop - start))
    while stop - start > 3:
        if not tries:
            _select_by_heap(values[start:stop], rows[start:stop], middle - start)
            return
        tries -= 1
        a, b, c = start + 1, start + (stop - start) // 2, stop - 1
        if _before(values[b], rows[b], values[a], rows[a]):
            a, b = b, a
        if _before(values[c], rows[c], values[b], rows[b]):
            b = a if _before(values[c], rows[c], values[a], rows[a]) else c
        _swap(values, rows, start, b)
        value, row, left, right = values[start], rows[start], start + 1, stop - 1
        while True:
            while _before(values[left], rows[left], value, row):
                left += 1
            while _before(value, row, values[right], rows[right]):
                right -= 1
            if left >= right:
                break
            _swap(values, rows, left, right)
            left, right = left + 1, right - 1
        start, stop = (left, stop) if left <= middle else (start, left)
    for last in range(start + 1, stop):
        for at in range(last, start, -1):
            if _before(values[at], rows[at], values[at - 1], rows[at - 1]):
                _swap(values, rows, at, at - 1)


@kernel
def _build(
    given: np.ndarray,
    rows: np.ndarray,
    cells: np.ndarray,
    spans: np.ndarray,
    boxes: np.ndarray,
) -> None:
    """Halve each node at the median of the column in which its rows spread most."""
    spans[0, 0], spans[0, 1] = 0, len(rows)
    for node in range(len(spans)):
        start, stop = spans[node, 0], spans[node, 1]
        widest, most = 0, 0.0
        for j in range(len(given)):
            low, high = np.inf, -np.inf
            for at in range(np.uint64(start), np.uint64(stop)):
                cells[j, at] = value = given[j, np.uint64(rows[at])]
                low, high = min(low, value), max(high, value)
            boxes[node, j, 0], boxes[node, j, 1] = low, high
            if high - low > most:
                widest, most = j, high - low
        if 2 * node + 1 < len(spans):
            _select(cells[widest], rows, start, stop)
            middle = start + (stop - start) // 2
            spans[2 * node + 1, 0], spans[2 * node + 1, 1] = start, middle
            spans[2 * node + 2, 0], spans[2 * node + 2, 1] = middle, stop


@kernel
def _floor(
    boxes: np.ndarray, node: int, queries: np.ndarray, i: int, power: float
) -> float:
    """Give the least distance that a row in this node can have from query i."""
    total = 0.0
    for j in range(boxes.shape[1]):
        cell = queries[i, j]
        gap = max(boxes[node, j, 0] - cell, cell - boxes[node, j, 1], 0.0)
        total += gap * gap if power == 2 else gap
    return total


@kernel
def _real_floor(
    boxes: np.ndarray, node: int, queries: np.ndarray, i: int, power: float
) -> float:
    """Give ``_floor`` with the real tree's rounding, which is slower."""
    total = 0.0
    for j in range(boxes.shape[1]):
        cell = queries[i, j]
        total += max(boxes[node, j, 0] - cell, cell - boxes[node, j, 1], 0.0) ** power
    return total


@kernel
def _query(
    rows: np.ndarray,
    cells: np.ndarray,
    spans: np.ndarray,
    boxes: np.ndarray,
    queries: np.ndarray,
    power: float,
    heaps: np.ndarray,
    found: np.ndarray,
) -> None:
    """Go depth first, the nearer child first, and keep the k best in a max-heap."""
    k, squared = heaps.shape[1], power == 2
    nodes, floors = np.empty(128, np.intp), np.empty(128)  # a stack, two to a level
    distances = np.empty(len(rows))
    for i in range(len(queries)):
        nodes[0], floors[0], n_waiting, worst = 0, 0.0, 1, np.inf
        while n_waiting:
            n_waiting -= 1
            node, floor = nodes[n_waiting], floors[n_waiting]
            if floor >= worst:  # a row that only ties with the worst is not taken
                continue
            close = floor > worst * (1 - _CLOSE)
            if close and _real_floor(boxes, node, queries, i, power) > worst:
                continue
            if 2 * node + 1 < len(spans):
                near, far = 2 * node + 1, 2 * node + 2
                first = _floor(boxes, near, queries, i, power)
                second = _floor(boxes, far, queries, i, power)
                swapped = first > second
                if abs(first - second) < _CLOSE * first:
                    real = _real_floor(boxes, near, queries, i, power)
                    swapped = real > _real_floor(boxes, far, queries, i, power)
                if swapped:
                    near, far, first, second = far, near, second, first
                nodes[n_waiting], floors[n_waiting] = far, second
                nodes[n_waiting + 1], floors[n_waiting + 1] = near, first
                n_waiting += 2
                continue

            start, stop = np.uint64(spans[node, 0]), np.uint64(spans[node, 1])
            for at in range(start, stop):
                distances[at] = 0.0
            for j in range(len(cells)):
                cell = queries[i, j]
                for at in range(start, stop):
                    gap = cell - cells[j, at]
                    distances[at] += gap * gap if squared else abs(gap)
            for at in range(start, stop):
                distance, place = distances[at], 0
                if distance >= worst:
                    continue
                while 2 * place + 1 < k:
                    child = 2 * place + 1
                    if child + 1 < k:
                        child += heaps[i, child + 1] > heaps[i, child]
                    if heaps[i, child] <= distance:
                        break
                    heaps[i, place], found[i, place] = heaps[i, child], found[i, child]
                    place = child
                heaps[i, place], found[i, place] = distance, rows[at]
                worst = heaps[i, 0]
