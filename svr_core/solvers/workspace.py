"""What depends on the kernel and X alone, and so serves every C, ε and y."""

from dataclasses import dataclass, replace

import numpy as np

from svr_core.common.coded import Matrix, strips
from svr_core.common.errors import InputError
from svr_core.common.watch import Watch
from svr_core.kernels import Kernel, Linear, Sum
from svr_core.kernels.base import form_of
from svr_core.kernels.forms import CompiledForm
from svr_core.solvers.coded_rows import rows_of
from svr_core.solvers.newton import chain
from svr_core.solvers.newton.factor import Factor, max_rank
from svr_core.solvers.newton.looked_up import linear_factor
from svr_core.solvers.newton.streamed import LEAST_IN_PLAY, STREAM_FROM, StreamedFactor
from svr_core.solvers.rows import ComputedRows

_LARGEST_MAGNITUDE = 1e120  # derived: its square, summed over any number of rows, fits in float64
_FEW_FEATURES = 1000  # tuned: the linear kernel's own features serve as its factor
_RANK_HEADROOM = 1.5  # tuned: a factor that is begun may pass the limit by this much


@dataclass(frozen=True)
class Workspace:
    kernel: Kernel
    X: Matrix
    rows: ComputedRows
    factor: Factor | None = None

    @classmethod
    def of(cls, kernel: Kernel, X: Matrix) -> "Workspace":
        mean = np.sum([np.asfortranarray(X[rows]).sum(axis=0) for rows in strips(X.shape)], axis=0) / len(X)
        # Moving the origin changes no linear fit, and spares it from cancellation.
        form = form_of(kernel, mean, mean if type(kernel) is Linear else 0.0)
        rows = rows_of(form, X)
        if not rows.magnitudes.max() < _LARGEST_MAGNITUDE:
            raise InputError("The kernel's values overflow. Scale X down, or lower gamma or the degree.")
        return cls(kernel, X, rows)

    def factorised(self, level: float, limit: int, watch: Watch) -> tuple["Workspace", bool]:
        """This workspace with a factor, and whether that reaches `level` within the limit on its rank."""
        factor, (size, features) = self.factor, self.X.shape
        if type(self.kernel) is Linear and (features <= max(limit, _FEW_FEATURES) or limit < size // 2):
            factor = factor or linear_factor(self.rows, features)
        if (factor := factor or self._begin(level, limit, watch)) is None:
            return self, False
        most = int(_RANK_HEADROOM * max(limit, len(factor.pivots)))
        factor = factor.extended(level, min(most, factor.max_rank), watch)
        if factor.level > level and factor.max_rank < min(most, self.max_rank(size)):  # memory ran out first
            factor = StreamedFactor.empty(self.rows)
            factor = factor.extended(level, min(most, factor.max_rank), watch)
        return replace(self, factor=factor), factor.level <= level

    def _begin(self, level: float, limit: int, watch: Watch) -> Factor | None:
        """An empty factor of the right kind, or None if a sample shows that its rank would pass the limit."""
        (size, features), (chained, rest) = self.X.shape, self._split()
        rows = Workspace.of(rest, self.X).rows if chained and rest else self.rows
        factor = Factor.empty(rows) if rest else linear_factor(rows, 0)

        def may_fit(rank: int) -> bool:
            return not rest or min(rest.rank_limit(features), size) <= rank or factor.may_fit(level, rank, watch)

        if not may_fit(limit):
            return None
        if chained:
            return factor.with_chain(chained, self.X)
        return StreamedFactor.empty(rows) if size >= STREAM_FROM and not may_fit(factor.max_rank // 2) else factor

    def max_rank(self, size: int) -> int:
        """The most that memory allows a factor, for so many rows."""
        return max_rank(size // LEAST_IN_PLAY if size >= STREAM_FROM and not self.has_chain else size)

    @property
    def has_chain(self) -> bool:
        return self._split()[0] is not None

    def _split(self) -> tuple[CompiledForm | None, Kernel | None]:
        """The term of the kernel that a chain can take, and the sum of the others."""
        terms = self.kernel.terms if isinstance(self.kernel, Sum) else (self.kernel,)
        for place, term in enumerate(terms):
            form = self.rows.form if len(terms) == 1 else form_of(term, self.X[0])
            if isinstance(form, CompiledForm) and chain.suits(form.steps):
                return form, Sum(terms[:place] + terms[place + 1 :]) if len(terms) > 1 else None
        return None, self.kernel
