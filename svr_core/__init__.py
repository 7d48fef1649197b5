"""Support vector regression: exact, fast, and free of any interface."""

from svr_core.fitting import fit
from svr_core.kernels import RBF, Kernel, Laplacian, Linear, Polynomial, Sigmoid
from svr_core.model import Model, Role
from svr_core.solvers.watch import Progress, Stopped

__all__ = [
    "RBF",
    "Kernel",
    "Laplacian",
    "Linear",
    "Model",
    "Polynomial",
    "Progress",
    "Role",
    "Sigmoid",
    "Stopped",
    "fit",
]
