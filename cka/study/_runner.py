"""Train whatever a study folder still lacks, on local cores or on a Dask cluster."""

import os
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config
from tqdm import tqdm

from ._datasets import Dataset
from ._experiment import Record, hidden_sizes, run_once
from ._store import Store, locked

Task = tuple[Any, ...]  # the arguments of run_once


def reproduce(
    folder: Path,
    datasets: Sequence[Dataset],
    architectures: Sequence[str],
    runs: int,
    seed: int,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> None:
    for architecture in architectures:
        hidden_sizes(architecture)
    jobs = jobs or cpu_count()
    with locked(folder):
        store = Store(folder, seed, datasets, workers=None if scheduler else jobs)
        # Run by run, so that an unfinished study is a smaller whole one, and the time remaining is a fair guess.
        wanted = [(data, name, run, seed) for run in range(runs) for name in architectures for data in datasets]
        tasks = [task for task in wanted if not store.has(task[0].name, task[1], task[2])]
        if not tasks:
            return
        done = len(wanted) - len(tasks)
        with closing(_on_cluster(tasks, scheduler) if scheduler else on_cores(tasks, jobs)) as records:
            for record in tqdm(records, "Training", len(wanted), initial=done, unit="network", smoothing=0):
                store.add(record)


def on_cores(tasks: Sequence[Task], jobs: int) -> Generator[Record, None, None]:
    """Each task's record, in the order in which they finish."""
    with parallel_config("loky", inner_max_num_threads=1):
        parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None)
        yield from parallel(delayed(_run_for)(os.getpid(), task) for task in tasks)


def _run_for(parent: int, task: Task) -> Record:
    if os.getpid() != parent and os.name == "posix":
        _follow(parent)
    return run_once(*task)


@cache
def _follow(parent: int) -> None:
    """End this worker when its parent ends. After kill -9, nothing else would."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(tasks: Sequence[Task], scheduler: str) -> Generator[Record, None, None]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise ValueError('--scheduler needs Dask. Install the "dask" extra: pip install ".[dask]".') from error

    with Client(scheduler, set_as_default=False) as client:
        # Sent as tasks, not scattered, so that the scheduler can restore the data when a worker is lost.
        sent = {data: client.submit(_identity, data, pure=False) for data in {task[0] for task in tasks}}
        futures = [
            client.submit(run_once, sent[data], *rest, pure=False, priority=-order)
            for order, (data, *rest) in enumerate(tasks)
        ]
        for future in as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except KilledWorker as error:
                raise OSError(f"Workers keep dying, and the same command resumes: {error}") from error


def _identity(dataset: Dataset) -> Dataset:
    return dataset
