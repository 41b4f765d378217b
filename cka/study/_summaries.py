"""The paper's statistics, from a table of runs, and their agreement with the published ones."""

from typing import Any

import numpy as np
import pandas as pd

from .._asymptotics import ONSET_TOLERANCE
from . import _published
from ._published import CELL

NETWORK = [*CELL, "run"]


def networks(runs: pd.DataFrame) -> pd.DataFrame:
    """One row per network, with the columns that do not depend on the bandwidth."""
    return runs.drop_duplicates(NETWORK).drop(columns=["log2_sigma", "gap", "bound"]).set_index(NETWORK).sort_index()


def by_bandwidth(runs: pd.DataFrame, values: "pd.Series") -> pd.DataFrame:
    """A row per network and a column per log2 sigma."""
    return runs.assign(value=values).pivot(index=NETWORK, columns="log2_sigma", values="value")


def log_differences(runs: pd.DataFrame) -> pd.DataFrame:
    """Eq. 11 for each network. A gap of exactly 0 gives minus infinity."""
    with np.errstate(divide="ignore"):
        return by_bandwidth(runs, np.log2(runs.gap.abs() / runs.linear))


def curves(runs: pd.DataFrame) -> pd.DataFrame:
    """The mean over runs of Eq. 11, shaped like the published curves."""
    return log_differences(runs).groupby(CELL).mean()


def standard_errors(runs: pd.DataFrame) -> pd.DataFrame:
    return log_differences(runs).groupby(CELL).sem()


def difference_error(spread: Any, runs: Any) -> Any:
    """The standard error of our mean minus the paper's. Our spread stands in for the paper's."""
    return spread * np.sqrt(1 / runs + 1 / _published.RUNS)


def z_scores(runs: pd.DataFrame) -> pd.DataFrame:
    """Ours minus the paper's, over the standard error of that difference."""
    cells = log_differences(runs).groupby(CELL)
    ours, published = cells.mean().align(_published.curves(), join="inner")
    error = difference_error(cells.std(), cells.count())
    return (ours - published) / error.reindex_like(ours)


def onsets(log_curves: pd.DataFrame, tolerance: float = ONSET_TOLERANCE) -> "pd.Series":
    """Eq. 13 as its prose describes it: the log2 sigma from which a curve stays near the line of Eq. 12."""
    steps = log_curves.columns.to_numpy()
    values = log_curves.to_numpy()
    near = abs(values - (values[:, -1:] - 2 * (steps - steps[-1]))) < tolerance
    stays = np.logical_and.accumulate(near[:, ::-1], axis=1)[:, ::-1]
    return pd.Series(steps[stays.argmax(axis=1)], index=log_curves.index)


def eccentricities(runs: pd.DataFrame) -> pd.DataFrame:
    """Median rho with the paper's interval, 2 IQR / sqrt(runs), beside the published values."""
    rho = networks(runs).rho.groupby(CELL)
    ours = pd.DataFrame({"ours": rho.median(), "ours_two_se": 2 * (rho.quantile(0.75) - rho.quantile(0.25))})
    ours["ours_two_se"] /= np.sqrt(rho.size())
    table = ours.join(_published.table("eccentricity"), how="inner")
    return table.assign(agrees=(table.ours - table.median_rho).abs() <= 2 * table.two_se + 0.02)


def agreement(runs: pd.DataFrame) -> dict[str, tuple[int, int]]:
    """How many values agree with the paper, out of how many can be compared."""
    z, rho = z_scores(runs).to_numpy(), eccentricities(runs)
    ours, published = onsets(curves(runs)).align(_published.table("onset").log2_onset, join="inner")
    return {
        "mean differences within 3 standard errors": (int((abs(z) <= 3).sum()), int((~np.isnan(z)).sum())),
        "median rho within twice the published interval plus 0.02": (int(rho.agrees.sum()), len(rho)),
        "onsets equal to Table III": (int((ours == published).sum()), len(ours)),
        "onsets within one doubling of Table III": (int(((ours - published).abs() <= 1).sum()), len(ours)),
    }


def agreement_report(runs: pd.DataFrame) -> str:
    sizes = networks(runs).groupby(CELL).size()
    lines = [f"{sizes.sum()} networks are stored. Agreement with the paper:"]
    lines += [f"  {hits} of {total} {what}" for what, (hits, total) in agreement(runs).items()]
    if sizes.min() < _published.RUNS:
        lines.append(f"The paper has {_published.RUNS} runs of each. With fewer, expect more misses by chance.")
    if sizes.min() < 2:
        lines.append("A standard error needs at least 2 runs.")
    return "\n".join(lines)
