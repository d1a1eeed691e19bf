"""The task, which alone knows loss, decision and uncertainty.

A *belief* is a row of class probabilities, or of standardised predictions. A *truth*
is the belief of a perfect model, or a mixture of that with a later belief.

Each task has two measures of a belief. ``loss`` is smooth, is 1 on average when
nothing is known, and teaches the policy what to buy. ``merit`` is what the user is
paid for: a right answer, less money lost to errors, or less squared error.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from ...storage import record

# Probabilities are kept this far from zero before a logarithm is taken.
TINY = 1e-6


@record("acquisition.Classification")
@dataclass(frozen=True, eq=False)
class Classification:
    """Beliefs over classes.

    With ``s`` the emphasis and ``q`` the belief times ``s``, normalised, the loss for
    class ``k`` is ``s[k] * |q - onehot(k)|**2``, or ``-s[k] * log(q[k])``. Both are
    least at the true probabilities, and most sensitive where ``q`` is even, which is
    where the decision turns.

    Attributes
    ----------
    prior : ndarray of shape (n_classes,)
        Like every belief, it is tilted by ``class_weights``.
    emphasis : ndarray of shape (n_classes,)
        How much a mistake on each class matters. It tilts no reported probability.
    error_costs : ndarray of shape (n_classes, n_classes) or None
        True class by predicted class.
    min_recall : ndarray of shape (n_classes,) or None
    """

    classes: np.ndarray
    prior: np.ndarray
    class_weights: np.ndarray
    emphasis: np.ndarray
    logarithmic: bool = False
    error_costs: np.ndarray | None = None
    abstain_cost: float | None = None
    min_recall: np.ndarray | None = None

    @property
    def in_money(self) -> bool:
        """Whether merits are in the units of the costs."""
        return self.error_costs is not None

    @property
    def has_stakes(self) -> bool:
        return self.in_money or bool((self.class_weights != 1).any())

    def truth(self, y: np.ndarray) -> np.ndarray:
        return (y[:, None] == self.classes).astype(np.float32)

    def output(self, model: Any, table: Any, floor: float) -> np.ndarray:
        """Give a model's answer on a log scale, as well as it can give one."""
        if hasattr(model, "predict_proba"):
            return self.log_proba(model.predict_proba(table), model.classes_, floor)
        pairwise = getattr(model, "decision_function_shape", None) == "ovo"
        if not hasattr(model, "decision_function") or pairwise:
            return 2.0 * self.truth(np.asarray(model.predict(table)))
        scores = np.asarray(model.decision_function(table))
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        return self.log_proba(softmax(scores, axis=1), model.classes_, 1e-300)

    def log_proba(self, proba: Any, classes: Any, floor: float) -> np.ndarray:
        """Take logs, giving a place to classes that the model never met."""
        full = np.zeros((len(proba), len(self.classes)))
        full[:, (np.asarray(classes)[:, None] == self.classes).argmax(axis=1)] = proba
        return np.log(np.fmax(full, 0) + floor)

    def belief(self, output: np.ndarray) -> np.ndarray:
        shifted = np.exp(output - output.max(axis=1, keepdims=True))
        return shifted / shifted.sum(axis=1, keepdims=True)

    def average(self, outputs: np.ndarray) -> np.ndarray:
        """Give the output for the mean probabilities, along the second axis."""
        return np.logaddexp.reduce(outputs, axis=1) - np.log(outputs.shape[1])

    def error(self, output: np.ndarray, truth: np.ndarray, huber: float) -> np.ndarray:
        """Give the gradient that trains a network's output: that of the log loss."""
        return self.belief(output) - truth

    def loss(self, belief: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return self._raw_loss(belief, truth) / self._prior_loss

    def stop_loss(self, belief: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Give the loss that stopping weighs: with error costs, the decision's own."""
        if self.in_money:
            return -self.merit(belief, truth) / self.loss_unit
        return self.loss(belief, truth)

    @cached_property
    def loss_unit(self) -> float:
        """What a loss of 1 is in the user's terms."""
        if self.error_costs is None:
            return self._prior_loss
        regrets = self.error_costs - self.error_costs.min(axis=1, keepdims=True)
        return float((self.prior @ regrets).min()) or 1.0

    def uncertainty(self, belief: np.ndarray) -> np.ndarray:
        """Give the loss that a belief expects: the most that purchases can gain."""
        return np.maximum(self.loss(belief, belief), 0)

    def importance(self, belief: np.ndarray) -> np.ndarray:
        """Give the class weight to be expected of rows with these beliefs."""
        return 1 / (belief / np.maximum(self.class_weights, TINY)).sum(axis=1)

    def summary(self, belief: np.ndarray) -> np.ndarray:
        """Give the belief as inputs of about unit size for a network."""
        tilted = self._tilt(belief)
        uncertainty = np.log(self.uncertainty(belief) + 1e-3)[:, None]
        blocks = [2 * tilted, np.log1p(1e3 * tilted) / 4, uncertainty / 3]
        return np.concatenate(blocks, axis=1)

    def merit(
        self, belief: np.ndarray, truth: np.ndarray, bias: Any = None
    ) -> np.ndarray:
        choice, abstained = self._choose(belief, bias)
        if self.error_costs is None:
            return truth[np.arange(len(truth)), choice].astype(float)
        losses = np.einsum("ij,ij->i", truth, self.error_costs.T[choice])
        return -np.where(abstained, self.abstain_cost or 0.0, losses)

    def decide(
        self, belief: np.ndarray, bias: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the least costly class, and whether abstaining would cost less."""
        choice, abstained = self._choose(belief, bias)
        return self.classes[choice], abstained

    def losses(self, y: Any, prediction: Any, abstained: Any) -> np.ndarray:
        """Give what each answer's error cost, by the stakes that the user gave."""
        true, said = (self.truth(np.asarray(labels)) for labels in (y, prediction))
        if self.error_costs is None:
            known = true.any(axis=1)
            weights = np.where(known, true @ self.class_weights, 1.0)
            return weights * ~(true * said).any(axis=1)
        if not true.any(axis=1).all():
            unknown = np.unique(np.asarray(y)[~true.any(axis=1)]).tolist()
            raise ValueError(
                f"y has the classes {unknown}, for which error_costs has no entry. "
                f"The fitted classes are {self.classes.tolist()}."
            )
        losses = self.error_costs[true.argmax(axis=1), said.argmax(axis=1)]
        return np.where(abstained, self.abstain_cost or 0.0, losses)

    def proba(self, belief: np.ndarray) -> np.ndarray | None:
        return belief

    def class_bias(
        self, belief: np.ndarray, codes: np.ndarray, weights: np.ndarray
    ) -> tuple[float, ...] | None:
        """Give the least factors on beliefs with which these rows meet ``min_recall``.

        Raising one class takes rows from the others, so they are raised in turn.
        """
        if self.min_recall is None:
            return None
        bias, belief = np.ones(len(self.classes)), belief.astype(float) + 1e-12
        wanted = [k for k in np.flatnonzero(self.min_recall) if (codes == k).any()]
        for k in wanted * (1 if len(wanted) == 1 else 10):
            own, shares = belief[codes == k], weights[codes == k]
            needed = np.delete(own * bias, k, axis=1).max(axis=1) / own[:, k]
            order = np.argsort(needed, kind="stable")
            # A new row is as likely to fall in each of the n + 1 gaps between these.
            found = np.cumsum(shares[order]) / (shares.sum() + shares.mean())
            last = min(np.searchsorted(found, self.min_recall[k]), len(order) - 1)
            bias[k] = max(bias[k], needed[order[last]] * (1 + 1e-4))
        return tuple(bias.tolist())

    def aimed_at_recall(
        self, belief: np.ndarray, truth: np.ndarray, weights: np.ndarray
    ) -> "Classification":
        """Move the emphasis to where ``min_recall`` will put the decision."""
        bias = self.class_bias(belief, truth.argmax(axis=1), weights)
        if bias is None:
            return self
        limit = 10 / self.prior[self.prior > 0].min()
        return replace(self, emphasis=np.minimum(np.divide(bias, min(bias)), limit))

    def _choose(self, belief: np.ndarray, bias: Any) -> tuple[np.ndarray, np.ndarray]:
        if self.error_costs is None:
            weighed = belief if bias is None else (belief + 1e-12) * np.array(bias)
            return weighed.argmax(axis=1), np.zeros(len(belief), dtype=bool)
        expected = np.einsum("ij,jk->ik", belief, self.error_costs)
        limit = np.inf if self.abstain_cost is None else self.abstain_cost
        return expected.argmin(axis=1), expected.min(axis=1) > limit

    def _tilt(self, belief: np.ndarray) -> np.ndarray:
        tilted = belief * self.emphasis
        return tilted / np.einsum("ij->i", tilted)[:, None]

    def _raw_loss(self, belief: np.ndarray, truth: np.ndarray) -> np.ndarray:
        tilted, weights = self._tilt(belief), truth * self.emphasis
        if self.logarithmic:
            return -np.einsum("ij,ij->i", weights, np.log(tilted + TINY))
        square = 1 + np.einsum("ij,ij->i", tilted, tilted)
        return np.einsum("ij,ij->i", weights, square[:, None] - 2 * tilted)

    @cached_property
    def _prior_loss(self) -> float:
        return float(self._raw_loss(self.prior[None], self.prior[None])[0])


@record("acquisition.Regression")
@dataclass(frozen=True, eq=False)
class Regression:
    """Beliefs as predictions, in standard deviations from the mean.

    ``center`` and ``scale`` are numbers, or arrays for several targets. Those count
    equally: the loss is the mean of their squared standardised errors, and in the
    user's terms that times their mean variance.
    """

    center: Any
    scale: Any

    in_money = has_stakes = False
    min_recall = None

    @property
    def prior(self) -> np.ndarray:
        return np.zeros(np.size(self.center))

    @property
    def loss_unit(self) -> float:
        return float(np.mean(np.square(self.scale)))

    def truth(self, y: np.ndarray) -> np.ndarray:
        y = np.asarray(y, dtype=float).reshape(len(y), np.size(self.center))
        return (y - self.center) / self.scale

    def output(self, model: Any, table: Any, floor: float) -> np.ndarray:
        return self.truth(model.predict(table))

    def belief(self, output: np.ndarray) -> np.ndarray:
        return output

    def average(self, outputs: np.ndarray) -> np.ndarray:
        return outputs.mean(axis=1)

    def error(self, output: np.ndarray, truth: np.ndarray, huber: float) -> np.ndarray:
        """Give the gradient that trains a network's output: that of Huber's loss."""
        return np.clip(output - truth, -huber, huber)

    def loss(self, belief: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return np.square(belief - truth).mean(axis=1)

    stop_loss = loss

    def uncertainty(self, belief: np.ndarray) -> np.ndarray:
        """A prediction does not say how far off it is, so all count as typical."""
        return np.full(len(belief), 0.3)

    def importance(self, belief: np.ndarray) -> np.ndarray:
        return np.ones(len(belief))

    def summary(self, belief: np.ndarray) -> np.ndarray:
        return np.clip(belief, -5, 5)

    def merit(
        self, belief: np.ndarray, truth: np.ndarray, bias: Any = None
    ) -> np.ndarray:
        return -self.loss(belief, truth) * self.loss_unit

    def decide(
        self, belief: np.ndarray, bias: Any = None
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.unscaled(belief) + self.center, np.zeros(len(belief), dtype=bool)

    def unscaled(self, deviations: np.ndarray) -> np.ndarray:
        """Give standardised amounts in the targets' units, shaped like y."""
        shape = len(deviations), *np.shape(self.center)
        return deviations.astype(float).reshape(shape) * self.scale

    def losses(self, y: Any, prediction: Any, abstained: Any) -> np.ndarray:
        return self.loss(self.truth(prediction), self.truth(y)) * self.loss_unit

    def proba(self, belief: np.ndarray) -> np.ndarray | None:
        return None

    def class_bias(self, belief: np.ndarray, codes: Any, weights: Any) -> None:
        return None

    def aimed_at_recall(self, belief: Any, truth: Any, weights: Any) -> "Regression":
        return self


Task = Classification | Regression


def gain(
    loss: Any, before: np.ndarray, after: np.ndarray, truth: np.ndarray, trust: float
) -> np.ndarray:
    """Give ``loss(before, t) - loss(after, t)``, a purchase's gain.

    ``t`` is ``trust * after + (1 - trust) * truth``. If beliefs are calibrated the
    expectation is the same for any trust, and the noise falls as trust rises.
    """
    mixed = truth + trust * (after - truth)
    return loss(before, mixed) - loss(after, mixed)
