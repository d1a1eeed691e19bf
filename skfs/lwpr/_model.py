"""Training and querying one output's fields, on scaled float64 arrays."""

import numpy as np

from skfs.lwpr._fields import Fields, Settings

# The standard deviation that the authors' library reports where no field reaches.
_UNKNOWN_STD = 1e20


def learn(
    fields: Fields,
    X: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    first_metric: np.ndarray,
    settings: Settings,
) -> Fields:
    """Return the fields after learning from ``rows`` of the data, in that order.

    ``first_metric`` stacks the M, D and learning rates of a field with no template.
    """
    from skfs.lwpr import _kernels

    n_fields = len(fields.scalars)
    while len(rows):
        # The kernel cannot grow its arrays, so it returns when they are full.
        fields = fields.with_room(2 * n_fields + 16, _most_projections(fields) + 1)
        n_learned, n_fields = _kernels.learn(
            X, y, rows, n_fields, *fields, first_metric, settings
        )
        rows = rows[n_learned:]
    return fields.with_room(n_fields, _most_projections(fields))


def predict(
    fields: Fields, X: np.ndarray, gaussian: bool, cutoff: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return means, which are 0 where no field reaches, and standard deviations."""
    from skfs.lwpr import _kernels

    mean, std = np.zeros(len(X)), np.full(len(X), _UNKNOWN_STD)
    _kernels.predict(X, *fields, gaussian, cutoff, mean, std)
    return mean, std


def _most_projections(fields: Fields) -> int:
    return int(fields.scalars["n_projections"].max(initial=2))
