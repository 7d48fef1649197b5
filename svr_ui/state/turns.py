"""Quick replies take turns, and long work gives way to them, so that no visitor makes the others' sliders lag."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile

from svr_core.common.machine import CORES

QUICK = 0.15  # seconds: a reply that takes longer is long work itself
_LONGEST_WAIT = 0.2  # seconds
_LEAST_SHARE = 0.2  # of the time that long work gets, however busy the server is
_AT_ONCE = max(1, CORES // 2)  # searches and exports: more would crowd out the replies, and finish no sooner
_TURN = 0.25  # seconds
_takers: dict[object, float] = {}  # and when each stops being quick
_changed = threading.Condition()
_replies: dict[object, float] = {}  # those under way, and when each stops being quick
_own = threading.local()
_USUAL_REPLY = 0.04  # seconds for which a reply may keep the next one waiting
_line: dict[object, float] = {}  # replies in the order that they came, and when each loses its turn
_line_moved = threading.Condition()


def begin_reply(who: object) -> None:
    with _changed:
        _replies[who] = time.monotonic() + QUICK


def end_reply(who: object) -> None:
    with _changed:
        _replies.pop(who, None)
        if not _quick_for():
            _changed.notify_all()


def wait_in_line(who: object) -> None:
    """Replies share one interpreter. Side by side, all would end as late as the last; in turn, only that one does."""

    def wait() -> float:
        ahead = takewhile(lambda each: each is not who, _line)
        return max((_line[each] for each in ahead), default=0) - time.monotonic()

    with _line_moved:
        _line[who] = math.inf
        while (seconds := wait()) > 0:
            _line_moved.wait(min(seconds, _USUAL_REPLY))
        _line[who] = time.monotonic() + _USUAL_REPLY


def leave_line(who: object) -> None:
    with _line_moved:
        if _line.pop(who, None) is not None:
            _line_moved.notify_all()


def is_replying() -> bool:
    return _quick_for() > 0


def give_way() -> None:
    """Call it often from long work, as in its `stop` callback."""
    began = time.monotonic()
    if not _replies or began < getattr(_own, "runs_until", 0):
        return
    with _changed:
        while (wait := min(_quick_for(), began + _LONGEST_WAIT - time.monotonic())) > 0:
            _changed.wait(wait)
        if _quick_for():
            _own.runs_until = time.monotonic() + _LONGEST_WAIT * _LEAST_SHARE / (1 - _LEAST_SHARE)


@contextmanager
def taking_turns() -> Iterator[Callable[[], None]]:
    """Yields a `give_way` that also waits for this work's turn. Turns go by the clock, so none can be kept.

    Work that is still quick waits for nothing.
    """

    def wait_for_turn() -> None:
        while own in (queue := [each for each, since in _takers.copy().items() if since < time.monotonic()]):
            turn, elapsed = divmod(time.monotonic(), _TURN)
            if (queue.index(own) - turn) % len(queue) < _AT_ONCE:
                return give_way()
            time.sleep(_TURN - elapsed)
        return None

    _takers[own := object()] = time.monotonic() + QUICK
    try:
        yield wait_for_turn
    finally:
        del _takers[own]


def _quick_for() -> float:
    return max(max(_replies.copy().values(), default=0) - time.monotonic(), 0)
