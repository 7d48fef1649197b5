import numpy as np
import pytest
from oracles import assert_certified, gram, noisy

from svr_core import RBF, fit
from svr_core.common.watch import Watch
from svr_core.solvers.problem import Problem
from svr_core.solvers.rows import MatrixRows
from svr_core.solvers.smo import solver
from svr_core.solvers.smo.free_step import free_step


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("C", [2.0, 1e4])
@pytest.mark.parametrize("under_nu", [False, True])
def test_a_step_keeps_the_constraints_and_levels_the_rows_that_stay_free(seed, C, under_nu):
    X, y = noisy(40, 3, seed)
    X[1] = X[0]  # a singular block
    K, beta, bound = gram(RBF(0.5), X, X), np.tile([1.0, -1.0], 20), np.full(40, C)
    epsilon = 0.0 if under_nu else 0.1
    problem = Problem(y, -bound, bound, epsilon, 1e-3, budget=40.0 if under_nu else np.inf)
    after = free_step(problem, MatrixRows(K), np.arange(40), beta, y - K @ beta, Watch())

    def objective(b):
        return b @ K @ b / 2 - y @ b + epsilon * np.abs(b).sum()

    assert objective(after) < objective(beta)
    assert (after * beta >= 0).all()
    assert np.abs(after).max() <= C
    assert after.sum() == pytest.approx(0, abs=1e-10)
    if under_nu:
        assert np.abs(after).sum() == pytest.approx(40)
    free, pulls = (after != 0) & (np.abs(after) < C), y - K @ after - epsilon * np.sign(after)
    for group in (free & (after > 0), free & (after < 0)) if under_nu else (free,):
        assert np.ptp(pulls[group]) < 1e-4  # the singular block's rounding over its damping is about 1e-5


@pytest.mark.parametrize("tube", [{"epsilon": 0.1}, {"nu": 0.5}], ids=str)
def test_free_steps_spare_a_zigzagging_fit_many_pairs(monkeypatch, tube):
    X, y = noisy(900, 6)
    model = fit(X, y, kernel=RBF(0.1), C=500, **tube)
    monkeypatch.setattr(solver, "expected_work", lambda free: np.inf)
    pairs_only = fit(X, y, kernel=RBF(0.1), C=500, **tube)
    assert_certified(model, X, y)
    assert (model.route, pairs_only.route) == ("SMO", "SMO")
    assert model.steps < 0.7 * pairs_only.steps
