"""A tree's nodes and branches in words, for its printout and its picture."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._text import Line, amount, one_line, percent
from ._schema import Json


class Clause(NamedTuple):
    """A node as a reader sees it. Tests in a row on one column are one clause."""

    condition: str  # on the column of the clause above
    action: str
    remark: str
    column: str
    under: list["Clause"]


class Values(NamedTuple):
    """What a column can still hold on a branch: a range or labels, or nothing."""

    low: float = -np.inf
    high: float = np.inf
    labels: list[Any] | None = None  # None is any but ``excluded``
    excluded: tuple[Any, ...] = ()
    missing: bool = True

    def split(self, operator: str, value: Any) -> tuple["Values", "Values"]:
        """Give those that pass a test, and those that fail it."""
        if operator == "in":
            known = value if self.labels is None else self.labels
            passing = [v for v in known if v in value and v not in self.excluded]
            rest = self.labels and [v for v in self.labels if v not in value]
            no = self._replace(labels=rest, excluded=(*self.excluded, *value))
            return Values(labels=passing, missing=False), no
        cut = np.inf if operator == "known" else value
        below = self._replace(high=min(self.high, cut))
        above = self._replace(low=max(self.low, cut))
        yes, no = (above, below) if operator == ">" else (below, above)
        return yes._replace(missing=False), no

    def __str__(self) -> str:
        low, high = (repr(end).removesuffix(".0") for end in self[:2])
        if self.labels is not None:
            text = "is " + " or ".join(map(repr, self.labels))
        elif self.excluded:
            text = "is anything else"
        elif self.low >= self.high:
            return "is missing"
        else:
            bounds = [f"> {low}"] * (low != "-inf") + [f"<= {high}"] * (high != "inf")
            text = " and ".join(bounds) or "is known"
        return text + " or missing" * self.missing


def clauses(tree: Json, node: Json, condition: str = "", seen: Any = None) -> Clause:
    """Give a node and all under it. ``seen`` has ``Values`` by column."""
    if "column" not in node:
        return Clause(condition, _answer(tree, node), _evidence(tree, node), "", [])
    column, seen = node["column"], seen or {}
    branches = sorted(
        _branches(node, column, seen.get(column, Values())),
        key=lambda branch: branch[0].low,
    )
    kind = tree["features"][node["feature"]]["columns"][column]
    under = [
        clauses(tree, child, _condition(values, kind), seen | {column: values})
        for values, child in branches
    ]
    bought = [tree["features"][place] for place in node["buy"]]
    names = [
        feature["name"]
        if isinstance(feature["name"], str)
        else " + ".join(feature["columns"])
        for feature in bought
        if not feature["fixed"]
    ]
    action = "buy " + ", then ".join(names) if names else ""
    return Clause(condition, one_line(action), "", one_line(column), under)


def printout(clause: Clause, column: str = "") -> Line:
    text = ": ".join(
        filter(None, [f"{column} {clause.condition}".strip(), clause.action])
    )
    under = [printout(child, clause.column) for child in clause.under]
    return Line(
        f"{text} ({clause.remark})" if clause.remark else text or "start", under
    )


def _branches(node: Json, column: str, values: Values) -> Iterator[tuple[Values, Json]]:
    if node.get("column") != column:
        yield values, node
        return
    yes, no = values.split(node["operator"], node["value"])
    yield from _branches(node["yes"], column, yes)
    yield from _branches(node["no"], column, no)


def _condition(values: Values, kind: str) -> str:
    text = one_line(values)
    if kind == "boolean":
        return text.replace("<= 0", "is false").replace("> 0", "is true")
    return text


def _answer(tree: Json, leaf: Json) -> str:
    if tree["classes"] is None:
        return "predict " + ", ".join(map(amount, np.ravel(leaf["prediction"])))
    return "abstain" if leaf["abstained"] else f"predict {one_line(leaf['prediction'])}"


def _evidence(tree: Json, leaf: Json) -> str:
    """Say how many rows reach a leaf, and how likely its prediction is to be right."""
    rows = f"{percent(leaf['share'])} of rows"
    if tree["classes"] is None or leaf["abstained"]:
        return rows
    return f"{rows}, p = {leaf['proba'][tree['classes'].index(leaf['prediction'])]:.2f}"
