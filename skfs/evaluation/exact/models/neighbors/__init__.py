"""Nearest neighbours, whose distances add over columns."""

from ..._protocol import Entry

MODELS = {
    "KNeighborsClassifier": Entry(
        "_neighbors",
        "NeighborsModel",
        "algorithm leaf_size metric metric_params n_jobs n_neighbors p weights",
    ),
    "KNeighborsRegressor": Entry(
        "_neighbors",
        "NeighborsModel",
        "algorithm leaf_size metric metric_params n_jobs n_neighbors p weights",
    ),
}
