"""Best-first search with naive Bayes, beside Weka's."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.naive_bayes import GaussianNB

from benchmarks._format import spread
from benchmarks._timing import timed
from skfs import BestFirstSelector, ProbabilisticWrapperSelector

TITLE = "Best-first search beside Weka"

SETS = ["pima", "ionosphere", "sonar", "spambase"]
MOST_ROWS = 1000  # for training; Weka takes minutes on more
# Where Debian's package puts them.
JARS = [Path("/usr/share/java", name) for name in ("weka.jar", "cup_runtime.jar")]


def java(*arguments):
    """Run a class of Weka's, and give its output and the CPU seconds of the process."""
    command = ["java", "-cp", os.pathsep.join(map(str, JARS)), *arguments]
    before = os.times()
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    after = os.times()
    return output, sum(after[2:4]) - sum(before[2:4])


def weka(X, y):
    header = [
        "@relation data",
        *(f"@attribute x{at} numeric" for at in range(X.shape[1])),
    ]
    header += ["@attribute y {" + ",".join(map(str, np.unique(y))) + "}", "@data"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.arff")
        rows = np.column_stack([X, y])
        np.savetxt(path, rows, "%.10g", ",", header="\n".join(header), comments="")
        output, seconds = java(
            "weka.attributeSelection.WrapperSubsetEval",
            *("-i", str(path), "-c", "last"),
            *("-s", "weka.attributeSelection.BestFirst -D 1 -N 5"),
            *("-B", "weka.classifiers.bayes.NaiveBayes", "-F", "5"),
        )
    selected = re.search(r"Selected attributes: ([\d,]+)", output)[1]
    n_subsets = int(re.search(r"subsets evaluated: (\d+)", output)[1])
    return [int(number) - 1 for number in selected.split(",")], n_subsets, seconds


def ours(kind, **options):
    def select(X, y):
        cv = StratifiedKFold(5, shuffle=True, random_state=0)
        selector, seconds = timed(kind(GaussianNB(), cv=cv, **options).fit, X, y)
        n_subsets = len(selector.cv_results_["features"])
        return selector.get_support(indices=True), n_subsets, seconds

    return select


def run(report):
    methods = {
        "`BestFirstSelector`": ours(BestFirstSelector),
        "`ProbabilisticWrapperSelector`": ours(
            ProbabilisticWrapperSelector, search="best_first", random_state=0
        ),
    }
    wine = load_wine(return_X_y=True)
    for select in methods.values():
        select(*wine)  # compiles the kernels
    sets = [("wine", *wine)] if report.quick else report.load_each(SETS)
    n_splits = 1 if report.quick else 3
    report.text(
        f"""
        Gaussian naive Bayes, forward from the empty set, with five folds and the
        default patience, on {n_splits} splits with a third held out and at most
        {MOST_ROWS:,} training rows. Every subset is tested with
        scikit-learn's `GaussianNB`. The times for skfs leave out imports and compiling.
        """
    )
    if shutil.which("java") and all(jar.exists() for jar in JARS):
        methods["Weka"] = weka
        version, start_up = java("weka.core.Version")
        report.text(
            f"""
            Weka {version.split()[0]} runs `WrapperSubsetEval` with
            `BestFirst -D 1 -N 5`. Its times are for all of Java's threads, and
            include starting Java ({start_up:.1f} s) and reading the data. The
            work is not the same: Weka only adds features, counts smaller gains, repeats
            its cross-validation up to five times, and rounds values in its naive Bayes,
            so the test with `GaussianNB` favours skfs.
            """
        )
    else:
        report.text("Left out: Weka is not installed.")
    report.table(
        {"Data": name, "Method": method, **measure(select, X, y, n_splits)}
        for name, X, y in sets
        for method, select in methods.items()
    )


def measure(select, X, y, n_splits):
    X, y = np.asarray(X, dtype=float), pd.factorize(y)[0]
    records = []
    for seed in range(n_splits):
        train, test = train_test_split(
            range(len(y)), test_size=1 / 3, random_state=seed
        )
        train = train[:MOST_ROWS]
        columns, n_subsets, seconds = select(X[train], y[train])
        model = GaussianNB().fit(X[train][:, columns], y[train])
        accuracy = 100 * model.score(X[test][:, columns], y[test])
        records.append((seconds, n_subsets, len(columns), accuracy))
    seconds, n_subsets, sizes, accuracies = np.transpose(records)
    return {
        "CPU seconds": spread(seconds, digits=2),
        "Subsets scored": f"{n_subsets.mean():,.0f}",
        "Features": spread(sizes),
        "Accuracy, %": spread(accuracies),
    }
