"""The 2011 paper's MNIST experiment with a feed-forward network."""

import warnings

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks._paper import (
    REWARD,
    compare_on_images,
    learning_curves,
    load_images,
    outcome_cells,
    play_policy,
)
from skfs import SequentialFeatureClassifier

TITLE = "The 2011 paper: MNIST, feed-forward network"


def masked_training(images, seed, width, rounds):
    """Let skfs train the network on partial images, with its default Q-function."""
    policy = SequentialFeatureClassifier(
        MLPClassifier((width,), max_iter=24),
        **images.pricing,
        reward=REWARD,
        stopping="oracle",
        max_iter=rounds,
        random_state=seed,
    )
    return play_policy(policy.fit(images.X, images.y), images.X_test, images.y_test)


def run(report):
    images = load_images(report)
    n_repeats, n_masked, rounds, width = (
        (1, 1, 2, 30) if report.quick else (5, 3, 8, 300)
    )
    network = MLPClassifier(
        (width,),
        activation="logistic",
        learning_rate_init=0.003,
        max_iter=15,
        random_state=0,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the epochs are fixed
        network.fit(images.X, images.y)
    error = 100 * (1 - network.score(images.X_test, images.y_test))
    report.text(f"""
        The method of the 2011 paper, around a network with {width} logistic
        hidden units, trained once on whole images (test error {error:.2f}%; the
        paper's, 1.18%). A patch costs 0.1, the reward is 1, and unseen pixels get their
        mean. Policies learn for {rounds} rounds on training images; the table is of the
        {len(images.y_test):,} test images, over {n_repeats} repeats (the paper has 25).
        The last row, over {n_masked} repeats, leaves the paper's method: skfs trains a
        ReLU network of that size on partial images, and its default Q-function sees
        the pixels too. **Episodes stop at the first right answer, which takes the
        label**, so these lengths are not what a deployed model would pay.
    """)
    at_random, learned, histories = compare_on_images(
        network, images, fill="mean", seeds=range(n_repeats), max_iter=rounds
    )
    masked = [masked_training(images, seed, width, rounds) for seed in range(n_masked)]
    report.table(
        {"Order": order, **outcome_cells(outcomes), "Quoted from the paper": published}
        for order, outcomes, published in [
            ("random", at_random, "7.65"),
            ("learned, with LWPR", learned, "3.06; 0.77% never right"),
            ("learned, with masked training", masked, ""),
        ]
    )
    report.figure(
        learning_curves({"Feed-forward network, LWPR": histories}),
        "curves",
        "Exploring episodes on training images: repeats in grey, their mean in black",
    )
