import numpy as np
import pytest

from skfs.acquisition.network import Batch, Network, Trainer

SPANS = np.array([0, 3, 3, 4, 9])  # the second group has no inputs


def problem(n_rows=40, seed=0):
    rng = np.random.default_rng(seed)
    encoded = (rng.normal(size=(25, 9)) * (rng.random((25, 9)) < 0.7)).astype("float32")
    rows, held = rng.integers(25, size=n_rows), rng.random((n_rows, 4)) < 0.6
    batch = Batch(encoded, rows, held, rng.normal(size=(n_rows, 2)).astype("float32"))
    network = Network.random(SPANS, 2, (7, 6), 3, rng)
    network.weights += rng.normal(0, 0.3, len(network.weights)).astype("float32")
    return network, batch


def by_hand(network, weights, batch):
    shown = np.repeat(batch.held, np.diff(SPANS), axis=1)
    values = np.hstack([batch.encoded[batch.rows] * shown, batch.extra]).astype(float)
    for depth, matrix in enumerate(network.layers(weights)):
        values = (np.maximum(values, 0) if depth else values) @ matrix[:-1] + matrix[-1]
    return values


def test_outputs_are_those_of_dense_layers_on_masked_inputs():
    network, batch = problem()
    expected = by_hand(network, network.weights, batch)
    np.testing.assert_allclose(network.predict(batch), expected, atol=1e-5)
    np.testing.assert_allclose(network.predict(batch, 2), expected[:, :2], atol=1e-5)
    trained = Trainer(network, 0.01, 0).forward(batch)
    np.testing.assert_allclose(trained, expected, atol=1e-5)


def test_a_rows_output_is_the_same_in_any_batch():
    network, batch = problem()
    alone = [network.predict(batch.take([at]))[0] for at in range(40)]
    np.testing.assert_array_equal(alone, network.predict(batch))


def test_cells_that_are_not_held_are_not_read():
    network, batch = problem()
    batch.held[:, 3] = False
    before = network.predict(batch)
    batch.encoded[:, 4:] = np.nan
    np.testing.assert_array_equal(network.predict(batch), before)


def test_the_gradient_matches_finite_differences():
    network, batch = problem()
    targets = np.random.default_rng(1).normal(size=(40, 3))
    trainer = Trainer(network, 0.01, 0)
    trainer.backward(trainer.forward(batch) - targets)

    def loss(weights):
        return np.square(by_hand(network, weights, batch) - targets).sum() / 2

    start, steps = network.weights.astype(float), 1e-6 * np.eye(len(network.weights))
    slopes = [(loss(start + step) - loss(start - step)) / 2e-6 for step in steps]
    assert np.count_nonzero(slopes) > 100
    np.testing.assert_allclose(trainer.gradient, slopes, rtol=1e-3, atol=1e-3)


def test_the_first_step_of_adam_has_the_size_of_the_rate():
    network, batch = problem()
    trainer, before = Trainer(network, 0.01, 0), network.weights.copy()
    trainer.step(100 * trainer.forward(batch))
    steep = np.abs(trainer.gradient) > 10
    expected = -0.01 * np.sign(trainer.gradient[steep])
    assert (network.weights - before)[steep] == pytest.approx(expected, rel=0.01)


def test_it_learns_a_product_from_masked_rows():
    rng = np.random.default_rng(0)
    encoded = rng.choice([-1, 1], (200, 2)).astype("float32")
    held = rng.random((200, 2)) < 0.8
    batch = Batch(encoded, np.arange(200), held, np.empty((200, 0), "float32"))
    targets = (encoded * held).prod(axis=1, keepdims=True)
    network = Network.random(np.arange(3), 0, (16, 16), 1, rng)
    trainer = Trainer(network, 0.01, 0.01)
    for _ in range(300):
        trainer.step(trainer.forward(batch) - targets)
    np.testing.assert_allclose(network.predict(batch), targets, atol=0.05)
