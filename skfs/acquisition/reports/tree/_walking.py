"""Sending the rows of a table down a tree."""

from functools import cache
from typing import Any

import numpy as np

from ....features import missing_mask, read_column, within_budget
from ...serving import Acquisition
from ._schema import Json, plain
from ._splits import Test


def walk(tree: Json, X: Any, classes: np.ndarray | None) -> Acquisition:
    """Buy and answer for each row. No cell is looked at until its row asks for it."""
    features, n_rows = tree["features"], X.shape[0]
    position = {name: at for at, name in enumerate(tree["columns"])}
    column = cache(lambda name: read_column(X, position[name]))
    held = np.zeros((n_rows, len(features)), dtype=bool)
    mask, requested = np.zeros((2, *X.shape), dtype=bool)
    order: list[list[Any]] = [[] for _ in range(n_rows)]
    leaves: list[Json] = []
    leaf_of_row = np.empty(n_rows, dtype=np.intp)

    def buy(place: int, rows: np.ndarray) -> None:
        feature = features[place]
        rows = rows[held[np.ix_(rows, feature["requires"])].all(axis=1)]
        columns = [position[name] for name in feature["columns"]]
        requested[np.ix_(rows, columns)] = True
        if tree["missing_is_free"]:
            gaps = [missing_mask(column(name)[rows]) for name in feature["columns"]]
            rows = rows[~np.all(gaps, axis=0)]
        held[rows, place] = mask[np.ix_(rows, columns)] = True
        name = feature["name"]
        for row in () if feature["fixed"] else rows:
            order[row].append(tuple(name) if isinstance(name, list) else name)

    def visit(node: Json, rows: np.ndarray) -> None:
        if "column" not in node:
            leaf_of_row[rows] = len(leaves)
            leaves.append(node)
            return
        for place in node["buy"]:
            buy(place, rows)
        passes = held[rows, node["feature"]]
        if passes.any():
            passes[passes] = _passes(node, column(node["column"])[rows[passes]])
        visit(node["yes"], rows[passes])
        visit(node["no"], rows[~passes])

    def of_leaves(field: str) -> Any:
        if field not in leaves[0]:
            return None
        return np.array([leaf[field] for leaf in leaves])[leaf_of_row]

    fixed = np.array([feature["fixed"] for feature in features], dtype=bool)
    for place in np.flatnonzero(fixed).tolist():
        buy(place, np.arange(n_rows))
    visit(tree["root"], np.arange(n_rows))
    paid = held & ~fixed
    cost = paid @ np.array([feature["price"] for feature in features], dtype=float)
    for shared in tree["shared_costs"]:
        cost += shared["price"] * paid[:, shared["features"]].any(axis=1)
    if (budget := tree["budget"]) is not None:  # a sum may pass it by a rounding error
        cost[(cost > budget) & within_budget(cost, budget)] = budget
    if classes is None:
        prediction = of_leaves("prediction").astype(float)
        abstained = np.zeros(n_rows, dtype=bool)
    else:
        places = [tree["classes"].index(leaf["prediction"]) for leaf in leaves]
        prediction, abstained = classes[places][leaf_of_row], of_leaves("abstained")
    return Acquisition(
        mask=mask,
        requested=requested,
        order=order,
        cost=cost,
        prediction=prediction,
        proba=of_leaves("proba"),
        abstained=abstained,
        std=of_leaves("std"),
    )


def _passes(node: Json, cells: np.ndarray) -> np.ndarray:
    name, operator, value = node["column"], node["operator"], node["value"]
    passes = ~missing_mask(cells)
    if operator == "in":
        labels = [plain(cell) for cell in cells[passes]]
        kinds = {isinstance(label, str) for label in value}
        if labels and not any(isinstance(label, str) in kinds for label in labels):
            raise ValueError(
                f"Feature {name!r} held labels such as {value[0]!r} in fit, but now "
                f"holds {labels[0]!r}. Convert the column to its type in fit."
            )
        passes[passes] = [label in value for label in labels]
        return passes
    try:
        numbers = cells[passes].astype(float)
    except (TypeError, ValueError) as error:
        raise type(error)(f"Feature {name!r} must hold numbers: {error}") from error
    if cells.dtype.kind in "mM" or np.isinf(numbers).any():
        raise ValueError(
            f"Feature {name!r} must hold finite numbers, or NaN where missing."
        )
    passes[passes] = Test(0, operator, value).passes(numbers)
    return passes
