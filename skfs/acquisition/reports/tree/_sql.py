"""A tree as one SELECT, in the SQL that SQLite and DuckDB share.

The innermost query reads the cells, the next finds each row's leaf, and the outermost
gives that leaf's answer and what the way there cost.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ._schema import Json

# Stands for a line break inside a name or a label, so that indenting leaves it alone.
_LINE_BREAK = "\0"


class Path(NamedTuple):
    """A leaf, the tests that its rows passed, and the features that they asked for."""

    leaf: Json
    passed: list[Json]
    asked: frozenset[int]


def select(tree: Json, table: Sequence[str], keep: Sequence[str]) -> str:
    """Write the query. ``table`` has the parts of a qualified name."""
    paths = list(_paths(Path(tree["root"], [], frozenset())))
    # The query's own names start with more underscores than any of the user's.
    own = "_" * max(len(name) - len(name.lstrip("_")) + 1 for name in tree["columns"])
    leaf, keys = f"{own}leaf", [f"{own}key_{at}" for at in range(len(keep))]
    cells = [f"t.{_name(name)} AS {key}" for name, key in zip(keep, keys, strict=True)]
    for place in sorted(frozenset().union(*(path.asked for path in paths))):
        for column, kind in tree["features"][place]["columns"].items():
            # Without its table's name, SQLite would take an unknown column for text.
            cell = f"t.{_name(column)}"
            if kind != "label":  # DuckDB holds NaN to be greater than any number
                cell = f"NULLIF(CAST({cell} AS DOUBLE), 'NaN')"
            cells.append(f"{cell} AS {_name(column)}")
    # The first match wins, so a leaf need not repeat the tests that its rows failed.
    tests = [" AND ".join(_test(tree, node) for node in path.passed) for path in paths]
    rules = [f"WHEN {test or 'TRUE'} THEN {n}" for n, test in enumerate(tests, start=1)]
    outputs = [f"{key} AS {_name(name)}" for name, key in zip(keep, keys, strict=True)]

    def by_leaf(name: str, values: Iterable[Any]) -> str:
        leaves: dict[str, list[int]] = {}
        for number, value in enumerate(values, start=1):
            leaves.setdefault(_literal(value), []).append(number)
        cases = [
            f"WHEN {_among(leaf, own)} THEN {text}" for text, own in leaves.items()
        ]
        if isinstance(value, float):  # DuckDB would give decimals
            return f"CAST({_case(cases)} AS DOUBLE) AS {name}"
        return f"{_case(cases)} AS {name}"

    answers = [path.leaf["prediction"] for path in paths]
    if isinstance(answers[0], list):
        targets = enumerate(zip(*answers, strict=True))
        outputs += [by_leaf(f"prediction_{at}", values) for at, values in targets]
    else:
        outputs.append(by_leaf("prediction", answers))
    charges = "\n  + ".join(_charges(tree, paths, leaf)) or "0"
    outputs.append(f"CAST(\n  {charges}\nAS DOUBLE) AS cost")
    if tree["stakes"]["abstain_cost"] is not None:
        outputs.append(by_leaf("abstained", (path.leaf["abstained"] for path in paths)))
    source = ".".join(map(_name, table)) + " AS t"
    source = _subquery(_query(cells or ["1"], source), "cells")
    source = _subquery(_query(["*", f"{_case(rules)} AS {leaf}"], source), "leaves")
    return _query(outputs, source).replace(_LINE_BREAK, "\n")


def _paths(path: Path) -> Iterator[Path]:
    node, passed, asked = path
    if "column" not in node:
        yield path
        return
    asked = asked.union(node["buy"])
    yield from _paths(Path(node["yes"], [*passed, node], asked))
    yield from _paths(Path(node["no"], passed, asked))


def _held(tree: Json, places: Iterable[int]) -> list[str]:
    """Give the conditions under which a row gets these features."""
    conditions = []
    for place in places if tree["missing_is_free"] else ():
        feature = tree["features"][place]
        known = [f"{_name(column)} IS NOT NULL" for column in feature["columns"]]
        conditions += _held(tree, feature["requires"])
        conditions.append(known[0] if len(known) == 1 else f"({' OR '.join(known)})")
    return list(dict.fromkeys(conditions))


def _test(tree: Json, node: Json) -> str:
    column, operator, value = _name(node["column"]), node["operator"], node["value"]
    if operator == "in":
        test = _among(column, value)
    elif operator == "known":
        test = f"{column} IS NOT NULL"
    else:
        test = f"{column} {operator} {_literal(value)}"
    needs = _held(tree, tree["features"][node["feature"]]["requires"])
    return " AND ".join([*needs, test])


def _charges(tree: Json, paths: list[Path], leaf: str) -> Iterator[str]:
    features = tree["features"]
    charges = [(feature["price"], [at]) for at, feature in enumerate(features)]
    charges += [(cost["price"], cost["features"]) for cost in tree["shared_costs"]]
    for price, places in charges:
        ways = []
        for place in places:
            leaves = [n for n, path in enumerate(paths, start=1) if place in path.asked]
            if leaves and not features[place]["fixed"]:
                ways.append(" AND ".join([_among(leaf, leaves), *_held(tree, [place])]))
        if price and ways:
            yield f"CASE WHEN {' OR '.join(ways)} THEN {_literal(price)} ELSE 0 END"


def _query(outputs: list[str], source: str) -> str:
    return "SELECT\n" + _indented(",\n".join(outputs)) + f"\nFROM {source}"


def _subquery(query: str, name: str) -> str:
    return f"(\n{_indented(query)}\n) AS {name}"


def _case(cases: list[str]) -> str:
    return "CASE\n" + _indented("\n".join(cases)) + "\nEND"


def _indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def _among(name: str, values: Iterable[Any]) -> str:
    return f"{name} IN ({', '.join(map(_literal, values))})"


def _name(name: str) -> str:
    return _quoted(name, '"')


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return _quoted(value, "'")
    return repr(value).upper().removesuffix(".0")


def _quoted(text: str, quote: str) -> str:
    if _LINE_BREAK in text:
        raise ValueError(
            f"SQL cannot spell {text!r}, which has a NUL character. Rename it, and "
            "fit again."
        )
    return quote + text.replace(quote, 2 * quote).replace("\n", _LINE_BREAK) + quote
