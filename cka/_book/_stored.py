"""The runs and measurements that the book stores, and a check that they still come out of the code."""

import json
from typing import Any

import pandas as pd

from ..study import _summaries, load
from ..study._datasets import SOURCES, load_datasets
from ..study._experiment import ARCHITECTURES, run_once
from ..study._store import tidy
from ._paths import in_source

LIVE_CELLS = (("wdbc", "64"), ("tic-tac-toe", "128"), ("diabetes", "128"))
LIVE_RUNS, LIVE_TOLERANCE = 3, 0.02


def stored_runs() -> pd.DataFrame:
    return load(in_source("chapters/results"))


def stored_benchmark() -> dict[str, Any]:
    return json.loads(in_source("chapters/benchmark.json").read_text(encoding="utf-8"))


def by_architecture(values: "pd.Series", names: Any = SOURCES) -> pd.DataFrame:
    """One value per cell, laid out as the paper's Tables II, III and XVI are."""
    return values.unstack("dataset").loc[list(ARCHITECTURES), list(names)].rename_axis("width")


def live_check(stored: pd.DataFrame, cells: Any = LIVE_CELLS) -> pd.DataFrame:
    """Retrain from the stored seeds, and raise unless the typical run of each cell comes out as it is stored.

    Another processor rounds differently, and now and then that ends a training at another iteration. Hence the
    median over the runs, and a tolerance of 2%.
    """
    seed, rows = stored.attrs["settings"]["seed"], {}
    for name, architecture in cells:
        (dataset,) = load_datasets([name])
        live = tidy(run_once(dataset, architecture, run, seed) for run in range(LIVE_RUNS))
        both = live.merge(stored, on=[*_summaries.NETWORK, "log2_sigma"], suffixes=("", "_stored"))
        change = {k: (both[k] / both[f"{k}_stored"] - 1).abs().median() for k in ("linear", "rho", "gap", "bound")}
        if len(both) != len(live) or not all(value <= LIVE_TOLERANCE for value in change.values()):
            raise AssertionError(f"Retraining {name} at {architecture} disagrees with the stored runs: {change}")
        rows[f"{name} at {architecture}"] = change
    return pd.DataFrame(rows).T.rename_axis("cell")
