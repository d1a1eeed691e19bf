"""One worker against two, with joblib's processes and with Dask."""

import time

import numpy as np
from joblib import parallel_config
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from benchmarks._format import spread
from skfs import SequentialFeatureSelector

TITLE = "Two workers"


def run(report):
    report.require("distributed")
    from distributed import Client, LocalCluster

    n_rows, n_columns, n_trees, repeats = (
        (100, 4, 2, 1) if report.quick else (1000, 12, 20, 3)
    )
    X, y = make_classification(n_rows, n_columns, random_state=0)
    forest = RandomForestClassifier(n_trees, random_state=0)
    report.text(
        f"`SequentialFeatureSelector` takes 2 of {n_columns} columns for a forest of "
        f"{n_trees} trees on {n_rows:,} rows, {repeats} times. Times are wall seconds "
        "for the whole fit, with the workers already started. Given a cluster with a "
        "single core, joblib runs the fits in the calling process."
    )

    def measure(n_jobs):
        selector = SequentialFeatureSelector(
            forest, n_features_to_select=2, n_jobs=n_jobs
        )
        selector.fit(X[:30, :3], y[:30])  # workers import what they need
        seconds = []
        for _ in range(repeats):
            started = time.perf_counter()
            selector.fit(X, y)
            seconds.append(time.perf_counter() - started)
        return np.array(seconds), selector.support_

    def on_dask(n_workers):
        with (
            LocalCluster(
                n_workers=n_workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
            ) as cluster,
            Client(cluster),
            parallel_config("dask"),
        ):
            return measure(-1)

    with threadpool_limits(1):
        pairs = {"`n_jobs`": (measure(1), measure(2)), "Dask": (on_dask(1), on_dask(2))}
    report.table(
        [
            {
                "Backend": name,
                "One worker, s": spread(one, digits=1),
                "Two workers, s": spread(two, digits=1),
                "Times sooner": spread(one / two, digits=2),
                "Same subset": "yes" if (first == second).all() else "no",
            }
            for name, ((one, first), (two, second)) in pairs.items()
        ]
    )
