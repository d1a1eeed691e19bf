import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from skfs import SequentialFeatureSelector, assess
from skfs._checks import draw_seed
from tests.selectors.common import every_selector, planted


@every_selector
def test_scores_equal_nested_cross_validation(make):
    X, y = planted()
    selector = make(Ridge(), n_features_to_select=1)
    result = assess(selector, X, y, cv=KFold(3))
    nested = cross_val_score(make_pipeline(selector, Ridge()), X, y, cv=3)
    np.testing.assert_allclose(result.test_scores, nested)
    np.testing.assert_allclose(
        result.baseline_scores, cross_val_score(Ridge(), X, y, cv=3)
    )
    assert result.subsets == [("x0",)] * 3 and result.stability == 1
    assert "100%  x0" in str(result)
    assert not hasattr(selector, "support_")


def test_noise_scores_about_chance():
    rng = np.random.default_rng(0)
    selector = SequentialFeatureSelector(GaussianNB(), n_features_to_select=5)
    results = [
        assess(selector, rng.normal(size=(60, 40)), np.arange(60) % 2) for _ in range(5)
    ]
    assert np.mean([one.test_scores for one in results]) == pytest.approx(0.5, abs=0.08)
    assert np.mean([one.search_scores for one in results]) > 0.7
    assert np.mean([one.stability for one in results]) < 0.35


def test_near_copies_share_their_frequency():
    X, y = planted()
    X["copy"] = X["x0"] + np.random.default_rng(1).normal(scale=1e-4, size=len(X))
    selector = SequentialFeatureSelector(Ridge(), n_features_to_select=2)
    shares = assess(
        selector, X, y, cv=ShuffleSplit(20, train_size=0.2, random_state=0)
    ).frequencies
    assert shares["x0"] + shares["copy"] == shares["x1"] == 1
    assert 0 < shares["copy"] < 1


def test_groups_weights_and_scoring_apply_outside_too():
    X, y = planted()
    groups, weights = np.arange(200) % 10, np.arange(200) % 2
    y = y.where(weights == 1, 100.0)
    selector = SequentialFeatureSelector(
        Ridge(), n_features_to_select=2, cv=GroupKFold(2)
    )
    result = assess(
        selector,
        X,
        y,
        cv=2,
        scoring="neg_mean_absolute_error",
        groups=groups // 2,
        sample_weight=weights,
    )
    assert (result.test_scores > -0.3).all() and (result.test_scores < 0).all()


def test_two_metrics_are_each_named():
    X, y = planted()
    selector = SequentialFeatureSelector(GaussianNB(), n_features_to_select=1)
    lines = str(assess(selector, X, y > 0, 2, scoring="roc_auc")).splitlines()
    assert [line.split()[-1] for line in lines[1:5]] == [
        *["(roc_auc)"] * 3,
        "(accuracy)",
    ]


def test_only_selectors_are_assessed():
    with pytest.raises(ValueError, match="'selector' parameter"):
        assess(Ridge(), *planted())


@pytest.mark.parametrize("routing", [False, True])
def test_groups_stay_together_in_a_number_of_outer_folds(routing):
    X, y = planted()
    groups = np.arange(200) % 4
    selector = SequentialFeatureSelector(Ridge(), n_features_to_select=2)
    with config_context(enable_metadata_routing=routing):
        result = assess(selector, X, y, cv=4, groups=groups)
    expected = cross_val_score(Ridge(), X, y, cv=GroupKFold(4), groups=groups)
    np.testing.assert_allclose(result.baseline_scores, expected)


class Purged:
    """A user's splitter for rows in time order."""

    def get_n_splits(self, X=None, y=None, groups=None):
        return 2

    def split(self, X, y=None, groups=None):
        return TimeSeriesSplit(2, gap=3).split(X)


@pytest.mark.parametrize(
    ("inner", "outer"),
    [
        (TimeSeriesSplit(2, gap=4), TimeSeriesSplit(5, gap=4)),
        (
            KFold(2, shuffle=True, random_state=1),
            KFold(5, shuffle=True, random_state=1),
        ),
        (Purged(), Purged()),
        (
            ShuffleSplit(2, random_state=0),
            KFold(5, shuffle=True, random_state=draw_seed(0)),
        ),
    ],
)
def test_outer_folds_are_of_the_selectors_kind(inner, outer):
    X, y = planted()
    selector = SequentialFeatureSelector(Ridge(), n_features_to_select=2, cv=inner)
    expected = cross_val_score(Ridge(), X, y, cv=outer)
    np.testing.assert_allclose(assess(selector, X, y).baseline_scores, expected)


def test_an_exposure_applies_outside_too():
    X, _ = planted(n_columns=2)
    rng = np.random.default_rng(0)
    years = rng.uniform(0.1, 9, len(X))
    counts = rng.poisson(years * np.exp(0.5 * X["x0"]))
    model = PoissonRegressor(alpha=0)
    selector = SequentialFeatureSelector(model, n_features_to_select=1, cv=2)
    result = assess(selector, X, counts, cv=2, exposure=years)
    rates = counts / years
    expected = [
        model.fit(X[["x0"]].iloc[a], rates[a], years[a]).score(
            X[["x0"]].iloc[b], rates[b], years[b]
        )
        for a, b in KFold(2).split(X)
    ]
    np.testing.assert_allclose(result.test_scores, expected)


def test_offsets_and_queries_apply_outside_too():
    lightgbm = pytest.importorskip("lightgbm")
    X, y = planted(n_columns=2)
    quick = {"n_estimators": 10, "learning_rate": 0.5, "n_jobs": 1, "verbose": -1}
    selector = SequentialFeatureSelector(
        lightgbm.LGBMRegressor(min_child_samples=3, **quick), cv=2
    )
    result = assess(selector, X, y, cv=2, init_score=3 * X["x0"].to_numpy())
    assert result.frequencies["x1"] == 1 and result.test_scores.min() > 0.95
    selector.set_params(estimator=lightgbm.LGBMRanker(min_child_samples=3, **quick))
    result = assess(selector, X, (X["x1"] > 0) * 1, cv=2, group=[10] * 20)
    assert result.frequencies["x1"] == 1 and result.test_scores.min() > 0.95
    with pytest.raises(ValueError, match="one query on both sides"):
        selector.set_params(cv=KFold(3)).fit(X, (X["x1"] > 0) * 1, group=[10] * 20)


def test_a_survival_target_is_assessed():
    models = pytest.importorskip("sksurv.linear_model")
    X, risk = planted(n_columns=3)
    y = np.zeros(len(X), dtype=[("event", bool), ("time", float)])
    y["event"][:60], y["time"] = True, np.exp(-risk / 9)  # the events come first
    selector = SequentialFeatureSelector(models.CoxPHSurvivalAnalysis(1), cv=2)
    result = assess(selector, X, y, cv=2)
    assert result.frequencies["x0"] == 1 and result.test_scores.min() > 0.7
