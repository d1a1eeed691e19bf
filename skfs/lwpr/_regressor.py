"""LWPR as a scikit-learn regressor."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from skfs.lwpr._fields import Fields
from skfs.lwpr._parameters import build_first_metric, count_passes, read_settings
from skfs.lwpr._prediction import predict
from skfs.lwpr._training import learn
from skfs.storage import VersionedEstimator


class LWPRRegressor(MultiOutputMixin, RegressorMixin, VersionedEstimator):
    """Locally weighted projection regression (Vijayakumar, D'Souza and Schaal, 2005).

    The model is a growing set of receptive fields. Each has a centre, a learned
    shape and a local linear model, fitted row by row with partial least squares.
    A prediction blends the fields that reach the row. Each output has its own fields.

    Parameters keep their names from the authors' library. Four defaults differ:
    ``init_D``, ``init_alpha``, ``add_threshold`` and ``scale``.

    Parameters
    ----------
    init_D : "auto", float or array-like, default="auto"
        The metric of a new field, on the scaled inputs: a multiple of the identity,
        a diagonal or a positive definite matrix. Larger is narrower. ``"auto"`` is
        ``(1.5 + 8 / d) / d`` for ``d`` inputs, which suits standardised ones.
    init_alpha : "auto" or float, default="auto"
        The metric's learning rate. ``"auto"`` is ten times ``init_D``'s mean diagonal.
    update_D : bool, default=True
        Whether fields learn their metrics.
    diag_only : bool, default=True
        Whether metrics are diagonal. A full one costs ``d ** 3`` an update, not ``d``.
    penalty : float, default=1e-6
        The penalty on the metric's size, which keeps fields from shrinking for ever.
    meta : bool, default=False
        Whether the learning rates are themselves learned.
    meta_rate : float, default=250.0
        The step size for that.
    kernel : {"gaussian", "bisquare"}, default="gaussian"
        How a field's activation falls with distance.
    w_gen : float, default=0.1
        A row that activates no field above this founds a new one.
    w_prune : float, default=1.0
        Of two fields that a row activates above this, the wider is removed. It must
        exceed ``w_gen``; 1 never prunes.
    add_threshold : float, default=0.9
        A field gains a projection once its last one has cut the error to this share.
    init_lambda : float, default=0.999
        A new field's forgetting factor.
    final_lambda : float, default=0.99999
        The limit of the forgetting factor. Lower it to follow a drifting target.
    tau_lambda : float, default=0.9999
        How slowly the forgetting factor moves to its limit.
    init_S2 : float, default=1e-10
        The first sum of squared scores: a ridge term that fades.
    cutoff : float, default=0.001
        Fields activated no more than this take no part in a prediction.
    scale : bool, default=True
        Whether to standardise inputs and outputs, by the data given to ``fit`` or to
        the first call of ``partial_fit``.
    max_iter : "auto" or int, default="auto"
        Passes that ``fit`` makes: by default enough for 30,000 updates, at most 20.
    shuffle : bool, default=True
        Whether ``fit`` shuffles the rows for each pass.
    random_state : int, RandomState instance or None, default=None
        Seeds the shuffling.

    Attributes
    ----------
    n_fields_ : ndarray of shape (n_outputs,)
        The number of receptive fields of each output.
    n_iter_ : int
        The passes made by the last call of ``fit`` or ``partial_fit``.
    n_features_in_ : int
        The number of inputs.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if ``X`` had string names.

    Examples
    --------
    >>> import numpy as np
    >>> from skfs.lwpr import LWPRRegressor
    >>> X = np.linspace(0, 6, 200).reshape(-1, 1)
    >>> model = LWPRRegressor(random_state=0).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[1.0], [4.0]]).round(1)
    array([ 0.8, -0.8])
    """

    def __init__(
        self,
        *,
        init_D: str | ArrayLike = "auto",
        init_alpha: str | float = "auto",
        update_D: bool = True,
        diag_only: bool = True,
        penalty: float = 1e-6,
        meta: bool = False,
        meta_rate: float = 250.0,
        kernel: str = "gaussian",
        w_gen: float = 0.1,
        w_prune: float = 1.0,
        add_threshold: float = 0.9,
        init_lambda: float = 0.999,
        final_lambda: float = 0.99999,
        tau_lambda: float = 0.9999,
        init_S2: float = 1e-10,
        cutoff: float = 0.001,
        scale: bool = True,
        max_iter: str | int = "auto",
        shuffle: bool = True,
        random_state: Any = None,
    ) -> None:
        self.init_D = init_D
        self.init_alpha = init_alpha
        self.update_D = update_D
        self.diag_only = diag_only
        self.penalty = penalty
        self.meta = meta
        self.meta_rate = meta_rate
        self.kernel = kernel
        self.w_gen = w_gen
        self.w_prune = w_prune
        self.add_threshold = add_threshold
        self.init_lambda = init_lambda
        self.final_lambda = final_lambda
        self.tau_lambda = tau_lambda
        self.init_S2 = init_S2
        self.cutoff = cutoff
        self.scale = scale
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> "LWPRRegressor":
        """Learn a new model in ``max_iter`` passes over the data.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.

        Returns
        -------
        self : LWPRRegressor
        """
        inputs, targets = self._validate(X, y, reset=True)
        n_rows = len(inputs)
        rng = check_random_state(self.random_state)
        orders = [
            rng.permutation(n_rows) if self.shuffle else np.arange(n_rows)
            for _ in range(count_passes(self.max_iter, n_rows))
        ]
        return self._learn(inputs, targets, orders, reset=True)

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> "LWPRRegressor":
        """Learn from each row once, in order, and keep what was learned before.

        The first call fixes the scaling, so give it rows that cover the data's
        range, or scale the data yourself and pass ``scale=False``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.

        Returns
        -------
        self : LWPRRegressor
        """
        reset = not self.__sklearn_is_fitted__()
        inputs, targets = self._validate(X, y, reset)
        return self._learn(inputs, targets, [np.arange(len(inputs))], reset)

    def predict(
        self, X: ArrayLike, return_std: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """Blend the predictions of the fields that reach each row.

        A row that none reaches gets the mean target (0 with ``scale=False``), and a
        standard deviation of 1e20 times the targets' scale.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers.
        return_std : bool, default=False
            Whether to return standard deviations too.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_outputs)
        std : ndarray shaped like ``y``
            Only with ``return_std``. It combines the fields' noise and disagreement,
            and is a heuristic, not a calibrated interval.
        """
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        inputs = _standardize(inputs, self._x_scaling)
        outputs = [
            predict(Fields(*arrays), inputs, self._gaussian, self.cutoff, return_std)
            for arrays in self._fields
        ]
        results = np.stack(outputs, axis=2) * self._y_scaling[1]
        results[0] += self._y_scaling[0]
        results = results.reshape(-1, len(inputs), *self._output_shape)
        return (results[0], results[1]) if return_std else results[0]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_fields_")

    def _validate(
        self, X: ArrayLike, y: ArrayLike, reset: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        if reset:
            # If this fit fails, the old fields must not meet another number of inputs.
            self.__dict__.pop("n_fields_", None)
        inputs, targets = validate_data(
            self, X, y, dtype=np.float64, multi_output=True, reset=reset
        )
        return inputs, check_array(
            targets, dtype=np.float64, ensure_2d=False, input_name="y"
        )

    def _learn(
        self, X: np.ndarray, y: np.ndarray, orders: list[np.ndarray], reset: bool
    ) -> "LWPRRegressor":
        settings = read_settings(self)
        first_metric = build_first_metric(self, X.shape[1])
        Y = y.reshape(len(y), -1)
        if reset:
            self._output_shape = y.shape[1:]
            self._x_scaling = _find_scaling(X, self.scale, "X")
            self._y_scaling = _find_scaling(Y, self.scale, "y")
            models = [Fields.empty(X.shape[1], self.diag_only)] * Y.shape[1]
        else:
            models = [Fields(*arrays) for arrays in self._fields]
            if Y.shape[1] != len(models):
                raise ValueError(
                    f"y has {Y.shape[1]} outputs, but the model has {len(models)}. "
                    "Call fit to start again."
                )
            if first_metric.shape[1] != models[0].metrics.shape[2]:
                raise ValueError(
                    "diag_only has changed since the model was begun. Set it back, "
                    "or call fit to start again."
                )
        X, Y = _standardize(X, self._x_scaling), _standardize(Y, self._y_scaling)
        rows = np.concatenate(orders)
        models = [
            learn(model, X, target.copy(), rows, first_metric, settings)
            for model, target in zip(models, Y.T, strict=True)
        ]
        self._fields: list[tuple[np.ndarray, ...]] = [tuple(model) for model in models]
        self._gaussian = settings.gaussian
        self.n_iter_ = len(orders)
        self.n_fields_ = np.array([len(model.scalars) for model in models])
        return self


def _find_scaling(table: np.ndarray, scale: bool, name: str) -> np.ndarray:
    """Return each column's centre and unit. A constant column has a unit of 1."""
    if not scale:
        return np.array([np.zeros(table.shape[1]), np.ones(table.shape[1])])
    if np.abs(table).max() > 1e150:
        raise ValueError(f"{name} has values above 1e150, too large to square.")
    scaler = StandardScaler().fit(table)
    return np.array([scaler.mean_, scaler.scale_])


def _standardize(table: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray((table - scaling[0]) / scaling[1])
