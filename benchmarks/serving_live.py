"""What a live episode adds to the estimator's own time, and the size of its state."""

import json
import pickle

from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks._timing import timed
from skfs import SequentialFeatureClassifier

TITLE = "Buying features: live use"


def run(report):
    report.text(
        """CPU time for one row at a time, on generated rows of 20 features with
        `budget=5`. A step is one `tell`. It calls the estimator only if the strategy
        that serves needs its answer to plan or to stop."""
    )
    quick = {"max_iter": 0, "masking": "fill"} if report.quick else {}
    report.table(
        _live(
            SequentialFeatureClassifier(estimator, random_state=0, **quick),
            10 if report.quick else 150,
        )
        for estimator in (HistGradientBoostingClassifier(), LogisticRegression())
    )


def _live(model, n_rows):
    X, y = make_classification(6 * n_rows, 20, n_informative=8, random_state=0)
    X, new, y = X[n_rows:], X[:n_rows], y[n_rows:]
    model.set_params(budget=5).fit(X, y)
    plain = clone(model.estimator).fit(X, y)
    episodes = [model.start() for _ in new]

    def play():
        for episode, row in zip(episodes, new, strict=True):
            while episode.request is not None:
                episode.tell(row[episode.request])

    step = timed(play)[1] / sum(len(episode.order) for episode in episodes)
    proba = timed(lambda: [episode.proba for episode in episodes])[1]
    own = timed(lambda: [plain.predict_proba(row[None]) for row in new])[1]
    texts, saving = timed(lambda: [json.dumps(each.state()) for each in episodes])
    loading = timed(lambda: [model.resume(json.loads(text)) for text in texts])[1]
    return {
        "Estimator": type(plain).__name__,
        "Step, ms": f"{1e3 * step:.2f}",
        "Reading `proba`, ms": f"{1e3 * proba / n_rows:.2f}",
        "The plain estimator's call, ms": f"{1e3 * own / n_rows:.2f}",
        "`state` and `resume`, ms": f"{1e3 * (saving + loading) / n_rows:.2f}",
        "Largest state, bytes": max(map(len, texts)),
        "Pickled episode, bytes": f"{len(pickle.dumps(episodes[0])):,}",
    }
