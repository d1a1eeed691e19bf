import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import ShuffleSplit, TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB

from skfs.acquisition import SequentialFeatureRegressor, export_policy, mean_cost_scorer
from tests.acquisition.problems import fading, quick

X, y = fading(60, n_columns=3)
FRAME = pd.DataFrame(X, columns=["age", "mass", "pulse"])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"costs": [1, -1, 1]}, "not negative"),
        ({"costs": [1, np.nan, 1]}, "finite"),
        ({"costs": [1, 1]}, "2 entries"),
        ({"costs": {"age": 1, "mas": 1, "pulse": 1}}, "Did you mean 'mass'"),
        ({"costs": {"age": 1}}, "no entry"),
        ({"feature_groups": [[0, 1], [1, 2]]}, "overlap"),
        ({"budget": -1}, "'budget'"),
        ({"mean_budget": np.nan}, "'mean_budget'"),
        ({"reward": "high"}, "'reward'"),
        ({"confidence": 1.5}, "'confidence'"),
        ({"stopping": "never"}, "'stopping'"),
        ({"masking": None}, "'masking'"),
        ({"fill": 0}, "'fill'"),
        ({"observation": "all"}, "'observation'"),
        ({"missing": "drop"}, "'missing'"),
        ({"max_iter": -1}, "'max_iter'"),
        ({"temperature": (1, 0)}, "'temperature'"),
        ({"discount": 2}, "'discount'"),
        ({"cv": 1}, "'cv'"),
        ({"scoring": ["accuracy"]}, "'scoring'"),
        ({"scoring": lambda *_: np.nan}, "scoring gave nan"),
        ({"class_weight": {0: -1}}, "'class_weight'"),
        ({"q_estimator": GaussianNB()}, "'q_estimator'"),
        ({"q_estimator": "forest"}, "'q_estimator'"),
        ({"estimator": Ridge()}, "a scikit-learn classifier"),
        ({"estimator": GaussianNB}, "a scikit-learn classifier"),
        (
            {"estimator": FrozenEstimator(GaussianNB().fit(FRAME, y + 1))},
            "does not know",
        ),
        (
            {"estimator": FrozenEstimator(GaussianNB().fit(X, y)), "masking": "refit"},
            "Use masking='fill'",
        ),
    ],
)
def test_bad_parameters(params, message):
    with pytest.raises(ValueError, match=message):
        quick(**params).fit(FRAME, y)


@pytest.mark.parametrize(
    ("table", "labels", "message"),
    [
        (X, np.zeros(60), "one class"),
        (X, X[:, 0], "continuous"),
        (X, y[:-1], "inconsistent"),
        (FRAME.assign(mass=np.inf), y, "'mass' contains infinity"),
        (FRAME.set_axis(["a", "b", "a"], axis=1), y, "duplicate"),
        (FRAME.set_axis(["a", 1, 2], axis=1), y, "string names"),
    ],
)
def test_bad_data(table, labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        quick().fit(table, labels)


def test_misuse_after_fit():
    for use in [
        quick().start,
        lambda: quick().acquire(X),
        lambda: export_policy(quick(), X),
    ]:
        with pytest.raises(NotFittedError):
            use()
    model = quick(max_iter=0).fit(X, y)
    with pytest.raises(ValueError, match="never reads labels"):
        model.acquire(X, y)
    with pytest.raises(ValueError, match="'budget'"):
        model.acquire(X, budget=-1)
    with pytest.raises(ValueError, match="'resume'"):
        model.acquire_lazily(print, 60, resume=model.acquire(X))
    with pytest.raises(ValueError, match="pipeline that ends in one"):
        mean_cost_scorer(GaussianNB().fit(X, y), X, y)
    with pytest.raises(ValueError, match="'stopping'"):
        SequentialFeatureRegressor(Ridge(), stopping="oracle").fit(X, y)


@pytest.mark.filterwarnings("ignore::RuntimeWarning:sklearn")
@pytest.mark.parametrize("masking", ["refit", "augment"])
@pytest.mark.parametrize(
    ("table", "labels"),
    [
        (X[:, :1], y),
        (np.column_stack([X, np.ones(60), np.full(60, np.nan)]), y),
        (X, np.append(y[:-1], 2)),
        (X[:4], [0, 0, 0, 1]),
    ],
    ids=["one column", "constant and empty columns", "a class of one", "four rows"],
)
def test_awkward_data_gets_an_answer(table, labels, masking):
    model = quick(masking=masking).fit(table, labels)
    assert model.score(table, labels) >= 0.7
    assert np.isfinite(model.predict_proba(table)).all()


@pytest.mark.parametrize(
    "cv", [ShuffleSplit(1, test_size=0.4, random_state=0), TimeSeriesSplit(3)]
)
def test_splitters_that_do_not_hold_out_every_row(cv):
    assert quick(cv=cv).fit(X, y).score(X, y) > 0.7


@pytest.mark.parametrize("masking", ["augment", "refit", "fill"])
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_for_an_estimator_that_needs_numbers(masking, dtype):
    table = FRAME.assign(site=pd.Series(["east", "west"] * 30, dtype=dtype))
    for model in (quick(), SequentialFeatureRegressor(Ridge())):
        with pytest.raises(ValueError, match=r"needs numbers.*\['site'\].*encoder"):
            model.set_params(masking=masking).fit(table, y)


def test_a_failed_fit_leaves_the_earlier_one():
    model = quick(max_iter=0).fit(FRAME, y)
    before = model.predict_proba(FRAME)
    with pytest.raises(ValueError, match="'cv'"):
        model.set_params(cv=1).fit(X[:, :2], y + 5)
    np.testing.assert_array_equal(model.predict_proba(FRAME), before)
    assert model.classes_.tolist() == [0, 1]


def test_fit_leaves_a_random_state_as_it_was():
    generator = np.random.RandomState(0)
    quick(max_iter=0, random_state=generator).fit(X, y)
    assert generator.rand() == np.random.RandomState(0).rand()


@pytest.mark.parametrize("dtype", [object, "string", "boolean", "category"])
def test_a_missing_label_is_named_with_its_row(dtype):
    labels = pd.Series(y == 1 if dtype == "boolean" else np.array(["a", "b"])[y])
    labels = labels.astype(dtype).mask(np.arange(60) == 7)
    with pytest.raises(ValueError, match=r"y contains .* position 7"):
        quick().fit(X, labels)


def test_a_splitter_that_ignores_groups_keeps_its_folds_and_says_so():
    with pytest.warns(UserWarning, match="cv ignores groups"):
        quick(cv=ShuffleSplit(2, random_state=0)).fit(X, y, groups=np.arange(60) // 6)
