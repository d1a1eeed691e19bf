import sys

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import sem
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

from skfs import HoeffdingRaceSelector, SequentialFeatureSelector
from skfs.plots import RaceDisplay, SelectionCurveDisplay, SelectionFrequencyDisplay
from tests.plots.drawn import ODD_NAMES, drawn_texts, row_names

CELLS = np.random.default_rng(0).normal(size=(100, 5))
X = pd.DataFrame(CELLS[:, :4], columns=[*ODD_NAMES, "noise"])
Y = CELLS @ [4, 2, 1, 0, 0.3]


def selector(**options):
    return SequentialFeatureSelector(
        LinearRegression(), n_features_to_select=3, **options
    )


def test_the_curve_shows_the_best_of_each_size_and_its_error():
    display = SelectionCurveDisplay.from_estimator(selector().fit(X, Y))
    folds = [cross_val_score(LinearRegression(), X.iloc[:, :k], Y) for k in (1, 2, 3)]
    assert_allclose(display.line_.get_xydata().T, [[1, 2, 3], np.mean(folds, axis=1)])
    assert_allclose(display.errors, sem(folds, axis=1))
    assert display.selected == pytest.approx((3, folds[2].mean()))
    assert {f"+ {name}" for name in ODD_NAMES} <= drawn_texts(display)


def test_a_long_curve_names_the_steps_up_to_the_selected_size():
    noise = np.random.default_rng(1).normal(size=(100, 30))
    wide = X.join(pd.DataFrame(noise).add_prefix("noise"))
    fitted = selector().set_params(n_features_to_select="one_se").fit(wide, Y)
    display = SelectionCurveDisplay.from_estimator(fitted)
    assert len(display.x) == 34
    named = {text for text in drawn_texts(display) if text.startswith("+ ")}
    assert named == {f"+ {name}" for name in fitted.get_feature_names_out()}


def test_curves_by_cost_rise_and_share_a_legend():
    fitted = selector(costs=[10, 1, 2, 5]).fit(X, Y)
    first = SelectionCurveDisplay.from_estimator(fitted, by="cost", name=ODD_NAMES[0])
    assert_array_equal(first.x[[0, -1]], [1, 13])
    assert (np.diff(first.scores) > 0).all()
    assert first.selected[0] == 13
    display = first.plot(first.ax_, name=ODD_NAMES[1])
    legend = [text.get_text() for text in display.ax_.get_legend().get_texts()]
    assert sorted(legend) == [*ODD_NAMES[:2], "selected"]
    assert set(legend) <= drawn_texts(display)


def test_frequencies_are_sorted_and_say_what_is_left_out():
    display = SelectionFrequencyDisplay.from_estimator(
        selector(), X.iloc[:, ::-1], Y, cv=2
    )
    assert row_names(display) == ODD_NAMES[::-1]
    assert [bar.get_width() for bar in display.bars_] == [1, 1, 1]
    assert display.ax_.get_title(loc="left") == "1 never selected"
    assert set(ODD_NAMES) <= drawn_texts(display)
    assert "2 more" in display.plot(max_features=1).ax_.get_title(loc="right")


def test_a_race_lists_the_winner_first():
    fitted = HoeffdingRaceSelector(LinearRegression(), random_state=0).fit(X, Y)
    display = RaceDisplay.from_estimator(fitted, race=2)
    assert row_names(display)[0] == ODD_NAMES[1]
    assert display.outcomes[0] == "won"
    assert set(X.columns[1:]) <= drawn_texts(display)
    with pytest.raises(ValueError, match="'race' parameter"):
        RaceDisplay.from_estimator(fitted, race=99)
    assert (np.diff(display.n_samples) <= 0).all()


def test_the_wrong_estimator_is_refused():
    with pytest.raises(NotFittedError):
        SelectionCurveDisplay.from_estimator(selector())
    with pytest.raises(ValueError, match="HoeffdingRaceSelector"):
        RaceDisplay.from_estimator(selector().fit(X, Y))
    with pytest.raises(ValueError, match=r"skfs\.assess"):
        SelectionFrequencyDisplay.from_assessment(selector())


def test_without_matplotlib_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        SelectionFrequencyDisplay(frequencies={0: 1.0}, stability=1.0).plot()


def test_a_boosters_race_shows_its_finalists_and_its_curve_the_answer():
    cells = np.random.default_rng(0).normal(size=(400, 10))
    table = pd.DataFrame(cells).add_prefix("x")
    target = 2 * np.sign(cells[:, 3] * cells[:, 7]) + cells[:, 0] + cells[:, 1] / 2
    model = LGBMRegressor(n_estimators=15, learning_rate=0.4, n_jobs=1, verbose=-1)
    fitted = HoeffdingRaceSelector(model, n_features_to_select=3, cv=2).fit(
        table, target
    )
    race = RaceDisplay.from_estimator(fitted)
    assert len(race.moves) > 1
    assert race.moves[0] == tuple(fitted.get_feature_names_out())
    assert all(name.startswith("+ ") for name in row_names(race)[1:])
    texts = drawn_texts(SelectionCurveDisplay.from_estimator(fitted))
    assert {text[2:] for text in texts if text.startswith("+ ")} == set(race.moves[0])


def test_a_criterion_is_not_called_cross_validated():
    display = SelectionCurveDisplay.from_estimator(
        selector(scoring="neg_bic").fit(X, Y)
    )
    assert display.ax_.get_ylabel() == "neg_bic, on all rows"
