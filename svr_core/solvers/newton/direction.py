"""Newton's `Equations` at low rank, solved in w or in the free rows' β, whichever is the cheaper."""

import numpy as np

from svr_core.common.arrays import Floats
from svr_core.common.compiling import compiled, either_way
from svr_core.solvers import lapack
from svr_core.solvers.cholesky import add_scaled, dot, lifted_factor
from svr_core.solvers.newton.running_gram import running_gram
from svr_core.solvers.newton.space import Equations, LowRankSpace, Tally

# All tuned.
_DAMPING = 1e-7
_LOW_RANK, _FEW_FREE = 48, 0.8  # past this rank, the system in β is the cheaper for fewer free rows than this share


@either_way
def low_rank_direction(space: LowRankSpace, equations: Equations, tally: Tally) -> tuple[Floats, Floats, Floats]:
    rank, free = len(equations.gradient), equations.free
    if rank > _LOW_RANK and 0 < len(free) < _FEW_FREE * rank:
        step, shift, change = _in_beta(space.features_of(free), equations)
        return step, shift, restore_free_values(space.values(step), equations, change, shift)
    both = _in_w(running_gram(space, tally, free, equations.edges), equations)
    return both[:rank], both[rank:], space.values(both[:rank])


@compiled
def _in_w(hessian: Floats, equations: Equations) -> Floats:
    """The step in w and then the shift. The free rows' Σφφᵀ becomes the generalised Hessian I + σ·Σφφᵀ, over σ."""
    _, edges, sigma, gradient, excess = equations
    rank, right = len(gradient), np.empty(len(hessian))
    for k in range(len(hessian)):
        hessian[k, k] += 1 / sigma if k < rank else 0.0
        right[k] = (-gradient[k] if k < rank else excess[k - rank]) / sigma
    return solve_damped(hessian, right, edges, np.float64(1))


@compiled
def _in_beta(block: Floats, equations: Equations) -> tuple[Floats, Floats, Floats]:
    """The step in w, the shift and the change in β, from the free rows' features."""
    _, edges, sigma, gradient, excess = equations
    (count, free), gram = edges.shape, lapack.gram_of_columns(block)
    solved, pulled = np.empty((count + 1, free)), lapack.sum_of_rows(gradient, block)
    for j in range(free):
        gram[j, j] += 1 / sigma
        for k in range(count + 1):
            solved[k, j] = edges[k, j] if k < count else pulled[j]
    solve_lifted(gram, solved)
    schur, right, change = np.empty((count, count)), np.empty(count), solved[count]
    for k in range(count):
        right[k] = dot(edges[k], change, free) + excess[k]
        for m in range(count):
            schur[k, m] = dot(edges[k], solved[m], free)
    shift = solve_damped(schur, right, edges, schur[0, 0])
    for k in range(count):
        add_scaled(change, -shift[k], solved[k], free)
    step = lapack.sum_of_columns(block, change)
    add_scaled(step, np.float64(-1), gradient, len(gradient))
    return step, shift, change


@compiled
def restore_free_values(values: Floats, equations: Equations, change: Floats, shift: Floats) -> Floats:
    """Take the free rows' values from the equations: the same, without the rounding that σ would magnify in β."""
    for j in range(len(change)):
        value = -change[j] / equations.sigma
        for k in range(len(shift)):
            value -= shift[k] * equations.edges[k, j]
        values[equations.free[j]] = value
    return values


@compiled
def solve_damped(matrix: Floats, right: Floats, edges: Floats, scale: float) -> Floats:
    """Keeps the step finite where the free rows do not pin b (there are none) or ε (all lie on one edge)."""
    (count, free), balance = edges.shape, 0.0
    for k in range(free):
        balance += edges[-1, k]
    if free == 0:
        matrix[-count, -count] += _DAMPING * scale
    if count == 2 and abs(balance) == free:
        matrix[-1, -1] += _DAMPING * scale
    solve_lifted(matrix, right.reshape(1, -1))
    return right


@compiled
def solve_lifted(matrix: Floats, right: Floats) -> None:
    """For each row of `right`, in place."""
    factor, is_found = lifted_factor(matrix)
    lapack.solve(factor, right)
    if not is_found:
        right.fill(np.nan)
