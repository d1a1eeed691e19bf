import datetime
import json
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from skfs.acquisition.serving._state import _checksum
from tests.acquisition.serving.models import (
    PRICES,
    measure,
    patients,
    quick,
    triage,
    view,
)

X, y = patients(200, seed=5)


def through_json(state):
    """Send it as JavaScript might: with keys in another order, and 1.0 as 1."""
    text = json.dumps(state, allow_nan=False, sort_keys=True)
    assert len(text) < 500
    return json.loads(text.replace(".0]", "]").replace(".0,", ","))


def waiting():
    episode = triage().start({"age": 0.3}, budget=9)
    episode.tell(0.4, "pulse")
    assert episode.request is not None
    return episode


@pytest.mark.parametrize("max_rounds", [None, 2])
def test_resuming_at_every_step_changes_nothing(max_rounds):
    model = triage(max_rounds)
    elsewhere = pickle.loads(pickle.dumps(model))
    for at, row in X[:12].round(1).iterrows():
        limits = [{}, {"budget": 5}, {"mean_budget": 4}][at % 3]
        whole, resumed = model.start(**limits), model.start(**limits)
        while True:
            resumed = elsewhere.resume(through_json(resumed.state()))
            assert view(resumed) == view(whole)
            if whole.request is None:
                break
            feature = whole.requests[-1]
            for episode in whole, resumed:
                if at % 4 == 3 and feature == "scan":
                    episode.skip(feature)
                else:
                    episode.tell(measure(row, feature), feature)


@pytest.mark.filterwarnings("ignore:Feature 'kind' has the value")
@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b", 'é"\n'],
        [pd.Timestamp(2020, 1, day) for day in (1, 2, 3)],
        [pd.Timestamp(2020, 1, day, tz="Asia/Tokyo") for day in (1, 2, 3)],
        [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        [pd.Timedelta(days=day) for day in (1, 2, 3)],
        [2**60, 2**60 + 1, 2**60 + 2],
        [Decimal("0.1"), Decimal("0.2"), Decimal("0.3")],
    ],
    ids=lambda labels: type(labels[0]).__name__,
)
def test_labels_of_any_type_survive_whether_or_not_fit_saw_them(labels):
    kinds = pd.Categorical([labels[int(ill)] for ill in y == "ill"])
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    steps = FunctionTransformer(lambda table: table.astype(str)), encoder, GaussianNB()
    model = quick(make_pipeline(*steps), max_iter=0)
    model.fit(pd.DataFrame({"kind": kinds}), y)
    for label in labels[1:]:
        episode = model.start({"kind": label})
        resumed = model.resume(through_json(episode.state()))
        assert view(resumed) == view(episode)
        assert resumed._run.inputs.cells.levels == episode._run.inputs.cells.levels


def test_any_damage_is_noticed():
    state = waiting().state()
    for key in state:
        for junk in [None, -7, "x", [[0, 1, 2.0]], {"a": []}, np.nan, object()]:
            with pytest.raises(ValueError, match="damaged"):
                triage().resume({**state, key: junk})
        with pytest.raises(ValueError, match="damaged"):
            triage().resume({name: state[name] for name in state if name != key})
    with pytest.raises(ValueError, match=r"json\.loads"):
        triage().resume(json.dumps(state))
    with pytest.raises(ValueError, match="Upgrade skfs"):
        triage().resume({**state, "version": 2})


@pytest.mark.parametrize(
    "change",
    [
        {"held": [[99, 1, 0.5]]},
        {"held": [[-1, 1, 0.5]]},
        {"held": [[1, 1, 0.5, 0.5]]},
        {"held": [[1, 1, 0.5], [1, 2, 0.5]]},
        {"held": [[1, 1, "inf"]]},
        {"limits": ["1.0", "inf", "auto", "inf"]},
        {"limits": ["nan", "inf", "auto", "inf"]},
        {"due": []},
        {"stop": "__class__"},
    ],
)
def test_a_state_that_makes_no_sense_is_refused_whatever_its_checksum(change):
    state = waiting().state() | change
    del state["check"]
    with pytest.raises(ValueError, match="damaged"):
        triage().resume(state | {"check": _checksum(state)})


def test_another_model_s_state_is_refused():
    for other in triage(2), triage().with_costs(PRICES | {"scan": 5}):
        with pytest.raises(ValueError, match="another model"):
            other.resume(waiting().state())
