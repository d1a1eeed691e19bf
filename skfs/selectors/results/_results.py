"""The archive as users see it: ``cv_results_`` and ``path_``."""

import math
import warnings
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...evaluation import ESTIMATE, HIGH, LOW, Archive, from_bits, pack, unpack
from ...features import FeatureLayout


def compact_results(archive: Archive, n_groups: int) -> dict[str, np.ndarray]:
    """Give the plain arrays that a fitted selector keeps; part of the stored format.

    Spelled out, the subsets would outweigh X many times over. So subset i is
    ``bases[base[i]]`` after ``step[i]``: g + 1 adds group g, minus that removes it, and
    0 does nothing. ``bases`` holds rows of packed bits, compressed by zlib.
    Format 1 has ``subsets`` in place of these: a row of packed bits for each subset.
    """
    rows = archive.started_rows()
    done = archive.done[rows]
    means = archive.means(rows)
    with np.errstate(invalid="ignore"):  # a failed subset has -inf at both ends
        error = np.nan_to_num(means[:, HIGH] - means[:, LOW])
    # A subset that left a race before any fold shows its score up to then.
    in_race = np.full(len(archive), np.nan)
    for entry in archive.races:
        in_race[entry.row] = entry.score if np.isfinite(entry.score) else np.nan
    used, base = np.unique(archive.base_of[rows], return_inverse=True)
    packed = pack([archive.bases[at] for at in used.tolist()], n_groups)
    return {
        "bases": np.frombuffer(zlib.compress(packed.tobytes()), dtype=np.uint8),
        "bases_shape": np.array(packed.shape),
        "base": base.astype(np.int32),
        "step": archive.steps[rows].astype(np.int32),
        "size": archive.sizes[rows].astype(np.int32),
        "split_scores": np.where(done, archive.bounds[rows, ESTIMATE], np.nan),
        "mean": np.where(done.any(axis=1), means[:, ESTIMATE], in_race[rows]),
        "error": error,
        "n_splits": done.sum(axis=1),
        "complete": done[:, : archive.n_folds].all(axis=1),
        "n_fits": archive.fits[rows],
    }


def subset_sizes(compact: dict[str, np.ndarray]) -> np.ndarray:
    """Give the number of groups in each subset."""
    if "subsets" in compact:
        return np.unpackbits(compact["subsets"], axis=1).sum(axis=1, dtype=np.intp)
    return compact["size"].astype(np.intp)


def subset_groups(
    compact: dict[str, np.ndarray], rows: np.ndarray
) -> Iterator[list[int]]:
    """Give the groups of each of these subsets, in order."""
    if "subsets" in compact:
        bases, places, steps = compact["subsets"], rows, np.zeros_like(rows)
    else:
        bases = np.frombuffer(zlib.decompress(compact["bases"].tobytes()), np.uint8)
        bases = bases.reshape(compact["bases_shape"])
        places, steps = compact["base"][rows], compact["step"][rows]
    latest, base = -1, []
    for place, step in zip(places.tolist(), steps.tolist(), strict=True):
        if place != latest:
            mask = unpack(bases[place], 8 * bases.shape[1])
            latest, base = place, np.flatnonzero(mask).tolist()
        at = bisect_left(base, abs(step) - 1)
        yield base[:at] + [step - 1] * (step > 0) + base[at + (step < 0) :]


def expand_results(
    compact: dict[str, np.ndarray], layout: FeatureLayout
) -> dict[str, np.ndarray]:
    """Give ``cv_results_``."""
    scores, costs = compact["split_scores"], layout.costs.tolist()
    features, cost = np.empty(len(scores), dtype=object), np.empty(len(scores))
    for row, groups in enumerate(subset_groups(compact, np.arange(len(scores)))):
        features[row] = tuple(map(layout.labels.__getitem__, groups))
        shared = [
            one.amount
            for one in layout.shared_costs
            if not one.groups.isdisjoint(groups)
        ]
        cost[row] = math.fsum([*map(costs.__getitem__, groups), *shared])
    if "subsets" in compact:  # format 1 summed in another order, which decides ties
        cost = layout.cost_of_masks(unpack(compact["subsets"], layout.n_groups))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # subsets with no score at all
        deviation = np.nanstd(scores, axis=1)
    ranked = np.where(compact["complete"], compact["mean"], np.nan)
    return {
        "features": features,
        "n_features": subset_sizes(compact),
        "cost": cost,
        "mean_test_score": compact["mean"],
        "std_test_score": np.where(np.isnan(compact["mean"]), np.nan, deviation),
        "score_error": compact["error"],
        "best_at_cost": _best_at_cost(cost, ranked),
        "complete": compact["complete"],
        "n_splits": compact["n_splits"],
        "n_fits": compact["n_fits"],
        **{f"split{at}_test_score": column for at, column in enumerate(scores.T)},
    }


def _best_at_cost(cost: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Mark the subsets that beat everything that costs no more."""
    score = np.where(np.isnan(score), -np.inf, score)
    order = np.lexsort((-score, cost))
    record = np.maximum.accumulate(np.append(-np.inf, score[order]))
    marked = np.zeros(len(cost), dtype=bool)
    marked[order] = score[order] > record[:-1]
    return marked


def describe_path(archive: Archive, layout: FeatureLayout) -> list[dict[str, Any]]:
    """Give ``path_``: one entry for each move after the start."""
    keys = archive.path
    rows = np.array([archive.row_of(key) or 0 for key in keys], dtype=np.intp)
    scored = (rows > 0) & archive.done[rows].any(axis=1)
    scores = np.where(scored, archive.means(rows)[:, ESTIMATE], np.nan).tolist()
    return [
        {
            "added": tuple(layout.labels[group] for group in from_bits(new & ~old)),
            "removed": tuple(layout.labels[group] for group in from_bits(old & ~new)),
            "n_features": new.bit_count(),
            "score": score,
        }
        for old, new, score in zip(keys, keys[1:], scores[1:], strict=False)
    ]
