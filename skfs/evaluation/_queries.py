"""Rankers' queries: which rows belong together, and the default score."""

from typing import Any

import numpy as np

from ..features import is_a
from ..features._objectives import inner_model
from ..features.narrowing._fit_params import fit_argument

QUERY_NAMES = ("group", "qid", "group_id")  # sizes, ids and ids


def is_ranker(estimator: Any) -> bool:
    """Tell whether the model is a ranker of LightGBM, XGBoost or CatBoost."""
    return is_a(inner_model(estimator), "LGBMRanker", "XGBRanker", "CatBoostRanker")


def find_queries(estimator: Any, params: dict[str, Any], n_rows: int) -> Any:
    """Number each row's query, from the arguments of a ranker's ``fit``; or None."""
    if not is_ranker(estimator):
        return None
    model = inner_model(estimator)
    if fit_argument(model, params, "pairs") is not None:
        raise ValueError("pairs cannot be cut to folds. Give grades as y instead.")
    for name in QUERY_NAMES:
        if (given := fit_argument(model, params, name)) is None:
            continue
        ids = ids_from_sizes(given) if name == "group" else np.ravel(given)
        if len(ids) != n_rows:
            meaning = (
                "the size of each query" if name == "group" else "each row's query"
            )
            raise ValueError(
                f"{name} covers {len(ids)} rows, but X has {n_rows}. Give {meaning}."
            )
        return np.unique(ids, return_inverse=True)[1]
    return None


def are_query_sizes(value: Any, n_rows: int) -> bool:
    """Tell whether these can be the sizes of queries that make up all rows."""
    sizes = np.asarray(value)
    numbers = sizes.ndim == 1 and sizes.dtype.kind in "iuf"
    return bool(numbers and sizes.sum() == n_rows and sizes.min() > 0)


def ids_from_sizes(sizes: Any) -> np.ndarray:
    """Number the rows of queries that follow one another."""
    return np.repeat(np.arange(len(sizes)), np.asarray(sizes, dtype=np.intp))


def sizes_from_ids(ids: np.ndarray) -> np.ndarray:
    """Give the length of each run of equal ids."""
    return np.diff(np.flatnonzero(np.r_[True, ids[1:] != ids[:-1], True]))


def mean_ndcg(
    model: Any, X: Any, y: Any, qid: np.ndarray, sample_weight: Any = None
) -> float:
    """Give the mean over queries of scikit-learn's ``ndcg_score``.

    Tied rows share their discounts, so a constant scores as a random order does. A
    query counts by the mean weight of its rows.
    """
    y, predicted = np.asarray(y, dtype=np.float64).ravel(), np.ravel(model.predict(X))
    if y.min() < 0:
        raise ValueError(f"NDCG needs grades of 0 or more, but y has {y.min():g}.")
    _, queries, sizes = np.unique(qid, return_inverse=True, return_counts=True)
    places = np.arange(len(y)) - np.repeat(sizes.cumsum() - sizes, sizes)
    discounts = 1 / np.log2(places + 2)

    def gains(scores: np.ndarray) -> np.ndarray:
        order = np.lexsort((-scores, queries))
        differs = np.r_[True, scores[order][1:] != scores[order][:-1]]
        tie = np.cumsum(differs | (places == 0)) - 1
        shared = np.bincount(tie, discounts) / np.bincount(tie)
        return np.bincount(queries[order], y[order] * shared[tie])

    best = gains(y)
    weights = np.bincount(queries, sample_weight) / sizes
    return float(
        np.average(gains(predicted) / np.where(best, best, 1), weights=weights)
    )
