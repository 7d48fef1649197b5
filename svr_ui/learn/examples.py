"""The data that the lessons open on, and the user's own brought to the same footing."""

from dataclasses import replace

import numpy as np
import pandas as pd

from svr_core.common.arrays import Floats
from svr_core.data.dataset import Dataset, Selection, prepare
from svr_core.data.scaling import Scaling
from svr_core.data.source import Source


def as_dataset(x: Floats, y: Floats, held_out: np.ndarray | None = None) -> Dataset:
    """Points taken as they are, so that the picture and the formulas share their units."""
    dataset = prepare(Source.of("Example", pd.DataFrame({"x": x, "y": y})), Selection("y", ("x",), held_out=0.0))
    return replace(dataset, scaling=Scaling.none(1), held_out=dataset.held_out if held_out is None else held_out)


def wave(size: int, noise: float, *, held_out: int = 0, seed: int = 0, bounded: bool = False) -> Dataset:
    random = np.random.RandomState(seed)
    x = np.append(
        np.linspace(-1.8, 1.8, size) + random.uniform(-1, 1, size) / size, random.uniform(-1.8, 1.8, held_out)
    )
    errors = random.uniform(-noise, noise, len(x)) if bounded else random.normal(0, noise, len(x))
    return as_dataset(x, np.sin(2 * x) + errors, np.arange(len(x)) >= size)


def line(size: int, noise: float, *, slope: float = 0.7, seed: int = 0) -> Dataset:
    """No point is further than `noise` from the line."""
    random = np.random.RandomState(seed)
    x = np.linspace(-1.8, 1.8, size) + random.uniform(-1, 1, size) / size
    return as_dataset(x, slope * x + random.uniform(-noise, noise, size))


def standardised(dataset: Dataset, most: int) -> Dataset:
    """A curve's data in standard units: up to `most` training points, and as many held out."""
    kept = [np.random.RandomState(0).permutation(rows)[:most] for rows in (dataset.training, dataset.testing)]
    rows = np.sort(np.concatenate(kept))
    x, y = dataset.scaling.features(dataset.X[rows])[:, 0], dataset.scaling.target(dataset.y[rows])
    return replace(as_dataset(x, y, dataset.held_out[rows]), rows=dataset.rows[rows])
