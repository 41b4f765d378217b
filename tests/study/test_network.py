import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier, MLPRegressor

from cka.study import _network
from cka.study._datasets import load_datasets


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("name", "hidden", "limit", "stops_itself"),
    [
        ("wdbc", (64, 16), 2000, True),  # two classes
        ("wine", (128, 32, 8), 2000, True),  # three, in one short batch
        ("diabetes", (256, 64), 2000, True),  # regression, with parameters in several pieces
        ("tic-tac-toe", (4, 1), 40, False),
        ("wine", (1024, 256), 5, False),
    ],
)
def test_the_network_is_scikit_learns_to_the_last_bit(monkeypatch, name, hidden, limit, stops_itself):
    monkeypatch.setattr(_network, "MAX_ITERATIONS", limit)
    (data,) = load_datasets([name])
    model = MLPClassifier if data.classify else MLPRegressor
    theirs = model(hidden_layer_sizes=hidden, max_iter=limit, random_state=7).fit(data.features, data.target)
    ours = _network.fit(data.features, data.target, data.classify, hidden, 7)
    assert ours.iterations == theirs.n_iter_
    assert (ours.iterations < limit) == stops_itself
    for mine, reference in zip(ours.weights + ours.biases, theirs.coefs_ + theirs.intercepts_, strict=True):
        np.testing.assert_array_equal(mine, reference)
    assert ours.score(data.features, data.target) == theirs.score(data.features, data.target)


@pytest.mark.parametrize("scale", [1e160, 1e300])
def test_overflow_is_an_error_that_names_the_cause(scale):
    features = np.random.default_rng(0).normal(size=(20, 3))
    with pytest.raises(ValueError, match=r"overflowed.*Rescale"):
        _network.fit(features * scale, features[:, 0], False, (8, 2), 0)
