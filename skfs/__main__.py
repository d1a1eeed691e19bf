"""A short tour of skfs on scikit-learn's bundled data: ``python -m skfs``."""

import time
from argparse import ArgumentParser
from typing import Any

import numpy as np
from sklearn import feature_selection
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from . import BestFirstSelector, SequentialFeatureClassifier, SequentialFeatureSelector
from ._jit import compiling
from ._precompile import precompile

_ROWS_SHOWN = 5


def main() -> None:
    """Select features, search further, then buy features row by row."""
    data = load_breast_cancer()
    split = train_test_split(
        data.data, data.target, stratify=data.target, random_state=0
    )
    X_train, X_test, y_train, _ = split
    print(
        f"Wisconsin breast cancer data: {X_train.shape[1]} features, {len(X_train)} "
        f"rows to train on and {len(X_test)} held out."
    )
    _compare_selectors(X_train, y_train, data.feature_names)
    with compiling(verbose=True):
        _search_best_first(split, data.feature_names)
        _buy_features(split, data.feature_names, data.target_names)


def _timed_fit(estimator: Any, X: np.ndarray, y: np.ndarray) -> float:
    started = time.perf_counter()
    estimator.fit(X, y)
    return time.perf_counter() - started


def _compare_selectors(X: np.ndarray, y: np.ndarray, names: np.ndarray) -> None:
    print("\n1. Forward selection of 5 features for linear discriminant analysis")
    model = LinearDiscriminantAnalysis()
    ours = SequentialFeatureSelector(model, n_features_to_select=5)
    theirs = feature_selection.SequentialFeatureSelector(model, n_features_to_select=5)

    def show(label: str, selector: Any) -> float:
        seconds = _timed_fit(selector, X, y)
        subset = ", ".join(names[selector.support_])
        print(f"   {label:<18}{seconds:6.3f} s   {subset}", flush=True)
        return seconds

    first, rival = show("skfs, first call", ours), show("scikit-learn", theirs)
    same = np.array_equal(ours.support_, theirs.support_)
    print("   A larger job would compile skfs's inner loops, unless they are on disk:")
    with compiling(at_once=True):
        show("skfs, preparing", ours)
        compiled = show("skfs, compiled", ours)
    print(
        f"   {'The same subset' if same else 'Another subset'}, {rival / first:.1f} "
        f"times sooner at first, and {rival / compiled:.0f} times sooner once compiled."
    )


def _search_best_first(split: list[np.ndarray], names: np.ndarray) -> None:
    X_train, X_test, y_train, y_test = split
    print("\n2. Best-first search, which adds and deletes, and chooses the size")
    model = LinearDiscriminantAnalysis()
    selector = BestFirstSelector(model, refit=True)
    seconds = _timed_fit(selector, X_train, y_train)
    print(
        f"   {len(selector.cv_results_['features'])} subsets scored in {seconds:.2f} s"
    )
    print(f"   Kept {', '.join(names[selector.support_])}")
    print(
        f"   Held-out accuracy {selector.score(X_test, y_test):.1%}; with all features "
        f"{model.fit(X_train, y_train).score(X_test, y_test):.1%}"
    )


def _buy_features(
    split: list[np.ndarray], names: np.ndarray, labels: np.ndarray
) -> None:
    X_train, X_test, y_train, y_test = split
    print(
        "\n3. Buying features row by row for logistic regression, at a cost of 1 each"
    )
    model = make_pipeline(StandardScaler(), LogisticRegression())
    classifier = SequentialFeatureClassifier(model, random_state=0)
    result = classifier.fit(X_train, y_train).acquire(X_test)
    print(
        f"   Held-out accuracy {np.mean(result.prediction == y_test):.1%} at a mean "
        f"cost of {result.cost.mean():.1f}; with all features "
        f"{model.fit(X_train, y_train).score(X_test, y_test):.1%} at {len(names)}"
    )
    _, one_row_per_cost = np.unique(result.cost, return_index=True)
    for row in one_row_per_cost[:_ROWS_SHOWN]:
        bought = " > ".join(names[column] for column in result.order[row])
        print(
            f"   Row {row}: {bought or 'nothing'}: {labels[result.prediction[row]]} "
            f"(truly {labels[y_test[row]]})"
        )


if __name__ == "__main__":
    parser = ArgumentParser("python -m skfs", description="Take a short tour of skfs.")
    parser.add_argument(
        "--compile", action="store_true", help="compile all inner loops instead"
    )
    (precompile if parser.parse_args().compile else main)()
