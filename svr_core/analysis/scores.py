"""Cross-validated scores for many settings at once, with warm starts and on every core."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from svr_core.analysis.folds import Fold
from svr_core.common.arrays import Floats
from svr_core.common.coded import some_rows
from svr_core.common.errors import InputError
from svr_core.common.machine import CORES
from svr_core.experiment.dataset_fit import Errors, Scaled, Stop, fit_scaled
from svr_core.experiment.settings import Settings

CELL_EFFORT = 0.1  # of a single fit's work limit, so that no cell holds up the rest
_CHAIN = 10  # fits in a row that share a factor and start from each other
_WORTH_THREADS = 400  # rows: smaller fits are mostly Python, and threads would only queue for the interpreter


@dataclass(frozen=True, eq=False)
class Score:
    """Each array has one value a fold."""

    rmse: Floats
    mae: Floats
    r2: Floats
    training_rmse: Floats
    support_share: Floats
    converged: bool

    @property
    def error(self) -> float:
        """The mean RMSE. Infinite if any fold did not converge, so that such a setting never wins."""
        mean = float(self.rmse.mean())
        return mean if self.converged and np.isfinite(mean) else np.inf

    @property
    def standard_error(self) -> float:
        return standard_error(self.rmse)


def standard_error(by_fold: Floats) -> float:
    with np.errstate(over="ignore"):
        return float(by_fold.std(ddof=1) / np.sqrt(len(by_fold)))


def cross_validate(
    folds: list[Fold], candidates: Iterable[Settings], stop: Stop = None
) -> Iterator[tuple[Settings, Score]]:
    """Yield each candidate's score as soon as all its folds are done."""
    abandoned = threading.Event()

    def should_stop() -> bool:
        return abandoned.is_set() or (stop is not None and stop())

    chains = _chains(candidates)
    pool = ThreadPoolExecutor(CORES if len(folds[0].train) >= _WORTH_THREADS else 1, thread_name_prefix="svr-folds")
    try:
        work = [[pool.submit(_run_chain, fold, chain, should_stop) for fold in folds] for chain in chains]
        for chain, futures in zip(chains, work, strict=True):
            results = np.array([future.result() for future in futures])  # fold, candidate, measure
            for settings, (rmse, mae, r2, training, support, converged) in zip(
                chain, results.transpose(1, 2, 0), strict=True
            ):
                yield settings, Score(rmse, mae, r2, training, support, bool(converged.all()))
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _chains(candidates: Iterable[Settings]) -> list[list[Settings]]:
    """Runs of settings with one kernel, each from the easy end: a wide tube and a small C."""
    by_kernel = defaultdict(list)
    for settings in dict.fromkeys(candidates):
        by_kernel[replace(settings, C=1.0, epsilon=0.0, nu=None)].append(settings)
    chains = []
    for group in by_kernel.values():
        ordered = iter(sorted(group, key=lambda settings: (settings.nu or 0, -settings.epsilon, settings.C)))
        while chain := list(islice(ordered, _CHAIN)):
            chains.append(chain)
    return chains


def _run_chain(fold: Fold, chain: list[Settings], stop: Stop) -> list[tuple[float, ...]]:
    data, results = fold.dataset, []
    (X, y), (test_X, test_y) = ((some_rows(data.X, rows), data.y[rows]) for rows in (fold.train, fold.test))
    scaled: Scaled | None = None
    for settings in chain:
        try:
            scaled = fit_scaled(X, y, fold.scaling, settings, scaled, stop=stop, effort=CELL_EFFORT)
        except InputError:  # the kernel overflows at this setting
            results.append((*[np.nan] * 5, False))
            continue
        model, errors = scaled.model, Errors.of(test_y, scaled.predict(test_X, stop))
        training = Errors.of(y, scaled.training_predictions(y)).rmse
        support = scaled.support_count / len(y)
        results.append((errors.rmse, errors.mae, errors.r2, training, support, model.converged))
    return results
