"""How the solvers use the machine: the spare cores, and BLAS."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

CORES = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
_WORTH_A_THREAD = 150_000  # nanoseconds: below this, waking a thread costs more than it saves
_WORTH_A_PIECE = 100_000  # nanoseconds
_WAKING = 70_000  # nanoseconds, for which the caller works alone
_LEAST_PIECE, _PIECE_STEP = 64, 32  # items
_helpers = ThreadPoolExecutor(max(1, CORES - 1), thread_name_prefix="svr-core")


def share(task: Callable[[int, int], None], size: int, work: float) -> None:
    """Run `task(start, stop)` over range(size), in pieces that the cores take as they come free.

    The pieces depend on the sizes alone, so results do not depend on which thread takes which.
    """
    if work < 2 * _WORTH_A_THREAD or (cores := int(min(CORES, work // _WORTH_A_THREAD, size // _LEAST_PIECE))) < 2:
        return task(0, size)
    cuts, least, lead = [0], max(size * _WORTH_A_PIECE / work, _LEAST_PIECE), size * _WAKING / work
    while (left := size - cuts[-1]) > 2 * least:  # ever smaller, so that the cores finish together
        cuts.append(cuts[-1] + int(max((left + lead) / cores, least)) // _PIECE_STEP * _PIECE_STEP)
        lead = 0
    pieces = zip(cuts, [*cuts[1:], size], strict=True)

    def take_pieces() -> None:
        for piece in pieces:
            task(*piece)

    others = [_helpers.submit(take_pieces) for _ in range(1, cores)]
    take_pieces()
    for future in others:
        if not future.cancel():  # as it is where the helpers are busy with another fit
            future.result()
    return None


_blas_lock = threading.Lock()
_blas_users = 0
_blas_limit: Any = None
_blas = cache(ThreadpoolController)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread: its pools make small solves over ten times slower.

    The limit is process-wide, so the first fit in sets it and the last one out lifts it.
    """
    global _blas_users, _blas_limit
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit = _blas().limit(limits=1, user_api="blas")
            with _blas().limit():  # threadpoolctl heeds no other thread until this one has left such a block
                pass
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                with _blas_limit:
                    pass
