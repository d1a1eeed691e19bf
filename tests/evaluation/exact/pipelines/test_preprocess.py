"""One fit on all columns must give what each subset's own fit would."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.compose import make_column_selector
from sklearn.compose import make_column_transformer as by_column
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.naive_bayes import BernoulliNB, CategoricalNB
from sklearn.pipeline import make_pipeline as chain
from sklearn.pipeline import make_union
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    SplineTransformer,
    StandardScaler,
    TargetEncoder,
)

from skfs.evaluation._problem import Split
from skfs.evaluation.exact._registry import find_model
from skfs.evaluation.exact.pipelines import _preprocess
from skfs.evaluation.exact.pipelines._levels import TextLevels
from skfs.evaluation.exact.pipelines._plan import plan_estimator
from skfs.evaluation.exact.pipelines._preprocess import PreprocessedFold
from skfs.features import column_names, narrow_estimator, take_columns, take_rows
from tests.evaluation.exact.messy import (
    NUMBERS,
    SPLIT,
    WORDS,
    make_problem,
    messy_frame,
    to_polars,
    usual_preprocessing,
)

pytestmark = pytest.mark.filterwarnings("ignore")
FRAME, Y = messy_frame()


def unsure_columns(step, X, y=Y, model=None, split=SPLIT):
    """Compare with real fits of some subsets, and name the columns set aside."""
    model = model or Ridge()
    stages, _, _, may_be_sparse = plan_estimator(
        make_problem(chain(step, model), X, y), find_model
    )
    fold = PreprocessedFold(stages, model, X, y, TextLevels(X), split)
    assert not fold.unsure[fold.sources].any()
    names, usable = column_names(X), np.unique(fold.sources)
    rng = np.random.default_rng(0)
    pairs = [np.sort(rng.permutation(usable)[:2]) for _ in range(2)]
    for columns in [*usable[:, None], *pairs, usable] if len(usable) else []:
        real = narrow_estimator(step, columns, X.shape[1], names)
        train, test = (take_rows(take_columns(X, columns), rows) for rows in split)
        outputs = real.fit_transform(train, y[split.train]), real.transform(test)
        for output, ours in zip(outputs, (fold.X_train, fold.X_test), strict=True):
            if sparse.issparse(output):
                assert may_be_sparse
                output = output.toarray()
            assert_allclose(
                ours[:, np.isin(fold.sources, columns)],
                np.asarray(output, dtype=float),
                rtol=200 * fold.eps,
                atol=200 * fold.eps,
            )
    return {names[j] if names else j for j in np.flatnonzero(fold.unsure)}


def dense_one_hot(**options):
    return OneHotEncoder(sparse_output=False, **options)


def seeded_target_encoder():
    if TargetEncoder().shuffle is True:  # later versions take a splitter instead
        return TargetEncoder(random_state=0)
    return TargetEncoder(cv=KFold(3))


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (StandardScaler(copy=False), {1}),
        (chain(StandardScaler(), SimpleImputer(strategy="constant")), set()),
        (chain(SimpleImputer(add_indicator=True), MinMaxScaler()), set()),
        (chain(SimpleImputer(strategy="most_frequent"), RobustScaler()), set()),
        (chain(FunctionTransformer(np.log1p), "passthrough", MaxAbsScaler()), {1}),
        (chain(SimpleImputer(strategy="median"), PowerTransformer()), set()),
        (QuantileTransformer(n_quantiles=10), {1}),
        (Binarizer(threshold=2), {1}),
        (KBinsDiscretizer([2, 3, 4, 2], strategy="uniform"), {1}),
        (SplineTransformer(n_knots=3, include_bias=False), {1}),
        (make_union(SimpleImputer(), by_column((dense_one_hot(), [2, 3]))), set()),
        (chain(SimpleImputer(), by_column((StandardScaler(), slice(1, 3)))), set()),
        (by_column((MinMaxScaler(), [True, False, True, False])), set()),
        # Bins of a column whose last bit varies could differ by a whole bin.
        (chain(SimpleImputer(), KBinsDiscretizer(2, strategy="uniform")), {1}),
        (chain(StandardScaler(), Binarizer()), {0, 1, 2, 3}),
        (StandardScaler(with_mean="yes"), {0, 1, 2, 3}),
    ],
)
def test_arrays(step, expected):
    X = FRAME[NUMBERS].to_numpy(dtype=float)
    before = X.copy()
    assert unsure_columns(step, X) == expected
    np.testing.assert_array_equal(X, before)


ORDINAL = OrdinalEncoder(
    handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
)


@pytest.mark.parametrize("convert", [pd.DataFrame, to_polars])
@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (usual_preprocessing(), set()),
        (chain(usual_preprocessing(sparse=True), MaxAbsScaler()), set()),
        (usual_preprocessing(handle_unknown="error", drop="if_binary"), {"rare"}),
        (usual_preprocessing(max_categories=3, drop="first"), set()),
        (by_column((ORDINAL, WORDS), remainder=StandardScaler()), {"gappy"}),
        (by_column((seeded_target_encoder(), WORDS)), set()),
        (ORDINAL, set()),
        (StandardScaler(), {"gappy", *WORDS}),
    ],
)
def test_frames(step, expected, convert):
    assert unsure_columns(step, convert(FRAME)) == expected


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (
            by_column(
                (SimpleImputer(), make_column_selector(dtype_include="number")),
                (ORDINAL, make_column_selector("^t")),
                remainder="passthrough",
            ),
            {"grade", "rare"},
        ),
        (usual_preprocessing().set_output(transform="pandas"), set()),
        (usual_preprocessing(sparse=True).set_output(transform="pandas"), set(WORDS)),
        (
            by_column((OrdinalEncoder(categories=[["y", "x"], list("edcba")]), [5, 1])),
            {"rare"},
        ),
        (
            chain(ORDINAL, by_column((MinMaxScaler(), ["town"]))),  # names are gone
            set(FRAME),
        ),
        # The imputer refuses a boolean column on its own, though not beside others.
        (chain(SimpleImputer(strategy="most_frequent"), ORDINAL), {"flag"}),
        # It fills a number with 0 on its own, and with a word beside words.
        (chain(SimpleImputer(strategy="constant"), ORDINAL), set(NUMBERS)),
        (
            by_column((SimpleImputer(strategy="constant", fill_value=0.5), [2, 4])),
            {"count"},
        ),
        (by_column((FunctionTransformer(np.log1p), ["size", "flag"])), {"flag"}),
    ],
)
def test_pandas(step, expected):
    assert unsure_columns(step, FRAME) == expected


def test_other_dtypes():
    X = FRAME.astype({"count": "Int64", "gappy": "Float64", "town": "category"})
    X = X.astype({"size": "float32", "flag": "boolean"})
    assert unsure_columns(usual_preprocessing(), X) == set()
    X["day"] = pd.date_range("2020-01-01", periods=80)
    step = by_column((ORDINAL, WORDS), remainder="passthrough")
    assert unsure_columns(step, X) == {"gappy", "day"}
    assert unsure_columns(usual_preprocessing(), X) == set()  # it drops the dates


def test_many_classes_widen_a_target_encoding():
    step = by_column((seeded_target_encoder(), WORDS))
    assert unsure_columns(step, FRAME, np.arange(80) % 3) == set()


def test_columns_that_vanish_or_overflow():
    X = FRAME[NUMBERS].to_numpy(dtype=float)
    X[SPLIT.train, 0], X[-1, 2] = np.nan, np.inf
    assert unsure_columns(chain(SimpleImputer(), StandardScaler()), X) == {0, 2}


def test_an_identifier_is_not_encoded_densely():
    X = np.column_stack([np.arange(400), np.arange(400) % 3])
    split = SPLIT._replace(train=np.arange(20, 400), test=np.arange(20))
    step = OneHotEncoder(handle_unknown="ignore")
    assert unsure_columns(step, X, np.arange(400.0), split=split) == {0}


def test_rounding_noise_is_not_scaled_up():
    X = np.column_stack([np.full(80, 1000.1), np.full(80, 7.0), Y])
    assert unsure_columns(StandardScaler(), X) == {0}
    X[::7] = np.nan
    assert unsure_columns(chain(SimpleImputer(), MinMaxScaler()), X) == {0}
    single = np.where(np.isnan(X), np.nan, Y[:, None] + [0, 1e7, 0]).astype("f4")
    assert unsure_columns(chain(SimpleImputer(), MinMaxScaler()), single) == {1}
    mixed = pd.DataFrame({"a": (Y + 1e4).astype("f4"), "b": Y.astype("f4"), "c": Y})
    assert unsure_columns(MinMaxScaler(), mixed) == {"a"}


def test_values_on_a_threshold_of_the_model():
    X = FRAME[["size", "gappy"]].to_numpy()
    step = chain(SimpleImputer(), StandardScaler())  # an imputed cell is 0, or nearly
    assert unsure_columns(step, X, Y > 2, BernoulliNB()) == {1}
    assert unsure_columns(SimpleImputer(), np.rint(X), Y > 2, CategoricalNB()) == set()


@pytest.mark.parametrize("missing", [np.nan, None, "?"])
@pytest.mark.parametrize("strategy", ["most_frequent", "constant"])
def test_level_rows_keep_the_most_frequent_level_and_its_ties(strategy, missing):
    columns = [
        ["b", "a", missing, missing],  # a tie, behind the missing value
        ["c", "c", "a", missing],
        ["z", "y", "x", "w"],
    ]
    X = np.tile(np.array(columns, dtype=object).T, (20, 1))
    X[-1, 2], X[-2, 2] = "new", missing
    imputer = SimpleImputer(missing_values=missing, strategy=strategy)
    encoder = dense_one_hot(handle_unknown="ignore")
    assert (
        TextLevels(X).level_rows(np.arange(3), SPLIT.train, imputer).cells.shape[0] < 9
    )
    assert unsure_columns(chain(imputer, encoder, StandardScaler()), X) == set()


@pytest.mark.parametrize("sparse_output", [False, True])
@pytest.mark.parametrize("levels", [np.arange(300), np.arange(300).astype(str)])
def test_many_levels_stay_sparse_for_a_model_that_takes_it(levels, sparse_output):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.choice(levels, 900), "b": rng.choice(levels[:9], 900)})
    X["size"], X["gappy"] = rng.normal(size=900), np.r_[np.nan, np.ones(899)]
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=sparse_output)
    step = by_column((encoder, ["b", "a"]), remainder="passthrough")
    split, y = Split(np.arange(800), np.arange(800, 900)), X["size"].to_numpy()
    stages = plan_estimator(make_problem(chain(step, Ridge()), X, y), find_model).stages
    kept, dense = (
        PreprocessedFold(stages, Ridge(), X, y, TextLevels(X), split, keep_sparse)
        for keep_sparse in (True, False)
    )
    assert kept.unsure.tolist() == [False, False, False, True]
    assert dense.unsure.tolist() == [True, False, False, True]
    real = step.set_params(sparse_threshold=0).fit(X.iloc[:800, :3])
    for ours, rows in zip((kept.X_train, kept.X_test), split, strict=True):
        assert ours.format == "csc" and ours.has_sorted_indices
        np.testing.assert_array_equal(ours.toarray(), real.transform(X.iloc[rows, :3]))
    narrow = kept.X_test.toarray()[:, kept.sources > 0]
    np.testing.assert_array_equal(dense.X_test, narrow)


def test_a_large_array_goes_through_in_blocks_of_columns(monkeypatch):
    monkeypatch.setattr(_preprocess, "_BLOCK_CELLS", 100)
    X = np.random.default_rng(0).normal(size=(80, 9))
    X[3, 1], X[:, 6] = np.nan, np.nan
    assert list(unsure_columns(chain(SimpleImputer(), StandardScaler()), X)) == [6]
