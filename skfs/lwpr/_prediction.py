"""Predicting one output, on scaled float64 inputs."""

import numpy as np

from skfs.lwpr._fields import CENTER, DIRECTION, FACTOR, LOADING, MEAN, Fields, reach_of

# The standard deviation that the authors' library reports where no field reaches.
_UNKNOWN_STD = 1e20


def predict(
    fields: Fields, X: np.ndarray, gaussian: bool, cutoff: float, with_std: bool
) -> np.ndarray:
    """Stack the means, 0 where no field reaches, and the deviations if asked."""
    from skfs.lwpr._blending import blend

    mean, std = np.zeros(len(X)), np.full(len(X) if with_std else 0, _UNKNOWN_STD)
    blend(X, *_linearize(fields), gaussian, reach_of(cutoff, gaussian), mean, std)
    return np.array([mean, std] if with_std else [mean])


def _linearize(fields: Fields) -> list[np.ndarray]:
    """Write each trusted field as a linear function of ``x - center``."""
    trusted = fields.scalars["trusted"] == 1
    scalars, points, metrics, projections, axes = (array[trusted] for array in fields)
    each = np.arange(len(scalars))
    last = scalars["n_projections"] - 1
    # A new projection is left out until it has seen enough.
    last -= projections["count"][each, last] <= 2 * points.shape[2]
    used = np.arange(axes.shape[1]) <= last[:, None]

    # A score is taken after deflating by the earlier ones, which is still linear in x.
    rotations = axes[:, :, DIRECTION].copy()
    for r in range(1, axes.shape[1]):
        overlaps = np.einsum("kjd,kd->kj", axes[:, :r, LOADING], axes[:, r, DIRECTION])
        rotations[:, r] -= np.einsum("kj,kjd->kd", overlaps, rotations[:, :r])
    slopes = np.einsum("kr,krd->kd", projections["slope"] * used, rotations)
    to_center = points[:, CENTER] - points[:, MEAN]
    heights = scalars["offset"] + np.einsum("kd,kd->k", slopes, to_center)

    energies = np.where(used, projections["energy"], np.inf)
    whitened = rotations / np.sqrt(energies)[:, :, None]
    shifts = np.einsum("krd,kd->kr", whitened, to_center)
    freedom = projections["weight"][each, last] - scalars["degrees"]
    noises = projections["error"][each, last] / np.where(freedom == 0, np.inf, freedom)

    centers, factors = points[:, CENTER].T, metrics[:, FACTOR].transpose(1, 2, 0)
    arrays = centers, factors, heights, slopes.T, whitened, shifts, noises
    return [np.ascontiguousarray(array) for array in arrays]
