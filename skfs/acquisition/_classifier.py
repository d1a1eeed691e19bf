"""The classifier that buys features one at a time."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from .._checks import reject
from ._base import BaseSequentialEstimator
from ._tasks import Classification


class SequentialFeatureClassifier(ClassifierMixin, BaseSequentialEstimator):
    """Classify each row from the few features that are worth paying for.

    For every row the policy picks the next feature in the light of those it has
    seen, and stops when more would not repay their cost. It is learned by fitted Q
    iteration, and replaces a fixed order only where held-out rows favour it.

    Parameters
    ----------
    estimator : classifier
        Any classifier or pipeline. Put all preprocessing in here: a step before
        this estimator reads cells that nobody paid for. A ``FrozenEstimator`` is
        used as it is.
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
    budget : float, default=None
        No row ever costs more.
    mean_budget : float, default=None
        The mean cost to aim for, calibrated on held-out training rows.
    reward : float or "auto", default="auto"
        What a right answer is worth, in the units of ``costs``; ``inf`` buys while
        it helps. With no other limit, "auto" takes the cheapest policy whose
        held-out score is within one standard error of the best. Of several limits
        the tightest wins.
    stopping : {"learned", "confidence", "oracle"}, default="learned"
        "learned" stops when the expected gain for the cost is low, or on
        confidence if held-out rows favour that. "confidence" always stops on the
        top class probability. "oracle" trains on episodes that end at the first
        right answer, as Rückstieß et al. (2011) do, and always keeps the learned
        policy; without labels it stops on confidence.
    confidence : float, default=None
        Stop a row once its top class probability is this high. By default the
        level follows from the other limits.
    masking : {"auto", "augment", "refit", "fill"}, default="auto"
        How the estimator meets partial rows. "augment" trains one model on masked
        rows, "refit" one for each of a bounded number of subsets, and "fill" one
        on whole rows. "auto" augments ensembles and networks, fills for frozen
        models, and refits the rest.
    fill : {"auto", "mean", "zero", "nan"}, default="auto"
        What stands in for an absent cell. "auto" is NaN for an augmented model
        that accepts it; else the mean, or in a column of whole numbers the value
        nearest to it. Strings and categories have their commonest value as their
        mean and zero.
    observation : {"full", "belief"}, default="full"
        What the policy sees: the values bought and the class probabilities, or
        the probabilities alone (one-of-k if the estimator has none).
    q_estimator : regressor, default=None
        Learns the values of actions, one clone per feature. By default one small
        neural network serves them all.
    missing : {"unavailable", "value"}, default="unavailable"
        Whether a missing value is a feature not to be had, for which asking is
        free, or an answer that is paid for and passed to the estimator.
    max_iter : int, default=8
        Rounds of fitted Q iteration. 0 keeps the fixed order.
    temperature : float or (float, float), default=(0.3, 0.05)
        Of Boltzmann exploration, falling geometrically from the first round to the
        last. Its unit is the spread of a state's action values, or with
        ``stopping="oracle"`` the mean cost of a feature.
    discount : float, default=1.0
        The weight of later gains. 0 looks one step ahead.
    cv : int, splitter or iterable, default=None
        The held-out rows behind every automatic choice. By default three
        stratified folds, or beyond 30,000 rows a fifth of them.
    scoring : str or callable, default=None
        The score behind those choices. By default accuracy, helped by the Brier
        score where policies are compared.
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
        The policy that held-out rows favoured. A binding ``budget`` has its own.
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
        budget: float | None = None,
        mean_budget: float | None = None,
        reward: float | str = "auto",
        stopping: str = "learned",
        confidence: float | None = None,
        masking: str = "auto",
        fill: str = "auto",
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
            budget=budget,
            mean_budget=mean_budget,
            reward=reward,
            stopping=stopping,
            masking=masking,
            fill=fill,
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
        return self._serve(X, self._limits()).beliefs

    def _make_task(
        self, y: np.ndarray, frequencies: np.ndarray
    ) -> tuple[Classification, np.ndarray]:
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
        counts = np.bincount(codes, frequencies, len(classes))
        stakes = self._stakes(classes, counts)
        if np.count_nonzero(counts * stakes) < 2:
            raise ValueError(
                "y has only one class with any weight, so no feature is worth buying. "
                "Give rows of at least 2 classes."
            )
        self.classes_ = classes
        prior = counts * stakes / (counts @ stakes)
        return Classification(classes, prior, stakes), frequencies * stakes[codes]

    def _stakes(self, classes: np.ndarray, counts: np.ndarray) -> np.ndarray:
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            even = counts.sum() / np.count_nonzero(counts)
            return even / np.where(counts > 0, counts, even)
        if self.class_weight is None or isinstance(self.class_weight, dict):
            stakes = compute_class_weight(self.class_weight, classes=classes, y=classes)
            if np.isfinite(stakes).all() and stakes.min() >= 0:
                return stakes
        expected = "None, 'balanced' or a dict of finite weights that are not negative"
        raise reject("class_weight", self.class_weight, expected)
