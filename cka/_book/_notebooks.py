"""From the notebooks' parameters to their data."""

import json
import math
from pathlib import Path
from typing import Any

import pandas as pd

from .._arrays import Floats
from .._files import TEXT_OPTIONS, read_pair
from .._files._training import read_training_table
from .._input import choice
from ..study._datasets import SOURCES, Dataset, load_datasets
from ..study._experiment import hidden_sizes
from ..study._runner import on_cores
from ..study._store import tidy
from ._examples import hidden_layers


def datasets(dataset: Any, target: Any, task: str, folder: str) -> list[Dataset]:
    """Some of the twelve by name or, given a target column, the user's own table."""
    choice(task, "task", ("auto", "classification", "regression"))
    if target == "":
        names = dataset if isinstance(dataset, list) else str(dataset).replace(",", " ").split()
        if not names or any(name not in SOURCES for name in names):
            raise ValueError(
                f"dataset must be some of {', '.join(SOURCES)}, not {dataset!r}. For a file, set target as well."
            )
        return load_datasets(list(dict.fromkeys(names)), folder)
    path = Path(str(dataset)).expanduser()
    if not path.is_file():
        raise ValueError(f"With a target, dataset must be a file, and there is none at {dataset!r}.")
    features, answers, notes = read_training_table(path, str(target))
    text = isinstance(answers[0], str)
    if task == "auto":
        few_integers = not text and len(set(answers)) <= 20 and all(value % 1 == 0 for value in answers)
        task = "classification" if text or few_integers else "regression"
    if (text and task == "regression") or len(set(answers)) < 2:
        raise ValueError(f"The target {target!r} does not suit the task {task}: it is text, or it never varies.")
    print(f"Read {len(features)} examples x {features.shape[1]} features for {task}; {'; '.join(notes)}.")
    return [Dataset.of(path.name, features, answers, task == "classification")]


def train(
    data: list[Dataset], architecture: str, runs: int, sigmas: list[float], seed: int, min_score: float | None
) -> pd.DataFrame:
    """Runs as `cka reproduce` makes them, on all cores, in the form that `cka.study.load` returns."""
    hidden_sizes(architecture)
    if math.inf in sigmas:
        raise ValueError("sigmas must be finite here: at infinity the difference is 0, which has no logarithm.")
    steps = sorted({math.log2(sigma) for sigma in sigmas})
    tasks = [(d, architecture, run, seed, steps, min_score) for d in data for run in range(runs)]
    records = {(record["dataset"], record["run"]): record for record in on_cores(tasks, jobs=-1)}
    return tidy(records[d.name, run] for d in data for run in range(runs))


def representations(x: str, y: str, parameters: dict[str, Any]) -> tuple[Floats, Floats]:
    if bool(x) != bool(y):
        raise ValueError(f"The parameter {'y' if x else 'x'} is empty. Give both files, or neither for the example.")
    if x:
        return read_pair(x, y, {name: parameters[name] for name in TEXT_OPTIONS}, parameters["ignore_labels"], print)
    print("No files given. X and Y are the first and last hidden layers of a 128-32-8 network for tic-tac-toe.")
    first, *_, last = hidden_layers("tic-tac-toe", "128-32-8")
    return first, last


def save_json(values: dict[str, Any], path: str) -> None:
    if path:
        Path(path).write_text(json.dumps(values, indent=2) + "\n", encoding="utf-8")
