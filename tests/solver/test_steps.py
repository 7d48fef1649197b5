"""The inner steps of both routes, against the same steps written plainly."""

from unittest.mock import Mock

import numpy as np
import pytest
from oracles import gram, noisy

from svr_core import RBF, Laplacian, Linear, Matern, Periodic, Polynomial, fit
from svr_core.common.compiling import in_a_hurry, interpreted
from svr_core.kernels import loops
from svr_core.solvers import costs
from svr_core.solvers.newton.running_gram import empty_tally, running_gram
from svr_core.solvers.newton.stored import StoredSpace
from svr_core.solvers.smo.pairs import take_steps


@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize("size", [2, 15, 16, 17, 31, 32, 33, 63, 100])
def test_each_pair_is_the_second_order_choice_wherever_the_lanes_end(size, real):
    X, y = noisy(size, 3)
    K, beta, bound, epsilon = gram(RBF(0.5), X, X), np.zeros(size), np.full(size, 0.7), 0.01
    residual = y.astype(real)
    for _ in range(size // 2):
        rising = np.where(beta < bound, residual - np.where(beta >= 0, epsilon, -epsilon), -np.inf)
        falling = np.where(beta > -bound, residual - np.where(beta > 0, epsilon, -epsilon), np.inf)
        riser = rising.argmax()
        gains = np.maximum(rising.max() - falling, 0) ** 2 / np.maximum(1 - K[riser], 1e-12)
        steps, i, j, _ = take_steps(K.astype(real), residual, beta, -bound, bound, epsilon, np.inf, False, 0.0, 1, 1.0)
        assert steps == 1 and rising[i] == pytest.approx(rising.max(), abs=1e-6)
        assert i != riser or gains[j] == pytest.approx(gains.max(), rel=1e-3)
        np.testing.assert_allclose(residual, y - K @ beta, atol=1e-5)


@pytest.mark.parametrize("edges", [1, 2])
def test_an_updated_gram_is_the_rebuilt_one_even_after_a_huge_row_has_left(edges):
    random = np.random.default_rng(0)
    features, sides = random.normal(size=(100, 900)), random.integers(-1, 2, 900)
    features[:, 0] *= 1e9
    space, tally = StoredSpace(features), empty_tally(*features.shape)
    for turn in range(12):
        sides[random.integers(900, size=40)], sides[0] = random.integers(-1, 2, 40), turn == 5
        free = np.flatnonzero(sides)
        block = np.vstack([features[:, free], np.ones(len(free)), sides[free]])[: 100 + edges]
        found, expected = running_gram(space, tally, free, block[100:]), np.tril(block @ block.T)
        np.testing.assert_allclose(np.tril(found), expected, atol=1e-12 * expected.max())
        found[:] = 0  # Newton's solve overwrites it


@pytest.mark.parametrize(("features", "kernel"), [(1, RBF(1)), (2, RBF(0.3)), (5, Linear())])
@pytest.mark.parametrize("tube", [{"epsilon": 0.1}, {"nu": 0.5}])
def test_newtons_steps_are_the_same_compiled_or_not_and_however_often_they_pause(features, kernel, tube, monkeypatch):
    X, y = noisy(4000, features)
    compiled = fit(X, y, kernel=kernel, C=10, **tube)
    monkeypatch.setattr(costs, "BETWEEN_CHECKS", 1e5)
    monkeypatch.setattr(in_a_hurry, "is_set", lambda: True)
    plain = fit(X, y, kernel=kernel, C=10, **tube)
    assert (plain.route, plain.steps, plain.converged) == ("Newton", compiled.steps, True)
    np.testing.assert_allclose(plain.beta, compiled.beta, atol=1e-6)


@pytest.mark.parametrize("kernel", [RBF(2), Laplacian(), Matern(), Polynomial(2), Linear() + 0.5 * Periodic() * RBF()])
@pytest.mark.parametrize("tube", [{"epsilon": 0.1}, {"nu": 0.5}])
def test_a_small_fit_is_the_same_while_its_loops_run_as_python(kernel, tube, monkeypatch):
    X, y = noisy(25)
    compiled = fit(X, y, kernel=kernel, tol=1e-7, **tube)
    monkeypatch.setattr(interpreted, "is_set", lambda: True)
    monkeypatch.setattr(loops, "_measure", Mock(wraps=loops._measure))  # compiled code would not call this one
    plain = fit(X, y, kernel=kernel, tol=1e-7, **tube)
    assert loops._measure.called and plain.converged and (plain.roles == compiled.roles).all()
    np.testing.assert_allclose(plain.predict(X), gram(kernel, X, X) @ compiled.beta + compiled.intercept, atol=1e-6)


def test_long_arrays_never_run_as_python(monkeypatch):
    X, y = noisy(3000)
    model = fit(X[:25], y[:25])
    monkeypatch.setattr(interpreted, "is_set", lambda: True)
    monkeypatch.setattr(loops, "_measure", Mock(wraps=loops._measure))
    assert len(model.predict(X)) == 3000 and not loops._measure.called
