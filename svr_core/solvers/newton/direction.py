"""Newton's linear system, solved in whichever of three ways is the cheapest.

With F the free rows and E their `edges`, the change in their β and the shift in (b, ε) satisfy

    (K_FF + I/σ)·change + Eᵀ·shift = gradient·φ(x_F)    and    E·change = −excess.

`edges` has a row of ones for b and, where ε is solved for, a row of the free rows' signs. `excess` is Σβ and then
Σ|β| − budget. The step in w is Σ change·φ(x) − gradient.
"""

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.compiling import compiled
from svr_core.common.gathering import gather
from svr_core.solvers import lapack
from svr_core.solvers.cholesky import lifted_factor
from svr_core.solvers.newton import chain
from svr_core.solvers.newton.running_gram import RunningGram
from svr_core.solvers.newton.space import Space

# All tuned.
_DAMPING = 1e-7
_LOW_RANK, _FEW_FREE = 48, 0.8  # past this rank, the system in β is the cheaper for fewer free rows than this share


def direction(
    space: Space, gram: RunningGram, free: Indices, edges: Floats, sigma: float, gradient: Floats, excess: Floats
) -> tuple[Floats, Floats, Floats]:
    """The Newton step in w, in (b, ε), and in each row's w·φ(x)."""
    rank = len(space.features)
    if len(space.chain.order):
        change, shift = _along_chain(space, free, edges, sigma, gradient, excess)
        step = space.weights(free, change) - gradient
    elif rank > _LOW_RANK and 0 < len(free) < _FEW_FREE * rank:
        change, shift = _in_beta(block := space.features_of(free), edges, sigma, gradient, excess)
        step = block @ change - gradient
    else:
        both = _in_w(gram.of(free, edges), edges, sigma, gradient, excess)
        return both[:rank], both[rank:], space.values(both[:rank])
    values = space.values(step)
    values[free] = -change / sigma - shift @ edges  # the same, without the rounding that σ would magnify in β
    return step, shift, values


@compiled
def _in_w(hessian: Floats, edges: Floats, sigma: float, gradient: Floats, excess: Floats) -> Floats:
    """The step in w and then the shift. The free rows' Σφφᵀ becomes the generalised Hessian I + σ·Σφφᵀ, over σ."""
    rank, right = len(gradient), np.empty(len(hessian))
    for k in range(len(hessian)):
        hessian[k, k] += 1 / sigma if k < rank else 0.0
        right[k] = (-gradient[k] if k < rank else excess[k - rank]) / sigma
    return _solve_damped(hessian, right, edges, np.float64(1))


def _in_beta(block: Floats, edges: Floats, sigma: float, gradient: Floats, excess: Floats) -> tuple[Floats, Floats]:
    gram = block.T @ block
    _diagonal(gram)[:] += 1 / sigma
    solve_lifted(gram, solved := np.concatenate([[gradient @ block], edges]))
    schur = edges @ solved[1:].T
    shift = _solve_damped(schur, edges @ solved[0] + excess, edges, schur[0, 0])
    return solved[0] - shift @ solved[1:], shift


def _along_chain(
    space: Space, free: Indices, edges: Floats, sigma: float, gradient: Floats, excess: Floats
) -> tuple[Floats, Floats]:
    """As `_in_w` for the features, but with the rows whitened by the chain's K_FF + I/σ, not by I/σ alone."""
    rank = len(space.features)
    chain.multiply(space.chain, gradient[rank:], pulled := np.zeros(len(space.chain.order)))
    sorter, decay, gain, pivot = chain.factorise(space.chain, free, 1 / sigma)
    block = gather(space.features, free[sorter], len(edges) + 1)
    block[rank:-1], block[-1] = edges[:, sorter], pulled[free[sorter]]
    chain.whiten(decay, gain, pivot, columns := block.T.copy())
    gram = columns.T @ columns
    _diagonal(gram)[:rank] += 1
    right = gram[-1, :-1] + np.concatenate([-gradient[:rank], excess])
    both = _solve_damped(gram[:-1, :-1].copy(), right, edges, gram[rank, rank] if len(free) else sigma)
    chain.unwhiten(decay, gain, pivot, in_order := columns @ np.append(-both, 1))
    change = np.empty(len(free))
    change[sorter] = in_order
    return change, both[rank:]


def _diagonal(matrix: Floats) -> Floats:
    return matrix.ravel()[:: len(matrix) + 1]


@compiled
def _solve_damped(matrix: Floats, right: Floats, edges: Floats, scale: float) -> Floats:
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
