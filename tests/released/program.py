"""A program written against the release: what it builds, and what it asks of that.

Under the released code, ``store`` writes each object with its answers.
It may use only what the release offered.
"""

import inspect
import pickle
from pathlib import Path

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
import skfs.plots

_rng = np.random.default_rng(0)
X = pd.DataFrame(_rng.normal(size=(240, 4)), columns=list("abcd"))
VALUES = (3 * X.b - 2 * X.d + _rng.normal(scale=0.1, size=len(X))).to_numpy()
LABELS = np.where(np.where(X.a > 0, X.b, X.d) > 0, "yes", "no")
MESSY = X.assign(a=np.where(X.a > 0, "up", "down"), c=X.c.where(X.c < 1))
COSTS = {"a": 1, "b": 2, "c": 1, "d": 2}
TREE = DecisionTreeClassifier(max_depth=3, random_state=0)


def _encoded(model):
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["a"]), remainder="passthrough"
    )
    return make_pipeline(encoder, model)


class ColumnsNamed:
    def __init__(self, *names):
        self.names = list(names)

    def __call__(self, table):
        return self.names


def _selector(kind, estimator, table, y, **settings):
    return lambda: (kind(estimator, **settings).fit(table, y), table)


def _buyer(estimator, table=X, y=LABELS, **settings):
    kind = (
        skfs.SequentialFeatureClassifier
        if y is LABELS
        else skfs.SequentialFeatureRegressor
    )
    settings = {"costs": COSTS, "max_iter": 2, "random_state": 0, **settings}
    return lambda: (kind(estimator, **settings).fit(table, y), table)


def _waiting_episode():
    model, table = _buyer(TREE, reward=np.inf, max_iter=1)()
    episode = model.start()
    episode.tell(table[episode.request].iloc[0])
    assert episode.request is not None
    return episode, table


def _failed_fetch():
    model, table = _buyer(TREE, reward=np.inf, max_iter=1)()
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
    model, table = _buyer(GaussianNB(), max_iter=0)()
    return model.acquire(table), table


_scaled_by_callable = make_pipeline(
    make_column_transformer((StandardScaler(), ColumnsNamed(*"abcd"))), Ridge()
)

# The same code gives the same answers to these in every release.
REPEATABLE = {
    "sequential": _selector(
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
    "narrowed": _selector(
        skfs.SequentialFeatureSelector,
        _scaled_by_callable,
        X,
        VALUES,
        n_features_to_select=2,
        cv=2,
        refit=True,
    ),
    "best_first": _selector(
        skfs.BestFirstSelector, _encoded(TREE), MESSY, LABELS, cv=3, refit=True
    ),
    "assessment": _assessment,
    "lwpr": lambda: (skfs.LWPRRegressor(max_iter=1, random_state=0).fit(X, VALUES), X),
}
CASES = {
    **REPEATABLE,
    "race": _selector(skfs.HoeffdingRaceSelector, TREE, X, LABELS, random_state=0),
    "probabilistic": _selector(
        skfs.ProbabilisticWrapperSelector,
        LinearRegression(),
        X.to_numpy(),
        VALUES,
        search=skfs.search.Beam(),
        max_repeats=2,
        random_state=0,
    ),
    "refit": _buyer(GaussianNB(), mean_budget=3),
    "augment": _buyer(
        _encoded(HistGradientBoostingClassifier(max_iter=8, learning_rate=0.4)),
        MESSY,
        missing="value",
        budget=4,
        class_weight={"yes": 2, "no": 1},
    ),
    "fill": _buyer(
        TREE,
        masking="fill",
        costs={"a": 1, "b": 2, "pair": 2},
        feature_groups={"pair": ["c", "d"]},
        shared_costs={"visit": (0.5, ["b", "c"])},
        fixed_features=["a"],
        q_estimator=DecisionTreeRegressor(max_depth=3),
    ),
    "paper": _buyer(
        FrozenEstimator(GaussianNB().fit(X, LABELS)),
        reward=10,
        observation="belief",
        stopping="oracle",
        q_estimator=skfs.LWPRRegressor(max_iter=1),
        max_iter=1,
    ),
    "regression_refit": _buyer(Ridge(), y=VALUES, mean_budget=3),
    "regression_augment": _buyer(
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


def _fields(source, names):
    return {name: getattr(source, name) for name in names if hasattr(source, name)}


def _purchases(result):
    return _fields(
        result, ["mask", "requested", "order", "cost", "prediction", "proba"]
    )


def _finish(episode, row):
    requests = []
    while episode.request is not None:
        requests.append(episode.request)
        episode.tell(row[["c", "d"] if episode.request == "pair" else episode.request])
    fields = _fields(episode, ["prediction", "proba", "cost", "order"])
    return {"requests": requests, **fields}


def _fetcher(table):
    def fetch(feature, rows):
        return table[["c", "d"] if feature == "pair" else [feature]].iloc[rows]

    return fetch


def _buyer_answers(model, table):
    y = LABELS if hasattr(model, "classes_") else VALUES
    curve = model.cost_curve(table, y, mean_budgets=[1, 3])
    oracle = model.stopping == "oracle"
    return {
        **_fields(model, ["classes_", "policy_", "order_", "masking_", "history_"]),
        "predict": model.predict(table),
        "score": model.score(table, y),
        "batch": _purchases(model.acquire(table, y if oracle else None)),
        "budget": _purchases(model.acquire(table, budget=3, mean_budget=np.inf)),
        "reward": _purchases(model.acquire(table, reward=20)),
        "lazy": _purchases(model.acquire_lazily(_fetcher(table), len(table))),
        "live": _finish(model.start(), table.iloc[1]),
        "curve": _fields(curve, ["mean_budget", "mean_cost", "score"]),
        "mean_cost": skfs.mean_cost_scorer(model, table),
        "has_tree": bool(skfs.export_policy(model, table)),
    }


def _selector_answers(selector, table):
    fitted = ["support_", "best_score_", "path_", "stop_reason_", "races_"]
    results = ["features", "cost", "mean_test_score", "split1_test_score"]
    return {
        **_fields(selector, fitted),
        "results": {name: selector.cv_results_[name] for name in results},
        "names": selector.get_feature_names_out(),
        "transform": selector.transform(table),
        "predict": selector.predict(table) if selector.refit else None,
    }


def answers(thing, table):
    """Use ``thing`` in every way that its kind offers, and give the plain results."""
    if isinstance(thing, dict):
        model, error = thing["model"], thing["error"]
        resumed = model.acquire_lazily(
            _fetcher(table), len(table), resume=error.partial
        )
        return {
            **_fields(error, ["feature", "rows"]),
            "partial": _purchases(error.partial),
            "resumed": _purchases(resumed),
        }
    if hasattr(thing, "acquire"):
        return _buyer_answers(thing, table)
    if hasattr(thing, "support_"):
        return _selector_answers(thing, table)
    if hasattr(thing, "tell"):
        return _finish(thing, table.iloc[0])
    if hasattr(thing, "requested"):
        return _purchases(thing)
    if hasattr(thing, "stability"):
        names = ["test_scores", "baseline_scores", "subsets", "frequencies"]
        return {**_fields(thing, names), "stability": thing.stability}
    if hasattr(thing, "partial_fit"):
        before = thing.predict(table, return_std=True)
        return [before, thing.partial_fit(table[:9], VALUES[:9]).predict(table)]
    nothing_bought, _ = _buyer(GaussianNB(), budget=0, max_iter=0)()
    return thing(nothing_bought, table, LABELS)


def signatures():
    """Give each public callable's parameters, as (name, kind, default)."""
    found = {}
    for module in (skfs, skfs.acquisition, skfs.datasets, skfs.plots, skfs.search):
        for name in module.__all__:
            thing = getattr(module, name)
            members = inspect.getmembers(thing) if isinstance(thing, type) else []
            own = [
                (f"{name}.{key}", member)
                for key, member in members
                if key[0] != "_"
                and str(getattr(member, "__module__", "")).startswith("skfs")
            ]
            for path, member in [(name, thing), *own]:
                if callable(member):
                    found[f"{module.__name__}.{path}"] = [
                        (one.name, int(one.kind), repr(one.default))
                        for one in inspect.signature(member).parameters.values()
                    ]
    return found


def store(folder):
    folder = Path(folder)
    assert Path(skfs.__file__).is_relative_to(folder), "This is not the released code."
    record = {"signatures": signatures(), "answers": {}, "memory": {}}
    for name, build in CASES.items():
        data = pickle.dumps(build())
        (folder / f"{name}.pickle").write_bytes(data)
        record["answers"][name] = answers(*pickle.loads(data))
    for name in REMEMBERED:
        selector = remembering(name, folder / "memory")
        record["memory"][name] = _selector_answers(selector, X)
    (folder / "record").write_bytes(pickle.dumps(record))
