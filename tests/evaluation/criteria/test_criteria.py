import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import (
    GammaRegressor,
    Lasso,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
    TweedieRegressor,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from statsmodels import api as sm

from skfs import (
    BestFirstSelector,
    HoeffdingRaceSelector,
    ProbabilisticWrapperSelector,
    SequentialFeatureSelector,
    assess,
)
from skfs.evaluation.criteria import get_scorer

rng = np.random.default_rng(0)
X = rng.normal(size=(150, 5))
SIGNAL = 0.8 * X[:, 1] - 0.6 * X[:, 3]
NORMAL = SIGNAL + rng.normal(size=150)
COUNTS = rng.poisson(np.exp(SIGNAL))
AMOUNTS = rng.gamma(3, np.exp(SIGNAL))
LABELS = (SIGNAL + rng.logistic(size=150) / 2 > 0).astype(int)
REPEATS = rng.integers(0, 4, 150)
LOG = sm.families.links.Log()
TIGHT = {"alpha": 0, "tol": 1e-10}


def logistic(**options):
    strength = (
        {"alpha": 1e-12} if hasattr(LogisticRegression(), "alpha") else {"C": 1e12}
    )
    return LogisticRegression(**strength, **options)


def select(estimator, X, y, scoring="neg_bic", engine="auto", **params):
    options = {"n_features_to_select": "best", "scoring": scoring, "engine": engine}
    return SequentialFeatureSelector(estimator, **options).fit(X, y, **params)


@pytest.mark.parametrize("weight", [None, REPEATS], ids=["", "weights"])
@pytest.mark.parametrize(
    ("estimator", "y", "family"),
    [
        (LinearRegression(), NORMAL, sm.families.Gaussian()),
        (LinearRegression(fit_intercept=False), NORMAL, sm.families.Gaussian()),
        (logistic(tol=1e-10), LABELS, sm.families.Binomial()),
        (PoissonRegressor(**TIGHT), COUNTS, sm.families.Poisson()),
        (GammaRegressor(**TIGHT), AMOUNTS, sm.families.Gamma(LOG)),
        (TweedieRegressor(power=3, **TIGHT), AMOUNTS, sm.families.InverseGaussian(LOG)),
        (TweedieRegressor(power=1.4, **TIGHT), COUNTS, sm.families.Tweedie(LOG, 1.4)),
        (TweedieRegressor(link="log", **TIGHT), AMOUNTS, sm.families.Gaussian(LOG)),
    ],
    ids=[
        "ols",
        "no-intercept",
        "logit",
        "poisson",
        "gamma",
        "inverse",
        "tweedie",
        "log",
    ],
)
def test_criteria_are_those_of_statsmodels(estimator, y, family, weight):
    rows = np.repeat(np.arange(len(y)), 1 if weight is None else weight)
    design = sm.add_constant(X) if estimator.fit_intercept else X
    theirs = sm.GLM(y[rows], design[rows], family).fit()
    estimator.fit(X, y, sample_weight=weight)
    for name, expected in (("neg_aic", theirs.aic), ("neg_bic", theirs.bic_llf)):
        ours = get_scorer(estimator, name)(estimator, X, y, sample_weight=weight)
        assert -ours == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("engine", ["auto", "refit"])
@pytest.mark.parametrize("scaled", [False, True])
@pytest.mark.parametrize(
    ("estimator", "family"),
    [
        (LinearRegression(), sm.families.Gaussian()),
        (PoissonRegressor(alpha=0, tol=1e-8), sm.families.Poisson()),
        (logistic(tol=1e-8), sm.families.Binomial()),
    ],
    ids=["ols", "poisson", "logit"],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_cubic_in_the_year_keeps_its_parameters(estimator, family, scaled, engine):
    year, rng = 1990.0 + np.arange(150) % 31, np.random.default_rng(1)
    t = (year - 2005) / 15
    y = rng.poisson(np.exp(2 * t**3))
    y = y > 0 if isinstance(estimator, LogisticRegression) else y
    model = make_pipeline(StandardScaler(), estimator) if scaled else estimator
    selector = SequentialFeatureSelector(
        model, n_features_to_select=3, scoring="neg_bic", engine=engine
    ).fit(np.vander(year, 4)[:, :3], y)
    theirs = sm.GLM(y * 1.0, np.vander(t, 4), family).fit()
    assert -selector.best_score_ == pytest.approx(theirs.bic_llf, rel=1e-7)


@pytest.mark.parametrize("engine", ["auto", "refit"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_units_of_columns_do_not_matter(engine):
    table = X * [1, 1e7, 100, 1e-4, 1] + [0, 0, 2000, 0, 0]
    for estimator, y in ((LinearRegression(), NORMAL), (logistic(), LABELS)):
        plain, raw = (select(estimator, one, y, engine=engine) for one in (X, table))
        assert raw.get_support(indices=True).tolist() == [1, 3]
        assert raw.best_score_ == pytest.approx(plain.best_score_, rel=1e-5)


@pytest.mark.parametrize("engine", ["exact", "refit"])
@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_weights_that_count_no_rows_add_nothing_to_n(scale, engine):
    weight = np.random.default_rng(1).uniform(0.5, 2, 150)
    table, options = X[:, [1, 3]], {"sample_weight": scale * weight}
    design = sm.add_constant(table)
    normal = select(LinearRegression(), table, NORMAL, engine=engine, **options)
    assert -normal.best_score_ == pytest.approx(
        sm.WLS(NORMAL, design, weight).fit().bic
    )

    labels = select(logistic(tol=1e-8), table, LABELS, engine=engine, **options)
    binomial = sm.families.Binomial()
    theirs = sm.GLM(LABELS, design, binomial, freq_weights=weight / weight.mean()).fit()
    assert -labels.best_score_ == pytest.approx(-2 * theirs.llf + 3 * np.log(150))


def test_each_class_but_one_has_its_own_parameters():
    y = np.digitize(NORMAL, [-0.5, 0.5])
    selector = select(logistic(tol=1e-8), X, np.array(list("abc"))[y])
    theirs = sm.MNLogit(y, sm.add_constant(X[:, [1, 3]])).fit(disp=0)
    assert selector.get_support(indices=True).tolist() == [1, 3]
    assert -selector.best_score_ == pytest.approx(theirs.bic)


@pytest.mark.parametrize("engine", ["exact", "refit"])
@pytest.mark.parametrize("drop", [None, "first"])
def test_a_column_of_levels_counts_by_its_parameters(drop, engine):
    region = np.array(list("nsew"))[np.arange(150) % 4]
    frame = pd.DataFrame(X, columns=list("abcde")).assign(region=region)
    y = NORMAL + 2 * (region == "s")
    steps = make_column_transformer(
        (OneHotEncoder(drop=drop, sparse_output=False), ["region"]),
        remainder=StandardScaler(),
    )
    selector = select(make_pipeline(steps, LinearRegression()), frame, y, engine=engine)
    theirs = sm.formula.ols("y ~ b + d + region", frame.assign(y=y)).fit()
    assert selector.get_feature_names_out().tolist() == ["b", "d", "region"]
    assert -selector.best_score_ == pytest.approx(theirs.bic)


@pytest.mark.parametrize("weight", [None, REPEATS], ids=["", "weights"])
@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (Ridge(), NORMAL),
        (LogisticRegression(), LABELS),
        (PoissonRegressor(), COUNTS),
        (GammaRegressor(), AMOUNTS),
        (TweedieRegressor(power=1.4), COUNTS),
    ],
    ids=["ridge", "logit", "poisson", "gamma", "tweedie"],
)
def test_the_exact_engine_scores_as_refitting_does(estimator, y, weight):
    table = np.c_[X, X[:, 0] + X[:, 1], np.full(150, 0.1)]
    exact, refit = (
        select(estimator, table, y, "neg_aic", engine, sample_weight=weight)
        for engine in ("exact", "refit")
    )
    ours, theirs = exact.cv_results_, refit.cv_results_
    assert list(ours["features"]) == list(theirs["features"])
    gaps = np.abs(ours["mean_test_score"] - theirs["mean_test_score"])
    assert (gaps <= ours["score_error"]).all()
    assert exact.n_fits_ < refit.n_fits_ / 2


@pytest.mark.parametrize(
    "kind",
    [
        SequentialFeatureSelector,
        BestFirstSelector,
        HoeffdingRaceSelector,
        ProbabilisticWrapperSelector,
    ],
)
def test_every_selector_fits_once_on_all_rows_whatever_cv(kind):
    options = {"n_features_to_select": 2, "scoring": "neg_aic", "cv": 7}
    selector = kind(LinearRegression(), **options).fit(X, NORMAL)
    theirs = sm.OLS(NORMAL, sm.add_constant(X[:, selector.support_])).fit()
    assert selector.get_support(indices=True).tolist() == [1, 3]
    assert -selector.best_score_ == pytest.approx(theirs.aic)


def test_a_transformed_target_is_scored_as_transformed():
    model = TransformedTargetRegressor(func=np.log, inverse_func=np.exp)
    plain = select(LinearRegression(), X, np.log(AMOUNTS))
    for engine in ("exact", "refit"):
        wrapped = select(model, X, AMOUNTS, engine=engine)
        assert wrapped.best_score_ == pytest.approx(plain.best_score_)


@pytest.mark.parametrize(
    ("estimator", "y", "family"),
    [
        (LinearRegression(), NORMAL, sm.families.Gaussian()),
        (LogisticRegression(), LABELS, sm.families.Binomial()),
    ],
    ids=["ols", "logit"],
)
def test_the_empty_subset_is_an_intercept(estimator, y, family):
    with pytest.warns(UserWarning, match="no better") as caught:
        select(estimator, X[:, [0, 2]], y)
    null = sm.GLM(y, np.ones(len(y)), family).fit().bic_llf
    assert any(f"{-null:.4g}" in str(warning.message) for warning in caught)


def test_zero_coefficients_are_no_parameters_and_sparse_input_counts_alike():
    fitted = Lasso(alpha=0.3).fit(X, NORMAL)
    assert np.count_nonzero(fitted.coef_) == 2
    for table in (X, sparse.csr_array(X)):
        aic, bic = (
            get_scorer(fitted, name)(fitted, table, NORMAL)
            for name in ("neg_aic", "neg_bic")
        )
        assert aic - bic == pytest.approx(3 * (np.log(150) - 2))


def test_of_perfect_fits_the_smallest_wins():
    assert select(LinearRegression(), X, SIGNAL).n_features_to_select_ == 2


def test_routed_weights_reach_the_criterion():
    expected = select(Ridge(), X, NORMAL, sample_weight=REPEATS).best_score_
    with config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=True)
        routed = select(model, X, NORMAL, sample_weight=REPEATS)
    assert routed.best_score_ == pytest.approx(expected)


def test_assess_reports_a_held_out_score():
    selector = SequentialFeatureSelector(Ridge(), scoring="neg_bic", tol=0)
    assert 0 < assess(selector, X, NORMAL, cv=2).test_scores.mean() < 1


@pytest.mark.parametrize(
    ("estimator", "y", "params", "reason"),
    [
        (RandomForestRegressor(), NORMAL, {}, "likelihood.*RandomForestRegressor"),
        (make_pipeline(StandardScaler(), GaussianNB()), LABELS, {}, "GaussianNB"),
        (TweedieRegressor(power=5), AMOUNTS, {}, "power=5"),
        (LogisticRegression(class_weight="balanced"), LABELS, {}, "class_weight"),
        (Ridge(), np.c_[NORMAL, COUNTS], {}, "single target"),
        (Ridge(), NORMAL, {"sample_weight": np.arange(150) < 2}, "more rows"),
        (make_pipeline(TargetEncoder(), Ridge()), NORMAL, {}, "TargetEncoder.*learns"),
        (
            make_pipeline(make_column_transformer((TargetEncoder(), [0])), Ridge()),
            NORMAL,
            {},
            "TargetEncoder.*learns",
        ),
    ],
)
def test_what_has_no_criterion_is_refused(estimator, y, params, reason):
    with pytest.raises(ValueError, match=reason):
        select(estimator, X, y, **params)


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("columns", [[1, 3], [0, 1, 2, 3, 4]], ids=["all", "some"])
def test_the_size_left_alone_is_the_criterions(columns, direction):
    table = np.c_[X[:, columns], np.zeros((150, 4 * (len(columns) > 2)))]
    selector = SequentialFeatureSelector(
        LinearRegression(), scoring="neg_bic", direction=direction
    ).fit(table, NORMAL)
    assert selector.transform(table).tolist() == X[:, [1, 3]].tolist()


def test_a_wide_sparse_table_is_counted_a_subset_at_a_time():
    table = sparse.hstack([X, sparse.random(150, 1100, 0.01, random_state=0)]).tocsr()
    selector = SequentialFeatureSelector(
        Ridge(tol=1e-10), n_features_to_select=2, scoring="neg_bic", engine="exact"
    )
    expected = selector.fit(X, NORMAL).best_score_
    assert selector.fit(table, NORMAL).best_score_ == pytest.approx(expected)


def test_another_librarys_step_is_tried_for_what_it_learns_from_y():
    OrdinalEncoder = pytest.importorskip("feature_engine.encoding").OrdinalEncoder
    frame = pd.DataFrame({"b": X[:, 1], "level": (np.arange(150) % 40).astype(str)})
    y = pd.Series(NORMAL)
    blind = make_pipeline(OrdinalEncoder("arbitrary"), LinearRegression())
    assert select(blind, frame, y).get_feature_names_out().tolist() == ["b"]
    with pytest.raises(ValueError, match="OrdinalEncoder, which learns from y"):
        select(make_pipeline(OrdinalEncoder("ordered"), LinearRegression()), frame, y)
