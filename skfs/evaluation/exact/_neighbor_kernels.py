"""Inner loops of nearest neighbours.

A distance here is a sum of squares, or of absolute values, with no root taken. The
estimator's own may differ from ours by ``relative * distance + absolute``, so the
rows within a few such margins of the k-th distance are *tied*: any of them may fill
the places that the *sure* neighbours leave.
"""

import numpy as np

from ..._jit import kernel

# Non-negative floats are ordered as their bits are. Dropping all but four bits of the
# fraction makes sixteen buckets to an octave.
BUCKET_SHIFT = 48
N_BUCKETS = 512
# Stands in for the infinite weight of a neighbour that may be at no distance.
HUGE = 1e150
N_TRIAL_ROWS = 24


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
        bucket = np.uint64(bits[t])
        place = ends[bucket]
        ends[bucket] = place + 1
        order[place] = t
        sorted_bits[place] = (bits[t] + first) << BUCKET_SHIFT if bucket else 0


@kernel
def _keep_smallest(smallest: np.ndarray, count: int, value: float) -> None:
    """Insert into the first ``count`` places, which are sorted, without a branch."""
    below = -np.inf
    for s in range(count):
        here = smallest[s]
        smallest[s] = min(here, max(below, value))
        below = here


@kernel
def _weights(
    distance: float, margin: float, squared: bool, any_at_zero: bool
) -> tuple[float, float, float]:
    """Bound one over the distance; beside a row at none, the others weigh nothing."""
    if any_at_zero:
        weight = 1.0 if distance == 0 else 0.0
        return weight, weight, weight
    distance = max(distance, 0.0)
    far, near = distance + margin, max(distance - margin, 0.0)
    if squared:
        distance, far, near = np.sqrt(distance), np.sqrt(far), np.sqrt(near)
    return min(1 / distance, HUGE), min(1 / far, HUGE), min(1 / near, HUGE)


@kernel
def search(
    X: np.ndarray,
    y: np.ndarray,
    queries: np.ndarray,
    own_rows: np.ndarray,
    base: np.ndarray,
    base_cells: np.ndarray,
    farthest: float,
    first_orders: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
    adds: np.ndarray,
    relative: float,
    absolute: np.ndarray,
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
    take row ``own_rows[i]``. With an empty base, ``first_orders`` sorts the rows by
    the first column of each change. Changes that are not ``alive`` are skipped, and
    with ``may_give_up`` so are those whose first queries are mostly decided by ties.
    """
    n_rows, n_changes = len(X), len(adds)
    answer = np.zeros((3, n_changes, max(n_classes, 1), len(queries)))
    distances, sorted_distances = np.zeros(n_rows), np.zeros(n_rows)
    floors, sorted_floors = np.zeros(n_rows), np.zeros(n_rows)
    removed = np.empty(n_rows)
    order = np.empty(n_rows, np.uint32)
    found, found_rows = np.empty(n_rows), np.empty(n_rows, np.uint32)
    nearest, least_tied, most_tied = np.empty(k), np.empty(k), np.empty(k)
    tied_votes = np.zeros(max(n_classes, 1))
    n_doubts, n_visits = np.zeros(n_changes), np.zeros(n_changes)
    places = np.empty(X.shape[1], np.intp)
    for place, j in enumerate(base):
        places[j] = place

    for i in range(len(queries)):
        own = own_rows[i]
        if len(base):
            distances[:] = 0.0
            for place, j in enumerate(base):
                _add_terms(distances, base_cells[place], queries[i, j], squared)
            for t in range(n_rows):
                floors[t] = distances[t]
            for c in range(n_changes):
                if alive[c] and not adds[c]:
                    removed[:] = 0.0
                    for j in columns[offsets[c] : offsets[c + 1]]:
                        _add_terms(
                            removed, base_cells[places[j]], queries[i, j], squared
                        )
                    for t in range(n_rows):
                        floors[t] = min(floors[t], distances[t] - removed[t])
            _sort_roughly(floors, farthest, order, sorted_floors)
            for t in range(n_rows):
                sorted_distances[t] = distances[order[t]]

        n_alive = 0
        for c in range(n_changes):
            if not alive[c]:
                continue
            n_alive += 1
            start, stop = offsets[c], offsets[c + 1]
            first = np.uint64(columns[start] if stop > start else 0)
            cell = queries[i, first]
            sign = 0.0 if stop == start else 1.0 if adds[c] else -1.0
            stretch, slack = 1 + 3 * relative, 3 * absolute[c]
            for s in range(k):
                nearest[s] = np.inf
            limit, n_found = np.inf, 0

            if len(base):
                for t in range(n_rows):
                    if sorted_floors[t] > limit:
                        break
                    row = order[t]
                    moved = _term(X[row, first] - cell, squared)
                    for at in range(start + 1, stop):
                        j = columns[at]
                        moved += _term(X[row, j] - queries[i, j], squared)
                    distance = sorted_distances[t] + sign * moved
                    if distance <= limit and row != own:
                        found[n_found], found_rows[n_found] = distance, row
                        n_found += 1
                        _keep_smallest(nearest, k, distance)
                        limit = nearest[k - 1] * stretch + slack
            else:
                middle, end = 0, n_rows
                while middle < end:
                    half = (middle + end) // 2
                    if X[first_orders[c, half], first] < cell:
                        middle = half + 1
                    else:
                        end = half
                for step in (1, -1):
                    t = middle if step > 0 else middle - 1
                    while 0 <= t < n_rows:
                        row = first_orders[c, t]
                        t += step
                        distance = _term(X[row, first] - cell, squared)
                        if distance > limit:
                            break
                        for at in range(start + 1, stop):
                            j = columns[at]
                            distance += _term(X[row, j] - queries[i, j], squared)
                        if distance <= limit and row != own:
                            found[n_found], found_rows[n_found] = distance, row
                            n_found += 1
                            _keep_smallest(nearest, k, distance)
                            limit = nearest[k - 1] * stretch + slack

            # Keep the rows still within the limit; the sure ones are below `edge`.
            n_kept = 0
            for at in range(n_found):
                found[n_kept], found_rows[n_kept] = found[at], found_rows[at]
                n_kept += found[at] <= limit
            kth = nearest[k - 1]
            edge = np.inf if n_kept == k else kth - (limit - kth)
            any_at_zero = slack == 0 and nearest[0] == 0
            n_free, n_tied, mixed, label = k, 0, False, 0.0
            for at in range(n_kept):
                if found[at] < edge:
                    n_free -= 1
                else:
                    mixed |= n_tied > 0 and y[found_rows[at]] != label
                    label = y[found_rows[at]]
                    n_tied += 1
            weight = light = heavy = 1.0
            tied_weight = tied_light = tied_heavy = 1.0
            if by_distance and n_tied:
                tied_weight, tied_light, tied_heavy = _weights(
                    kth, 2 * (limit - kth), squared, any_at_zero
                )

            if n_classes:
                for at in range(n_kept):
                    vote = int(y[found_rows[at]])
                    if found[at] >= edge:
                        tied_votes[vote] += 1
                        continue
                    if by_distance:
                        margin = relative * found[at] + absolute[c]
                        weight, light, heavy = _weights(
                            found[at], margin, squared, any_at_zero
                        )
                    answer[0, c, vote, i] += weight
                    answer[1, c, vote, i] += light
                    answer[2, c, vote, i] += heavy
                for vote in range(n_classes if n_tied else 0):
                    count, tied_votes[vote] = tied_votes[vote], 0.0
                    fewest = max(n_free - (n_tied - count), 0.0)
                    answer[0, c, vote, i] += tied_weight * (n_free * count / n_tied)
                    answer[1, c, vote, i] += tied_light * fewest
                    answer[2, c, vote, i] += tied_heavy * min(count, n_free)
            else:
                # Measuring from the nearest row's target keeps its weight, which is
                # the least certain, out of the sums.
                pivot, least, most = 0.0, np.inf, -np.inf
                for at in range(n_kept):
                    target = y[found_rows[at]]
                    pivot = target if found[at] == nearest[0] else pivot
                    least, most = min(least, target), max(most, target)
                for s in range(n_free):
                    least_tied[s] = most_tied[s] = np.inf
                total = low = high = 0.0
                mass = n_free * tied_weight
                least_mass, most_mass = n_free * tied_light, n_free * tied_heavy
                for at in range(n_kept):
                    gap = y[found_rows[at]] - pivot
                    if found[at] >= edge:
                        total += gap * tied_weight * (n_free / n_tied)
                        _keep_smallest(least_tied, n_free, gap)
                        _keep_smallest(most_tied, n_free, -gap)
                        continue
                    if by_distance:
                        margin = relative * found[at] + absolute[c]
                        weight, light, heavy = _weights(
                            found[at], margin, squared, any_at_zero
                        )
                    total += gap * weight
                    low += min(gap * light, gap * heavy)
                    high += max(gap * light, gap * heavy)
                    mass += weight
                    least_mass += light
                    most_mass += heavy
                for s in range(n_free):
                    low += min(least_tied[s] * tied_light, least_tied[s] * tied_heavy)
                    high -= min(most_tied[s] * tied_light, most_tied[s] * tied_heavy)
                low = max(pivot + min(low / least_mass, low / most_mass), least)
                high = min(pivot + max(high / least_mass, high / most_mass), most)
                rounding = target_rounding * max(most, -least)
                answer[0, c, 0, i] = min(max(pivot + total / mass, low), high)
                answer[1, c, 0, i], answer[2, c, 0, i] = low - rounding, high + rounding

            if may_give_up and i < N_TRIAL_ROWS:
                n_doubts[c] += mixed
                n_visits[c] += n_kept
                if 2 * n_doubts[c] > N_TRIAL_ROWS:
                    alive[c] = n_visits[c] < (i + 1) * (4 * k + 16)
        if n_alive == 0:
            break
    return answer
