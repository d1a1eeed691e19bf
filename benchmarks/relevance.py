"""False discoveries and power of ``relevance``, beside Boruta and IPSS."""

import os
import warnings
from itertools import product

import joblib
import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import zscore
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks._timing import timed
from skfs import relevance

TITLE = "Relevance and false discoveries"

LONG = ["credit", "churn", "bank", "spambase", "doctor-visits", "deliveries"]
WIDE = ["speech", "surgery-proteins", "gasoline"]
MODELS, DELTAS = ("linear", "boosted"), (0.05, 0.2)
N_ROWS, N_COLUMNS, N_PLANTED = 1000, 750, 8
# The rivals are slow. Name a folder in this variable to keep their results and times.
cached = joblib.Memory(os.environ.get("SKFS_BENCH_CACHE"), verbose=0).cache


def model_for(kind, y, n_trees=100):
    classes = y.dtype.kind != "f"
    if kind == "boosted":
        from lightgbm import LGBMClassifier, LGBMRegressor

        return (LGBMClassifier if classes else LGBMRegressor)(
            n_estimators=n_trees, max_depth=5, n_jobs=1, verbose=-1, random_state=0
        )
    encoder = make_column_transformer(
        (
            OneHotEncoder(handle_unknown="ignore"),
            make_column_selector(dtype_include="category"),
        ),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    return make_pipeline(encoder, LogisticRegression() if classes else Ridge())


def sample(X, y, rng):
    rows = rng.permutation(len(X))[:N_ROWS]
    X = X.iloc[rows, rng.permutation(X.shape[1])[:N_COLUMNS]].reset_index(drop=True)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    y = np.asarray(y)[rows]
    codes, levels = pd.factorize(y)
    X.columns = [f"x{at}" for at in range(X.shape[1])]
    return X.loc[:, X.nunique() > 1], codes if len(levels) == 2 else y.astype(float)


def shuffled(X, rng):
    return X.iloc[rng.permutation(len(X))].reset_index(drop=True)


def as_numbers(X):
    """For the rivals, which take no text or gaps."""
    X = X.apply(lambda one: one.cat.codes if one.dtype == "category" else one)
    return X.astype(float).fillna(X.median()).to_numpy()


def beside_a_copy(X, y, kind, rng):
    """Each design gives a table, a target, and how many first columns are real."""
    return X.join(shuffled(X, rng).add_prefix("copy_")), y, X.shape[1]


def planted(X, y, kind, rng):
    real = X.iloc[:, :N_PLANTED]
    parts = zscore(as_numbers(real)).clip(-3, 3).T
    if kind == "boosted":
        parts[1], parts[3] = np.abs(parts[1]), np.sin(2 * parts[3])
        parts[4] = parts[5] = parts[4] * parts[5]
    signal = zscore(
        np.linspace(1, 0.3, N_PLANTED) @ np.nan_to_num(zscore(parts, axis=1))
    )
    target = signal + rng.normal(size=len(X)) * (1 if len(X) == N_ROWS else 0.5)
    target = target if y.dtype.kind == "f" else (target > 0).astype(int)
    return real.join(shuffled(X.iloc[:, N_PLANTED:], rng)), target, N_PLANTED


@cached
def boruta(X, y):
    from boruta import BorutaPy

    model = model_for("boosted", y).set_params(importance_type="gain")
    selector = BorutaPy(model, n_estimators=100, random_state=0)
    fitted, seconds = timed(selector.fit, as_numbers(X), y)
    return np.where(fitted.support_, 0.0, 1.0), seconds


@cached
def stability_paths(X, y, kind):
    from ipss import ipss

    np.random.seed(0)
    found, seconds = timed(ipss, as_numbers(X), y, "gb" if kind == "boosted" else "l1")
    return np.array([found["q_values"][at] for at in range(X.shape[1])]), seconds


def ours(X, y, kind, seed=0, n_trees=100, **params):
    model = model_for(kind, y, n_trees)
    found, seconds = timed(lambda: relevance(model, X, y, random_state=seed, **params))
    return found.summary(), seconds


def counts(q_values, n_real, delta):
    called = q_values <= delta
    return called[:n_real].sum(), called[n_real:].sum()


def false_shares(runs):
    """Give the mean share of false discoveries, and its standard error, by delta."""
    cells = {}
    for delta in DELTAS:
        true, false = np.transpose([counts(*run, delta) for run in runs])
        shares = false / np.maximum(true + false, 1)
        error = shares.std(ddof=1) / np.sqrt(len(shares))
        cells[f"False share at {delta}"] = f"{shares.mean():.3f} ± {error:.3f}"
    return cells


def compare(report, sets, n_draws, rival):
    rows, runs = [], {}
    designs = {"beside a copy": beside_a_copy, "planted": planted}
    for (name, *data), design, kind in product(sets, designs, MODELS):
        for draw in range(n_draws):
            rng = np.random.default_rng(draw)
            X, y, n_real = designs[design](*sample(*data, rng), kind, rng)
            table, seconds = ours(X, y, kind)
            runs.setdefault((design, kind), []).append((table["q_value"], n_real))
            if draw:
                continue
            same = table["verdict"] == ours(X, y, kind, seed=1)[0]["verdict"]
            row = {"Data": name, "Design": design, "Model": kind, "Real": n_real}
            theirs, their_seconds = rival(X, y, kind) or (None, None)
            for who, q_values in (("skfs", table["q_value"]), ("Rival", theirs)):
                for delta in DELTAS:
                    found = q_values is not None and counts(q_values, n_real, delta)
                    row[f"{who} at {delta}"] = "{} + {}".format(*found) if found else ""
            row["Seconds"] = f"{seconds:.1f}"
            row["Rival's seconds"] = f"{their_seconds:.1f}" if their_seconds else ""
            rows.append({**row, "Same verdict": f"{same.mean():.1%}"})
    report.table(rows)
    report.table(
        {"Design": design, "Model": kind, "Runs": len(own), **false_shares(own)}
        for (design, kind), own in runs.items()
    )


def no_signal(rng, sets):
    """Each trap gives a table, a target, the number of real columns and arguments."""
    X, y = sample(*sets[rng.integers(len(sets))][1:], rng)
    return X[:400], rng.permutation(y)[:400], 0, {}


def many_levels(rng, sets):
    sizes = (150, 3, 10, 30, 100, 150, 200, 1000)
    X = pd.DataFrame(
        {f"x{at}": rng.integers(k, size=500) for at, k in enumerate(sizes)}
    )
    y = rng.normal(size=150)[X["x0"]] + rng.normal(size=500) > 1
    return X.astype("category"), y.astype(int), 1, {}


def rare_values(rng, sets):
    X = rng.random((800, 60)) < rng.uniform(0.003, 0.1, 60)
    y = rng.random(800) < 0.04
    return pd.DataFrame(X * 1.0).add_prefix("x"), y.astype(int), 0, {}


def groups_of_rows(rng, sets):
    groups = np.repeat(np.arange(50), rng.integers(1, 15, size=50))
    shared = np.linspace(0, 1, 20)
    X = rng.normal(size=(50, 20))[groups] * shared
    X += rng.normal(size=X.shape) * (1 - shared)
    y = X[:, 0] / 2 + rng.normal(size=50)[groups] + rng.normal(size=len(X)) / 2
    return pd.DataFrame(X).add_prefix("x"), y, 1, {"groups": groups}


def time_order(rng, sets):
    memory = rng.choice([0.8, 0.95, 1.0])
    series = lfilter([1], [1, -memory], rng.normal(size=(400, 21)), axis=0)
    X, y = pd.DataFrame(series[:, 1:]).add_prefix("x"), series[:, 0] + series[:, 1] / 2
    return X, y, 1, {"cv": TimeSeriesSplit()}


def traps(report, sets, n_draws):
    rows = []
    every = (no_signal, many_levels, rare_values, groups_of_rows, time_order)
    for trap, kind in product(every, MODELS):
        runs = []
        for draw in range(n_draws):
            X, y, n_real, params = trap(np.random.default_rng(draw), sets)
            runs.append((ours(X, y, kind, draw, 20, **params)[0]["q_value"], n_real))
        power = np.mean([counts(*run, DELTAS[0])[0] for run in runs])
        rows.append(
            {
                "Case": trap.__name__.replace("_", " "),
                "Model": kind,
                **false_shares(runs),
                f"Real one found at {DELTAS[0]}": f"{power:.0%}" if n_real else "",
            }
        )
    report.table(rows)


def at_scale(report, n_rows, n_columns):
    rng, rows = np.random.default_rng(0), []
    X = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    y = X.to_numpy()[:, :20].sum(axis=1) + 2 * rng.normal(size=n_rows)
    for kind in MODELS:
        table, seconds = ours(X, y, kind)
        found = "{} + {}".format(*counts(table["q_value"], 20, DELTAS[0]))
        rows.append({"Model": kind, "Found": found, "Seconds": f"{seconds:.1f}"})
    report.table(rows)


def run(report):
    report.require("lightgbm")
    warnings.simplefilter("ignore")
    if report.quick:
        long = [("diabetes", *load_diabetes(return_X_y=True, as_frame=True))]
        X, y = load_breast_cancer(return_X_y=True, as_frame=True)
        wide, sizes = [("cancer", X[:50], y[:50])], (2, 2, 2, 60, 60)
        rivals = [lambda *_: None] * 2
    else:
        report.require("Boruta", "ipss")
        long, wide = list(report.load_each(LONG)), list(report.load_each(WIDE))
        sizes = (2, 2, 40, 500, 5000)
        rivals = [
            lambda X, y, kind: kind == "boosted" and boruta(X, y),
            stability_paths,
        ]
    ours(*sample(*long[0][1:], np.random.default_rng(0)), "boosted")  # to compile
    report.text(
        f"""
        Each draw takes up to {N_ROWS:,} rows and {N_COLUMNS} columns of a real table.
        *Beside a copy*, the table is joined by a copy of itself with the rows shuffled,
        and all its own columns count as real. *Planted*, the target is made from
        {N_PLANTED} of its columns, and the rows of the others are shuffled together.
        For the boosted model two of the effects are curves and one is a product. The
        linear model is ridge or logistic regression behind an encoder, and the boosted
        one is LightGBM with 100 trees of depth 5.

        A cell such as "12 + 1" gives the true and the false discoveries on the first
        draw, which is the only one that the rivals get. They get categories as codes
        and gaps as medians. "Same verdict" compares two seeds. The false shares are
        means over all tables and draws, ± their standard error. Times are CPU seconds
        on one thread, after compilation.

        ### Long tables, against Boruta

        {sizes[0]} draws. Boruta has its default settings and the same LightGBM, with
        importance by gain. It has no rate to set, and needs a tree model.
        """
    )
    compare(report, long, sizes[0], rivals[0])
    report.text(
        f"""
        ### Wide tables, against IPSS

        {sizes[1]} draws. IPSS has its defaults, with the lasso or its own boosting.
        """
    )
    compare(report, wide, sizes[1], rivals[1])
    report.text(
        f"""
        ### Where false discoveries come easily

        {sizes[2]} draws of each case, with 20 trees. *No signal* is 400 rows of a long
        table with its target shuffled. *Many levels* has categories of 3 to 1,000
        levels on 500 rows. *Rare values* has 60 sparse flags and 4% positives. *Groups
        of rows* has 50 groups of 1 to 14 rows, which share part of each column and of
        the target. *Time order* has autoregressions of 0.8 or 0.95, or random walks.
        """
    )
    traps(report, long, sizes[2])
    report.text(
        f"""
        ### {sizes[3]} rows and {sizes[4]:,} columns

        The columns are normal, and 20 of them have a linear effect.
        """
    )
    at_scale(report, *sizes[3:])
