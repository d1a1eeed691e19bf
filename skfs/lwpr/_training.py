"""Training one output's fields, on scaled float64 arrays."""

import numpy as np

from skfs.lwpr._fields import Fields, Settings, reach_of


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

    least = min(_kernels.LEAST_ACTIVATION, _kernels.TEMPLATE_SHARE * settings.w_gen)
    reach = reach_of(least, settings.gaussian)
    n_fields = len(fields.scalars)
    while len(rows):
        # The kernel cannot grow its arrays, so it returns when they are full.
        fields = fields.with_room(2 * n_fields + 16, _most_projections(fields) + 1)
        n_learned, n_fields = _kernels.learn(
            X, y, rows, n_fields, *fields, first_metric, reach, settings
        )
        rows = rows[n_learned:]
    return fields.with_room(n_fields, _most_projections(fields))


def _most_projections(fields: Fields) -> int:
    return int(fields.scalars["n_projections"].max(initial=2))
