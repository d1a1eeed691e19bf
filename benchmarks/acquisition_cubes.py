"""Buying features on two generated problems whose best policies are known."""

from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import _acquisition as common
from benchmarks._format import spread
from skfs.datasets import make_context_cube, make_cube

TITLE = "Buying features: cubes"

CONTEXT = {"feature_groups": {"context": range(5)}, "costs": [0.2] * 5 + [1] * 50}
PROBLEMS = [
    (
        make_cube,
        10_000,
        {},
        100,
        "**Cube**, sigma 0.1. From the true densities, the "
        "best fixed subset gives 72.3 and 89.7, and a one-step policy 83.3 and 95.3.",
    ),
    (
        make_context_cube,
        20_000,
        CONTEXT,
        25,
        "**Context cube**, where a group that says nothing about the class tells which "
        "block to read. From the true densities, a one-step "
        "policy gives 22.2 and 50.4, and the same after the context 45.1 and 66.9.",
    ),
]


def run(report):
    seeds = [0] if report.quick else range(2)
    common.warm_up()
    report.text(
        f"Accuracy in percent on fresh rows, over {len(seeds)} seeds, with a network "
        "of two layers of 64. "
        "The data are generated, and constants were tuned on other draws of them. "
        "Figures from the true densities are quoted from a separate calculation."
    )
    for generate, n_rows, pricing, epochs, about in PROBLEMS:
        n_rows, n_test = (200, 200) if report.quick else (n_rows, 10_000)
        network = MLPClassifier((64, 64), max_iter=epochs, learning_rate_init=0.003)
        estimator, trials = make_pipeline(StandardScaler(), network), []
        for seed in seeds:
            X, y = generate(n_rows + n_test, random_state=seed)
            data = X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]
            trials.append(common.Trial(estimator, *data, seed, pricing))
        seconds = spread([trial.seconds for trial in trials], digits=0)
        report.text(f"{about} A fit on {n_rows:,} rows took {seconds} CPU seconds.")
        report.table(
            {"Limit": f"`{limit}`"}
            | {
                str(size): spread([t.ours(**{limit: size})[1].mean() for t in trials])
                for size in (3, 5)
            }
            for limit in ("budget", "mean_budget")
        )
