"""How often ``drift`` raises an alarm."""

from dataclasses import replace

import numpy as np

FIELDS = ("mask", "requested", "cost", "prediction", "proba", "abstained")


def share_of_alarms(model, result, size, n_batches, rng):
    """Draw batches from the rows of one result: no row's result depends on another."""
    alarms = []
    for _ in range(n_batches):
        rows = rng.permutation(len(result.cost))[:size]
        fields = {name: getattr(result, name) for name in FIELDS}
        cut = {name: own[rows] for name, own in fields.items() if own is not None}
        alarms.append(model.drift(replace(result, **cut))["alarm"].any())
    return np.mean(alarms)
