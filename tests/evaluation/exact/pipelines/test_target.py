import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor as Transformed
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from skfs.evaluation.exact import Declined
from skfs.evaluation.exact.pipelines._target import TargetMap

Y = np.random.default_rng(0).uniform(1, 9, (40, 2))


@pytest.mark.parametrize("y", [Y[:, 0], Y])
@pytest.mark.parametrize(
    "wrapper",
    [
        Transformed(),
        Transformed(func=np.log, inverse_func=np.exp),
        Transformed(func=np.reciprocal, inverse_func=np.reciprocal),  # it falls
        Transformed(transformer=StandardScaler()),
    ],
)
def test_bounds_on_the_mapped_target_come_back_around_the_target(wrapper, y):
    target = TargetMap(wrapper, y)
    bounds = target.y_train.T[None, None] + np.reshape(
        [0, -1e-6, 1e-6], (3, 1, *[1] * y.ndim)
    )
    bounds[1, 0, ..., 0] = -np.inf
    estimate, low, high = target.inverse(bounds)[:, 0]
    np.testing.assert_allclose(estimate, y.T)
    assert np.isnan(low[..., 0]).all()
    assert ((low < y.T) & (high > y.T) & (high - low < 1e-3))[..., 1:].all()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"func": np.negative, "inverse_func": np.sin}, "monotone"),
        ({"func": np.abs, "inverse_func": lambda y: y - y.mean()}, "on its own"),
        ({"func": np.abs, "inverse_func": lambda y: y.cumsum(axis=1)}, "on its own"),
        ({"transformer": QuantileTransformer(n_quantiles=5, subsample=9)}, "each fit"),
        ({"func": np.log}, "inverse_func"),
    ],
)
def test_other_maps_are_declined(options, reason):
    with pytest.raises(Declined, match=reason):
        TargetMap(Transformed(**options), Y)
