import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.tree import DecisionTreeClassifier

from skfs import SequentialFeatureRegressor
from tests.acquisition.problems import assert_same, fading, signpost
from tests.acquisition.serving.models import fetcher, measure, patients, quick, triage

X, y = patients(300, seed=5)


def rounds_of(episode, measure):
    """Answer each round backwards, and give the rounds."""
    rounds = []
    while requests := episode.requests:
        rounds.append(requests)
        for left in range(len(requests), 0, -1):
            assert episode.requests == requests[:left]
            episode.tell(measure(requests[left - 1]), requests[left - 1])
    return rounds


@pytest.mark.parametrize("limits", [{}, {"budget": 6}, {"mean_budget": 4}])
def test_the_three_uses_agree_and_keep_to_rounds_budget_and_requires(limits):
    model, table = triage(2), X.assign(scan=X["scan"].mask(X.index % 4 == 0))
    result = model.acquire(table, **limits)
    assert result.cost.max() <= limits.get("budget", np.inf)
    assert_same(model.acquire_lazily(fetcher(table), len(table), **limits), result)
    junk = table.astype(object).where(result.requested, "junk")
    assert_same(model.acquire(junk, **limits), result)
    for at, row in table[:25].iterrows():
        episode = model.start({"age": row["age"]}, **limits)
        rounds = rounds_of(episode, lambda name, row=row: measure(row, name))
        assert len(rounds) <= 2
        if any("biopsy" in panel for panel in rounds):
            assert "scan" in rounds[0]
            assert "biopsy" in rounds[1]
        assert episode.order == result.order[at]
        np.testing.assert_allclose(episode.proba, result.proba[at])


def test_a_panel_does_not_repeat_itself():
    table, labels = fading(1000, n_columns=3)
    twin = table[:, 0] + 0.05 * np.random.default_rng(1).normal(size=1000)
    model = quick(LogisticRegression(), masking="augment", max_rounds=1, budget=2)
    episode = model.fit(np.column_stack([table, twin]), labels).start()
    assert sorted(episode.requests) in ([0, 1], [1, 3])
    rounds_of(episode, lambda _: 0.7)
    assert episode.stop_reason == "budget"
    episode = model.start(budget=np.inf, mean_budget=2)
    rounds_of(episode, lambda _: 0.7)
    assert episode.stop_reason == "max_rounds"


def test_the_second_round_depends_on_the_first():
    model = quick(
        DecisionTreeClassifier(), masking="refit", max_rounds=2, budget=2, max_iter=4
    )
    assert model.fit(*signpost(800)).score(*signpost(300, seed=1)) > 0.97


@pytest.mark.parametrize("max_rounds", [1, 2])
def test_prerequisites_are_bought_together_if_a_round_is_left_for_what_needs_them(
    max_rounds,
):
    table = np.random.default_rng(0).normal(size=(600, 4))
    model = SequentialFeatureRegressor(
        LinearRegression(),
        requires={3: [1, 2]},
        reward=10,
        masking="fill",
        max_rounds=max_rounds,
        max_iter=2,
        random_state=0,
    ).fit(table, table @ [1, 0, 0, 3])
    rounds = rounds_of(model.start(), lambda _: 0.5)
    if max_rounds == 1:
        assert rounds == [[0]]
    else:
        assert {1, 2} <= set(rounds[0])
        assert 3 in rounds[1]


def test_a_person_s_purchase_leaves_the_panel_open_as_far_as_the_budget_allows():
    model = quick(max_rounds=1, max_iter=0).fit(*fading(600))
    for budget, n_open in (4, 3), (3, 2):
        episode = model.start(mean_budget=3, budget=budget)
        panel = episode.requests
        episode.tell(0.5, 4)
        assert (len(panel), episode.requests) == (3, panel[:n_open])


def test_min_recall_holds_with_panels():
    model = quick(max_rounds=2, min_recall={1: 0.95}, mean_budget=2).fit(*fading(1000))
    table, labels = fading(3000, seed=1)
    assert model.predict(table)[labels == 1].mean() == pytest.approx(0.95, abs=0.025)


def test_a_first_panel_holds_what_the_second_round_requires():
    X = np.random.default_rng(0).normal(size=(300, 4))
    y = 3 * X[:, 1] - 2 * X[:, 3]
    model = SequentialFeatureRegressor(
        Ridge(), max_rounds=2, requires={3: [0]}, max_iter=1, random_state=0
    )
    assert model.fit(X, y).score(X, y) > 0.95
