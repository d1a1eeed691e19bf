import json

import numpy as np
import pytest
from sklearn import config_context
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import skfs
from skfs.features import narrow_estimator, widen_estimator
from skfs.features.narrowing._lightgbm import LightGBM
from tests.features.narrowing.by_hand import NAMES, assert_as_by_hand, at, each, table

lightgbm = pytest.importorskip("lightgbm")
pytestmark = pytest.mark.filterwarnings("ignore:.*(categorical_feature|eval_set)")
X, y = table()
X_VAL, Y_VAL = table(1)  # as many rows as X, yet not to be split with it


def model(**settings):
    quick = {"n_estimators": 8, "learning_rate": 0.4, "min_child_samples": 5}
    return lightgbm.LGBMRegressor(
        **{**quick, **settings}, min_data_per_group=3, n_jobs=1, verbose=-1
    )


def groups(columns):
    return [found for g in ("a", "bd", "c") if (found := at(columns, *g))]


def select(estimator, **options):
    return skfs.SequentialFeatureSelector(
        estimator, n_features_to_select=2, cv=2, **options
    )


@pytest.mark.parametrize(
    ("name", "value", "by_hand"),
    [
        ("interaction_constraints", [[0], [1, 3], [2]], groups),
        ("interaction_constraints", "[0],[1,3],[2]", groups),
        ("categorical_feature", [0], lambda c: at(c, "a") or None),
        ("cat_column", "0", lambda c: at(c, "a") or None),
        ("monotone_constraints", "0,1,0,-1", lambda c: each(c, b=1, d=-1)),
        ("mc", np.array([0, 1, 0, -1]), lambda c: each(c, b=1, d=-1)),
        ("feature_contri", "1,0.5,1,1", lambda c: each(c, 1, b=0.5)),
        ("max_bin_by_feature", (9, 3, 9, 9), lambda c: each(c, 9, b=3)),
        ("cegb_penalty_feature_lazy", [0, 0, 0, 1], lambda c: each(c, d=1)),
        ("cegb_penalty_feature_coupled", [0, 0, 90, 0], lambda c: each(c, c=90)),
    ],
)
def test_settings(name, value, by_hand):
    assert_as_by_hand(
        model(**{name: value}), lambda c: model(**{name: by_hand(c)}), X, y
    )


def test_every_alias_is_known():
    for name in ("categorical_feature", "mc", "fc", "fs", "max_bin_by_feature"):
        aliases = lightgbm.basic._ConfigAliases._get_all_param_aliases().values()
        [spellings] = [names for names in aliases if name in names]
        assert set(spellings) <= set(LightGBM.rules)


def test_a_column_in_no_group_stays_unused():
    fitted = narrow_estimator(model(interaction_constraints=[[3]]), [1, 2], 4, None)
    assert np.ptp(fitted.fit(X[["b", "c"]], y).predict(X[["b", "c"]])) == 0


@pytest.mark.parametrize(
    "params",
    [
        {"categorical_feature": [0]},
        {"categorical_feature": ["a"]},
        {"categorical_feature": ["w"], "feature_name": list("wxyz")},
    ],
)
def test_categories_as_a_fit_argument(params):
    def fit(columns):
        return {"categorical_feature": at(columns, "a")}

    assert_as_by_hand(model(), lambda c: model(), X, y, params=params, fit=fit)


def stopping(columns, prefix=""):
    return {
        f"{prefix}eval_set": [(X_VAL[columns], Y_VAL)],
        f"{prefix}callbacks": [lightgbm.early_stopping(1, verbose=False)],
    }


def patient(columns=None):
    return model(n_estimators=30)


@pytest.mark.parametrize("routing", [False, True])
def test_early_stopping(routing):
    with config_context(enable_metadata_routing=routing):
        estimator, params = patient(), stopping(NAMES[::-1])  # matched by name
        if routing:
            estimator.set_fit_request(eval_set="held_out", callbacks=True)
            params["held_out"] = params.pop("eval_set")
        fitted = assert_as_by_hand(
            estimator, patient, X, y, params=params, fit=stopping
        )
    assert 0 < fitted.estimator_.best_iteration_ < 30


def test_early_stopping_inside_a_pipeline_and_a_search():
    def build(columns=None):
        keep = StandardScaler(with_mean=False, with_std=False)
        steps = make_pipeline(keep.set_output(transform="pandas"), patient())
        return GridSearchCV(steps, {"lgbmregressor__num_leaves": [4]}, cv=2)

    def fit(columns):
        return stopping(columns, "lgbmregressor__")

    assert_as_by_hand(build(), build, X, y, size=1, params=fit(NAMES), fit=fit)


def test_a_grid_of_constraints():
    def build(columns):
        grid = {
            "interaction_constraints": [groups(columns)],
            "mc": [each(columns, b=1)],
        }
        return GridSearchCV(model(), grid, cv=2)

    assert_as_by_hand(build(NAMES), build, X, y, size=1)


@pytest.mark.parametrize(
    ("estimator", "params", "message"),
    [
        (model(), {"eval_set": [(X_VAL[["b"]], Y_VAL)]}, "needs all 4 columns"),
        (model(), {"init_model": "model.txt"}, "init_model.*narrow=.*fixed_features"),
        (model(mc=[1, 0]), {}, "mc of LGBMRegressor has 2 entries.*narrow="),
        (model(interaction_constraints=[["b"]]), {}, "Give positions"),
        (model(), {"eval_sets": 1}, "'eval_sets', which the fit of LGBMRegressor"),
        (make_pipeline(model()), {"eval_set": 1}, "'lgbmregressor__eval_set'"),
        (
            make_pipeline(OneHotEncoder(), model()),
            stopping(NAMES, "lgbmregressor__"),
            "transform_input",
        ),
    ],
)
def test_what_cannot_be_narrowed_is_refused(estimator, params, message):
    with pytest.raises(ValueError, match=message):
        select(estimator, direction="forward").fit(X, y, **params)


def test_a_file_of_splits_holds_only_while_its_columns_stay(tmp_path):
    path = tmp_path / "splits.json"
    path.write_text(json.dumps({"feature": 0, "threshold": 2}))
    estimator = model(forcedsplits_filename=str(path))
    assert select(estimator, fixed_features=["a"]).fit(X, y).support_[1]
    with pytest.raises(ValueError, match=r"forcedsplits_filename.*\[0\].*narrow="):
        select(estimator).fit(X, y)


def test_flags_are_free_and_join_their_columns():
    estimator = model(mc="0,1,0,-1", interaction_constraints=[[0], [1, 3], [2]])
    wide = widen_estimator(estimator, 4, None, [[1], [2]])
    assert wide.mc == [0, 1, 0, -1, 0, 0]
    assert wide.interaction_constraints == [[0], [1, 3, 4], [2, 5]]
    wide.fit(np.c_[X, X[["b", "c"]] > 0], y)
