import numpy as np
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import skfs
from skfs.features import narrow_estimator
from tests.features.narrowing.by_hand import assert_as_by_hand, at, table, with_text

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore:Could not infer"
)
X, y = table()
TEXT = with_text(X)


def ordinal_ridge(columns):
    listed = [name for name in columns if name == "c"]
    encode = make_column_transformer(
        (OrdinalEncoder(), listed), remainder="passthrough"
    )
    return make_pipeline(encode, Ridge())


@pytest.mark.parametrize("kind", ["vectorizer", "list", "name", "selector"])
def test_skrub(kind):
    skrub = pytest.importorskip("skrub")
    if kind == "vectorizer":
        specific = [(OrdinalEncoder(), ["c"])]
        step = skrub.TableVectorizer(
            numeric="passthrough", specific_transformers=specific
        )
        fitted = skfs.SequentialFeatureSelector(
            make_pipeline(step, Ridge()), n_features_to_select=2, cv=2
        ).fit(TEXT, y)
        assert list(fitted.get_feature_names_out()) == ["b", "d"]
        return
    cols = {"list": ["c"], "name": "c", "selector": skrub.selectors.cols("c")}[kind]
    step = skrub.ApplyToCols(OrdinalEncoder(), cols=cols)
    assert_as_by_hand(make_pipeline(step, Ridge()), ordinal_ridge, TEXT, y)


@pytest.mark.parametrize("variables", [["c"], "c", None])
def test_feature_engine(variables):
    encoding = pytest.importorskip("feature_engine.encoding")
    step = encoding.OneHotEncoder(variables=variables, drop_last=True)
    assert_as_by_hand(make_pipeline(step, Ridge()), ordinal_ridge, TEXT, y)


@pytest.mark.parametrize("order", ["capper dates encoder", "encoder dates capper"])
def test_feature_engine_steps_that_find_their_own_columns(order):
    pytest.importorskip("feature_engine")
    from feature_engine import datetime, encoding, outliers

    steps = {
        "capper": outliers.Winsorizer(),
        "dates": datetime.DatetimeFeatures(features_to_extract=["day_of_week"]),
        "encoder": encoding.OneHotEncoder(),
    }
    frame = TEXT[["b", "c"]].assign(day=np.datetime64("2020-01-01") + np.arange(len(y)))
    estimator = make_pipeline(*map(steps.get, order.split()), Ridge())
    selector = skfs.SequentialFeatureSelector(estimator, n_features_to_select=1, cv=2)
    assert np.isfinite(selector.fit(frame, y).cv_results_["mean_test_score"]).all()


def test_penalties_of_survival_models():
    models = pytest.importorskip("sksurv.linear_model")
    cox = models.CoxPHSurvivalAnalysis(alpha=np.array([0.0, 1, 2]))
    net = models.CoxnetSurvivalAnalysis(penalty_factor=[0, 1, 2])
    assert narrow_estimator(cox, [0, 2], 3, None).alpha.tolist() == [0, 2]
    assert narrow_estimator(net, [0, 2], 3, None).penalty_factor == [0, 2]


def test_a_sampler_inside_another():
    combine = pytest.importorskip("imblearn.combine")
    from imblearn.over_sampling import SMOTENC

    sampler = combine.SMOTETomek(smote=SMOTENC([2]))
    assert narrow_estimator(sampler, [1, 2], 4, None).smote.categorical_features == [1]
    narrow_estimator(sampler, [0, 1], 4, None).fit_resample(X[["a", "b"]], y > 2)


def test_feature_engine_mappings_and_arrays():
    outliers = pytest.importorskip("feature_engine.outliers")
    capper = outliers.ArbitraryOutlierCapper({"a": 1, "b": 1}, {"a": 0})
    narrowed = narrow_estimator(capper, [1, 3], 4, tuple(X))
    assert narrowed.fit_transform(X[["b", "d"]])["b"].max() == 1
    trimmer = narrow_estimator(outliers.Winsorizer(variables=["x3"]), [1, 3], 4, None)
    assert trimmer.variables == ["x1"]


def test_a_step_that_compares_columns_is_skipped_for_one():
    selection = pytest.importorskip("feature_engine.selection")
    estimator = make_pipeline(selection.DropCorrelatedFeatures(), Ridge())
    assert_as_by_hand(estimator, lambda columns: Ridge(), X, y)


def test_a_sum_of_columns_needs_them_all():
    creation = pytest.importorskip("feature_engine.creation")
    estimator = make_pipeline(creation.MathFeatures(["a", "c"], "sum"), Ridge())
    with pytest.raises(ValueError, match=r"\['a', 'c'\]"):
        skfs.SequentialFeatureSelector(estimator, cv=2).fit(X, y)


@pytest.mark.parametrize("key", [[2], ["c"], [False, False, True, False], "auto"])
def test_smotenc(key):
    sampling = pytest.importorskip("imblearn.over_sampling")
    from imblearn.pipeline import make_pipeline

    def pipeline(sampler):
        return make_pipeline(
            sampler, DecisionTreeClassifier(max_depth=2, random_state=0)
        )

    def build(columns):
        if "c" not in columns:
            return pipeline(sampling.SMOTE(random_state=0))
        if columns == ["c"]:
            return pipeline(sampling.SMOTEN(random_state=0))
        return pipeline(sampling.SMOTENC(at(columns, "c"), random_state=0))

    frame = X.assign(c=(X["c"] > 0).astype(int).astype("category"))
    estimator = pipeline(sampling.SMOTENC(key, random_state=0))
    assert_as_by_hand(estimator, build, frame, y > 2)


@pytest.mark.parametrize(
    "numbers",
    ["passthrough", OneHotEncoder(handle_unknown="ignore", sparse_output=False)],
)
def test_positions_after_a_selector_by_dtype(numbers):
    def build(columns):
        encode = make_column_transformer(
            (OrdinalEncoder(), make_column_selector(dtype_exclude=np.number)),
            remainder=numbers,
        )
        categories = [0] if "c" in columns else None
        return make_pipeline(
            encode,
            HistGradientBoostingRegressor(
                max_iter=3, min_samples_leaf=3, categorical_features=categories
            ),
        )

    assert_as_by_hand(build(list(X)), build, TEXT.round(), y, size=1)
