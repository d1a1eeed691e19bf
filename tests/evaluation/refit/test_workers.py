"""Parallel refits, on processes and on a real local Dask cluster."""

import os
import pickle
import threading

import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import effective_n_jobs, parallel_config
from sklearn.linear_model import Lasso

from skfs import SequentialFeatureSelector
from skfs.evaluation.refit import _workers
from tests.selectors.common import Spy, chosen, planted


def test_candidates_run_side_by_side(monkeypatch):
    meeting = threading.Barrier(4, timeout=30)  # more than the two folds can fill
    monkeypatch.setattr(Spy, "watch", lambda *_: meeting.wait())
    selector = SequentialFeatureSelector(Spy(), n_features_to_select=1, cv=2, n_jobs=4)
    with parallel_config("threading"):
        selector.fit(*planted(n_columns=4))
    assert chosen(selector) == ["x0"] and not meeting.broken


def test_no_task_carries_the_data(monkeypatch):
    X, y = planted(5000, 4)
    sizes, delayed = [], _workers.delayed

    def measuring(function):
        def call(*arguments):
            sizes.append(len(pickle.dumps(arguments)))
            return delayed(function)(*arguments)

        return call

    monkeypatch.setattr(_workers, "delayed", measuring)
    selector = SequentialFeatureSelector(
        Lasso(), n_features_to_select=1, n_jobs=2, scoring=lambda *_: os.getpid()
    )
    assert os.getpid() not in selector.fit(X, y).cv_results_["split0_test_score"]
    assert len(sizes) == 20 and max(sizes) < 1000


@pytest.mark.parametrize("way", ["variable", "config"])
def test_the_data_goes_to_joblibs_temp_folder(way, tmp_path, monkeypatch):
    folder = tmp_path / "roomy"
    monkeypatch.setenv(
        "JOBLIB_TEMP_FOLDER", str(folder if way == "variable" else tmp_path)
    )
    selector = SequentialFeatureSelector(
        Lasso(), n_jobs=2, cv=2, scoring=lambda *_: len(list(folder.glob("skfs-*/*")))
    )
    with parallel_config(**({"temp_folder": str(folder)} if way == "config" else {})):
        assert selector.fit(*planted(n_columns=2)).best_score_ == 1
    assert not list(folder.glob("skfs-*"))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def traced_lasso(folder, die_at_size=None):
    class Marker:
        """Leaves a file each time that it arrives in a process."""

        def __reduce__(self):
            return arrive, ()

    def arrive():
        with open(folder / "arrivals", "a") as file:
            print(os.getpid(), file=file)

    class Traced(Lasso):
        def fit(self, X, y):
            if X.shape[1] == die_at_size and not (folder / "died").exists():
                (folder / "died").touch()
                os._exit(1)
            return super().fit(X, y)

    def scorer(model, X, y, marker=Marker()):  # noqa: B008
        return model.score(X, y)

    return {"estimator": Traced(0.1), "scoring": scorer}


def test_an_estimators_own_jobs_stay_on_its_worker(client):
    selector = SequentialFeatureSelector(
        Lasso(), n_features_to_select=1, scoring=lambda *_: effective_n_jobs(None)
    )
    with parallel_config("dask"):
        selector.fit(*planted(n_columns=4))
    assert set(selector.cv_results_["mean_test_score"]) == {1}


# Last, so that no test waits for the worker that restarts.
@pytest.mark.parametrize("die_at_size", [None, 2])
def test_dask_gives_the_same_result(client, tmp_path, die_at_size):
    X, y = planted()
    alone = SequentialFeatureSelector(
        Lasso(0.1), n_features_to_select=3, engine="refit"
    ).fit(X, y)
    selector = SequentialFeatureSelector(
        n_features_to_select=3, n_jobs=-1, **traced_lasso(tmp_path, die_at_size)
    )
    workers = set(client.run(os.getpid).values())
    with parallel_config("dask"):
        selector.fit(X, y)
    np.testing.assert_array_equal(
        selector.cv_results_["mean_test_score"], alone.cv_results_["mean_test_score"]
    )
    assert (tmp_path / "died").exists() == (die_at_size is not None)
    arrivals = [int(pid) for pid in (tmp_path / "arrivals").read_text().split()]
    assert all(arrivals.count(pid) == 1 for pid in workers)
