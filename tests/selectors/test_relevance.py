import pickle
import warnings

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    QuantileRegressor,
)
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from skfs import ProbabilisticWrapperSelector, RelevanceSelector, relevance
from skfs.datasets import make_corral, make_monks, make_parity
from skfs.search import Search

# scikit-learn 1.6 gives SciPy options that it has deprecated.
pytestmark = pytest.mark.filterwarnings("error", "ignore:.*L-BFGS-B:DeprecationWarning")

TREE = DecisionTreeClassifier(random_state=0)


def initials(X, y, estimator=TREE, **options):
    # So small a rate that no test here passes or fails by the luck of its noise.
    grades = relevance(estimator, X, y, **{"random_state": 0, "delta": 1e-3} | options)
    return "".join(grade[0] for grade in grades.values())


def normal(n_rows, n_columns):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n_rows, n_columns)), rng


def xor_with_negated_copies():
    a, b, c = np.random.default_rng(0).integers(2, size=(3, 200))
    return np.column_stack([a, b, c, 1 - b, 1 - c]), a ^ b


def test_xor_with_a_negated_copy():
    assert initials(*xor_with_negated_copies()) == "swiwi"


def test_nothing_is_strong_when_everything_has_a_copy():
    X, y = xor_with_negated_copies()
    X[:, 4] = X[:, 0]
    assert initials(X, y) == "wwiww"


def test_a_feature_that_two_others_replace_is_weak():
    a, b, c = np.random.default_rng(0).integers(2, size=(3, 200))
    assert initials(np.column_stack([a, b, c, a ^ b]), a ^ b) == "wwiw"


def test_corral():
    assert initials(*make_corral(), delta=0.05) == "ssssiw"


@pytest.mark.parametrize(
    ("problem", "truth"), [(1, "ssiisi"), (2, "ssssss"), (3, "isissi")]
)
def test_monks(problem, truth):
    assert initials(*make_monks(1500, problem=problem, random_state=0)) == truth


def test_regression_with_a_noisy_proxy():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    X[:, 2] += X[:, 0]
    y = X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=200)
    assert initials(X, y, LinearRegression()) == "sswi"


def test_noise_is_irrelevant_without_a_warning():
    rng = np.random.default_rng(0)
    assert initials(rng.normal(size=(100, 5)), rng.integers(2, size=100)) == "iiiii"


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_names_and_groups(frame):
    X, y = xor_with_negated_copies()
    X = frame(dict(zip(["a", "b", "c", "not b", "not c"], X.T, strict=True)))
    grades = relevance(
        TREE,
        X,
        y,
        feature_groups={"both": ["b", "not b"]},
        cv=GroupKFold(4),
        groups=np.arange(200) // 10,
        random_state=0,
    )
    assert grades == {
        "a": "strong",
        "both": "strong",
        "c": "irrelevant",
        "not c": "irrelevant",
    }


def test_features_that_help_only_together_need_an_estimator_that_can_use_them():
    X, y = make_parity(400, n_features=12, n_informative=3, random_state=0)
    assert initials(X, y) == "sss" + "i" * 9
    assert initials(X, y, LogisticRegression()) == "i" * 12


def test_the_estimator_finds_what_no_single_product_shows():
    assert initials(*make_monks(problem=2), delta=0.05) == "ssssss"


def test_a_weak_feature_names_what_it_can_replace():
    X, rng = normal(2000, 3)
    X = pd.DataFrame(X, columns=["dear", "other", "noise"])
    y = X["dear"] + X["other"] + 0.3 * rng.normal(size=2000)
    X["cheap"] = X["dear"] + 0.2 * rng.normal(size=2000)
    X["poor"] = X["dear"] + 2 * rng.normal(size=2000)
    X["copy"] = -X["other"]
    for scoring in (None, "r2"):
        found = relevance(LinearRegression(), X, y, delta=1e-3, scoring=scoring)
        table = found.summary()
        assert "".join(one[0] for one in table["verdict"]) == "swiwww"
        replaced = [(), ("copy",), (), ("dear",), (), ("other",)]
        assert table["stands_in_for"].tolist() == replaced
        relevant = table["verdict"] != "irrelevant"
        assert (relevant == (table["q_value"] <= 1e-3)).all()
        assert (relevant == (table["gain"] > found.chance_gain)).all()


def test_no_dummy_of_a_full_set_is_strong():
    X, _ = normal(300, 1)
    level = np.arange(300) % 3
    assert initials(np.eye(3)[level], level + X[:, 0] / 3, LinearRegression()) == "wiw"


@pytest.mark.parametrize(
    "model", [LogisticRegression(), LGBMRegressor(n_estimators=5, n_jobs=1, verbose=-1)]
)
def test_what_is_derived_from_a_feature_is_weak_however_many_the_rows(model):
    X, rng = normal(3000, 2)
    y = X.sum(axis=1) + rng.normal(size=3000) / 2
    y = y > 0 if isinstance(model, LogisticRegression) else y + X.prod(axis=1) / 2
    X = np.column_stack([X, X[:, 0] > 0, X[:, 1] + rng.normal(size=3000)])
    assert initials(X, y, model) == "ssww"


def test_a_small_effect_is_found_beside_large_ones_in_a_wide_table():
    X, rng = normal(150, 500)
    y = X[:, :3] @ [5, 3, 0.3] + 0.3 * rng.normal(size=150)
    assert initials(X, y, LinearRegression()) == "sss" + "i" * 497


@pytest.mark.filterwarnings(
    "ignore::DeprecationWarning"
)  # SciPy's, in scikit-learn 1.6
def test_a_rare_class_and_a_score_that_no_constant_has():
    X, rng = normal(1500, 4)
    y = X[:, 0] + rng.logistic(size=1500) > 3.5

    def auc(model, X, y):
        return roc_auc_score(y, model.decision_function(X))

    for scoring in (None, "roc_auc", auc):
        assert initials(X, y, LogisticRegression(), scoring=scoring) == "siii"


def test_a_given_score_has_to_bear_out_a_strong_grade():
    X, rng = normal(3000, 2)
    y = X[:, 0] > 0
    y[(X[:, 1] > 1) & (rng.random(3000) < 0.3)] = False  # never the likelier class
    stump = DecisionTreeClassifier(max_depth=1)
    assert initials(X, y, stump) == "ss"
    assert initials(X, y, stump, scoring="accuracy") == "sw"


def test_the_loss_is_the_estimators():
    X, rng = normal(1500, 3)
    y = rng.normal(size=1500) * np.where(X[:, 1] > 0, 3, 0.5)
    assert initials(X, y, QuantileRegressor(quantile=0.9)) == "isi"
    assert initials(X, y, QuantileRegressor(quantile=0.5)) == "iii"


def test_exposure_and_offsets_are_no_effects():
    X, rng = normal(1000, 3)
    years = np.exp(X[:, 0])
    y = rng.poisson(years * np.exp(0.4 * X[:, 1]))
    booster = LGBMRegressor(objective="poisson", n_estimators=10, verbose=-1, n_jobs=1)
    assert initials(X, y, PoissonRegressor()) == "ssi"
    assert initials(X, y, PoissonRegressor(), exposure=years) == "isi"
    assert initials(X, y, booster, init_score=X[:, 0]) == "isi"


def test_survival():
    pytest.importorskip("sksurv")
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    X, rng = normal(300, 3)
    times, ends = rng.exponential(np.exp(-X[:, 1])), rng.exponential(2, 300)
    y = np.rec.fromarrays([times < ends, np.minimum(times, ends)])
    for model in (CoxPHSurvivalAnalysis(), RandomSurvivalForest(3, random_state=0)):
        assert initials(X, y, model) == "isi"


def test_rows_without_weight_do_not_count():
    X, _ = normal(400, 3)
    first = np.arange(400) < 200
    y = np.where(first, X[:, 0], X[:, 1])
    assert initials(X, y, LinearRegression(), sample_weight=first * 1.0) == "sii"


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_categories_text_and_gaps(frame):
    X, rng = normal(600, 2)
    shop, mood, gap = rng.integers(40, size=600), *(rng.random((2, 600)) < 0.5)
    y = rng.normal(size=40)[shop] + mood + gap + 0.3 * X[:, 0]
    columns = {
        "shop": [f"shop {at}" for at in shop],
        "note": [f"{'good' if one else 'bad'} n{at}" for at, one in enumerate(mood)],
        "gap": np.where(gap, np.nan, X[:, 1]),
        "id": [f"row{at}" for at in range(600)],
        "levels": [f"c{at}" for at in rng.integers(200, size=600)],
        "constant": np.ones(600),
    }
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["shop", "id", "levels"]),
        (CountVectorizer(), "note"),
        # scikit-learn 1.6 cannot stack a polars frame beside sparse blocks.
        remainder=FunctionTransformer(np.asarray),
        sparse_threshold=0,
    )
    model = make_pipeline(encoder, DecisionTreeRegressor(max_depth=4, random_state=0))
    assert initials(frame(columns), y, model) == "sssiii"


def test_numbers_that_an_encoder_gets_are_categories():
    X, rng = normal(400, 2)
    X[:, 1] = codes = rng.integers(20, size=400)
    y = np.abs(codes - 9.5) + rng.normal(size=400)
    encoder = make_column_transformer((OneHotEncoder(), [1]), remainder="passthrough")
    assert initials(X, y, make_pipeline(encoder, LinearRegression())) == "is"
    assert initials(X, y, LinearRegression()) == "ii"


def test_sparse_tables_and_workers_change_nothing():
    X, y = make_monks(problem=2)
    plain = relevance(TREE, X, y, random_state=0).summary()["q_value"]
    with joblib.parallel_config("threading"):
        other = relevance(TREE, sparse.csr_array(X), y, random_state=0, n_jobs=2)
    np.testing.assert_allclose(other.summary()["q_value"], plain, rtol=0.01)


def test_fits_that_fail_are_reported():
    class Failing(DecisionTreeClassifier):
        def fit(self, X, y, sample_weight=None, check_input=True):
            raise ArithmeticError("no luck")

    with pytest.warns(FitFailedWarning, match="no luck"):
        assert initials(*xor_with_negated_copies(), Failing()) == "swiwi"


def test_the_progress_bar(capsys):
    initials(*xor_with_negated_copies(), verbose=1)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 1}, "'delta'"),
        ({"keep": "weak"}, "'keep'"),
        ({"scoring": "best"}, "'scoring'"),
        ({"cv": 1}, "'cv'"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        RelevanceSelector(TREE, **options).fit(*xor_with_negated_copies())


def test_the_selector_keeps_what_is_asked_for():
    X, y = xor_with_negated_copies()
    X = pd.DataFrame(X, columns=[*"abcde"])
    selector = RelevanceSelector(TREE, delta=1e-3).set_output(transform="pandas")
    assert list(selector.fit_transform(X, y)) == ["a", "b", "d"]
    loaded = pickle.loads(pickle.dumps(selector.set_params(keep="strong").fit(X, y)))
    assert list(loaded.transform(X)) == ["a"]
    assert loaded.summary()["verdict"].tolist() == list(loaded.relevance_.values())


def test_with_nothing_found_the_selector_keeps_nothing_and_says_so():
    X, rng = normal(100, 5)
    with pytest.warns(UserWarning, match="No feature is relevant"):
        selector = RelevanceSelector(TREE, delta=1e-3).fit(X, rng.integers(2, size=100))
    assert selector.transform(X).shape == (100, 0)


@parametrize_with_checks([RelevanceSelector(LogisticRegression())])
def test_estimator_checks(estimator, check):
    with warnings.catch_warnings(action="ignore"):  # most of their data is noise
        check(estimator)


class StayAtStart(Search):
    def run(self, evaluator, space):
        return space.start


@pytest.mark.parametrize(
    ("data", "strong"),
    [
        (make_corral(400, random_state=0), [0, 1, 2, 3]),
        (make_monks(1500, random_state=0), [0, 1, 4]),
    ],
)
def test_a_search_can_start_from_the_strong_features(data, strong):
    selector = ProbabilisticWrapperSelector(
        TREE, search=StayAtStart(), initial_features="strong", random_state=0
    )
    assert selector.fit(*data).get_support(indices=True).tolist() == strong


def test_a_strong_start_leaves_out_copies_and_lets_hill_climbing_find_xor():
    selector = ProbabilisticWrapperSelector(
        TREE, search="hill_climb", initial_features="strong"
    ).fit(*xor_with_negated_copies())
    assert [move["added"] for move in selector.path_] == [(0,), (1,)]
