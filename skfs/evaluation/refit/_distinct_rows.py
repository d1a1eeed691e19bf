"""Sparing nearest neighbours the rows that they have already answered.

Discrete columns are where neighbours tie, and so have to be refitted. They are also
where test rows repeat, and where each query has to visit a crowd of equal rows.
"""

from typing import Any

import numpy as np

from ...features import pipeline_steps, sklearn_name, take_rows

_ROW_BY_ROW = {
    "MaxAbsScaler",
    "MinMaxScaler",
    "RobustScaler",
    "SimpleImputer",
    "StandardScaler",
}
_MOST_TREE_COLUMNS = 15
_FEWEST_ROWS = 100  # below this, finding the repeats costs more than it saves


def predict_distinct(model: Any, X: Any) -> Any:
    """Give ``model.predict(X)``; a neighbours' tree is asked once for equal rows."""
    if X.shape[0] < _FEWEST_ROWS or not _asks_a_tree(model):
        return model.predict(X)
    cells = np.asarray(X)  # a sparse matrix comes out as an object
    if cells.dtype.kind not in "biuf":
        return model.predict(X)
    keys = np.ascontiguousarray(cells).view(f"V{cells.itemsize * cells.shape[1]}")
    _, firsts, places = np.unique(keys[:, 0], return_index=True, return_inverse=True)
    return model.predict(take_rows(X, firsts))[places]


def _asks_a_tree(model: Any) -> bool:
    """Brute force will not do: a row's rounding depends on its place in the batch."""
    *steps, model = (step for _, step in pipeline_steps(model, exact=True))
    if not all(sklearn_name(step) in _ROW_BY_ROW for step in steps):
        return False
    return (
        sklearn_name(model) in ("KNeighborsClassifier", "KNeighborsRegressor")
        and model.algorithm != "brute"
        and model.effective_metric_ in ("euclidean", "manhattan")
        and not callable(model.weights)
        and model.n_features_in_ <= _MOST_TREE_COLUMNS
        and model.n_neighbors < model.n_samples_fit_ // 2
    )
