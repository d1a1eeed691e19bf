import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from skfs import RelevanceSelector
from skfs.plots import RelevanceDisplay


def test_relevant_bars_pass_their_marks():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 5)), columns=["a", "$b$", "c", "d", "e"])
    y = X["a"] + 2 * X["$b$"] + rng.normal(size=200)
    selector = RelevanceSelector(Ridge(), delta=1e-3, random_state=0).fit(X, y)
    display = RelevanceDisplay.from_estimator(selector, max_features=4)
    passed = display.bars_.datavalues > display.chance_.get_xdata()
    assert passed.tolist() == [True, True, False, False]
    labels = display.ax_.get_yticklabels()
    assert [one.get_text() for one in labels[:2]] == ["$b$", "a"]
    assert not labels[0].get_parse_math()


def test_a_plain_dict_is_refused():
    with pytest.raises(ValueError, match=r"result of skfs\.relevance"):
        RelevanceDisplay.from_relevance({"a": "strong"})
