import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor, Ridge, TweedieRegressor
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels import api as sm

from skfs import SequentialFeatureSelector, assess

rng = np.random.default_rng(0)
DAYS, X = rng.integers(30, 366, 150), rng.normal(size=(150, 3))
COUNTS = rng.poisson(DAYS / 100 * np.exp(0.6 * X[:, 0] + 0.35 * X[:, 1]))
AMOUNTS = rng.gamma(COUNTS * 3, 10)
# Each row comes twice, with either sign of the last column, which so says nothing.
X = np.vstack([X, X * [1, 1, -1]])
DAYS, COUNTS, AMOUNTS = (np.tile(one, 2) for one in (DAYS, COUNTS, AMOUNTS))
POISSON = PoissonRegressor(alpha=0, tol=1e-8)
TWEEDIE = TweedieRegressor(power=1.4, alpha=0, tol=1e-8)
COMPOUND = sm.families.Tweedie(sm.families.links.Log(), 1.4)


def selector(model=POISSON, scoring="neg_bic", **options):
    options.setdefault("n_features_to_select", "best")
    return SequentialFeatureSelector(model, scoring=scoring, **options)


def glm(y, columns, family=None, **options):
    design = sm.add_constant(X[:, columns])
    return sm.GLM(y, design, family or sm.families.Poisson(), **options).fit()


@pytest.mark.parametrize("engine", ["exact", "refit"])
@pytest.mark.parametrize(
    ("model", "y", "family"),
    [(POISSON, COUNTS, None), (TWEEDIE, AMOUNTS, COMPOUND)],
    ids=["poisson", "tweedie"],
)
def test_criteria_and_rates_are_those_of_statsmodels(model, y, family, engine):
    for scoring, name in (("neg_aic", "aic"), ("neg_bic", "bic_llf")):
        fitted = selector(model, scoring, engine=engine, refit=True)
        kept = fitted.fit(X, y, exposure=DAYS).get_support(indices=True).tolist()
        theirs = glm(y, kept, family, exposure=DAYS)
        assert kept == [0, 1]
        assert -fitted.best_score_ == pytest.approx(getattr(theirs, name))
        assert fitted.predict(X) * DAYS == pytest.approx(theirs.mu, rel=1e-5)


@pytest.mark.parametrize("engine", ["exact", "refit"])
@pytest.mark.parametrize(
    ("rate", "weight"),
    [(1, 1), (365, 1 / 365), (1, 1 / DAYS.mean()), (1000, 1)],
    ids=["days", "years", "mean-of-one", "per-thousand"],
)
def test_a_rate_with_its_exposure_as_weight_is_the_same(rate, weight, engine):
    fitted = selector(engine=engine)
    fitted.fit(X, rate * COUNTS / DAYS, sample_weight=weight * DAYS)
    assert fitted.get_support(indices=True).tolist() == [0, 1]
    expected = glm(COUNTS, [0, 1], exposure=DAYS).bic_llf
    assert -fitted.best_score_ == pytest.approx(expected)


def test_days_are_no_repeats_of_a_tweedie_rate():
    fitted = selector(TWEEDIE).fit(X, AMOUNTS / DAYS, sample_weight=DAYS)
    theirs = glm(AMOUNTS / DAYS, [0, 1], COMPOUND, var_weights=DAYS)
    assert fitted.get_support(indices=True).tolist() == [0, 1]
    assert -fitted.best_score_ == pytest.approx(theirs.bic_llf)


def test_weights_beside_an_exposure_repeat_rows():
    repeats = np.arange(300) % 3
    rows = np.repeat(np.arange(300), repeats)
    weighted = selector().fit(X, COUNTS, exposure=DAYS, sample_weight=repeats)
    repeated = selector().fit(X[rows], COUNTS[rows], exposure=DAYS[rows])
    assert weighted.best_score_ == pytest.approx(repeated.best_score_)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), POISSON),
        HistGradientBoostingRegressor(loss="poisson", max_iter=5),
    ],
    ids=["glm", "booster"],
)
def test_cross_validation_is_that_of_the_weighted_rate(model):
    one = selector(model, None, n_features_to_select=1, cv=2)
    expected = one.fit(X, COUNTS / DAYS, sample_weight=DAYS).best_score_
    frame, counts, days = pd.DataFrame(X), pd.Series(COUNTS), pd.Series(DAYS)
    assert one.fit(frame, counts, exposure=days).best_score_ == pytest.approx(expected)
    assert one.get_support(indices=True).tolist() == [0]
    with config_context(enable_metadata_routing=True):
        assert one.fit(X, COUNTS, exposure=DAYS).best_score_ == pytest.approx(expected)


def test_routing_brings_the_exposure_to_a_selector():
    with config_context(enable_metadata_routing=True):
        found = cross_validate(
            selector(),
            X,
            COUNTS,
            cv=[(np.arange(300), np.arange(300))],
            scoring=lambda fitted, X, y: fitted.best_score_,
            params={"exposure": DAYS},
        )
    assert -found["test_score"] == pytest.approx(
        glm(COUNTS, [0, 1], exposure=DAYS).bic_llf
    )


def test_assess_cuts_the_exposure_to_its_folds():
    ours = assess(selector(), X, COUNTS, cv=2, exposure=DAYS)
    recipe = assess(selector(), X, COUNTS / DAYS, cv=2, sample_weight=DAYS)
    assert ours.test_scores == pytest.approx(recipe.test_scores)
    assert ours.frequencies[0] == 1


@pytest.mark.parametrize(
    ("model", "exposure", "message"),
    [
        (Ridge(), DAYS, "needs a Poisson.*Ridge"),
        (POISSON, DAYS[1:], r"exposure has the shape \(299,\)"),
        (POISSON, np.r_[DAYS[1:], 0], "exposure is 0 in row 299"),
        (POISSON, np.r_[DAYS[1:], -2], "exposure has the negative value"),
        (POISSON, np.r_[DAYS[1:], np.nan], "exposure contains NaN"),
    ],
)
def test_a_wrong_exposure_is_refused(model, exposure, message):
    with pytest.raises(ValueError, match=message):
        selector(model).fit(X, COUNTS, exposure=exposure)
