"""The archive as users see it: ``cv_results_`` and ``path_``."""

import warnings
from typing import Any

import numpy as np

from ..evaluation import ESTIMATE, HIGH, LOW, Archive, from_bits, pack, unpack
from ..features import FeatureLayout


def compact_results(archive: Archive, n_groups: int) -> dict[str, np.ndarray]:
    """Give the plain arrays that a fitted selector keeps; part of the stored format.

    Spelled out, the subsets of a backward search would outweigh X many times over.
    """
    counted = slice(archive.n_counted)
    rows = archive.started_rows()
    done = archive.done[rows, counted]
    means = archive.means(rows)
    with np.errstate(invalid="ignore"):  # a failed subset has -inf at both ends
        error = np.nan_to_num(means[:, HIGH] - means[:, LOW])
    # A subset that left a race before any fold shows its score up to then.
    in_race = np.full(len(archive.keys), np.nan)
    for entry in archive.races:
        in_race[entry.row] = entry.score if np.isfinite(entry.score) else np.nan
    return {
        "subsets": pack([archive.keys[row] for row in rows.tolist()], n_groups),
        "split_scores": np.where(done, archive.bounds[rows, ESTIMATE, counted], np.nan),
        "mean": np.where(done.any(axis=1), means[:, ESTIMATE], in_race[rows]),
        "error": error,
        "n_splits": done.sum(axis=1),
        "complete": done[:, : archive.n_folds].all(axis=1),
        "n_fits": archive.fits[rows],
    }


def expand_results(
    compact: dict[str, np.ndarray], layout: FeatureLayout
) -> dict[str, np.ndarray]:
    """Give ``cv_results_``."""
    masks = unpack(compact["subsets"], layout.n_groups)
    labels = np.fromiter(layout.labels, dtype=object, count=layout.n_groups)
    features = (tuple(labels[mask]) for mask in masks)
    cost, scores = layout.cost_of_masks(masks), compact["split_scores"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # subsets with no score at all
        deviation = np.nanstd(scores, axis=1)
    ranked = np.where(compact["complete"], compact["mean"], np.nan)
    return {
        "features": np.fromiter(features, dtype=object, count=len(masks)),
        "n_features": masks.sum(axis=1),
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
    scored = (rows > 0) & archive.done[rows, : archive.n_counted].any(axis=1)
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
