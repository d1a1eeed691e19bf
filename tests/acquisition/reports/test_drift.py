"""Alarms for changed traffic, and silence for unchanged traffic."""

from copy import copy
from functools import cache

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from skfs import SequentialFeatureRegressor
from tests.acquisition.problems import fading
from tests.acquisition.serving.models import PRICES, patients, quick, triage

X, _ = patients(2000, seed=11)


def alarms(model, table):
    found = model.drift(model.acquire(table))
    return set(found["quantity"][found["alarm"]])


@cache
def regressor():
    rows, _ = fading(600)
    model = SequentialFeatureRegressor(
        Ridge(), budget=2, masking="fill", max_iter=0, random_state=0
    )
    return model.fit(rows, rows[:, 0] - rows[:, 1])


def test_the_table():
    result = triage().acquire(X)
    table = triage().drift(result)
    assert list(table) == ["quantity", "expected", "observed", "alarm"]
    expected, observed = (
        dict(zip(table["quantity"], table[key], strict=True))
        for key in ("expected", "observed")
    )
    assert observed["cost"] == result.cost.mean()
    assert observed["bought: blood"] == result.mask[:, 2].mean()
    assert observed["abstained"] == result.abstained.mean()
    assert observed["asked in vain: age"] == 0
    assert expected["cost"] == pytest.approx(observed["cost"], rel=0.2)
    assert not table["alarm"].any()


@pytest.mark.parametrize("size", [1, 8, 100])
def test_unchanged_batches_seldom_raise_an_alarm(size):
    raised = [bool(alarms(triage(), X[at : at + size])) for at in range(0, 2000, 100)]
    assert sum(raised) <= 1


def test_amounts_in_other_units_raise_an_alarm():
    found = alarms(triage(), X[:300].assign(age=100 * (X["age"] + 3)))
    assert "predicted: ill" in found


def test_a_source_that_goes_quiet_is_named():
    source = max(
        ["scan", "pulse"],
        key=lambda name: triage().acquire(X).mask[:, list(X).index(name)].sum(),
    )
    quiet = X[:300].assign(**{source: X[source].mask(X.index % 10 == 0)})
    assert f"asked in vain: {source}" in alarms(triage(), quiet)


def test_gaps_that_fit_met_are_expected():
    rows, y = fading(1600)
    rows[::4, 0] = np.nan
    model = quick(max_iter=0, budget=2).fit(rows[:800], y[:800])
    assert not alarms(model, rows[800:])
    assert "asked in vain: 0" in alarms(model, np.nan_to_num(rows[800:]))


def test_regression():
    rows, _ = fading(400, seed=1)
    assert not alarms(regressor(), rows)
    assert "mean prediction" in alarms(regressor(), rows + np.array([1, 0, 0, 0, 0]))
    assert "extreme predictions" in alarms(regressor(), 3 * (rows - rows.mean(axis=0)))


def test_the_expectation_follows_new_limits_and_prices():
    assert not alarms(copy(triage()).set_params(mean_budget=2), X[:500])
    dearer = PRICES | {"pulse": 9}
    assert not alarms(triage().with_costs(dearer, X[500:]), X[:500])
    with pytest.raises(ValueError, match="Give with_costs some rows"):
        alarms(triage().with_costs(dearer), X[:5])


def test_what_is_no_result_of_the_model_is_refused():
    with pytest.raises(ValueError, match=r"what acquire\(X\) gives"):
        triage().drift(X)
    with pytest.raises(ValueError, match="another model"):
        triage().drift(regressor().acquire(fading(5)[0]))
