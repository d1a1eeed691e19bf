"""A policy beside its rivals: the figures, the folds, the intervals and the verdict."""

import pickle
from copy import copy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score, recall_score, roc_auc_score
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB

from skfs import (
    PolicyTree,
    SequentialFeatureClassifier,
    SequentialFeatureRegressor,
    SequentialFeatureSelector,
    assess,
    distill,
    make_net_reward_scorer,
)
from skfs.acquisition.reports.assessment._intervals import noise_of_mean, noise_of_score
from skfs.acquisition.reports.assessment._verdict import verdict
from tests.acquisition.problems import fading
from tests.acquisition.serving.models import patients, quick, triage

STRATEGIES = ["policy", "fixed_subset", "cascade", "everything", "nothing"]
X, Y = patients(1500, seed=3)
WARDS = np.array(["<b>east</b>", "west\nwing", None])[np.arange(1500) % 3]


@cache
def report():
    return assess(FrozenEstimator(triage()), X, Y, by=WARDS)


@cache
def no_stakes():
    return quick(max_iter=0, mean_budget=2.2).fit(*fading(600))


def entry(report, strategy):
    table = report.summary()
    return {
        key: own[list(table["strategy"]).index(strategy)] for key, own in table.items()
    }


def test_the_figures_are_those_worked_out_by_hand():
    table, result = report().summary(), triage().acquire(X)
    assert list(table) == [
        "strategy",
        "cost",
        "score",
        "loss",
        "difference",
        "low",
        "high",
    ]
    assert list(table["strategy"]) == STRATEGIES
    own = entry(report(), "policy")
    assert own["cost"] == pytest.approx(result.cost.mean())
    assert own["score"] == pytest.approx(np.mean(result.prediction == Y))
    assert own["loss"] == pytest.approx(-make_net_reward_scorer()(triage(), X, Y))
    assert_allclose(table["difference"], table["loss"] - own["loss"], atol=1e-9)
    assert entry(report(), "everything")["cost"] == 12
    losses = np.where(Y == "ill", 120, 60) * (result.prediction != Y)
    losses = result.cost + np.where(result.abstained, 22, losses)
    nothing = triage().acquire(X, budget=0)
    excess = (
        np.where(
            nothing.abstained,
            22,
            np.where(Y == "ill", 120, 60) * (nothing.prediction != Y),
        )
        - losses
    )
    own = entry(report(), "nothing")
    assert own["difference"] == pytest.approx(excess.mean(), abs=0.5)
    assert own["high"] - own["low"] == pytest.approx(
        3.92 * excess.std() / 1500**0.5, rel=0.1
    )
    assert report().agreement is None


def test_subgroups():
    table, result = report().subgroups(), triage().acquire(X)
    assert list(table["group"]) == ["<b>east</b>", "west\nwing", None]
    assert_array_equal(table["n_rows"], 500)
    assert table["cost"][1] == pytest.approx(result.cost[1::3].mean())
    found = recall_score(Y[1::3], result.prediction[1::3], pos_label="ill")
    assert table["recall"][1] == pytest.approx(found)
    assert table["loss"].mean() == pytest.approx(entry(report(), "policy")["loss"])


def test_a_subgroup_of_one_class_has_no_auc():
    rows, labels = fading(300, seed=1)
    table = assess(
        FrozenEstimator(no_stakes()), rows, labels, by=labels, scoring="roc_auc"
    ).subgroups()
    assert np.isnan(table["score"]).all()
    assert_array_equal(np.isnan(table["recall"]), [True, False])


def test_the_report_as_text_and_html_and_pickled():
    text, html = str(report()), report()._repr_html_()
    assert text.splitlines()[-1] == report().verdict
    assert r"west\nwing" in text
    assert "recall of ill" in text
    assert "&lt;b&gt;east" in html
    assert html.count("<tr>") == 6 + 4
    assert str(pickle.loads(pickle.dumps(report()))) == text


def test_without_stakes_rivals_get_the_policy_s_cost_and_differ_in_score():
    rows, labels = fading(1000, seed=1)
    found = assess(FrozenEstimator(no_stakes()), rows, labels, scoring="roc_auc")
    table = found.summary()
    assert table["score"][0] == pytest.approx(
        roc_auc_score(labels, no_stakes().predict_proba(rows)[:, 1])
    )
    assert np.isnan(table["loss"]).all()
    assert_allclose(table["difference"], table["score"][0] - table["score"])
    assert_allclose(table["cost"], [2.2, 2, 2.2, 5, 0], atol=0.35)
    assert entry(found, "nothing")["low"] > 0.3
    assert len(found.subsets[0]) == 2


def test_class_weights_count_in_the_default_score():
    rows, labels = fading(400)
    policy = quick(max_iter=0, budget=1, class_weight={0: 1, 1: 9}).fit(rows, labels)
    found = assess(FrozenEstimator(policy), rows, labels)
    expected = policy.score(rows, labels, sample_weight=1 + 8 * labels)
    assert found.summary()["score"][0] == pytest.approx(expected)
    assert "weighted accuracy" in str(found)


def test_weights_count_as_repeated_rows_do():
    weights = np.arange(300) % 3
    rows = np.repeat(np.arange(300), weights)
    policy = FrozenEstimator(triage())
    weighed = assess(policy, X[:300], Y[:300], sample_weight=weights).summary()
    repeated = assess(policy, X.iloc[rows], Y[rows], groups=rows).summary()
    for key in "cost", "score", "loss", "difference":
        assert_allclose(weighed[key], repeated[key])


def test_copies_of_rows_do_not_narrow_the_intervals():
    policy, rows = FrozenEstimator(triage()), np.tile(np.arange(400), 4)
    once, copied = (
        entry(assess(policy, X.iloc[own], Y[own]), "nothing")
        for own in (rows[:400], rows)
    )
    assert copied["low"] == pytest.approx(once["low"], rel=0.05)


class Spy(SequentialFeatureClassifier):
    """Notes the rows of each fit. The last column numbers them."""

    seen = []  # noqa: RUF012

    def fit(self, X, y, **params):
        self.seen.append((X[:, -1].astype(int), params))
        return super().fit(X, y, **params)


def refits(cv, own_cv=None, **params):
    rows, labels = fading(150, n_columns=1)
    Spy.seen.clear()
    policy = Spy(
        GaussianNB(), masking="fill", max_iter=0, budget=1, cv=own_cv, random_state=0
    )
    found = assess(
        policy, np.column_stack([rows, np.arange(150)]), labels, cv, **params
    )
    assert not hasattr(policy, "n_features_in_")
    return found, list(Spy.seen)


def test_refits_keep_groups_together_and_agree():
    groups = np.arange(150) // 5
    found, seen = refits(2, groups=groups)
    assert not set(groups[seen[0][0]]) & set(groups[seen[1][0]])
    assert_array_equal(seen[0][1]["groups"], groups[seen[0][0]])
    assert found.n_rows == 150
    assert found.agreement["purchases"] == 1
    assert 0.8 < found.agreement["decisions"] <= 1
    assert (
        found.verdict
        == "The policy shows no clear gain over a fixed subset of one feature."
    )
    with pytest.raises(ValueError, match="not given by"):
        found.subgroups()
    with pytest.warns(UserWarning, match="cv ignores groups"):
        refits(
            list(KFold(2, shuffle=True, random_state=0).split(groups))[:1],
            groups=groups,
        )


def test_refits_follow_time_if_the_policy_does():
    found, seen = refits(2, TimeSeriesSplit(2))
    assert [rows.tolist() for rows, _ in seen] == [list(range(50)), list(range(100))]
    assert found.n_rows == 100


def test_several_targets():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(900, 3))
    targets = (rows[:, :2] + 0.3 * rng.normal(size=(900, 2))) * [1, 1000]
    policy = SequentialFeatureRegressor(
        Ridge(), reward=1e-4, max_iter=0, masking="fill", random_state=0
    )
    policy.fit(rows[:400], targets[:400])
    tree = distill(policy, rows[:400], targets[:400])
    for model in policy, tree:
        own, result = (
            entry(assess(FrozenEstimator(model), rows[400:], targets[400:]), "policy"),
            model.acquire(rows[400:]),
        )
        assert own["score"] == pytest.approx(r2_score(targets[400:], result.prediction))
        assert own["score"] > 0.7
        assert own["loss"] == pytest.approx(
            -make_net_reward_scorer(1e-4)(model, rows[400:], targets[400:])
        )
    errors = np.sqrt(np.square(result.prediction - targets[400:]).mean(axis=0))
    assert_allclose(result.std.mean(axis=0), errors, rtol=0.3)
    assert "prediction_1" in tree.to_sql("rows")


def test_a_tree_is_judged_beside_its_policy_s_rivals():
    tree = distill(triage(), *patients())
    table = assess(tree, X, Y).summary()
    assert table["loss"][0] == pytest.approx(-make_net_reward_scorer()(tree, X, Y))
    assert_allclose(table["loss"][1:], report().summary()["loss"][1:])
    alone = assess(PolicyTree.from_dict(tree.to_dict()), X, Y)
    assert alone.summary()["loss"].tolist() == [table["loss"][0]]
    assert "no rival" in str(alone)


@pytest.mark.parametrize(
    ("gaps", "budget", "ending"),
    [
        ([5, 3, 4, 9], None, "3 a row over the best of them, a cascade."),
        ([0.5, 0.2, 4, 9], None, "no clear gain over a fixed subset of two features."),
        ([0.5, 0.2, 4, 0.9], None, "no clear gain over buying nothing."),
        ([5, 0, 4, 9], None, "two features, but shows no clear gain over a cascade."),
        ([5, 3, -2, 9], None, "clearly worse than buying everything, by 2 a row."),
        ([5, 3, -2, 9], 11, "3 a row over the best of them, a cascade."),
    ],
)
def test_the_verdict(gaps, budget, ending):
    gaps = np.array([0.0, *gaps])
    table = report().summary() | {"difference": gaps, "low": gaps - 1, "high": gaps + 1}
    policy = copy(triage()).set_params(budget=budget)
    assert verdict(table, 12, [("a", "b")], policy).endswith(ending)


def test_intervals_cover_a_rare_costly_mistake_and_related_rows():
    rng, ones, rows = np.random.default_rng(0), np.ones(300), np.arange(300)
    rare = 1000.0 * (rng.random((400, 300)) < 0.008)
    held = [
        abs(own.mean() - 8) <= noise_of_mean(own, ones, rows, 1000).margin
        for own in rare
    ]
    assert np.mean(held) >= 0.92
    related = rng.normal(size=(400, 30)).repeat(10, axis=1)
    held = [
        abs(own.mean()) <= noise_of_mean(own, ones, rows // 10).margin
        for own in related
    ]
    assert 0.92 <= np.mean(held) <= 0.98
    by_blocks = noise_of_score(lambda kept: related[0][kept].mean(), rows // 10)
    assert by_blocks == pytest.approx(noise_of_mean(related[0], ones, rows // 10))


def test_bad_arguments():
    frozen = FrozenEstimator(triage())
    with pytest.raises(NotFittedError):
        assess(FrozenEstimator(quick()), X, Y)
    with pytest.raises(ValueError, match="y is None"):
        assess(frozen, X)
    with pytest.raises(ValueError, match="name of a column of X, or 1500 labels"):
        assess(frozen, X, Y, by="sex")
    with pytest.raises(ValueError, match="'cv' parameter"):
        assess(quick(), X, Y, cv=1)
    with pytest.raises(TypeError, match=r"\['eval_set'\] has no use"):
        assess(frozen, X, Y, eval_set=[])
    with pytest.raises(TypeError, match="Leave it out for a selector"):
        assess(SequentialFeatureSelector(GaussianNB()), X, Y, by="age")
    with pytest.raises(ValueError, match="classes"):
        assess(frozen, X, pd.Series(Y).str.upper())
