import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from statsmodels import api as sm

from skfs import SequentialFeatureSelector
from skfs.evaluation._survival import RiskSets, as_survival
from skfs.evaluation.exact._protocol import Fold
from skfs.evaluation.exact.metrics import Scoring
from skfs.evaluation.exact.models.cox._concordance import concordance
from skfs.evaluation.exact.models.cox._model import CoxModel
from tests.evaluation.exact.differential import KINDS, awkward, random_batch, subsets

Cox = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis


def survival(signal, seed=0):
    """Make a target with censoring and many tied times."""
    rng = np.random.default_rng(seed)
    time = np.ceil(8 * rng.exponential(np.exp(-signal)) ** 0.5)
    return np.array(list(zip(rng.random(len(time)) < 0.7, time, strict=True)), "?,f8")


def overflowing():
    """Make a skewed column, on which a first step overshoots, a year and noise."""
    rng = np.random.default_rng(8)
    X = rng.normal(size=(500, 3))
    y = survival(X[:, 0])
    y["f1"] = rng.exponential(np.exp(-X[:, 0] - 0.2 * X[:, 1]))
    X[:, 0], X[:, 1] = np.exp(X[:, 0]), 2 * X[:, 1] + 2000
    return X, y


def share_bounded(model, X, y, size, seed):
    """Check the engine's intervals against real fits; give the share that it bounds."""
    test = np.arange(len(y)) % 3 == 0
    wide = X.astype(np.float64)
    fold = Fold(wide[~test], wide[test], y[~test], y[test], None)
    engine = CoxModel(model, Scoring("concordance"), fold)
    base, changes = random_batch(X.shape[1], size, seed)
    scores, risks = engine.scores(base, changes), engine.row_losses(base, changes)
    for at, columns in enumerate(subsets(base, changes)):
        if np.isfinite(scores[:, at]).all():
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                model.fit(X[~test][:, columns], y[~test])
            rows = X[test][:, columns]
            assert scores[1, at] <= model.score(rows, y[test]) <= scores[2, at]
            assert (risks[1, at] <= model.predict(rows)).all()
            assert (model.predict(rows) <= risks[2, at]).all()
    return np.mean(scores[1] == scores[2])


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_hold_real_fits(kind):
    X, signal = awkward(kind, n_classes=0)
    models = Cox(), Cox(ties="efron", alpha=2.0), Cox(ties="efron", tol=1e-5)
    shares = [
        share_bounded(model, X, survival(signal, seed), size, seed)
        for seed, (model, size) in enumerate(zip(models, (0, 4, 2), strict=True))
    ]
    if kind in ("plain", "discrete", "binary", "scales", "float32"):
        assert min(shares[:2]) > 0.7


def test_an_optimum_at_infinity_is_left_to_refitting():
    y = survival(np.zeros(90))
    assert share_bounded(Cox(), np.c_[~y["f0"]], y, 0, 0) == 0


@pytest.mark.filterwarnings("ignore")
def test_a_subset_on_which_the_estimator_overflows_does_not_win():
    X, y = overflowing()
    with pytest.raises(ValueError, match="search direction"):
        Cox().fit(X[:, :2], y)
    selector = SequentialFeatureSelector(
        Cox(), n_features_to_select=2, scoring="neg_aic", engine="exact"
    )
    assert selector.fit(X, y).get_support(indices=True).tolist() == [0, 2]


def test_concordance_of_many_rows_is_scikit_survivals():
    from sksurv.metrics import concordance_index_censored

    risks = np.random.default_rng(0).normal(size=(2, 700)).round(1)
    y = survival(risks[0])
    sets = RiskSets(as_survival(y))
    ordered = risks[:, sets.order]
    found = concordance(ordered, np.full_like(risks, 1e-6), ordered, sets)
    expected = [concordance_index_censored(y["f0"], y["f1"], one)[0] for one in risks]
    assert found.tolist() == [expected] * 3


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_search_behind_preprocessing_is_that_of_refitting(direction):
    X, signal = awkward("plain", n_classes=0, n_columns=3)
    frame = pd.DataFrame(X, columns=list("abc")).assign(site=list("xyz") * 30)
    frame.loc[::9, "b"] = np.nan
    steps = make_column_transformer(
        (OneHotEncoder(drop="first", sparse_output=False), ["site"]),
        remainder=SimpleImputer(),
    )
    exact, refit = (
        SequentialFeatureSelector(
            make_pipeline(steps, Cox()), direction=direction, cv=2, engine=engine
        ).fit(frame, survival(signal))
        for engine in ("exact", "refit")
    )
    assert exact.engine_ == "cox"
    assert exact.n_fits_ < refit.n_fits_ / 4
    assert exact.support_.tolist() == refit.support_.tolist()
    assert exact.best_score_ == refit.best_score_


@pytest.mark.parametrize("engine", ["exact", "refit"])
@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_criteria_come_from_the_partial_likelihood_and_count_events(ties, engine):
    X, signal = awkward("plain", n_classes=0, n_columns=4)
    y = survival(signal)
    for scoring, price in (("neg_aic", 2), ("neg_bic", np.log(y["f0"].sum()))):
        selector = SequentialFeatureSelector(
            Cox(ties=ties), n_features_to_select=2, scoring=scoring, engine=engine
        ).fit(X, y)
        theirs = sm.PHReg(y["f1"], X[:, selector.support_], y["f0"], ties=ties).fit()
        assert selector.best_score_ == pytest.approx(2 * theirs.llf - 2 * price)


def test_a_penalised_criterion_is_that_of_refitting():
    X, signal = awkward("duplicate", n_classes=0, n_columns=5)
    exact, refit = (
        SequentialFeatureSelector(
            Cox(alpha=5), n_features_to_select=4, scoring="neg_aic", engine=engine
        )
        .fit(X, survival(signal))
        .cv_results_
        for engine in ("exact", "refit")
    )
    assert exact["mean_test_score"] == pytest.approx(refit["mean_test_score"])


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        (Cox(ties="exact"), {}, "ties"),
        (Cox(), {"scoring": "r2"}, "its own score, the concordance"),
    ],
)
def test_what_is_not_covered_is_declined(model, options, reason):
    X, signal = awkward("plain", n_classes=0)
    with pytest.raises(ValueError, match=f"does not apply.*{reason}"):
        SequentialFeatureSelector(model, engine="exact", **options).fit(
            X, survival(signal)
        )
