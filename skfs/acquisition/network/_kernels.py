"""The network's inner loops.

A row holds few groups and most inputs of a group are zero, so each layer lists its
inputs that are not zero and sums only their weights. Rows are worked one by one, so
an answer does not depend on the batch. A weight matrix has the bias as its last row.
"""

import numpy as np

from ..._jit import vector_kernel


@vector_kernel
def _list_inputs(encoded, held, spans, extra, places, values):  # type: ignore[no-untyped-def]
    """List one row's inputs that are not zero, the bias included; give their count."""
    count = 0
    for group in range(len(spans) - 1):
        if held[group]:
            for place in range(spans[group], spans[group + 1]):
                places[count], values[count] = place, encoded[place]
                count += encoded[place] != 0
    for at in range(len(extra)):
        places[count], values[count] = spans[-1] + at, extra[at]
        count += 1
    places[count], values[count] = spans[-1] + len(extra), 1
    return count + 1


@vector_kernel
def _list_active(hidden, places, values):  # type: ignore[no-untyped-def]
    """List the units that a rectifier lets through, and the bias."""
    count = 0
    for place in range(len(hidden)):
        places[count], values[count] = place, hidden[place]
        count += hidden[place] > 0
    places[count], values[count] = len(hidden), 1
    return count + 1


@vector_kernel
def _sum_rows(matrix, places, values, count, out):  # type: ignore[no-untyped-def]
    """Sum the listed rows, four at a time to save passes over ``out``."""
    for j in range(len(out)):  # a slice would take far longer to compile
        out[j] = 0
    whole = count - count % 4
    for at in range(0, whole, 4):
        a, b, c, d = places[at], places[at + 1], places[at + 2], places[at + 3]
        u, v, w, x = values[at], values[at + 1], values[at + 2], values[at + 3]
        for j in range(len(out)):
            out[j] += (
                u * matrix[a, j]
                + v * matrix[b, j]
                + w * matrix[c, j]
                + x * matrix[d, j]
            )
    for at in range(whole, count):
        a, u = places[at], values[at]
        for j in range(len(out)):
            out[j] += u * matrix[a, j]


@vector_kernel
def forward(encoded, rows, held, spans, extra, first, second, third, out):  # type: ignore[no-untyped-def]
    """Write the leading outputs of the whole network."""
    size = max(len(first), len(second), len(third)) + 1
    places, values = np.empty(size, np.uint32), np.empty(size, np.float32)
    lower = np.empty(first.shape[1], np.float32)
    upper = np.empty(second.shape[1], np.float32)
    for i in range(len(rows)):
        count = _list_inputs(encoded[rows[i]], held[i], spans, extra[i], places, values)
        _sum_rows(first, places, values, count, lower)
        _sum_rows(second, places, values, _list_active(lower, places, values), upper)
        _sum_rows(third, places, values, _list_active(upper, places, values), out[i])


@vector_kernel
def first_layer(encoded, rows, held, spans, extra, first, out):  # type: ignore[no-untyped-def]
    """Write the first layer's sums."""
    size = len(first) + 1
    places, values = np.empty(size, np.uint32), np.empty(size, np.float32)
    for i in range(len(rows)):
        count = _list_inputs(encoded[rows[i]], held[i], spans, extra[i], places, values)
        _sum_rows(first, places, values, count, out[i])


@vector_kernel
def add_first_gradient(encoded, rows, held, spans, extra, errors, gradient):  # type: ignore[no-untyped-def]
    """Add ``inputs.T @ errors`` to the first layer's gradient."""
    size = len(gradient) + 1
    places, values = np.empty(size, np.uint32), np.empty(size, np.float32)
    for i in range(len(rows)):
        count = _list_inputs(encoded[rows[i]], held[i], spans, extra[i], places, values)
        for at in range(count):
            place, value = places[at], values[at]
            for j in range(errors.shape[1]):
                gradient[place, j] += value * errors[i, j]


@vector_kernel
def adam(weights, gradient, momentum, energy, average, rate, kept, share):  # type: ignore[no-untyped-def]
    """Take a step, keep ``kept`` of each weight, and move the average by ``share``."""
    for at in range(len(weights)):
        # The small constant keeps idle weights' moments clear of slow subnormals.
        slope = gradient[at] + np.float32(1e-12)
        momentum[at] += np.float32(0.1) * (slope - momentum[at])
        energy[at] += np.float32(0.005) * (slope * slope - energy[at])
        step = momentum[at] / (np.sqrt(energy[at]) + np.float32(1e-3))
        weights[at] = kept * weights[at] - rate * step
        average[at] += share * (weights[at] - average[at])
