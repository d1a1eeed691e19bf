"""What buying adds to the base estimator's time, and how a fit grows with the rows."""

from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks import _acquisition as common
from benchmarks._timing import timed
from skfs.acquisition import SequentialFeatureClassifier

TITLE = "Buying features: time"


def run(report):
    common.warm_up()
    n_rows, n_new = (100, 500) if report.quick else (1000, 20_000)
    boosting = HistGradientBoostingClassifier(max_iter=10 if report.quick else 100)
    X, y = _problem(10 * n_rows + n_new, 20)
    report.text(
        f"Prediction, on {n_new:,} generated rows of 20 features with `budget=5`. A "
        "batch is timed per step that a row takes, against one `predict_proba` of the "
        "estimator fitted on whole rows."
    )
    report.table(
        [
            _prediction(estimator, X[:n_rows], y[:n_rows], X[-n_new:])
            for estimator in (boosting, LogisticRegression())
        ]
    )
    report.text("Fitting, on generated rows:")
    sizes = [
        (LogisticRegression(), n_rows, 20),
        (LogisticRegression(), 10 * n_rows, 20),
        (LogisticRegression(), n_rows, 500),
        (HistGradientBoostingClassifier(max_iter=120), 100 * n_rows, 20),
    ]
    report.table([_fit(*size) for size in sizes[: 1 if report.quick else None]])


def _problem(n_rows, n_columns):
    return make_classification(n_rows, n_columns, n_informative=8, random_state=0)


def _prediction(estimator, X, y, new):
    model = SequentialFeatureClassifier(estimator, budget=5, random_state=0).fit(X, y)
    plain = clone(estimator).fit(X, y)
    n_steps = model.acquire(new).cost.mean()
    batch = min(timed(model.predict, new)[1] for _ in range(2)) / n_steps
    base = min(timed(plain.predict_proba, new)[1] for _ in range(3))
    return {
        "Estimator": type(estimator).__name__,
        "Batch step, µs a row": f"{1e6 * batch / len(new):.1f}",
        "Times the estimator's": f"{batch / base:.1f}",
    }


def _fit(estimator, n_rows, n_columns):
    X, y = _problem(n_rows + 1000, n_columns)
    model = SequentialFeatureClassifier(estimator, budget=5, random_state=0)
    seconds = timed(model.fit, X[:n_rows], y[:n_rows])[1]
    return {
        "Estimator": type(estimator).__name__,
        "Rows": f"{n_rows:,}",
        "Features": n_columns,
        "CPU seconds": f"{seconds:.1f}",
        "Test accuracy": f"{100 * model.score(X[n_rows:], y[n_rows:]):.1f}",
    }
