"""The 2011 paper's MNIST experiment with a classifier that has memory."""

from benchmarks._paper import (
    compare_on_images,
    learning_curves,
    load_images,
    outcome_cells,
)

TITLE = "The 2011 paper: MNIST, LSTM"

NETWORKS = {"The paper's LSTM": False, "LSTM told each patch's place": True}
PUBLISHED = {
    ("The paper's LSTM", "random"): "4.91",
    ("The paper's LSTM", "learned"): "1.99; 1.71% never right",
}


def run(report):
    report.require("torch")
    from benchmarks._lstm import PatchLSTM

    images = load_images(report)
    n_repeats, rounds, epochs = (1, 2, 10) if report.quick else (3, 8, 15)
    report.text(f"""
        The method of the 2011 paper, around its LSTM (49-50-10), trained once,
        for {epochs} epochs, on uniformly random orders. The first network gets a
        patch's pixels and must guess where they come from, which is how we read the
        paper. The second is our change: a fixed random pattern for each place is added
        to the pixels. Policies learn for
        {rounds} rounds on training images; the table is of the {len(images.y_test):,}
        test images, over {n_repeats} repeats (the paper has 25). **Episodes stop at the
        first right answer, which takes the label.**
    """)
    rows, curves = [], {}
    for name, located in NETWORKS.items():
        lstm = PatchLSTM(images.patches, located=located, epochs=epochs)
        lstm.fit(images.X, images.y)
        at_random, learned, curves[name] = compare_on_images(
            lstm, images, fill="zero", seeds=range(n_repeats), max_iter=rounds
        )
        rows += [
            {"Classifier": name, "Order": order}
            | outcome_cells(outcomes)
            | {"Quoted from the paper": PUBLISHED.get((name, order), "")}
            for order, outcomes in [("random", at_random), ("learned", learned)]
        ]
    report.table(rows)
    report.figure(
        learning_curves(curves),
        "curves",
        "Exploring episodes on training images: repeats in grey, their mean in black",
    )
