"""The compiled loop at the edges of its strips and batches, where nothing checks an index."""

import numpy as np
import pytest
from oracles import gram, noisy

from svr_core import RBF, Laplacian, Linear, Matern, Periodic, Polynomial, Sigmoid
from svr_core.common.watch import Watch
from svr_core.kernels.base import form_of
from svr_core.solvers.rows import ComputedRows

KERNELS = [
    RBF(0.3),
    Laplacian(0.4),
    Matern(0.2, 2.5),
    Polynomial(3, 0.3, 1.0),
    Sigmoid(0.2, -1.0),
    0.5 * (Linear() + 2 * Periodic(1.3) * Matern(0.1)),
]


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
@pytest.mark.parametrize(("real", "error"), [(np.float64, 1e-12), (np.float32, 2e-5)])
def test_any_rows_and_columns_get_their_values_and_nothing_else_is_written(kernel, real, error):
    random, X = np.random.default_rng(0), noisy(150, 5)[0]
    form, K = form_of(kernel, X.mean(axis=0)), gram(kernel, X, X)
    points, allowed = form.points(X).astype(real), error * np.abs(K).max()
    for count in (1, 2, 63, 64, 65, 129):
        for start, stop in ((0, 1), (0, 150), (3, 19), (5, 37), (100, 150), (9, 9)):
            rows, slots, beta = random.permutation(150)[:count], random.permutation(131)[:count], random.random(count)
            quick = bool(random.integers(2))
            stored, expected = np.full((131, 150), 7, real), np.full((131, 150), 7.0)
            form.fill(quick, points, rows, points, stored, slots, start, stop)
            expected[slots, start:stop] = K[rows, start:stop]
            np.testing.assert_allclose(stored, expected, rtol=0, atol=allowed)

            sums, expected = np.ones((2, 150))
            form.add_sums(quick, points, rows, beta, points, sums, start, stop)
            expected[start:stop] += beta @ K[rows, start:stop]
            np.testing.assert_allclose(sums, expected, rtol=0, atol=allowed * count)

            each = random.random(150)
            back = form.add_both_sums(quick, points, rows, each, sums, start, stop)
            expected[start:stop] += each[rows] @ K[rows, start:stop]
            np.testing.assert_allclose(sums, expected, rtol=0, atol=2 * allowed * count)
            np.testing.assert_allclose(back, K[rows, start:stop] @ each[start:stop], rtol=0, atol=allowed * 150)


@pytest.mark.parametrize("count", [1501, 2101])
def test_a_long_sum_that_uses_the_symmetry_is_the_plain_sum(count):
    random, X, kernel = np.random.default_rng(count), noisy(2101, 4)[0], RBF(0.3)
    rows, beta, form = random.permutation(2101)[:count], random.normal(size=count), form_of(kernel, X.mean(axis=0))
    sums = ComputedRows(form, form.points(X)).combine(rows, beta, Watch())
    np.testing.assert_allclose(sums, beta @ gram(kernel, X[rows], X), rtol=0, atol=1e-11)
