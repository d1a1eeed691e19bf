import datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from skfs.acquisition.data import Cells, read_column
from tests.acquisition.problems import fading, quick

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
DECIMALS = [Decimal("0.5"), None, Decimal("2.25")]


def convert(fitted, new):
    cells = Cells.read(pd.DataFrame({"code": fitted})).blank(len(new))
    return cells.convert(0, read_column(pd.DataFrame({"code": new}), 0))


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"a": DECIMALS}),
        pd.DataFrame({"a": [Fraction(1, 2), pd.NA, 2.25]}),
        pd.DataFrame({"a": pd.array(DECIMALS, pd.ArrowDtype(pa.decimal128(5, 2)))}),
        pl.DataFrame({"a": DECIMALS}),
        np.array([DECIMALS], dtype=object).T,
    ],
)
def test_number_objects_are_numbers(table):
    cells = Cells.read(table)
    assert not cells.levels
    np.testing.assert_array_equal(cells.values[:, 0], [0.5, np.nan, 2.25])
    back = cells.table(np.array([[1 / 3]]), np.array([0]))
    assert np.asarray(back).tolist() == [[1 / 3]]


def test_decimals_buy_and_predict_as_floats_do():
    X, y = fading(100, n_columns=2)
    floats = pd.DataFrame(X, columns=["a", "b"])
    first, second = (
        quick(max_iter=0).fit(table, y).predict_proba(table)
        for table in (floats, floats.map(Decimal))
    )
    np.testing.assert_allclose(first, second)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_numbers_as_text_stay_labels_with_a_warning(frame):
    amounts = [*map(str, np.arange(19) / 4), "?"]
    with pytest.warns(UserWarning, match=r"\['amount'\] hold numbers as text"):
        cells = Cells.read(frame({"amount": amounts, "word": ["a", "7"] * 10}))
    assert cells.levels[0] == amounts


def test_declared_categories_do_not_warn():
    assert Cells.read(pd.DataFrame({"zip": pd.Categorical(["1", "2"])})).levels
    assert Cells.read(pl.DataFrame({"zip": ["1", "2"]}).cast(pl.Categorical)).levels


@pytest.mark.parametrize(
    ("fitted", "new", "message"),
    [
        (
            ["1", "2", "3a"],
            [1.0, 2.0],
            r"'code' held text .*\(str\).* numbers.*\(float\)",
        ),
        (pd.Categorical([1, 2]), ["1"], "'code' held numbers .* now holds text"),
        (["yes", "no"], [True], r"'code' held text .*\(bool\)"),
        (pd.to_datetime(["2020-01-01"]), ["2020-01-01"], "'code' held dates"),
        (pd.to_datetime(["2020-01-01"]), [datetime.date(2020, 1, 1)], "date objects"),
        ([1.5, 2.5], pd.to_datetime(["2020-01-01"]), "'code' must hold numbers"),
    ],
)
def test_a_changed_type_is_an_error(fitted, new, message):
    with pytest.raises((ValueError, TypeError), match=message):
        convert(fitted, new)


def test_the_same_values_in_another_dtype_are_no_change():
    assert convert(pd.Categorical([1, 2]), [2.0, 1.0]).tolist() == [1, 0]
    assert convert([1.5, 2.5], ["2.5"]).tolist() == [2.5]
    assert np.isnan(convert(["a", "b"], [np.nan])).all()


def test_an_unknown_label_warns_unless_new_ones_are_ordinary():
    with pytest.warns(UserWarning, match="'code' has the value 'YES'.*means 'yes'"):
        assert convert(["yes", "no"], ["no", "YES"]).tolist() == [1, 2]
    with pytest.warns(UserWarning, match="'code' has the value 'maybe'"):
        convert(["yes", "no"], ["maybe"])
    towns = [f"town {number}" for number in range(200)]
    convert(towns, ["town 999"])
    with pytest.warns(UserWarning, match="means 'town 7'"):
        convert(towns, ["town 999", "Town 7 "])
