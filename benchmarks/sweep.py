"""Seeded random problems over all that the controls reach, to find where `fit` is slowest against its peers."""

import argparse
import multiprocessing
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from benchmarks.cases import Case, standardised
from benchmarks.common import best_time, geometric_mean, ms, row, table, times
from benchmarks.solver import PEERS, TOLERANCES, ours, seconds_to_close_gap, time_peer
from svr_core import RBF, Kernel, Laplacian, Linear, Matern, Periodic, Polynomial, Sigmoid, Stopped
from svr_core.common.parameters import PENALTY, Parameter
from svr_core.models.warm_up import warm_up

_KINDS: list[type[Kernel]] = [RBF, RBF, RBF, Linear, Polynomial, Laplacian, Sigmoid, Matern, Periodic]
_NOTICEABLE = 0.005  # seconds
_TIMED_AGAIN = 20  # of the worst ratios: among so many single runs, some are the worst by a hiccup of the machine
_MOST_ROWS_AS_MATRIX = 15_000  # for a peer that lacks the kernel, and so needs all of K


def draw(seed: int, index: int, most_rows: int) -> Case:
    random = np.random.default_rng([seed, index])
    rows, features = (int(np.exp(random.uniform(*np.log(ends)))) for ends in ((200, most_rows), (1, 51)))
    X = standardised(
        random.uniform(size=(rows, features)) if random.random() < 0.5 else random.normal(size=(rows, features))
    )
    first, second, third = (X @ random.normal(size=(features, 3)) / np.sqrt(features)).T
    signal = np.sin(random.uniform(0.5, 3) * first) + random.uniform(0, 0.5) * second * third + 0.5 * second
    noise = random.choice([0, 0.05, 0.3, 1])
    y = standardised(standardised(signal) + random.normal(0, noise, rows))
    kind = _KINDS[random.integers(len(_KINDS))]
    values: dict[str, Any] = {
        p.name: _setting(random, p, features if p.name == "gamma" else 1) for p in kind.parameters
    }
    epsilon = random.choice([0, 0.03, 0.1, 0.3, 0.3, 1])
    return Case(f"#{index}, noise {noise:g},", X, y, kind(**values), _setting(random, PENALTY), epsilon)


def _setting(random: np.random.Generator, parameter: Parameter, divisor: float = 1) -> float:
    """Anywhere on the control, and likelier near where it starts."""
    if parameter.choices:
        return random.choice(parameter.choices)
    ends = np.array([parameter.low, parameter.default / divisor, parameter.high])
    value = np.exp(random.triangular(*np.log(ends))) if parameter.log else random.triangular(*ends)
    return round(value) if parameter.whole else float(f"{value:.2g}")


def _time_peer(name: str, case: Case, clock: Callable[[], float], must_close_gap: bool = False) -> float:
    timed = partial(time_peer, PEERS[name], case, budget=0.2, clock=clock)
    return seconds_to_close_gap(case, timed) if must_close_gap else timed(TOLERANCES[0])[0]


class Peers:
    """In a process of their own, as nothing else can stop them."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        multiprocessing.set_forkserver_preload(["benchmarks.solver"])  # importing the peers anew would take seconds
        self._start()

    def _start(self) -> None:
        self._pool = multiprocessing.get_context("forkserver").Pool(1)
        for name in PEERS:  # each loads its libraries on first use
            self._pool.apply(_time_peer, (name, draw(0, 0, 201), self._clock))

    def quickest(self, case: Case, cap: float, must_close_gap: bool = False) -> float:
        """The quickest peer's seconds, or else `cap`."""
        if not case.is_in_libsvm and len(case.y) > _MOST_ROWS_AS_MATRIX:
            return cap
        for name in reversed(PEERS if case.is_in_libsvm else ["scikit-learn"]):
            timing = self._pool.apply_async(_time_peer, (name, case, self._clock, must_close_gap))
            try:
                cap = min(cap, timing.get(cap * len(TOLERANCES) ** must_close_gap + 0.5))
            except multiprocessing.TimeoutError:
                self._pool.terminate()
                self._start()
            except ValueError:  # its coefficients overflowed
                continue
        return cap


@dataclass(frozen=True)
class Result:
    case: Case
    route: str
    seconds: float
    peer_seconds: float
    is_capped: bool

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    @property
    def counts(self) -> bool:
        return not self.is_capped and max(self.seconds, self.peer_seconds) > _NOTICEABLE


def measure(case: Case, peers: Peers, cap: float, clock: Callable[[], float]) -> Result:
    deadline = clock() + cap
    try:
        seconds, model = best_time(partial(ours, case, stop=lambda: clock() > deadline), 0.2, clock=clock)
        route = model.route if model.converged else f"{model.route}, not converged"
    except Stopped:
        seconds, route = cap, "stopped"
    peer_seconds = peers.quickest(case, cap)
    return Result(case, route, seconds, peer_seconds, peer_seconds == cap)


def measure_again(first: Result, peers: Peers, cap: float, clock: Callable[[], float]) -> Result:
    """Each side keeps its better time."""
    second = measure(first.case, peers, cap, clock)
    quicker = min(first, second, key=lambda result: result.seconds)
    return replace(quicker, peer_seconds=min(first.peer_seconds, second.peer_seconds), is_capped=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=200)
    parser.add_argument("--rows", type=int, default=100_000, help="the most that a problem has")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cap", type=float, default=1.5, help="seconds, for each solver on each problem")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a machine that is not quiet")
    arguments = parser.parse_args()
    warm_up()
    clock = time.process_time if arguments.cpu else time.perf_counter
    peers = Peers(clock)
    cases = (draw(arguments.seed, index, arguments.rows) for index in range(arguments.problems))
    results = [measure(case, peers, arguments.cap, clock) for case in cases]
    compared = sorted((result for result in results if result.counts), key=lambda result: result.ratio)
    again = (measure_again(result, peers, arguments.cap, clock) for result in compared[:_TIMED_AGAIN])
    compared[:_TIMED_AGAIN] = [result for result in again if result.counts]
    table("The ten worst ratios", ["work", "route", "ours, ms", "quickest peer, ms", "ratio", "at equal accuracy"])
    for result in sorted(compared, key=lambda result: result.ratio)[:10]:
        exact = peers.quickest(result.case, arguments.cap, must_close_gap=True)
        equal = times(exact / result.seconds) if exact < arguments.cap else "no peer got there"
        row(result.case, result.route, ms(result.seconds), ms(result.peer_seconds), times(result.ratio), equal)
    capped = [result for result in results if result.is_capped]
    print(
        f"\nGeometric mean {times(geometric_mean(r.ratio for r in compared))} over {len(compared)} problems.", end=" "
    )
    print(f"No peer finished {len(capped)} more; of those we left {sum(r.route == 'stopped' for r in capped)}.")
    print(f"{sum('not converged' in result.route for result in results)} of {len(results)} fits did not converge.")


if __name__ == "__main__":
    main()
