"""The classifier that buys features one at a time."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from ..features import is_pandas, refuse_too_many_classes
from ._base import BaseSequentialEstimator
from .data import Classification, classification_task
from .policy import Limits


class SequentialFeatureClassifier(ClassifierMixin, BaseSequentialEstimator):
    """Classify each row from the few features that are worth paying for.

    For every row the policy picks the next feature in the light of those it has
    seen, and stops when more would not repay their cost. It is learned by fitted Q
    iteration, and serves only where it beats fixed subsets and cascades on held-out
    rows.

    Parameters
    ----------
    estimator : classifier
        Any classifier or pipeline. Put all preprocessing in here: a step before
        this estimator reads cells that nobody paid for. A ``FrozenEstimator`` is
        not refitted.
    costs : array-like or mapping, default=None
        One per column, summed within a group; or by column or group name. By
        default each column costs 1.
    feature_groups : list of lists or dict, default=None
        Columns that are bought together. Other columns stand alone.
    shared_costs : dict, default=None
        Charges paid once, with the first of their features that is bought:
        ``{"blood draw": (2.10, ["TSH", "T3"])}``.
    fixed_features : list, default=None
        Features known from the start, for free.
    requires : dict, default=None
        For a feature or group, those that must be held first:
        ``{"biopsy": ["scan"]}``.
    budget : float, default=None
        No row ever costs more.
    mean_budget : float, default=None
        The mean cost to aim for, calibrated on held-out training rows.
    reward : float or "auto", default="auto"
        What a right answer is worth, in the units of ``costs``; ``inf`` buys while
        it helps. With no other limit, "auto" takes the cheapest policy that has 95% of
        the best held-out score's lead on buying nothing; if that lead may be chance,
        nothing is bought, and ``fit`` warns. Of several limits the tightest wins.
    error_costs : dict or array-like of shape (n_classes, n_classes), default=None
        In the units of ``costs``: for each class the cost of getting such a row
        wrong, or a table of true by predicted class. A frame is read by its labels,
        and an array follows ``classes_``. ``reward="auto"`` then minimises spend plus
        errors. It excludes ``class_weight`` and a finite ``reward``.
    abstain_cost : float, default=None
        The cost of handing a row to a person, which ``acquire`` marks as
        ``abstained``. It needs ``error_costs``.
    min_recall : dict, default=None
        For some classes, the share of their rows to find, as calibrated on held-out
        rows. It excludes ``error_costs``.
    max_rounds : int, default=None
        Order several features at once, in at most this many rounds.
    stopping : {"learned", "confidence", "oracle"}, default="learned"
        "learned" stops when the expected gain for the cost is low, unless a fixed
        subset or a cascade does better on held-out rows. "confidence" always stops on
        the top class probability. "oracle" trains on episodes that end at the first
        right answer, as Rückstieß et al. (2011) do, and always keeps the learned
        policy; without labels it stops on confidence.
    confidence : float, default=None
        Stop a row once its top class probability is this high. By default the
        level follows from the other limits.
    masking : {"auto", "augment", "refit", "fill"}, default="auto"
        How the estimator meets partial rows. "augment" trains one model on masked
        rows, "refit" one for each of a bounded number of subsets, and "fill" one
        on whole rows. "auto" augments ensembles and networks, fills for frozen
        models, and refits the rest. Every cell that a row holds reaches its answer.
    fill : {"auto", "mean", "zero", "nan"}, default="auto"
        What stands in for an absent cell. "auto" is NaN for an augmented model
        that accepts it; else the mean, or in a column of whole numbers the value
        nearest to it. Strings and categories have their commonest value as their
        mean and zero. Setting it also leaves a frozen model's probabilities
        uncalibrated, unless there are ``error_costs`` or a ``min_recall``.
    blend : bool, default=False
        Average the estimator's answer with that of the planning networks.
    narrow : callable, default=None
        ``narrow(estimator, columns)`` adapts a fresh clone to some of the columns,
        given by name, or by position if X has none. It takes the place of skfs's own
        narrowing, for settings that skfs does not know.
    observation : {"full", "belief"}, default="full"
        What the policy sees: the values bought and the class probabilities, or
        the probabilities alone (one-of-k if the estimator has none).
    q_estimator : regressor, default=None
        Learns the values of actions, one clone per feature. By default one small
        neural network serves them all.
    missing : {"unavailable", "unmeasured", "value"}, default="unavailable"
        "unavailable" is a feature not to be had, for which asking is free.
        "unmeasured" is the same at prediction, but a gap in training is a test that
        was not ordered then and can be now; it is taken to be missing at random.
        "value" is an answer that is paid for and passed to the estimator.
    max_iter : int, default=8
        Rounds of fitted Q iteration. 0 keeps a fixed order.
    temperature : float or (float, float), default=(0.3, 0.05)
        Of Boltzmann exploration, falling geometrically from the first round to the
        last. Its unit is the spread of a state's action values, or with
        ``stopping="oracle"`` the mean cost of a feature.
    discount : float, default=1.0
        The weight of later gains. 0 looks one step ahead.
    cv : int, splitter or iterable, default=None
        The held-out rows behind every automatic choice. By default three
        stratified folds, which keep ``groups`` and copies of a row together. A long
        table uses only as many as it needs, and one of under 400 rows repeats them.
    scoring : str or callable, default=None
        The score behind those choices. By default accuracy, helped by the Brier
        score where policies are compared. ROC AUC, average precision, log loss and
        balanced accuracy also change what is bought and when a row stops. With
        ``error_costs``, only ``cost_curve`` uses it.
    class_weight : dict or "balanced", default=None
        Multiplies the worth of a right answer for each class, and tilts the
        probabilities to match.
    n_jobs : int, default=None
        Workers for fitting the estimator.
    random_state : int or RandomState, default=None
        Also seeds whatever is unseeded in ``estimator`` and ``q_estimator``.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    policy_ : {"fixed_order", "one_step", "multi_step"}
        The kind that held-out rows favoured under the limits given to ``fit``. A fixed
        subset and a cascade are "fixed_order".
    order_ : list
        The fixed order. Only these features are ever paid for: at most 100.
    masking_ : str
    history_ : dict of ndarray
        For each round of training episodes: ``round``, ``n_episodes``,
        ``temperature``, ``mean_length``, ``mean_cost``, ``mean_score`` and
        ``mean_return``. Without a finite ``reward``, returns take a right answer
        to be worth the cost of all features.
    n_iter_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if X has string column names.

    See Also
    --------
    SequentialFeatureRegressor : The same for regression.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from skfs.acquisition import SequentialFeatureClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> clf = SequentialFeatureClassifier(GaussianNB(), budget=2, random_state=0)
    >>> result = clf.fit(X[::2], y[::2]).acquire(X[1::2])
    >>> bool(result.cost.max() <= 2 and (result.prediction == y[1::2]).mean() > 0.9)
    True
    """

    def __init__(
        self,
        estimator: Any,
        costs: Any = None,
        *,
        feature_groups: Any = None,
        shared_costs: Any = None,
        fixed_features: Any = None,
        requires: Any = None,
        budget: float | None = None,
        mean_budget: float | None = None,
        reward: float | str = "auto",
        error_costs: Any = None,
        abstain_cost: float | None = None,
        min_recall: Any = None,
        max_rounds: int | None = None,
        stopping: str = "learned",
        confidence: float | None = None,
        masking: str = "auto",
        fill: str = "auto",
        blend: bool = False,
        narrow: Any = None,
        observation: str = "full",
        q_estimator: Any = None,
        missing: str = "unavailable",
        max_iter: int = 8,
        temperature: float | tuple[float, float] = (0.3, 0.05),
        discount: float = 1.0,
        cv: Any = None,
        scoring: Any = None,
        class_weight: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(
            estimator,
            costs,
            feature_groups=feature_groups,
            shared_costs=shared_costs,
            fixed_features=fixed_features,
            requires=requires,
            budget=budget,
            mean_budget=mean_budget,
            reward=reward,
            max_rounds=max_rounds,
            stopping=stopping,
            masking=masking,
            fill=fill,
            blend=blend,
            narrow=narrow,
            observation=observation,
            q_estimator=q_estimator,
            missing=missing,
            max_iter=max_iter,
            temperature=temperature,
            discount=discount,
            cv=cv,
            scoring=scoring,
            n_jobs=n_jobs,
            random_state=random_state,
            verbose=verbose,
        )
        self.error_costs = error_costs
        self.abstain_cost = abstain_cost
        self.min_recall = min_recall
        self.confidence = confidence
        self.class_weight = class_weight

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give class probabilities from the cells that the policy buys.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        return self._beliefs(X)

    def _read_target(self, y: Any) -> np.ndarray:
        """Keep integers and booleans as such, though nullable or held as objects."""
        labels = np.asarray(y.astype(object) if is_pandas(y) else y)
        if labels.dtype.kind == "O" and all(
            isinstance(label, Integral | np.bool_) for label in labels.flat
        ):
            y = np.array(labels.tolist())
        return validate_data(self, y=y)

    def _make_task(
        self, y: np.ndarray, frequencies: np.ndarray
    ) -> tuple[Classification, np.ndarray]:
        refuse_too_many_classes(y)
        check_classification_targets(y)
        classes = np.unique(y)
        if isinstance(self.estimator, FrozenEstimator):
            known = np.asarray(self.estimator.classes_)
            if unknown := set(classes.tolist()) - set(known.tolist()):
                raise ValueError(
                    f"y has the classes {sorted(unknown)}, which the frozen estimator "
                    f"does not know. Its classes are {known.tolist()}."
                )
            classes = known
        codes = (y[:, None] == classes).argmax(axis=1)
        task = classification_task(
            classes,
            np.bincount(codes, frequencies, len(classes)),
            class_weight=self.class_weight,
            error_costs=self.error_costs,
            abstain_cost=self.abstain_cost,
            min_recall=self.min_recall,
            scoring=self.scoring,
        )
        self.classes_ = classes
        return task, frequencies * task.class_weights[codes]

    def _limits(
        self, budget: Any = None, mean_budget: Any = None, reward: Any = None
    ) -> Limits:
        """With error costs, merits are money already, so one is worth exactly 1."""
        limits = super()._limits(budget, mean_budget, reward)
        if self.error_costs is None or limits.reward == np.inf:
            return limits
        if limits.reward is not None:
            raise ValueError(
                f"error_costs and reward={limits.reward!r} both say what a right "
                "answer is worth. Leave reward at 'auto', or leave error_costs out."
            )
        return limits._replace(reward=1.0)
