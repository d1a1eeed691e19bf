"""A tree as JSON, as SQL and as text, whatever its names and cells contain."""

import json
import re
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier, DummyRegressor

from skfs import (
    PolicyTree,
    SequentialFeatureRegressor,
    distill,
    export_policy,
)
from skfs.acquisition.reports.tree._schema import nodes
from tests.acquisition.problems import assert_same, quick

WARD, GAP, NOTE = 'wa"rd\n; --', "_leaf", "cost"
LABELS = ["it's", "two\nlines", "'); DROP TABLE t; --", "Ünï 😀"]
CLASSES = np.array(["o'k", 'line\nbreak "', "$x$"])
TABLE = 'my "rows"'


def awkward(n_rows, seed):
    """Give rows whose class depends on labels, numbers, dates, flags and gaps."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            WARD: pd.Series(rng.choice(LABELS, n_rows), dtype=object),
            GAP: rng.normal(size=n_rows),
            NOTE: pd.array(rng.integers(5, size=n_rows), dtype="Int64"),
            "prediction": rng.random(n_rows) < 0.5,
            "tiny": (1e-7 * rng.random(n_rows)).astype("float32"),
            "day": pd.to_datetime("2020-01-01")
            + pd.to_timedelta(rng.integers(2, size=n_rows), "D"),
            "code": pd.Categorical(rng.integers(3, size=n_rows)),
        }
    )
    for name in WARD, GAP, NOTE, "tiny":
        X[name] = X[name].mask(rng.random(n_rows) < 0.2)
    first = X[WARD].isin(LABELS[:2])
    late = np.where(X["prediction"], X["day"].dt.day == 2, X["code"] == 1)
    other = np.where(X[GAP].isna(), X["tiny"] < 3e-8, X[NOTE].fillna(0) > 1)
    return X, np.where(first, late, 2 * other).astype(int)


@cache
def policy_of(kind):
    X, codes = awkward(150, 0)
    settings = {
        "costs": np.arange(1, 8) / 10,
        "feature_groups": {"pair\n": [GAP, NOTE]},
        "shared_costs": {"visit": (0.7, ["tiny", "day"])},
        "requires": {"tiny": [WARD], "code": ["prediction"]},
        "masking": "fill",
        "max_iter": 0,
    }
    if kind == "regression":
        model = SequentialFeatureRegressor(DummyRegressor(), reward=100, **settings)
        return model.fit(X, codes), lambda codes: codes / 3
    stakes = {"error_costs": dict.fromkeys(CLASSES, 90), "abstain_cost": 25}
    model = quick(DummyClassifier(), missing=kind, **stakes, **settings)
    return model.fit(X, CLASSES[codes]), CLASSES.take


@cache
def tree_of(kind):
    """The estimator knows nothing, so the tree goes by the labels."""
    (policy, targets), (X, codes) = policy_of(kind), awkward(2000, 1)
    return distill(policy, X, targets(codes), max_leaves=16)


every_kind = pytest.mark.parametrize("kind", ["unavailable", "value", "regression"])
NEW = awkward(400, 2)[0]
NEW.loc[:20, WARD] = "never seen"


def in_sqlite(table, query):
    with closing(sqlite3.connect(":memory:")) as connection:
        table.astype({"code": int}).to_sql(TABLE, connection, index=False)
        return pd.read_sql(query, connection)


def in_duckdb(table, query):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register("source", table.astype({"code": int}))
        # Some writers store a gap as NaN and not as NULL.
        connection.execute(
            'CREATE TABLE "my ""rows""" AS SELECT * REPLACE '
            "(coalesce(tiny, 'NaN'::FLOAT) AS tiny) FROM source"
        )
        return connection.execute(query).df()


def test_these_trees_have_every_kind_of_column_and_test():
    trees = map(tree_of, ["unavailable", "value", "regression"])
    tests = [node for tree in trees for node in nodes(tree.to_dict()["root"])]
    assert {node.get("column") for node in tests} == {*NEW, None}
    assert {node.get("operator") for node in tests} == {"<=", ">", "in", "known", None}


@every_kind
@pytest.mark.parametrize("run", [in_sqlite, in_duckdb])
def test_sql_gives_the_same_answers_and_costs(kind, run):
    tree = tree_of(kind)
    found = run(NEW.assign(key=NEW.index), tree.to_sql(TABLE, keep=["key"]))
    found, result = found.sort_values("key"), tree.acquire(NEW)
    assert_allclose(found["cost"], result.cost, rtol=1e-12)
    if kind == "regression":
        assert list(found) == ["key", "prediction", "cost"]
        assert_allclose(found["prediction"], result.prediction, rtol=1e-12)
    else:
        assert_array_equal(found["prediction"], result.prediction)
        assert_array_equal(found["abstained"], result.abstained)


@pytest.mark.parametrize("run", [in_sqlite, in_duckdb])
def test_sql_of_a_lone_leaf_and_of_a_column_that_is_not_there(run):
    leaf = distill(policy_of("regression")[0], NEW[50:], max_leaves=1)
    found = run(NEW, leaf.to_sql(("main", TABLE)))
    assert_allclose(found, np.column_stack([leaf.predict(NEW), np.zeros(len(NEW))]))
    with pytest.raises(Exception, match="day"):
        run(NEW.drop(columns="day"), tree_of("value").to_sql(TABLE))


def test_sql_refuses_what_it_cannot_spell():
    with pytest.raises(ValueError, match="NUL character"):
        tree_of("value").to_sql("a\0b")
    with pytest.raises(ValueError, match="'table' parameter"):
        tree_of("value").to_sql(None)


@every_kind
def test_json_gives_the_same_tree(kind):
    tree = tree_of(kind)
    again = PolicyTree.from_dict(
        json.loads(json.dumps(tree.to_dict(), allow_nan=False))
    )
    assert again.to_dict() == tree.to_dict()
    assert str(again) == str(tree)
    assert_array_equal(again.predict(NEW), tree.predict(NEW))
    assert_array_equal(again.acquire(NEW).cost, tree.acquire(NEW).cost)


@every_kind
def test_the_manual_s_few_lines_run_the_json(kind):
    page = Path(__file__).parents[3] / "docs" / "checking-a-policy.md"
    scope = {}
    exec(
        re.search(r"^def run\(.*?\n\n\n", page.read_text("utf-8"), re.S | re.M)[0],
        scope,
    )
    rows = NEW.assign(day=NEW["day"].map(str)).astype(object).where(NEW.notna(), None)
    data, result = tree_of(kind).to_dict(), tree_of(kind).acquire(NEW)
    leaves, costs = zip(
        *(scope["run"](data, row) for row in rows.to_dict("records")), strict=True
    )
    assert [leaf["prediction"] for leaf in leaves] == result.prediction.tolist()
    assert_allclose(costs, result.cost)


def test_polars_gives_the_same():
    columns = NEW.astype(object).where(NEW.notna(), None).to_dict("list")
    columns["day"] = [day.to_pydatetime() for day in columns["day"]]
    tree = tree_of("unavailable")
    assert_same(tree.acquire(pl.DataFrame(columns)), tree.acquire(NEW))


def test_labels_of_another_type_are_refused():
    with pytest.raises(ValueError, match="'code' held labels such as"):
        tree_of("value").predict(NEW.astype({"code": str}))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.pop("format"), "not what PolicyTree.to_dict gives"),
        (lambda data: data.update(version=2), "Upgrade skfs"),
        (lambda data: data["root"].pop("no"), "'no' is absent"),
        (lambda data: data["root"].update(buy=[]), "'feature' cannot be"),
        (lambda data: data["root"].update(operator="= 1 OR 1"), "'operator' cannot be"),
        (lambda data: data["root"].update(value="1 OR 1"), "'value' cannot be"),
        (lambda data: data["features"][0].update(price="1"), "'price' cannot be"),
    ],
)
def test_damaged_data_is_refused(damage, message):
    data = tree_of("value").to_dict()
    damage(data)
    with pytest.raises(ValueError, match=message):
        PolicyTree.from_dict(data)


def test_a_node_takes_one_line_whatever_its_names():
    lines = str(tree_of("value")).splitlines()
    assert all(re.match(r"[| ]*[|`]-- ", line) for line in lines[1:])
    assert sum("% of rows" in line for line in lines) == tree_of("value").n_leaves_
    assert any("prediction is true" in line for line in lines)
    X = pd.DataFrame({"a\nb\u2028": np.tile([0, 1], 30)})
    model = quick(max_iter=0, budget=1).fit(X, np.tile(["x\r", "y\x0b"], 30))
    assert export_policy(model, X).splitlines() == [
        r"buy a\nb\u2028: 100%",
        r"|-- predict x\r: 50% (a\nb\u2028 = 0)",
        r"`-- predict y\x0b: 50% (a\nb\u2028 = 1)",
    ]
