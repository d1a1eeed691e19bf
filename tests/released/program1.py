"""A program for the first release: what it builds, and what it asks of that.

It may use only what that release offered.
"""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import skfs

_rng = np.random.default_rng(0)
X = pd.DataFrame(_rng.normal(size=(240, 4)), columns=list("abcd"))
VALUES = (3 * X.b - 2 * X.d + _rng.normal(scale=0.1, size=len(X))).to_numpy()
LABELS = np.where(np.where(X.a > 0, X.b, X.d) > 0, "yes", "no")
MESSY = X.assign(a=np.where(X.a > 0, "up", "down"), c=X.c.where(X.c < 1))
COSTS = {"a": 1, "b": 2, "c": 1, "d": 2}
TREE = DecisionTreeClassifier(max_depth=3, random_state=0)


def one_hot(model):
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["a"]), remainder="passthrough"
    )
    return make_pipeline(encoder, model)


class ColumnsNamed:
    def __init__(self, *names):
        self.names = list(names)

    def __call__(self, table):
        return self.names


def selecting(kind, estimator, table, y, **settings):
    return lambda: (kind(estimator, **settings).fit(table, y), table)


def buying(estimator, table=X, y=LABELS, **settings):
    kind = (
        skfs.SequentialFeatureClassifier
        if y is LABELS
        else skfs.SequentialFeatureRegressor
    )
    settings = {"costs": COSTS, "max_iter": 2, "random_state": 0, **settings}
    return lambda: (kind(estimator, **settings).fit(table, y), table)


def _waiting_episode():
    model, table = buying(TREE, reward=np.inf, max_iter=1)()
    episode = model.start()
    episode.tell(table[episode.request].iloc[0])
    assert episode.request is not None
    return episode, table


def _failed_fetch():
    model, table = buying(TREE, reward=np.inf, max_iter=1)()
    calls = []

    def fetch(feature, rows):
        calls.append(feature)
        if len(calls) > 1:
            raise TimeoutError("no answer")
        return table[feature].to_numpy()[rows]

    try:
        model.acquire_lazily(fetch, len(table))
    except skfs.FetchError as error:
        return {"model": model, "error": error}, table
    raise AssertionError("The second fetch was never made.")


def _assessment():
    selector = skfs.SequentialFeatureSelector(Ridge(), n_features_to_select=2)
    return skfs.assess(selector, X, VALUES, cv=3), X


def _result():
    model, table = buying(GaussianNB(), max_iter=0)()
    return model.acquire(table), table


_scaled_by_callable = make_pipeline(
    make_column_transformer((StandardScaler(), ColumnsNamed(*"abcd"))), Ridge()
)

# The same code gives the same answers to these in every release.
REPEATABLE = {
    "sequential": selecting(
        skfs.SequentialFeatureSelector,
        Ridge(),
        X,
        VALUES,
        n_features_to_select=(1, 3),
        costs=COSTS,
        shared_costs={"visit": (0.5, ["b", "d"])},
        feature_groups={"rest": ["a", "c"]},
        fixed_features=["b"],
        refit=True,
    ),
    "narrowed": selecting(
        skfs.SequentialFeatureSelector,
        _scaled_by_callable,
        X,
        VALUES,
        n_features_to_select=2,
        cv=2,
        refit=True,
    ),
    "best_first": selecting(
        skfs.BestFirstSelector, one_hot(TREE), MESSY, LABELS, cv=3, refit=True
    ),
    "assessment": _assessment,
    "lwpr": lambda: (skfs.LWPRRegressor(max_iter=1, random_state=0).fit(X, VALUES), X),
}
CASES = {
    **REPEATABLE,
    "race": selecting(skfs.HoeffdingRaceSelector, TREE, X, LABELS, random_state=0),
    "probabilistic": selecting(
        skfs.ProbabilisticWrapperSelector,
        LinearRegression(),
        X.to_numpy(),
        VALUES,
        search=skfs.search.Beam(),
        max_repeats=2,
        random_state=0,
    ),
    "refit": buying(GaussianNB(), mean_budget=3),
    "augment": buying(
        one_hot(HistGradientBoostingClassifier(max_iter=8, learning_rate=0.4)),
        MESSY,
        missing="value",
        budget=4,
        class_weight={"yes": 2, "no": 1},
    ),
    "fill": buying(
        TREE,
        masking="fill",
        costs={"a": 1, "b": 2, "pair": 2},
        feature_groups={"pair": ["c", "d"]},
        shared_costs={"visit": (0.5, ["b", "c"])},
        fixed_features=["a"],
        q_estimator=DecisionTreeRegressor(max_depth=3),
    ),
    "paper": buying(
        FrozenEstimator(GaussianNB().fit(X, LABELS)),
        reward=10,
        observation="belief",
        stopping="oracle",
        q_estimator=skfs.LWPRRegressor(max_iter=1),
        max_iter=1,
    ),
    "regression_refit": buying(Ridge(), y=VALUES, mean_budget=3),
    "regression_augment": buying(
        RandomForestRegressor(4, max_depth=4), y=VALUES, fill="mean", max_iter=1
    ),
    "episode": _waiting_episode,
    "partial": _failed_fetch,
    "result": _result,
    "scorer": lambda: (skfs.make_net_reward_scorer(30), X),
}

REMEMBERED = {
    "exact": Ridge(),
    "refit": DecisionTreeRegressor(max_depth=3, random_state=0),
    "pipeline": make_pipeline(
        StandardScaler(), RandomForestRegressor(2, random_state=0)
    ),
    "lwpr": skfs.LWPRRegressor(max_iter=1, random_state=0),
}


def remembering(name, folder):
    return skfs.SequentialFeatureSelector(
        REMEMBERED[name], n_features_to_select=2, cv=2, memory=folder
    ).fit(X[:60], VALUES[:60])


def fields_of(source, names):
    return {name: getattr(source, name) for name in names if hasattr(source, name)}


def purchases_of(result):
    return fields_of(
        result, ["mask", "requested", "order", "cost", "prediction", "proba"]
    )


def finish(episode, row):
    requests = []
    while episode.request is not None:
        requests.append(episode.request)
        episode.tell(row[["c", "d"] if episode.request == "pair" else episode.request])
    fields = fields_of(episode, ["prediction", "proba", "cost", "order"])
    return {"requests": requests, **fields}


def fetcher(table):
    def fetch(feature, rows):
        return table[["c", "d"] if feature == "pair" else [feature]].iloc[rows]

    return fetch


def buyer_answers(model, table):
    y = LABELS if hasattr(model, "classes_") else VALUES
    curve = model.cost_curve(table, y, mean_budgets=[1, 3])
    reward = np.inf if getattr(model, "error_costs", None) else 20
    oracle = model.stopping == "oracle"
    return {
        **fields_of(model, ["classes_", "policy_", "order_", "masking_", "history_"]),
        "predict": model.predict(table),
        "score": model.score(table, y),
        "batch": purchases_of(model.acquire(table, y if oracle else None)),
        "budget": purchases_of(model.acquire(table, budget=3, mean_budget=np.inf)),
        "reward": purchases_of(model.acquire(table, reward=reward)),
        "lazy": purchases_of(model.acquire_lazily(fetcher(table), len(table))),
        "live": finish(model.start(), table.iloc[1]),
        "curve": fields_of(curve, ["mean_budget", "mean_cost", "score"]),
        "mean_cost": skfs.mean_cost_scorer(model, table),
        "has_tree": bool(skfs.export_policy(model, table)),
    }


def selector_answers(selector, table):
    fitted = ["support_", "best_score_", "path_", "stop_reason_", "races_"]
    results = ["features", "cost", "mean_test_score", "split1_test_score"]
    return {
        **fields_of(selector, fitted),
        "results": {name: selector.cv_results_[name] for name in results},
        "names": selector.get_feature_names_out(),
        "transform": selector.transform(table),
        "predict": selector.predict(table) if selector.refit else None,
    }


def answers(thing, table):
    """Use ``thing`` in every way that its kind offers, and give the plain results."""
    if isinstance(thing, dict):
        model, error = thing["model"], thing["error"]
        resumed = model.acquire_lazily(fetcher(table), len(table), resume=error.partial)
        return {
            **fields_of(error, ["feature", "rows"]),
            "partial": purchases_of(error.partial),
            "resumed": purchases_of(resumed),
        }
    if hasattr(thing, "acquire"):
        return buyer_answers(thing, table)
    if hasattr(thing, "support_"):
        return selector_answers(thing, table)
    if hasattr(thing, "tell"):
        return finish(thing, table.iloc[0])
    if hasattr(thing, "requested"):
        return purchases_of(thing)
    if hasattr(thing, "stability"):
        names = ["test_scores", "baseline_scores", "subsets", "frequencies"]
        return {**fields_of(thing, names), "stability": thing.stability}
    if hasattr(thing, "partial_fit"):
        before = thing.predict(table, return_std=True)
        return [before, thing.partial_fit(table[:9], VALUES[:9]).predict(table)]
    nothing_bought, _ = buying(GaussianNB(), budget=0, max_iter=0)()
    return thing(nothing_bought, table, LABELS)
