"""What a release stored opens, and gives the answers that it gave then."""

import itertools
import json
import pickle
import re
import shutil
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator

import skfs
from skfs.plots import CostCurveDisplay, PurchaseDisplay
from tests.released import program1
from tests.released.program1 import COSTS, LABELS, VALUES
from tests.released.programs import FIRST, SECOND, opened, program_of, recorded

every_release = pytest.mark.parametrize("commit", [FIRST, SECOND])
CASES = [(c, name) for c in (FIRST, SECOND) for name in program_of(c).CASES]
MODELS = ["refit", "augment", "fill", "paper", "regression_refit"]


def assert_same(new, old, where="the answer"):
    if isinstance(old, dict):
        for key in old:
            assert_same(new[key], old[key], f"{where}[{key!r}]")
    elif isinstance(old, list | tuple) or getattr(old, "dtype", None) == "O":
        assert len(new) == len(old), where
        for at, pair in enumerate(zip(new, old, strict=True)):
            assert_same(*pair, f"{where}[{at}]")
    elif np.asarray(old).dtype.kind == "f":
        np.testing.assert_allclose(new, old, rtol=1e-6, atol=1e-9, err_msg=where)
    else:
        np.testing.assert_array_equal(new, old, err_msg=where)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("commit", "name"), CASES)
def test_a_pickle_opens_and_can_be_stored_again(released, commit, name):
    again = pickle.loads(pickle.dumps(opened(released(commit), name)))
    old = recorded(released(commit), "answers")[name]
    assert_same(program_of(commit).answers(*again), old)


def test_every_record_of_format_2_is_covered(released):
    stored = b"".join(path.read_bytes() for path in released(SECOND).glob("*.pickle"))
    sources = released(SECOND).glob("skfs/acquisition/**/*.py")
    text = "".join(path.read_text(encoding="utf-8") for path in sources)
    records = re.findall(r'@record\("(.*)"\)', text)
    assert len(records) > 40
    assert [name for name in records if name.encode() not in stored] == []


@every_release
@pytest.mark.parametrize("name", program1.REMEMBERED)
def test_a_memory_folder_still_spares_the_fits(released, commit, name, tmp_path):
    folder = shutil.copytree(released(commit) / "memory", tmp_path / "memory")
    selector = program1.remembering(name, folder)
    assert selector.n_fits_ == 0
    old = recorded(released(commit), "memory")[name]
    assert_same(program1.answers(selector, program1.X), old)
    assert len(list(folder.glob("*/*"))) == len(program1.REMEMBERED)


@pytest.mark.parametrize("name", ["sequential", "narrowed", "best_first", "lwpr"])
def test_a_program_without_chance_gives_the_same_answers(released, name):
    new = program1.answers(*program1.CASES[name]())
    assert_same(new, recorded(released(FIRST), "answers")[name])


@every_release
@pytest.mark.parametrize("name", ["sequential", "best_first", "race", "probabilistic"])
def test_an_old_selector_has_the_new_arguments_and_methods(released, commit, name):
    selector, table = opened(released(commit), name)
    assert selector.get_params().keys() >= {"screen", "narrow"}
    assert selector.summary()["selected"].sum() == selector.n_groups_selected_
    assert selector.engine_ in selector._repr_html_()
    y = LABELS if name in ("best_first", "race") else VALUES
    assert selector.with_size(2, table, y).n_groups_selected_ == 2


@pytest.mark.filterwarnings("error::UserWarning:tests")
@pytest.mark.parametrize("name", MODELS)
def test_new_methods_work_or_say_to_refit(released, name):
    model, table = opened(released(FIRST), name)
    result, row, episode = model.acquire(table), table.iloc[3], model.start()
    assert not result.abstained.any()
    while episode.request is not None:
        request = episode.request
        assert episode.options["feature"][0] == request
        episode.tell(row[["c", "d"] if request == "pair" else request], request)
        episode = model.resume(json.loads(json.dumps(episode.state())))
    assert episode.order == result.order[3]
    assert episode.stop_reason in ("low_gain", "budget", "exhausted")
    for method in (model.summary, lambda: model.with_costs(model.costs)):
        with pytest.raises(ValueError, match="Refit"):
            method()
    y = VALUES if name.startswith("regression") else LABELS
    assert np.isfinite(CostCurveDisplay.from_estimator(model, table, y).scores).all()
    shares = PurchaseDisplay.from_estimator(model, table).shares
    assert shares.sum() == pytest.approx(np.mean([len(row) for row in result.order]))
    plt.close("all")


def test_refitting_gives_a_new_model(released):
    model, table = opened(released(FIRST), "refit")
    assert model.get_params().keys() == type(model)(model.estimator).get_params().keys()
    model.set_params(max_iter=0, mean_budget=None).fit(table, LABELS)
    assert model.with_costs(COSTS | {"a": 9}).summary()["price"][0] == 9
    assert b"format 1" not in pickle.dumps(model)


def test_a_waiting_episode_can_be_overruled_but_has_no_state(released):
    episode, _ = opened(released(FIRST), "episode")
    assert isinstance(episode, skfs.Episode)
    feature, spent = episode.options["feature"][-1], episode.cost
    episode.tell(0.5, feature)
    assert episode.cost == spent + COSTS[feature]
    with pytest.raises(ValueError, match="refit"):
        episode.state()


@pytest.mark.parametrize(
    ("commit", "name"), [(FIRST, "refit"), (FIRST, "augment"), (SECOND, "look_ahead")]
)
def test_reports_work_or_say_to_refit(released, commit, name):
    model, table = opened(released(commit), name)
    tree = skfs.distill(model, table, LABELS)
    assert np.mean(tree.predict(table) == model.predict(table)) > 0.6
    with pytest.raises(ValueError, match=r"[Rr]efit"):
        model.drift(model.acquire(table))
    report = skfs.assess(FrozenEstimator(model), table, LABELS)
    assert "refit" in str(report).lower()
    assert report.summary()["strategy"][0] == "policy"


@pytest.mark.parametrize(
    ("commit", "name"), [(FIRST, "refit"), (SECOND, "fixed_order")]
)
def test_an_old_policy_uses_a_held_value_or_warns(released, commit, name):
    model, _ = opened(released(commit), name)
    for known in itertools.combinations(COSTS, 2):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            low, high = (
                model.start({known[0]: 0.5, known[1]: value}).proba for value in (-2, 2)
            )
        warned = any("ignores" in str(one.message) for one in caught)
        assert warned or not np.array_equal(low, high)
