"""What people use to select for boosted trees, if not skfs."""

import numpy as np
from sklearn.base import clone
from sklearn.feature_selection import RFE, SequentialFeatureSelector
from sklearn.model_selection import cross_val_score


def rfe(model, X, y, size):
    selector = RFE(model, n_features_to_select=size, step=0.1)
    return selector.fit(X, y).get_support(indices=True)


def ranking(model, X, y):
    return np.argsort(-clone(model).fit(X, y).feature_importances_, kind="stable")


def forward(model, X, y, size, scoring):
    selector = SequentialFeatureSelector(
        model, n_features_to_select=size, scoring=scoring
    )
    return selector.fit(X, y).get_support(indices=True)


def validate(model, X, y, scoring):
    return cross_val_score(model, X, y, scoring=scoring)


def per_price(model, X, y, prices, budget):
    """Drop the least important per price: a fifth at a time, the last ten singly."""
    kept = np.arange(X.shape[1])
    while prices[kept].sum() > budget:
        worth = clone(model).fit(X[:, kept], y).feature_importances_ / prices[kept]
        n_dropped = len(kept) // 5 if len(kept) > 10 else 1
        kept = np.sort(kept[np.argsort(worth, kind="stable")[n_dropped:]])
    return kept
