import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import make_pipeline

import skfs
from skfs.features import category_columns, narrow_estimator
from tests.features.narrowing.by_hand import (
    NAMES,
    assert_as_by_hand,
    at,
    each,
    table,
    with_text,
)

catboost = pytest.importorskip("catboost")
X, y = table()
TEXT = with_text(X)
X_VAL, Y_VAL = table(1, 50)


def model(**settings):
    quick = {"iterations": 4, "depth": 3, "learning_rate": 0.7, "border_count": 16}
    return catboost.CatBoostRegressor(
        **quick, **settings, verbose=0, thread_count=1, allow_writing_files=False
    )


@pytest.mark.parametrize("value", [("c",), ["c"], [2]])
def test_useless_categories_are_not_forced_in(value):
    fitted = assert_as_by_hand(
        model(cat_features=value), lambda c: model(cat_features=at(c, "c")), TEXT, y
    )
    assert list(fitted.get_feature_names_out()) == ["b", "d"]
    opened = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(opened.predict(TEXT), fitted.predict(TEXT))


def test_a_tuple_lets_scikit_learn_clone_the_selector():
    selector = clone(skfs.SequentialFeatureSelector(model(cat_features=("c",))))
    assert selector.estimator.get_params()["cat_features"] == ("c",)


@pytest.mark.parametrize("routing", [False, True])
def test_categories_and_validation_rows_as_fit_arguments(routing):
    def fit(columns):
        held_out = (with_text(X_VAL)[columns], Y_VAL)
        return {"cat_features": at(columns, "c"), "eval_set": held_out}

    with config_context(enable_metadata_routing=routing):
        assert_as_by_hand(
            model(), lambda c: model(), TEXT, y, params=fit(NAMES), fit=fit
        )


def test_settings_by_hand():
    def build(columns):
        return model(
            monotone_constraints=each(columns, b=1, d=-1),
            feature_weights=each(columns, 1, d=0.8),
            per_float_feature_quantization=[
                f"{i}:border_count=2" for i in at(columns, "d")
            ],
        )

    assert_as_by_hand(build(NAMES), build, X, y)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("monotone_constraints", "(0,1,0,-1)", [1, -1]),
        ("monotone_constraints", "(1,1)", [1]),
        ("monotone_constraints", "0:1,3:-1", {1: -1}),
        ("monotone_constraints", "c:1,d:-1", {"d": -1}),
        ("monotone_constraints", {"2": 1}, {}),
        ("feature_weights", "3:0.5", {1: 0.5}),
        ("first_feature_use_penalties", np.array([1, 2, 3, 4.5]), [2, 4.5]),
        ("per_object_feature_penalties", {0: 1, 1: 0.1}, {0: 0.1}),
        ("ignored_features", ["2-3", 9], [1]),
        ("ignored_features", ["a", "b"], ["b"]),
        ("ignored_features", ["a-c"], ["b"]),
        ("per_float_feature_quantization", "3:border_count=2", ["1:border_count=2"]),
        ("per_feature_ctr", ["0:Counter"], []),
        ("text_features", ["c"], []),
        ("embedding_features", [0], []),
    ],
)
def test_each_spelling(name, value, expected):
    narrowed = narrow_estimator(model(**{name: value}), [1, 3], 4, tuple(NAMES))
    assert narrowed.get_params()[name] == expected
    narrowed.fit(X[["b", "d"]], y)


def test_a_name_made_of_digits_is_not_left_to_pass_for_a_position():
    estimator = model(monotone_constraints={"a": 1, "0": -1})
    narrowed = narrow_estimator(estimator, [1, 2], 3, ("a", "b", "0"))
    assert narrowed.get_params()["monotone_constraints"] == {1: -1}


@pytest.mark.parametrize(
    ("settings", "params", "message"),
    [
        ({"input_borders": "borders.tsv"}, {}, "input_borders.*narrow="),
        ({"text_processing": {"feature_processing": {"1": []}}}, {}, "'default'"),
        ({}, {"eval_set": catboost.Pool(X_VAL, Y_VAL)}, "eval_set.*Pool"),
    ],
)
def test_what_cannot_be_narrowed_is_refused(settings, params, message):
    with pytest.raises(ValueError, match=message):
        skfs.SequentialFeatureSelector(model(**settings)).fit(X, y, **params)


def test_category_columns_are_followed_back_through_preprocessing():
    moving = make_column_transformer(("passthrough", ["d", "c"]), ("drop", ["a"]))
    for key in (1, "passthrough__c"):
        estimator = make_pipeline(moving, model(cat_features=[key]))
        assert category_columns(estimator, 4, tuple(NAMES)).tolist() == [2]
    estimator = make_pipeline(model(cat_features=["c", 0]))
    assert category_columns(estimator, 4, tuple(NAMES)).tolist() == [0, 2]


@pytest.mark.parametrize("classifies", [False, True])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_weights_reach_the_default_score(classifies, in_pipeline):
    estimator, target, metric = model(), y, r2_score
    if classifies:
        settings = {**estimator.get_params(), "loss_function": "Logloss"}
        estimator = catboost.CatBoostClassifier(**settings)
        target, metric = (y > 0).astype(int), accuracy_score
    weights, (train, test) = np.linspace(0.1, 3, 120), np.split(np.arange(120), 2)
    selector = skfs.SequentialFeatureSelector(
        make_pipeline(estimator) if in_pipeline else estimator,
        n_features_to_select=1,
        cv=[(train, test)],
    ).fit(X, target, sample_weight=weights)
    kept = selector.transform(X)
    estimator.fit(kept[train], target[train], sample_weight=weights[train])
    predicted = estimator.predict(kept[test])
    expected = metric(target[test], predicted, sample_weight=weights[test])
    assert selector.best_score_ == pytest.approx(expected)
