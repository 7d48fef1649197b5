"""The kernel's feature space as Newton sees it. A factor's features are stored, looked up, or stand beside a chain."""

from typing import NamedTuple, Protocol

from svr_core.common.arrays import Floats, Indices


class Equations(NamedTuple):
    """Newton's linear system. With F the free rows and E their `edges`, the change in their β and the shift in (b, ε)
    satisfy

        (K_FF + I/σ)·change + Eᵀ·shift = gradient·φ(x_F)    and    E·change = −excess.

    The step in w is Σ change·φ(x) − gradient.
    """

    free: Indices
    edges: Floats  # a row of ones for b and, where ε is solved for, a row of the free rows' signs
    sigma: float
    gradient: Floats
    excess: Floats  # Σβ, and then Σ|β| − budget


class Tally(NamedTuple):
    """Σφφᵀ over the rows that were last free, as `running_gram` keeps it."""

    sums: Floats
    taken: Floats  # from their diagonal, since they were last rebuilt
    sides: Floats  # each row's entry in the last of the edges, or 0 unless it is free


class Space(Protocol):
    def values(self, weights: Floats) -> Floats:
        """w·φ(x) for every row."""

    def weights(self, rows: Indices, beta: Floats) -> Floats:
        """Σβφ(x) over the given rows."""

    def inner(self, first: Floats, second: Floats, second_values: Floats) -> float:
        """The product of two w."""

    def direction(self, equations: Equations, tally: Tally) -> tuple[Floats, Floats, Floats]:
        """The Newton step in w, in (b, ε), and in each row's w·φ(x)."""

    def step_work(self, rows: int, free: int) -> float: ...


class LowRankSpace(Space, Protocol):
    """One where w has a weight for each feature, and no more."""

    def features_of(self, rows: Indices) -> Floats: ...

    def gram(self, rows: Indices, edges: Floats) -> Floats:
        """The lower triangle of Σφφᵀ over the given rows, each φ with its entries of `edges` beneath it."""
