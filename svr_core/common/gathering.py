"""Picking out parts of a matrix, several times quicker than NumPy's indexing does."""

import numpy as np

from svr_core.common.arrays import Floats, Indices
from svr_core.common.compiling import interpretable


@interpretable
def gather(features: Floats, points: Indices, spare: int) -> Floats:
    """features[:, points], with `spare` unwritten rows beneath."""
    out = np.empty((len(features) + spare, len(points)), features.dtype)
    for k in range(len(features)):
        for j in range(len(points)):
            out[k, j] = features[k, np.uintp(points[j])]
    return out


@interpretable
def submatrix(matrix: Floats, rows: Indices, columns: Indices) -> Floats:
    out = np.empty((len(rows), len(columns)), matrix.dtype)
    for k in range(len(rows)):
        source, target = matrix[rows[k]], out[k]
        for j in range(len(columns)):
            target[j] = source[np.uintp(columns[j])]
    return out
