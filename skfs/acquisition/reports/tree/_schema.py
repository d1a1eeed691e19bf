"""A tree as plain JSON: version 1. See ``as_json`` for the fields."""

import json
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

import numpy as np

FORMAT, VERSION = "skfs.PolicyTree", 1

KINDS = {"number", "boolean", "label"}
COMPARISONS = ["<=", ">", "known"]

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


def _require(owner: Json, name: str, holds: Callable[[Any], Any]) -> None:
    if not holds(owner[name]):
        raise ValueError(f"{name!r} cannot be {owner[name]!r}")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float)


def _are_numbers(values: Any) -> bool:
    return all(map(_is_number, values if isinstance(values, list) else [values]))


def _are_labels(values: Any) -> bool:
    kinds = set(map(type, values)) if isinstance(values, list) else set()
    return bool(kinds) and kinds <= {str, int, float, bool}


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool)


def _check_features(tree: Json) -> None:
    columns = set(tree["columns"])
    places: set[int] = set()
    _require(tree, "named_columns", _is_flag)
    _require(tree, "integer_names", lambda own: own is None or len(own) == len(columns))
    _require(tree, "missing_is_free", _is_flag)
    _require(tree, "budget", lambda budget: budget is None or _is_number(budget))
    _require(tree, "stakes", {"error_costs", "abstain_cost", "reward"}.issubset)
    for feature in tree["features"]:
        _require(feature, "columns", lambda own: own and columns.issuperset(own))
        _require(feature, "columns", lambda own: KINDS.issuperset(dict(own).values()))
        _require(feature, "requires", places.issuperset)
        _require(feature, "fixed", _is_flag)
        places.add(len(places))
    for shared in tree["shared_costs"]:
        _require(shared, "features", places.issuperset)
    for charge in tree["features"] + tree["shared_costs"]:
        _require(charge, "name", lambda name: name is not None)
        _require(charge, "price", lambda price: _is_number(price) and price >= 0)


def _check_node(tree: Json, node: Json, asked: set[int]) -> None:
    classes, features = tree["classes"], tree["features"]
    _require(node, "share", _is_number)
    if "column" not in node and classes is None:
        _require(node, "prediction", _are_numbers)
    elif "column" not in node:
        _require(node, "prediction", classes.__contains__)
        _require(node, "abstained", _is_flag)
        _require(node, "proba", lambda p: len(p) == len(classes) and _are_numbers(p))
    else:
        _require(node, "buy", (set(range(len(features))) - asked).issuperset)
        asked = asked.union(node["buy"])
        _require(node, "buy", lambda own: own == sorted(set(own)))
        _require(node, "feature", asked.__contains__)
        feature = features[node["feature"]]
        _require(node, "buy", lambda _: asked.issuperset(feature["requires"]))
        _require(node, "column", feature["columns"].__contains__)
        labelled = feature["columns"][node["column"]] == "label"
        _require(node, "operator", (["in"] if labelled else COMPARISONS).__contains__)
        if node["operator"] != "known":
            _require(node, "value", _are_labels if labelled else _is_number)
        _check_node(tree, node["yes"], asked)
        _check_node(tree, node["no"], asked)
