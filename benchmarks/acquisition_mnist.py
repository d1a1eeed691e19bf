"""Buying patches of MNIST digits, with no labels at prediction."""

from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

from benchmarks import _acquisition as common
from skfs.datasets import image_patches

TITLE = "Buying features: MNIST patches"


def run(report):
    if report.quick:
        X, y = load_digits(return_X_y=True)
        data, side, layers = common.split(X[:600] / 16, y[:600], 0), 8, (32,)
    else:
        data = [*report.load("mnist-train"), *report.load("mnist-test")]
        data[0], data[2] = data[0].astype("float32"), data[2].astype("float32")
        side, layers = 28, (384, 192)
    patches = image_patches((side, side), side // 4)
    groups = {f"patch {at}": patch for at, patch in enumerate(patches)}
    pricing = {"feature_groups": groups, "costs": dict.fromkeys(groups, 1)}
    network = MLPClassifier(
        layers, max_iter=40, batch_size=400, learning_rate_init=0.0015
    )
    trial = common.Trial(network, *data, 0, pricing)
    report.text(
        "Test accuracy in percent, with 16 patches at a cost of 1 each and a network "
        f"with hidden layers of {layers}. One seed, since a fit is long. No label is "
        "read at prediction. The 2011 paper reports a mean of 3.06 patches with the "
        f"label in hand. The fit took {trial.seconds:.0f} CPU seconds."
    )
    points = {limit: trial.ours(mean_budget=limit) for limit in (2, 2.5, 3, 4)}
    report.table(
        {"`mean_budget`": limit, "Cost": f"{cost:.2f}", "Score": f"{score.mean():.2f}"}
        for limit, (cost, score) in points.items()
    )
