import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import (
    ColumnTransformer,
    TransformedTargetRegressor,
    make_column_selector,
)
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor as Boosting
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    MaxAbsScaler,
    OneHotEncoder,
    OrdinalEncoder,
    SplineTransformer,
    StandardScaler,
)
from sklearn.tree import DecisionTreeRegressor

from skfs.features import (
    column_names,
    narrow_estimator,
    needs_narrowing,
    take_columns,
)

# Each column holds its own position, so outputs show where they came from.
TAGGED = pd.DataFrame(np.tile(np.arange(4.0), (3, 1)), columns=list("abcd"))
SUBSETS = [list(s) for size in (1, 2, 3) for s in combinations(range(4), size)]


def narrowed(estimator, X, columns):
    columns = np.array(columns)
    before = pickle.dumps(estimator)
    result = narrow_estimator(estimator, columns, X.shape[1], column_names(X))
    assert pickle.dumps(estimator) == before
    assert needs_narrowing(estimator)
    return pickle.loads(pickle.dumps(result)), take_columns(X, columns)


def pick(key, inner="passthrough", **options):
    return ColumnTransformer([("t", inner, key)], **options)


def fixed_names(X):
    return ["d", "b"]


def names_after_a(X):
    return [name for name in X.columns if name > "a"]


def unchanged(X):
    return X


def as_frames(*steps):
    return make_pipeline(*steps).set_output(transform="pandas")


ROUTES = {
    "names": pick(["d", "a"]),
    "index": pick(TAGGED.columns[1:3].astype(object)),  # as scikit-learn 1.6 needs
    "positions": pick([3, 0, -2]),
    "array": pick(np.array([2, 1])),
    "slice": pick(slice(1, 3)),
    "name slice": pick(slice("b", "c")),
    "open name slice": pick(slice("c", None)),
    "mask": pick([True, False, False, True]),
    "selector": pick(make_column_selector("a|c")),
    "fixed callable": pick(fixed_names),
    "callable": pick(names_after_a),
    "remainder": pick([2], remainder="passthrough"),
    "dropped": pick(["b"], "drop", remainder=pick([0, 2])),
    "nested": pick([3, 1, 0], pick([2, 0])),
    "nested pipeline": pick([3, 1], make_pipeline(pick(["b"]), SimpleImputer())),
    "after imputer": make_pipeline(SimpleImputer(), "passthrough", pick([1, 3])),
    "after unknown step": make_pipeline(FunctionTransformer(unchanged), pick(["c"])),
    "union": make_union(make_pipeline(pick([0]), SimpleImputer()), pick(["c", "d"])),
    "in series": make_pipeline(pick([2, 3], remainder="passthrough"), pick([0, 2, 3])),
    "in series by name": as_frames(
        pick(["c"], remainder="passthrough"), pick(["remainder__a", "t__c"])
    ),
    "in series after a selector": as_frames(
        pick(
            make_column_selector("b|c"),
            remainder="passthrough",
            verbose_feature_names_out=False,
        ),
        pick(["a", "c"]),
    ),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_subset_gets_its_share_of_the_full_output(route):
    estimator = ROUTES[route]
    full = np.asarray(narrowed(estimator, TAGGED, range(4))[0].fit_transform(TAGGED))[0]
    for subset in SUBSETS:
        expected = full[np.isin(full, subset)]
        if len(expected):
            model, X = narrowed(estimator, TAGGED, subset)
            assert_array_equal(np.asarray(model.fit_transform(X))[0], expected)


@pytest.mark.parametrize("X", [TAGGED.to_numpy(), pl.DataFrame(TAGGED.to_dict("list"))])
def test_other_containers(X):
    model, part = narrowed(pick([3, 0, 2], SimpleImputer()), X, [1, 2, 3])
    assert_array_equal(model.fit_transform(part)[0], [3, 2])


@pytest.mark.parametrize("key", ["text", 1])
def test_a_scalar_column_stays_one_dimensional(key):
    X = pd.DataFrame({"a": [1.0, 2], "text": ["red fox", "red hen"], "b": [3.0, 4]})
    estimator = pick(key, CountVectorizer(), remainder="passthrough")
    model, part = narrowed(estimator, X, [1, 2])
    assert_array_equal(model.fit_transform(part), [[1, 0, 1, 3], [0, 1, 1, 4]])
    model, part = narrowed(estimator, X, [0, 2])
    assert_array_equal(model.fit_transform(part), [[1, 3], [2, 4]])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda inner: GridSearchCV(inner, {"ridge__alpha": [1, 2]}, cv=2),
        lambda inner: TransformedTargetRegressor(inner, transformer=StandardScaler()),
        lambda inner: VotingRegressor([("one", inner), ("two", Ridge())]),
        lambda inner: StackingRegressor([("one", inner)], cv=2),
        lambda inner: CalibratedClassifierCV(
            make_pipeline(inner[0], RidgeClassifier()), cv=2
        ),
    ],
)
def test_meta_estimators_match_one_written_for_the_subset(wrap):
    X = pd.DataFrame(
        np.random.default_rng(0).normal(size=(30, 4)), columns=list("abcd")
    )
    y = (X["d"] > 0).astype(int)
    model, part = narrowed(wrap(make_pipeline(pick([0, 3]), Ridge())), X, [1, 3])
    by_hand = wrap(make_pipeline(pick(["d"]), Ridge()))
    assert_allclose(
        model.fit(part, y).predict(part), by_hand.fit(part, y).predict(part)
    )


def test_a_voter_left_without_columns_is_dropped():
    voters = [(name, make_pipeline(pick([name]), Ridge())) for name in "ab"]
    model, part = narrowed(VotingRegressor(voters), TAGGED, [1])
    assert len(model.fit(part, [0, 1, 2]).estimators_) == 1


def test_grids_are_narrowed_and_may_name_an_idle_branch():
    pipeline = Pipeline(
        [
            ("prep", pick([0], MaxAbsScaler(), remainder="passthrough")),
            ("model", Ridge()),
        ]
    )
    grid = [
        {"prep": [pick([1, 3])], "prep__t": ["passthrough"]},
        {"prep__t__copy": [True]},
        {
            "model": [Boosting(max_iter=1)],
            "model__monotonic_cst": [None, [0, 1, 0, -1]],
        },
    ]
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise")
    model, part = narrowed(search, TAGGED, [2, 3])
    assert model.param_grid[0]["prep"][0].transformers[0][2] == [1]
    assert model.param_grid[2]["model__monotonic_cst"] == [None, [0, -1]]
    model.fit(pd.concat([part, part]), np.arange(6))


LEVELS = [[0], [1, 9], [2, 8], [3, 7]]


@pytest.mark.parametrize(
    ("estimator", "name", "expected"),
    [
        (Boosting(categorical_features=[0, 3]), "categorical_features", [1]),
        (Boosting(categorical_features=["a", "b"]), "categorical_features", ["b"]),
        (Boosting(categorical_features=np.arange(4) > 1), "categorical_features", [1]),
        (Boosting(categorical_features=[0]), "categorical_features", None),
        (Boosting(monotonic_cst=[1, -1, 1, 0]), "monotonic_cst", [-1, 0]),
        (Boosting(monotonic_cst={"a": 1, "d": -1}), "monotonic_cst", {"d": -1}),
        (Boosting(interaction_cst=[{0, 2}, (2, 3)]), "interaction_cst", [[1]]),
        (DecisionTreeRegressor(monotonic_cst=(0, 1, 0, -1)), "monotonic_cst", (1, -1)),
        (OrdinalEncoder(categories=LEVELS), "categories", [[1, 9], [3, 7]]),
        (OneHotEncoder(drop=[0, 1, 2, 3]), "drop", [1, 3]),
        (CategoricalNB(min_categories=[5, 6, 7, 8]), "min_categories", [6, 8]),
        (KBinsDiscretizer([2, 3, 4, 5], strategy="uniform"), "n_bins", [3, 5]),
        (
            SplineTransformer(knots=[[0, 1, 2, 3], [4, 5, 6, 7]]),
            "knots",
            [[1, 3], [5, 7]],
        ),
        (KMeans(1, init=np.array([[4, 5, 6, 7]])), "init", [[5, 7]]),
    ],
)
@pytest.mark.filterwarnings("ignore:Feature . is constant")
def test_per_column_parameters(estimator, name, expected):
    model, part = narrowed(estimator, TAGGED, [1, 3])
    np.testing.assert_equal(getattr(model, name), expected)
    model.fit(part, [0, 1, 1])


def test_parameters_follow_columns_through_a_column_transformer():
    encode = pick(
        ["c", "d"], OrdinalEncoder(categories=LEVELS[2:]), remainder="passthrough"
    )
    estimator = make_pipeline(
        encode, Boosting(categorical_features=[0, 1], monotonic_cst=[0, 0, 1, -1])
    )
    model, _ = narrowed(estimator, TAGGED, [1, 3])
    assert model[0].transformers[0][1].categories == [[3, 7]]
    assert model[1].categorical_features == [0]
    assert model[1].monotonic_cst == [0, -1]


def test_positions_among_components_are_left_alone():
    estimator = make_pipeline(PCA(2), Boosting(monotonic_cst=[1, 0]))
    assert narrowed(estimator, TAGGED, [1, 2, 3])[0][1].monotonic_cst == [1, 0]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (make_pipeline(OneHotEncoder(), pick([0])), "cannot be told in advance"),
        (Boosting(monotonic_cst=[1, 0]), "2 entries for 4 columns"),
        (pick([True, False]), "does not fit the 4 columns"),
        (pick(["a", "typo"]), "typo"),
    ],
)
def test_what_cannot_be_narrowed_is_explained(estimator, message):
    with pytest.raises(ValueError, match=message):
        narrowed(estimator, TAGGED, [0, 1])


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(),
        Boosting(interaction_cst="pairwise"),
        GridSearchCV(make_pipeline(OneHotEncoder(), Ridge()), {"ridge__alpha": [1]}),
    ],
)
def test_most_estimators_need_no_narrowing(estimator):
    assert not needs_narrowing(estimator)
