"""The compiled loop that evaluates any kernel, in float32 or float64.

Points are stored one feature a row, so that a strip of them fills the lanes. Each strip meets a batch of other points,
two at a time: first to measure them, and then to apply the link. One loop for both would run out of registers.
"""

import math
from typing import NamedTuple

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.compiling import in_place, inlined, interpretable
from svr_core.common.lanes import Lanes, lane_count, load, prepare_to_store, store, zeros_for
from svr_core.kernels.vector_exp import exp2

# Measures, and the two ways to join values. BY_PRODUCTS is x·x′ − ½‖x‖² − ½‖x′‖², which is −½ the squared distance in
# half the arithmetic, but serves only where it keeps its digits.
DOT, BY_PRODUCTS, SQUARED_DISTANCE, CITY_BLOCK, ADD, MULTIPLY = range(6)
POWER, EXP, TANH, MATERN = range(4)  # links
STEP = np.dtype(
    [(name, np.intp) for name in ("measure", "link", "power", "first", "last")]  # its features run from first to last
    + [(name, np.float64) for name in ("scale", "offset", "weight")]
)
LOG2_E = 1.4426950408889634  # EXP raises 2, so its scale and offset carry this factor

_BATCH = 64  # tuned: points
_FADED = 350  # exp2 levels off by here, so a polynomial beside it must too


class _Scratch(NamedTuple):
    strip: Floats  # one row a feature
    batch: Floats  # one row a point; times the scale, where the measure is a product
    own: Floats  # what each point of the batch adds to each step's argument
    factors: Floats  # the batch's weights
    stack: Floats  # the values that wait to be joined
    mirror: Floats  # each point of the batch's sums over the strips, lane by lane; and last, the strip's weights


@inlined
def _products(scratch: _Scratch, features: range, k: int, u: Lanes, v: Lanes) -> tuple[Lanes, Lanes]:
    for m in features:
        x = load(scratch.strip, (m, 0))
        u, v = u + scratch.batch[np.uintp(k), m] * x, v + scratch.batch[np.uintp(k + 1), m] * x
    return u, v


@inlined
def _distance(measure: int, scratch: _Scratch, features: range, k: int) -> Lanes:
    total = zeros_for(scratch.strip)
    if measure == SQUARED_DISTANCE:
        for m in features:
            apart = load(scratch.strip, (m, 0)) - scratch.batch[np.uintp(k), m]
            total += apart * apart
    else:
        for m in features:
            total += abs(load(scratch.strip, (m, 0)) - scratch.batch[np.uintp(k), m])
    return total


@inlined
def _linked(link: int, power: int, argument: Lanes) -> Lanes:
    if link == EXP:
        return exp2(argument)
    if link == MATERN:
        a = min(math.sqrt(abs(argument)), _FADED)  # products can leave a square just under 0
        return (1 + a * (1.0 * (power >= 1) + a * ((power >= 2) / 3))) * exp2(-LOG2_E * a)
    if link == TANH:
        decay = exp2(-2 * LOG2_E * abs(argument))
        return math.copysign((1 - decay) / (1 + decay), argument)
    value = argument
    for _ in range(power - 1):
        value *= argument
    return value


@in_place
def _place_in_batch(program: np.ndarray, points: Floats, point: int, scratch: _Scratch, k: int) -> None:
    for at in range(len(program)):
        step, square = program[at], 0.0
        for m in range(step["first"], step["last"]):
            x = points[m, point]
            scratch.batch[k, m] = x * step["scale"] if step["measure"] <= BY_PRODUCTS else x
            square += x * x
        scratch.own[at, k] = step["offset"] - (step["scale"] / 2 * square if step["measure"] == BY_PRODUCTS else 0.0)
    if len(scratch.mirror):
        store(scratch.mirror, (k, 0), zeros_for(scratch.mirror))


@in_place
def _measure(program: np.ndarray, at: int, depth: int, scratch: _Scratch, count: int) -> None:
    """Put on the stack the arguments of one step's link, for the strip and the batch."""
    step, stack = program[at], scratch.stack
    measure, scale, theirs = step["measure"], step["scale"], zeros_for(stack)
    features = range(np.uintp(step["first"]), np.uintp(step["last"]))
    if measure == BY_PRODUCTS:
        for m in features:
            theirs -= scale / 2 * load(scratch.strip, (m, 0)) * load(scratch.strip, (m, 0))
    for k in range(0, count, 2):
        if measure <= BY_PRODUCTS:
            u, v = _products(scratch, features, k, theirs + scratch.own[at, k], theirs + scratch.own[at, k + 1])
        elif measure < ADD:
            u = scale * _distance(measure, scratch, features, k)
            v = scale * _distance(measure, scratch, features, k + 1)
        else:
            u, v = load(stack, (depth, k, 0)), load(stack, (depth, k + 1, 0))
            a, b = load(stack, (depth + 1, k, 0)), load(stack, (depth + 1, k + 1, 0))
            u, v = (u + a, v + b) if measure == ADD else (u * a, v * b)
        store(stack, (depth, k, 0), u)
        store(stack, (depth, k + 1, 0), v)


@in_place
def _link(
    step: np.void, depth: int, scratch: _Scratch, count: int, is_summed: bool, out: Floats, slots: Indices, column: int
) -> None:
    """From those arguments to the step's values. They go to out[slots], or else their sum to its first row."""
    link, power, weight, stack, mirror = step["link"], step["power"], step["weight"], scratch.stack, scratch.mirror
    total = zeros_for(out)
    for k in range(0, count, 2):
        u, v = _linked(link, power, load(stack, (depth, k, 0))), _linked(link, power, load(stack, (depth, k + 1, 0)))
        if is_summed:
            total = total + scratch.factors[k] * u + scratch.factors[k + 1] * v
            if len(mirror):
                store(mirror, (k, 0), load(mirror, (k, 0)) + load(mirror, (_BATCH, 0)) * u)
                store(mirror, (k + 1, 0), load(mirror, (k + 1, 0)) + load(mirror, (_BATCH, 0)) * v)
        else:
            prepare_to_store(out, (slots[k], column + stack.shape[2]))
            prepare_to_store(out, (slots[k + 1], column + stack.shape[2]))
            store(out, (slots[k], column), weight * u)
            store(out, (slots[k + 1], column), weight * v)
    if is_summed:
        store(out, (0, 0), weight * total)


@interpretable
def sweep(
    program: np.ndarray,
    left: Floats,
    rows: Indices,
    right: Floats,
    out: Floats,
    slots: Indices,
    weights: Floats,
    sums: Floats,
    right_weights: Floats,
    left_sums: Floats,
    start: int,
    stop: int,
) -> None:
    """K(left point rows[k], right point j) for j from start to stop: summed if there are weights, or else stored.

    With `right_weights`, the same values are summed the other way too, into `left_sums`.
    """
    features, width, steps, real = len(right), lane_count(right), len(program), right.dtype
    strip, batch = np.empty((features, width), real), np.empty((_BATCH, features), real)
    own, factors = np.empty((steps, _BATCH), real), np.empty(_BATCH, real)
    stack, is_summed, is_mirrored = np.empty((steps, _BATCH, width), real), len(weights) > 0, len(right_weights) > 0
    mirror = np.empty((is_mirrored * (_BATCH + 1), width), real)
    scratch = _Scratch(strip, batch, own, factors, stack, mirror)
    in_turn, places = np.empty(_BATCH, np.intp), np.empty(_BATCH, np.intp)
    for top in range(0, len(rows), _BATCH):
        count = min(_BATCH, len(rows) - top)
        for k in range(count + count % 2):  # a last point with no partner is taken twice
            row = top + k - (k == count)
            in_turn[k], places[k] = k, 0 if is_summed else slots[row]
            factors[k] = weights[row] if is_summed and k < count else 0.0
            _place_in_batch(program, left, rows[row], scratch, k)
        for first in range(start, stop, width):
            size, depth = min(width, stop - first), np.intp(0)
            for m in range(features):
                if size == width:
                    store(strip, (m, 0), load(right, (m, first)))
                else:
                    for j in range(width):
                        strip[m, j] = right[m, first + j] if j < size else 0.0
            for j in range(width if is_mirrored else 0):
                mirror[_BATCH, j] = right_weights[first + j] if j < size else 0.0
            for at in range(steps):
                depth -= 2 * (program[at]["measure"] >= ADD)
                is_last = at == steps - 1  # a short strip goes by the stack, as its spare lanes must not be stored
                is_direct = is_last and not is_summed and size == width
                target, where, column = (out, places, first) if is_direct else (stack[depth], in_turn, 0)
                _measure(program, at, depth, scratch, count)
                _link(program[at], depth, scratch, count, is_last and is_summed, target, where, column)
                depth += 1
            for j in range(size if is_summed else 0):
                sums[np.uintp(first + j)] += stack[0, 0, j]
            for k in range(count if size < width and not is_summed else 0):
                for j in range(size):
                    out[places[k], first + j] = stack[0, k, j]
        for k in range(count if is_mirrored else 0):
            for j in range(width):
                left_sums[top + k] += program[-1]["weight"] * mirror[k, j]
