"""The small neural network behind beliefs, Q-values and the learned stop."""

from ._network import Batch, Network, Trainer, batches, bounded_exp
