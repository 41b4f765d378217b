"""Small representations for the pages to show."""

from collections.abc import Callable

import numpy as np

from .._arrays import Floats
from .._definitions import alignment, gram
from .._similarity import gaussian, linear


def geometry(
    n: int = 200, dimension: int = 4, outlier: float = 0, nonlinearity: float = 1, seed: int = 0
) -> tuple[Floats, Floats]:
    """X is a Gaussian cloud, and Y a noisy random mixture of its features, bent by a sine.

    `nonlinearity` is the sine's frequency: 0 leaves the mixture linear. `outlier` moves the first row of X alone,
    to that many typical distances from the centre.
    """
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, dimension))
    mixed = X @ rng.normal(size=(dimension, dimension)) / np.sqrt(dimension) + 0.1 * rng.normal(size=X.shape)
    if outlier:
        X[0] *= outlier * np.sqrt(2 * dimension) / np.linalg.norm(X[0])
    return X, mixed * np.sinc(nonlinearity * mixed / np.pi)


def hidden_layers(name: str, architecture: str, seed: int = 0) -> list[Floats]:
    """The activations of one network trained on an embedded data set."""
    from ..study._datasets import load_datasets
    from ..study._experiment import activations, train

    (dataset,) = load_datasets([name])
    return activations(train(dataset, architecture, seed), dataset.features)


def protocol_variants(architecture: str, runs: int, sigmas: Floats) -> dict[str, Floats]:
    """Mean curves for tic-tac-toe under the chosen protocol and under two other readings of the paper."""
    from ..study._datasets import Dataset, load_datasets
    from ..study._experiment import activations, train

    (codes,) = load_datasets(["tic-tac-toe"])
    one_hot = Dataset.of("one-hot", np.eye(3)[codes.features.astype(int)].reshape(-1, 27), codes.target, True)
    curves: dict[str, list[Floats]] = {}
    for seed in range(runs):
        network = train(codes, architecture, seed)
        X, Y = activations(network, codes.features)
        (W, V, _), (a, b, _) = network.weights, network.biases
        for name, pair in {
            "integer codes, after the ReLU": (X, Y),
            "integer codes, before the ReLU": (codes.features @ W + a, X @ V + b),
            "one-hot codes, after the ReLU": activations(train(one_hot, architecture, seed), one_hot.features),
        }.items():
            curves.setdefault(name, []).append(np.log2(abs(gaussian(pair[0], pair[1], sigmas) / linear(*pair) - 1)))
    return {name: np.mean(values, axis=0) for name, values in curves.items()}


def two_groups(size: Floats | float, sigma: float) -> Floats:
    """CKA of 3N/4 unit vectors and N/4 zero rows with the identity, by the formula that SymPy checks."""
    import sympy as sp

    from .._symbolic._beyond import GROUPS, SQUARED_CKA, N, l1, l2, n, z

    linear = np.isinf(sigma)
    eigenvalues = [(l2, (N - n) / N), (l1, 1)] if linear else [(l2, GROUPS[l2]), (l1, GROUPS[l1])]
    formula = sp.lambdify((N, z), SQUARED_CKA.subs([*eigenvalues, (n, 3 * N / 4)]))
    return np.sqrt(formula(size, np.exp(-1 / (4 * sigma**2))))


def radial_cka(X: Floats, Y: Floats, profile: Callable[[Floats], Floats], sigma: float = 1) -> float:
    """CKA with the kernel profile(distance / (sigma * median distance)) on both sides."""
    distances = [np.sqrt(gram(Z, "euclidean")) for Z in (X, Y)]
    return alignment(*(profile(R / (sigma * np.median(R))) for R in distances))
