"""The 2011 paper's LSTM: an example of a classifier with memory."""

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin

N_CELLS = 50
BATCH_SIZE = 200
PATTERN_STRENGTH = 0.5


class PatchLSTM(ClassifierMixin, BaseEstimator):
    """Reads an image one patch at a time, in any order.

    Parameters
    ----------
    patches : list of list of int
        Each patch's columns, as for ``feature_groups``. All are of one size.
    located : bool
        Whether a fixed pattern for the patch's place is added to its pixels, which
        takes no further inputs. The paper speaks only of pixels.
    """

    def __init__(self, patches, *, located=False, epochs=15, random_state=0):
        self.patches = patches
        self.located = located
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, X, y):
        """Learn to name the class after every patch, on fresh random orders."""
        self.classes_, codes = np.unique(y, return_inverse=True)
        n_patches, size = np.shape(self.patches)
        torch.manual_seed(self.random_state)
        signs = np.random.default_rng(self.random_state).choice(
            [-1, 1], (n_patches, size)
        )
        self.patterns_ = PATTERN_STRENGTH * self.located * signs.astype(np.float32)
        self.lstm_ = torch.nn.LSTM(size, N_CELLS, batch_first=True)
        self.readout_ = torch.nn.Linear(N_CELLS, len(self.classes_))
        weights = [*self.lstm_.parameters(), *self.readout_.parameters()]
        optimizer = torch.optim.Adam(weights, lr=0.01)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.05, self.epochs)
        for _ in range(self.epochs):
            for batch in torch.randperm(len(X)).split(BATCH_SIZE):
                rows = batch.numpy()
                order = torch.rand(len(rows), n_patches).argsort(dim=1).numpy()
                logits = self._logits(X[rows], order).flatten(end_dim=1)
                labels = torch.as_tensor(codes[rows].repeat(n_patches))
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(logits, labels).backward()
                optimizer.step()
            schedule.step()
        return self

    def predict_proba_sequence(self, X, order):
        """Give the belief after each row's patches in ``order``, which -1 pads."""
        last = (order >= 0).sum(axis=1) - 1
        with torch.no_grad():
            # Padding is read too, but only after the step whose output is taken.
            logits = self._logits(X, order)[np.arange(len(X)), last]
            return logits.softmax(dim=1).numpy()

    def predict_proba(self, X):
        """Give the belief after all patches, in reading order."""
        order = np.tile(np.arange(len(self.patches)), (len(X), 1))
        return self.predict_proba_sequence(X, order)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _logits(self, X, order):
        steps = X[np.arange(len(X))[:, None, None], np.asarray(self.patches)[order]]
        steps = steps + self.patterns_[order]
        return self.readout_(self.lstm_(torch.as_tensor(steps, dtype=torch.float32))[0])
