"""A program for the second release, whose pickles are of format 2.

It covers every buying rule, stop rule and masking of that release. Contests chose the
rules, so ``_ruled`` fixes their outcome. That works under the released code alone.
"""

import json
from unittest import mock

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import skfs
from tests.released import program1
from tests.released.program1 import (
    COSTS,
    LABELS,
    MESSY,
    TREE,
    VALUES,
    X,
    buying,
    fetcher,
    fields_of,
    one_hot,
    selecting,
)

GAPPY = X.assign(b=X.b.where(X.c < 1), d=X.d.where(X.c > -1.2))
STAKES = {"yes": 60, "no": 20}
BOOSTING = HistGradientBoostingClassifier(max_iter=6, learning_rate=0.4)
SCALED = make_pipeline(StandardScaler(), LogisticRegression())


def _ruled(rule, stop, estimator, table=X, y=LABELS, **settings):
    def build():
        from skfs.acquisition import policy
        from skfs.acquisition.training import _choosing

        def named_stop(tiers, *_):
            return next(s for tier in tiers for s in tier if type(s).__name__ == stop)

        budget_rules = {1.0: policy.OneStep(), 2.0: policy.BudgetPlan()}
        rules = getattr(policy, rule)(), {} if rule == "FixedOrder" else budget_rules
        patches = {"choose_buy_rules": lambda *_: rules, "best": named_stop}
        with mock.patch.multiple(_choosing, **patches):
            return buying(estimator, table, y, max_iter=1, **settings)()

    return build


_MODELS = {
    "fixed_order": _ruled("FixedOrder", "SameSpend", SCALED, mean_budget=3),
    "one_step": _ruled(
        "OneStep", "Uncertainty", GaussianNB(), GAPPY, min_recall={"yes": 0.9}
    ),
    "guided": _ruled(
        "Guided",
        "BestRate",
        one_hot(BOOSTING),
        MESSY,
        missing="value",
        scoring="roc_auc",
        blend=True,
    ),
    "look_ahead": _ruled(
        "LookAhead",
        "ExpectedGain",
        BOOSTING,
        GAPPY,
        error_costs=STAKES,
        abstain_cost=6,
        requires={"d": ["a"]},
    ),
    "confident": _ruled(
        "LookAhead",
        "Doubt",
        TREE,
        masking="fill",
        stopping="confidence",
        confidence=0.9,
        costs={"a": 1, "b": 2, "pair": 2},
        feature_groups={"pair": ["c", "d"]},
        shared_costs={"visit": (0.5, ["b", "c"])},
        fixed_features=["a"],
        q_estimator=DecisionTreeRegressor(max_depth=3),
    ),
    "paper": program1.CASES["paper"],
    "panels": _ruled("Guided", "ExpectedGain", BOOSTING, max_rounds=2, mean_budget=4),
    "one_panel": _ruled(
        "LookAhead", "BestRate", GaussianNB(), max_rounds=1, error_costs=STAKES
    ),
    "network": _ruled(
        "OneStep",
        "BestRate",
        MLPClassifier(4, max_iter=1),
        GAPPY,
        missing="unmeasured",
        costs=COSTS | {"c": 0},
    ),
    "no_probabilities": buying(LinearSVC(), max_iter=0, class_weight={"yes": 2}),
    "frozen": buying(
        FrozenEstimator(DecisionTreeClassifier(random_state=0).fit(GAPPY, LABELS)),
        GAPPY,
        max_iter=0,
    ),
    "nothing_for_sale": buying(GaussianNB(), X * np.nan, max_iter=0),
    "regression_refit": _ruled("Guided", "ExpectedGain", Ridge(), GAPPY, VALUES),
    "regression_augment": _ruled(
        "LookAhead",
        "SameSpend",
        RandomForestRegressor(4, max_depth=4),
        y=VALUES,
        fill="mean",
        budget=4,
    ),
}
_fitted = {}


def _model(name):
    if name not in _fitted:
        _fitted[name] = _MODELS[name]()
    return _fitted[name]


def _repriced(name, with_rows):
    model, table = _model(name)
    prices = {"a": 1, "b": 9, "c": 1, "d": 1}
    return model.with_costs(prices, table if with_rows else None), table


def _waiting(name, as_state):
    model, table = _model(name)
    episode = model.start(reward=np.inf)
    episode.tell(table.a.iloc[0], "a")
    assert episode.request is not None
    return (Stored(model, json.dumps(episode.state())) if as_state else episode), table


def _partial(name):
    model, table = _model(name)
    calls = []

    def fetch(feature, rows):
        calls.append(feature)
        if len(calls) > 1:
            raise TimeoutError("no answer")
        return fetcher(table)(feature, rows)

    try:
        model.acquire_lazily(fetch, len(table))
    except skfs.FetchError as error:
        return {"model": model, "error": error}, table
    raise AssertionError("The second fetch was never made.")


class Stored(tuple):
    """A model, and the JSON of an episode that waits."""

    def __new__(cls, *members):
        return super().__new__(cls, members)

    def __getnewargs__(self):
        return tuple(self)


CASES = {
    **program1.REPEATABLE,
    "lwpr": lambda: (skfs.LWPRRegressor(max_iter=1).fit(X[:30], VALUES[:30]), X[:30]),
    **{name: program1.CASES[name] for name in ("race", "probabilistic")},
    "default_search": selecting(
        skfs.ProbabilisticWrapperSelector, Ridge(), X, VALUES, random_state=0
    ),
    **{name: lambda name=name: _model(name) for name in _MODELS},
    "new_prices": lambda: _repriced("fixed_order", with_rows=True),
    "new_prices_unmeasured": lambda: _repriced("network", with_rows=False),
    "new_prices_panels": lambda: _repriced("panels", with_rows=True),
    "episode": lambda: _waiting("look_ahead", as_state=False),
    "state": lambda: _waiting("look_ahead", as_state=True),
    "state_panels": lambda: _waiting("panels", as_state=True),
    "partial": lambda: _partial("look_ahead"),
    "partial_panels": lambda: _partial("panels"),
    "result": lambda: (_model("look_ahead")[0].acquire(GAPPY), GAPPY),
    "scorer": program1.CASES["scorer"],
}


def _later_answers(model, table):
    """Use what the first release did not have."""
    episode, hard = model.start(), model.acquire(table, budget=3, reward=np.inf)
    options = [dict(episode.options)]
    episode.tell(table.b.iloc[2], "b")  # which overrules the policy
    options.append(dict(episode.options))
    prices = {name: 1 + at for at, name in enumerate(model.costs)}
    repriced = model.with_costs(prices, table)
    return {
        "options": options,
        "overruled": fields_of(episode, ["proba", "cost", "requests", "stop_reason"]),
        "abstained": model.acquire(table).abstained,
        "hard_budget": program1.purchases_of(hard),
        "summary": model.summary(),
        "repriced": program1.purchases_of(repriced.acquire(table, mean_budget=4)),
    }


def answers(thing, table):
    """Use ``thing`` in every way that its kind offers, and give the plain results."""
    if isinstance(thing, Stored):
        model, text = thing
        return program1.answers(model.resume(json.loads(text)), table)
    found = program1.answers(thing, table)
    if len(getattr(thing, "order_", ())):
        return found | _later_answers(thing, table)
    return found | {"summary": thing.summary()} if hasattr(thing, "support_") else found
