"""A tree as plain JSON: version 1. The manual describes the fields for users."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np

FORMAT, VERSION = "skfs.PolicyTree", 1

KINDS = {"number", "boolean", "label"}

Json = dict[str, Any]


def plain(label: Any) -> str | float | bool:
    """Give a label as JSON can hold it. What is no number is text, such as a date."""
    if isinstance(label, np.generic) and label.dtype.kind not in "mM":
        label = label.item()
    if isinstance(label, Decimal):
        return float(label)
    return label if isinstance(label, int | float) else str(label)


def nodes(node: Json) -> Iterator[Json]:
    """Give a node and all under it, the yes branch first."""
    yield node
    if "column" in node:
        yield from nodes(node["yes"])
        yield from nodes(node["no"])


def checked(data: Any) -> Json:
    """Give a copy of ``data``, if it is a whole tree in a version that can be read."""
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(
            f"This {type(data).__name__} is not what PolicyTree.to_dict gives, which "
            f"is a dict with 'format': {FORMAT!r}. Read JSON text with json.loads."
        )
    if data.get("version") != VERSION:
        raise ValueError(
            f"This tree is stored in version {data.get('version')!r}, and this skfs "
            f"reads version {VERSION}. Upgrade skfs."
        )
    try:
        tree = json.loads(json.dumps(data, allow_nan=False))
        _check_features(tree)
        _check_node(tree, tree["root"], set())
    except (LookupError, TypeError, ValueError) as error:
        fault = f"{error} is absent" if isinstance(error, KeyError) else error
        raise ValueError(
            f"This tree is damaged: {fault}. Export it again with to_dict."
        ) from None
    return tree


def _require(holds: Any, name: str, value: Any) -> None:
    if not holds:
        raise ValueError(f"{name!r} cannot be {value!r}")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _check_features(tree: Json) -> None:
    places = set(range(len(tree["features"])))
    for name in "named_columns", "missing_is_free":
        _require(isinstance(tree[name], bool), name, tree[name])
    names = tree["integer_names"]
    _require(
        names is None or len(names) == len(tree["columns"]), "integer_names", names
    )
    for place, feature in enumerate(tree["features"]):
        columns, needs = feature["columns"], feature["requires"]
        _require(columns and set(columns) <= set(tree["columns"]), "columns", columns)
        _require(set(dict(columns).values()) <= KINDS, "columns", columns)
        _require(set(needs) <= set(range(place)), "requires", needs)
        _require(isinstance(feature["fixed"], bool), "fixed", feature["fixed"])
    for shared in tree["shared_costs"]:
        _require(set(shared["features"]) <= places, "features", shared["features"])
    for charge in tree["features"] + tree["shared_costs"]:
        price = charge["price"]
        _require(_is_number(price) and price >= 0, f"price of {charge['name']}", price)
    _require(
        {"error_costs", "abstain_cost", "reward"} <= set(tree["stakes"]),
        "stakes",
        "partial",
    )


def _check_node(tree: Json, node: Json, asked: set[int]) -> None:
    _require(_is_number(node["share"]), "share", node["share"])
    if "column" not in node:
        answer, classes = node["prediction"], tree["classes"]
        if classes is None:
            _require(
                all(map(_is_number, np.ravel(answer).tolist())), "prediction", answer
            )
            return
        _require(answer in classes, "prediction", answer)
        _require(isinstance(node["abstained"], bool), "abstained", node["abstained"])
        proba = node["proba"]
        _require(
            len(proba) == len(classes) and all(map(_is_number, proba)), "proba", proba
        )
        return
    for place in node["buy"]:
        ready = place in range(len(tree["features"])) and place not in asked
        _require(
            ready and asked >= set(tree["features"][place]["requires"]),
            "buy",
            node["buy"],
        )
        asked = asked | {place}
    _require(node["feature"] in asked, "feature", node["feature"])
    columns, value = tree["features"][node["feature"]]["columns"], node["value"]
    _require(node["column"] in columns, "column", node["column"])
    fitting = ("in",) if columns[node["column"]] == "label" else ("<=", ">", "known")
    _require(node["operator"] in fitting, "operator", node["operator"])
    if node["operator"] == "in":
        _require(
            isinstance(value, list)
            and value
            and all(isinstance(v, str | int | float) for v in value),
            "value",
            value,
        )
    elif node["operator"] != "known":
        _require(_is_number(value), "value", value)
    _check_node(tree, node["yes"], asked)
    _check_node(tree, node["no"], asked)
