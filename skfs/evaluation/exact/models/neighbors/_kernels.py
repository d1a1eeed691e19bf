"""Inner loops of nearest neighbours.

A distance here is a sum of squares, or of absolute values, with no root taken. The
estimator's own may differ from ours by ``relative * distance + absolute``, so the
rows within a few such margins of the k-th distance are *tied*: any of them may fill
the places that the *sure* neighbours leave.
"""

import numpy as np

from ....._jit import kernel

# Non-negative floats are ordered as their bits are. Dropping all but four bits of the
# fraction makes sixteen buckets to an octave.
BUCKET_SHIFT = 48
N_BUCKETS = 512
# Stands in for the infinite weight of a neighbour that may be at no distance.
HUGE = 1e150
# Beside a row at no distance, weights by distance leave the others nothing.
UNIFORM, INVERSE, ZEROS_ONLY = range(3)


@kernel
def _term(gap: float, squared: bool) -> float:
    return gap * gap if squared else abs(gap)


@kernel
def _add_terms(sums: np.ndarray, cells: np.ndarray, cell: float, squared: bool) -> None:
    for t in range(len(sums)):
        sums[t] += _term(cells[t] - cell, squared)


@kernel
def _sort_roughly(
    floors: np.ndarray, farthest: float, order: np.ndarray, sorted_floors: np.ndarray
) -> None:
    """Sort into buckets, and give each place a floor for all the places from it on."""
    bits, sorted_bits = floors.view(np.int64), sorted_floors.view(np.int64)
    sorted_floors[0] = farthest
    first = max((sorted_bits[0] >> BUCKET_SHIFT) - N_BUCKETS + 1, 0)
    ends = np.zeros(N_BUCKETS + 1, np.uint32)
    for t in range(len(bits)):
        bits[t] = min(max((bits[t] >> BUCKET_SHIFT) - first, 0), N_BUCKETS - 1)
    for t in range(len(bits)):
        ends[np.uint64(bits[t] + 1)] += 1
    for bucket in range(N_BUCKETS):
        ends[bucket + 1] += ends[bucket]
    for t in range(len(bits)):
        slot = np.uint64(bits[t])
        place = ends[slot]
        ends[slot] = place + 1
        order[place] = t
        sorted_bits[place] = (bits[t] + first) << BUCKET_SHIFT if slot else 0


@kernel
def _keep_smallest(smallest: np.ndarray, count: int, value: float) -> float:
    """Insert among ``count`` sorted values, without a branch, and give the last."""
    below = -np.inf
    for s in range(count):
        here = smallest[s]
        smallest[s] = min(here, max(below, value))
        below = here
    return smallest[count - 1]


@kernel
def _weights(
    distance: float, margin: float, squared: bool, weighting: int
) -> tuple[float, float, float]:
    """Give a neighbour's weight: estimate, low and high."""
    if weighting != INVERSE:
        weight = 1.0 if weighting == UNIFORM or distance == 0 else 0.0
        return weight, weight, weight
    distance = max(distance, 0.0)
    far, near = distance + margin, max(distance - margin, 0.0)
    if squared:
        distance, far, near = np.sqrt(distance), np.sqrt(far), np.sqrt(near)
    return min(1 / distance, HUGE), min(1 / far, HUGE), min(1 / near, HUGE)


@kernel
def _order_by_base(
    query: np.ndarray,
    base: np.ndarray,
    base_cells: np.ndarray,
    farthest: float,
    places: np.ndarray,
    offsets: np.ndarray,
    removes: np.ndarray,
    squared: bool,
    order: np.ndarray,
    work: np.ndarray,
) -> None:
    """Order the rows by the least distance that any change could give them.

    In that order, ``work[0]`` gets the base's distances and ``work[1]`` floors.
    """
    distances, floors, removed = work[2], work[3], work[4]
    distances[:] = floors[:] = 0.0  # floors first holds the most that is removed
    alone = np.zeros(len(base), np.bool_)  # whether a change removes just this column
    for c in range(len(removes)):
        if removes[c] and offsets[c + 1] - offsets[c] == 1:
            alone[places[offsets[c]]] = True
        elif removes[c]:
            removed[:] = 0.0
            for place in places[offsets[c] : offsets[c + 1]]:
                _add_terms(removed, base_cells[place], query[base[place]], squared)
            for t in range(len(order)):
                floors[t] = max(floors[t], removed[t])
    for place, j in enumerate(base):
        cells, cell = base_cells[place], query[j]
        if not alone[place]:
            _add_terms(distances, cells, cell, squared)
            continue
        for t in range(len(order)):
            term = _term(cells[t] - cell, squared)
            distances[t] += term
            floors[t] = max(floors[t], term)
    for t in range(len(order)):
        floors[t] = distances[t] - floors[t]
    _sort_roughly(floors, farthest, order, work[1])
    for t in range(len(order)):
        work[0, t] = distances[order[t]]


@kernel
def _scan_by_base(
    X: np.ndarray,
    y: np.ndarray,
    query: np.ndarray,
    own_row: int,
    moved: np.ndarray,
    sign: float,
    squared: bool,
    stretch: float,
    slack: float,
    order: np.ndarray,
    work: np.ndarray,
    nearest: np.ndarray,
    found: np.ndarray,
) -> int:
    """List (distance, y) of the rows that may be neighbours, and count them."""
    first = np.uint64(moved[0] if len(moved) else 0)
    cell, sign = query[first], sign if len(moved) else 0.0
    limit, n_found = np.inf, 0
    for t in range(len(order)):
        if work[1, t] > limit:
            break
        row = order[t]
        terms = _term(X[row, first] - cell, squared)
        for at in range(1, len(moved)):
            terms += _term(X[row, moved[at]] - query[moved[at]], squared)
        distance = work[0, t] + sign * terms
        if distance <= limit and row != own_row:
            found[n_found, 0], found[n_found, 1] = distance, y[row]
            n_found += 1
            limit = _keep_smallest(nearest, len(nearest), distance) * stretch + slack
    return n_found


@kernel
def _scan_outwards(
    X: np.ndarray,
    y: np.ndarray,
    query: np.ndarray,
    own_row: int,
    moved: np.ndarray,
    squared: bool,
    stretch: float,
    slack: float,
    order: np.ndarray,
    cells: np.ndarray,
    nearest: np.ndarray,
    found: np.ndarray,
) -> int:
    """Do the same with no base, going both ways along the sorted first column."""
    cell = query[moved[0]]
    middle, end = 0, len(order)
    while middle < end:
        half = (middle + end) // 2
        if cells[half] < cell:
            middle = half + 1
        else:
            end = half
    limit, n_found = np.inf, 0
    for step in (1, -1):
        t = middle if step > 0 else middle - 1
        while 0 <= t < len(order):
            row, distance = order[t], _term(cells[t] - cell, squared)
            t += step
            if distance > limit:
                break
            for at in range(1, len(moved)):
                distance += _term(X[row, moved[at]] - query[moved[at]], squared)
            if distance <= limit and row != own_row:
                found[n_found, 0], found[n_found, 1] = distance, y[row]
                n_found += 1
                limit = (
                    _keep_smallest(nearest, len(nearest), distance) * stretch + slack
                )
    return n_found


@kernel
def _vote(
    sure: np.ndarray,
    tied: np.ndarray,
    n_free: int,
    tied_weights: tuple[float, float, float],
    votes: np.ndarray,
) -> None:
    """Bound each class's votes, as rows 0 to 2 of ``votes``; row 3 is for counting.

    ``sure`` lists (y, weight, low weight, high weight), and ``tied`` lists y.
    """
    votes[:] = 0.0
    for s in range(len(sure)):
        for side in range(3):
            votes[side, int(sure[s, 0])] += sure[s, 1 + side]
    if n_free == 0:
        return
    for label in tied:
        votes[3, int(label)] += 1
    for k in range(votes.shape[1]):
        count = votes[3, k]
        votes[0, k] += tied_weights[0] * (n_free * count / len(tied))
        votes[1, k] += tied_weights[1] * max(n_free - (len(tied) - count), 0.0)
        votes[2, k] += tied_weights[2] * min(count, n_free)


@kernel
def _average(
    sure: np.ndarray,
    tied: np.ndarray,
    n_free: int,
    tied_weights: tuple[float, float, float],
    rounding: float,
    extremes: np.ndarray,
) -> tuple[float, float, float]:
    """Bound the weighted mean of the neighbours' targets."""
    # Measuring from the heaviest row keeps its weight, the least certain, out of sums.
    pivot, heaviest = tied[0] if n_free else 0.0, -1.0
    least, most = np.inf, -np.inf
    for s in range(len(sure)):
        if sure[s, 1] > heaviest:
            pivot, heaviest = sure[s, 0], sure[s, 1]
        least, most = min(least, sure[s, 0]), max(most, sure[s, 0])

    weight, light, heavy = tied_weights
    mass, least_mass, most_mass = n_free * weight, n_free * light, n_free * heavy
    total = low = high = 0.0
    for s in range(n_free):
        extremes[0, s] = extremes[1, s] = np.inf
    for target in tied:
        least, most = min(least, target), max(most, target)
        total += (target - pivot) * weight * (n_free / len(tied))
        _keep_smallest(extremes[0], n_free, target - pivot)
        _keep_smallest(extremes[1], n_free, pivot - target)
    for s in range(n_free):
        low += min(extremes[0, s] * light, extremes[0, s] * heavy)
        high -= min(extremes[1, s] * light, extremes[1, s] * heavy)
    for s in range(len(sure)):
        gap = sure[s, 0] - pivot
        weight, light, heavy = sure[s, 1], sure[s, 2], sure[s, 3]
        total += gap * weight
        low += min(gap * light, gap * heavy)
        high += max(gap * light, gap * heavy)
        mass += weight
        least_mass += light
        most_mass += heavy

    low = max(pivot + min(low / least_mass, low / most_mass), least)
    high = min(pivot + max(high / least_mass, high / most_mass), most)
    rounding *= max(most, -least)
    return min(max(pivot + total / mass, low), high), low - rounding, high + rounding


@kernel
def combine(
    distances: np.ndarray,
    targets: np.ndarray,
    relative: float,
    target_rounding: float,
    squared: bool,
    by_distance: bool,
    n_classes: int,
) -> np.ndarray:
    """Do as ``search`` for one change whose neighbours are known, as (n_queries, k)."""
    n_queries, k = distances.shape
    answer = np.zeros((3, max(n_classes, 1), n_queries))
    sure, extremes, no_weight = np.empty((k, 4)), np.empty((2, k)), (0.0, 0.0, 0.0)
    tied = np.empty(0)
    for i in range(n_queries):
        weighting = INVERSE if by_distance else UNIFORM
        for s in range(k):
            if by_distance and distances[i, s] == 0:
                weighting = ZEROS_ONLY
        for s in range(k):
            distance, sure[s, 0] = distances[i, s], targets[i, s]
            weights = _weights(distance, relative * distance, squared, weighting)
            for side in range(3):
                sure[s, 1 + side] = weights[side]
                if n_classes:
                    answer[side, int(targets[i, s]), i] += weights[side]
        if not n_classes:
            answer[0, 0, i], answer[1, 0, i], answer[2, 0, i] = _average(
                sure, tied, 0, no_weight, target_rounding, extremes
            )
    return answer


@kernel
def search(
    X: np.ndarray,
    y: np.ndarray,
    queries: np.ndarray,
    own_rows: np.ndarray,
    base: np.ndarray,
    base_cells: np.ndarray,
    farthest: float,
    places: np.ndarray,
    first_orders: np.ndarray,
    first_cells: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    adds: np.ndarray,
    relative: float,
    absolute: np.ndarray,
    exact_zeros: np.ndarray,
    target_rounding: float,
    k: int,
    squared: bool,
    by_distance: bool,
    n_classes: int,
    alive: np.ndarray,
    may_give_up: bool,
) -> np.ndarray:
    """Bound each class's votes, (3, n_changes, n_classes, n_queries), or the mean.

    ``y`` holds class positions, or targets if ``n_classes`` is 0. Query i may not
    take row ``own_rows[i]``. ``places`` finds removed columns in the base. With an
    empty base, each change's first column comes sorted, as rows and as cells.

    With ``may_give_up``, a change whose queries often meet mixed crowds of tied rows
    is left, and marked as not ``alive``: its bounds would be slow to find and too
    wide to use.
    """
    n_rows, n_changes = len(X), len(adds)
    answer = np.zeros((3, n_changes, max(n_classes, 1), len(queries)))
    order, work = np.empty(n_rows, np.uint32), np.empty((5, n_rows))
    nearest, found = np.empty(k), np.empty((n_rows, 2))
    sure, tied = np.empty((k, 4)), np.empty(n_rows)
    votes, extremes = np.empty((4, n_classes)), np.empty((2, k))
    n_doubts, n_visits = np.zeros(n_changes), np.zeros(n_changes)
    n_alive, removes = 0, np.empty(n_changes, np.bool_)
    for c in range(n_changes):
        n_alive += alive[c]
        removes[c] = alive[c] and not adds[c]
    stretch = 1 + 3 * relative

    for i in range(len(queries)):
        query = queries[i]
        if n_alive and len(base):
            _order_by_base(
                query,
                base,
                base_cells,
                farthest,
                places,
                offsets,
                removes,
                squared,
                order,
                work,
            )
        for c in range(n_changes):
            if not alive[c]:
                continue
            moved, slack = columns[offsets[c] : offsets[c + 1]], 3 * absolute[c]
            nearest[:] = np.inf
            if len(base):
                sign = 1.0 if adds[c] else -1.0
                n_found = _scan_by_base(
                    X,
                    y,
                    query,
                    own_rows[i],
                    moved,
                    sign,
                    squared,
                    stretch,
                    slack,
                    order,
                    work,
                    nearest,
                    found,
                )
            else:
                n_found = _scan_outwards(
                    X,
                    y,
                    query,
                    own_rows[i],
                    moved,
                    squared,
                    stretch,
                    slack,
                    first_orders[c],
                    first_cells[c],
                    nearest,
                    found,
                )

            kth, n_kept = nearest[k - 1], 0
            limit = kth * stretch + slack
            for at in range(n_found):
                found[n_kept, 0], found[n_kept, 1] = found[at, 0], found[at, 1]
                n_kept += found[at, 0] <= limit
            sure_below = np.inf if n_kept == k else kth - (limit - kth)
            weighting = INVERSE if by_distance else UNIFORM
            zeros_stand_apart = exact_zeros[c] and (kth == 0 or sure_below > 0)
            if by_distance and nearest[0] == 0 and zeros_stand_apart:
                weighting = ZEROS_ONLY

            n_sure, n_tied, mixed = 0, 0, False
            for at in range(n_kept):
                distance = found[at, 0]
                if distance < sure_below:
                    margin = relative * distance + absolute[c]
                    sure[n_sure, 0] = found[at, 1]
                    sure[n_sure, 1], sure[n_sure, 2], sure[n_sure, 3] = _weights(
                        distance, margin, squared, weighting
                    )
                    n_sure += 1
                else:
                    tied[n_tied] = found[at, 1]
                    mixed |= tied[n_tied] != tied[0]
                    n_tied += 1
            tied_weights = _weights(kth, 2 * (limit - kth), squared, weighting)

            if n_classes:
                _vote(sure[:n_sure], tied[:n_tied], k - n_sure, tied_weights, votes)
                for side in range(3):
                    for label in range(n_classes):
                        answer[side, c, label, i] = votes[side, label]
            else:
                answer[0, c, 0, i], answer[1, c, 0, i], answer[2, c, 0, i] = _average(
                    sure[:n_sure],
                    tied[:n_tied],
                    k - n_sure,
                    tied_weights,
                    target_rounding,
                    extremes,
                )

            n_doubts[c] += mixed
            n_visits[c] += n_kept
            crowded = n_visits[c] > (i + 1) * (4 * k + 16)
            if may_give_up and crowded and n_doubts[c] > 8 + i / 4:
                alive[c] = removes[c] = False
                n_alive -= 1
    return answer
