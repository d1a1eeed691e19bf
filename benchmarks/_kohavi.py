"""The tree that stands in for C4.5, and the encoding that it needs."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier


def c45_stand_in():
    """C4.5 also splits on information, and wants two rows a leaf; but it prunes."""
    return DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=2, random_state=0
    )


def encode(X, train):
    """Give a numeric array and each feature's columns, learning from ``train`` alone.

    Text is one-hot encoded, and a missing number becomes the median.
    """
    blocks = []
    for _, column in X.items():
        known = column.iloc[train].dropna()
        if known.empty:
            blocks.append(np.zeros((len(X), 1)))
        elif pd.api.types.is_numeric_dtype(column):
            blocks.append(column.fillna(known.median()).to_numpy()[:, None])
        else:
            levels = sorted(set(known))
            blocks.append(np.column_stack([column.isin([one]) for one in levels]))
    ends = np.cumsum([block.shape[1] for block in blocks])
    groups = {
        str(name): list(range(end - block.shape[1], end))
        for name, block, end in zip(X.columns, blocks, ends, strict=True)
    }
    return np.hstack(blocks).astype(np.float32), groups


def held_out_accuracy(X, y, train, test, support=slice(None)):
    """Give the tree's accuracy on the test rows, in percent."""
    X = X[:, support]
    return 100 * c45_stand_in().fit(X[train], y[train]).score(X[test], y[test])
