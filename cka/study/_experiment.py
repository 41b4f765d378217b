"""One run of the paper's section 4.1: train until a network is good enough, then compare two of its layers."""

import hashlib
import json
import re
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from .._arrays import Floats
from .._input import CollapsedError, prepare
from .._sweep import LOG2_SIGMAS, sweep
from ._datasets import Dataset
from ._network import Network, fit

ARCHITECTURES = ("16", "32", "64", "128", "256", "512", "1024", "128-32-8")
QUANTILES = (75, 95, 99)  # per cent
MIN_ACCURACY, MIN_R2 = 0.8, 0.5
MAX_ATTEMPTS = 300

Record = dict[str, Any]


def hidden_sizes(architecture: str) -> tuple[int, ...]:
    """A width w means layers of w and w/4. Sizes joined by hyphens mean themselves."""
    if re.fullmatch(r"[1-9][0-9]*(-[1-9][0-9]*)*", architecture):
        sizes = tuple(map(int, architecture.split("-")))
        if len(sizes) > 1 or sizes[0] >= 4:
            return sizes if len(sizes) > 1 else (sizes[0], sizes[0] // 4)
    raise ValueError(
        f"architecture must be a width of at least 4, such as 64, or sizes such as 128-32-8, not {architecture!r}."
    )


def attempt_seed(seed: int, dataset: str, architecture: str, run: int, attempt: int) -> int:
    """A function of these five alone, so that neither the order of the work nor who does it matters."""
    key = json.dumps([seed, dataset, architecture, run, attempt])
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4], "big")


def train(dataset: Dataset, architecture: str, seed: int) -> Network:
    return fit(dataset.features, dataset.target, dataset.classify, hidden_sizes(architecture), seed)


def activations(network: Network, features: Floats) -> list[Floats]:
    """Each hidden layer's output, after the ReLU."""
    return network.layers(features)[1:-1]


def run_once(
    dataset: Dataset,
    architecture: str,
    run: int,
    seed: int,
    log2_sigmas: Sequence[float] = LOG2_SIGMAS,
    min_score: float | None = None,
    max_attempts: int = MAX_ATTEMPTS,
) -> Record:
    """The record of the first acceptable network."""
    if min_score is None:
        min_score = MIN_ACCURACY if dataset.classify else MIN_R2
    started, collapsed, best = time.thread_time(), 0, -np.inf
    with threadpool_limits(1):  # also keeps the rounding the same for any number of cores
        for attempt in range(max_attempts):
            network = train(dataset, architecture, attempt_seed(seed, dataset.name, architecture, run, attempt))
            score = network.score(dataset.features, dataset.target)
            best, trained = max(best, score), time.thread_time()
            if not score >= min_score:
                continue
            try:
                measured = _measure(activations(network, dataset.features), log2_sigmas)
            except CollapsedError:
                collapsed += 1
                continue
            return {
                "dataset": dataset.name,
                "architecture": architecture,
                "run": run,
                "attempts": attempt + 1,
                "collapsed": collapsed,
                "score": score,
                "iterations": network.iterations,
                **measured,
                "train_seconds": round(trained - started, 2),
                "measure_seconds": round(time.thread_time() - trained, 2),
            }
    raise ValueError(
        f"No acceptable network for {dataset.name}, architecture {architecture}, run {run} in {max_attempts} "
        f"attempts: the best score was {best:.3f} against a threshold of {min_score}, and {collapsed} that passed "
        "had a layer with median distance 0. Try a wider architecture."
    )


def _measure(hidden: list[Floats], log2_sigmas: Sequence[float]) -> Record:
    sigmas = np.exp2(np.array(log2_sigmas, dtype=float))
    layers = prepare([("the first layer", hidden[0]), ("the last layer", hidden[-1])])
    result = sweep(layers, sigmas, False, "median", [q / 100 for q in QUANTILES])
    expansion = result.expansion
    record = {
        "linear": expansion.linear,
        **dict(zip(("c1", "c2", "onset"), expansion.coefficients(), strict=True)),
    }
    for layer, side, ratios in zip("xy", expansion.sides, result.eccentricities.tolist(), strict=True):
        record |= {f"rho_{layer}": side.rho, f"rank_{layer}": side.rank}
        record |= {f"q{q}_{layer}": ratio for q, ratio in zip(QUANTILES, ratios, strict=True)}
    for name, values in (("gap", result.gaps), ("bound", expansion.bound(sigmas))):
        record |= {f"{name}@{k}": value for k, value in zip(log2_sigmas, values.tolist(), strict=True)}
    return record
