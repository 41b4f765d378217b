"""The paper's networks: ReLU perceptrons, trained by Adam with scikit-learn's defaults.

For a given seed, `fit` returns the weights of scikit-learn's MLPClassifier or MLPRegressor, bit for bit, and the tests
hold it to that. It exists because training is most of the study's cost, and scikit-learn spends much of it checking
batches and allocating arrays. The order of the arithmetic decides the last bit, so a neater formula is another network.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from .._arrays import Floats

LEARNING_RATE, MAX_ITERATIONS = 0.001, 2000
BATCH, PENALTY = 200, 1e-4  # rows, and the weight of the squared norm in the loss
TOLERANCE, PATIENCE = 1e-4, 10  # stop after more than PATIENCE epochs in a row that gain less than TOLERANCE
DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8  # Adam's
PIECE = 8192  # parameters updated at a time, so that they stay in cache


@dataclass
class Network:
    weights: list[Floats]
    biases: list[Floats]
    classify: bool
    iterations: int = 0

    def layers(self, features: Floats) -> list[Floats]:
        """The input, each hidden layer after its ReLU, and the output: probabilities, or the predicted value."""
        layers = [features]
        for weights, bias in zip(self.weights, self.biases, strict=True):
            layer = layers[-1] @ weights
            layer += bias
            if bias is not self.biases[-1]:
                np.maximum(layer, 0.0, out=layer)
            elif self.classify and len(bias) == 1:
                layer = expit(layer)
            elif self.classify:
                layer = np.exp(layer - layer.max(axis=1, keepdims=True))
                layer /= layer.sum(axis=1, keepdims=True)
            layers.append(layer)
        return layers

    def score(self, features: Floats, target: Floats) -> float:
        """Accuracy, or R squared."""
        from sklearn.metrics import r2_score

        output = self.layers(features)[-1]
        if not self.classify:
            return float(r2_score(target, output[:, 0]))
        chosen = output[:, 0] > 0.5 if output.shape[1] == 1 else output.argmax(axis=1)
        return float(np.mean(chosen == np.unique(target, return_inverse=True)[1]))


@np.errstate(over="ignore", invalid="ignore")  # the loss is checked instead
def fit(features: Floats, target: Floats, classify: bool, hidden: Sequence[int], seed: int) -> Network:
    wanted = _indicators(target) if classify else target.astype(float)[:, None]
    shapes = list(pairwise([features.shape[1], *hidden, wanted.shape[1]]))
    adam = _Adam(shapes)
    network, gradient = (Network(*_views(flat, shapes), classify) for flat in (adam.parameters, adam.gradient))
    random = np.random.RandomState(seed)
    for weights, bias in zip(network.weights, network.biases, strict=True):
        reach = np.sqrt(6 / sum(weights.shape))  # Glorot's
        weights[:] = random.uniform(-reach, reach, weights.shape)
        bias[:] = random.uniform(-reach, reach, bias.shape)

    order, best, stale = np.arange(len(features)), np.inf, 0
    while network.iterations < MAX_ITERATIONS and stale <= PATIENCE:
        order, loss = order[random.permutation(len(order))], 0.0
        for start in range(0, len(order), BATCH):
            rows = order[start : start + BATCH]
            loss += _differentiate(network, features[rows], wanted[rows], gradient) + adam.step(len(rows))
        loss /= len(order)
        if not np.isfinite(loss):
            raise ValueError("Training overflowed: the features or the target are too large. Rescale them.")
        stale, best = stale + 1 if loss > best - TOLERANCE else 0, min(best, loss)
        network.iterations += 1
    return network


def _indicators(target: Floats) -> Floats:
    """A column for each class. Two classes share one."""
    columns = (target[:, None] == np.unique(target)).astype(float)
    return columns[:, 1:] if columns.shape[1] == 2 else columns


def _views(flat: Floats, shapes: list[tuple[int, int]]) -> tuple[list[Floats], list[Floats]]:
    """One vector, seen as all the weights and then all the biases."""
    parts = np.split(flat, np.cumsum([m * n for m, n in shapes] + [n for _, n in shapes[:-1]]))
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)], parts[len(shapes) :]


def _differentiate(network: Network, batch: Floats, wanted: Floats, gradient: Network) -> float:
    """The loss summed over the batch. Its gradient is written into `gradient`."""
    *inputs, output = network.layers(batch)
    error = output - wanted
    loss = _cross_entropy(output, wanted) if network.classify else np.vdot(error, error) / 2
    for k in reversed(range(len(inputs))):
        np.matmul(inputs[k].T, error, out=gradient.weights[k])
        np.add.reduce(error, axis=0, out=gradient.biases[k])
        if k:
            back = network.weights[k].T
            error = error * back if len(back) == 1 else error @ back  # NumPy's product over one term is slow
            error *= inputs[k] > 0
    return float(loss)


def _cross_entropy(output: Floats, wanted: Floats) -> float:
    eps = np.finfo(float).eps
    output = np.minimum(np.maximum(output, eps), 1 - eps)
    right = np.where(wanted, output, 1 - output) if output.shape[1] == 1 else output[wanted > 0]
    return -float(np.log(right).sum())


class _Adam:
    """Kingma and Ba's update, in place, on all the parameters as one vector."""

    def __init__(self, shapes: list[tuple[int, int]]) -> None:
        weights = sum(m * n for m, n in shapes)
        size = weights + sum(n for _, n in shapes)
        state, scratch = np.zeros((4, size)), np.empty(PIECE)
        self.parameters, self.gradient = state[:2]
        self.steps = 0
        self.pieces: list[tuple[int, tuple[Floats, ...]]] = []
        for start in range(0, size, PIECE):
            piece = state[:, start : start + PIECE]
            self.pieces.append((max(weights - start, 0), (*piece, scratch[: piece.shape[1]])))

    def step(self, rows: int) -> float:
        """Move against `gradient`, a sum over so many rows. Return the penalty on the weights before the move."""
        self.steps += 1
        rate = LEARNING_RATE * np.sqrt(1 - SQUARE_DECAY**self.steps) / (1 - DECAY**self.steps)
        norm = 0.0
        for penalised, (parameters, gradient, mean, square, scratch) in self.pieces:
            weights = parameters[:penalised]
            norm += float(weights @ weights)
            gradient[:penalised] += np.multiply(weights, PENALTY, out=scratch[:penalised])
            gradient /= rows
            mean *= DECAY
            mean += np.multiply(gradient, 1 - DECAY, out=scratch)
            gradient *= gradient
            gradient *= 1 - SQUARE_DECAY
            square *= SQUARE_DECAY
            square += gradient
            np.sqrt(square, out=scratch)
            scratch += EPSILON
            parameters -= np.divide(np.multiply(mean, rate, out=gradient), scratch, out=scratch)
        return PENALTY * norm / 2
