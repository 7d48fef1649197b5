import numpy as np
import pytest
from oracles import assert_certified, gram, libsvm, noisy, quadratic_program, spread

from svr_core import RBF, Laplacian, Linear, Polynomial, Role, Sigmoid, fit

CONVEX = [Linear(), Polynomial(3, 0.2, 1.0), RBF(0.8), Laplacian(0.5)]


@pytest.mark.parametrize("kernel", [*CONVEX, Sigmoid(0.3, -1.0), RBF(900.0), Polynomial(9, 2.0, 0.0)], ids=repr)
@pytest.mark.parametrize("features", [1, 5, 19])
def test_kernel_values(kernel, features):
    A, B = noisy(37, features)[0], noisy(601, features, seed=1)[0]
    expected = gram(kernel, A, B)
    np.testing.assert_allclose(kernel(A, B), expected, rtol=1e-11, atol=1e-15 * max(1, np.abs(expected).max()))


@pytest.mark.parametrize("kernel", CONVEX, ids=repr)
@pytest.mark.parametrize("tube", [{"epsilon": 0.15}, {"nu": 0.4}], ids=str)
@pytest.mark.parametrize(("rows", "features"), [(81, 1), (121, 4), (701, 1), (701, 6)])
def test_predictions_match_libsvm(kernel, tube, rows, features):
    X, y = noisy(rows, features)
    new = noisy(60, features, seed=1)[0]
    ours, theirs = fit(X, y, kernel=kernel, C=1.0, tol=1e-8, **tube), libsvm(kernel, C=1.0, **tube).fit(X, y)
    assert_certified(ours, X, y, tol=1e-8)
    np.testing.assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-4 * spread(y), rtol=0)


@pytest.mark.parametrize(
    ("kernel", "C"),
    [
        (RBF(1.0), 1e5),
        (Laplacian(0.01), 1e5),
        (Linear(), 1e4),
        (Polynomial(9, 0.5, 0.9), 1e3),
        (Polynomial(6, 1.0, 1.0), 1e2),
    ],
    ids=repr,
)
def test_hard_settings_match_a_general_qp_solver(kernel, C):
    X, y = noisy(61)
    optimum, values = quadratic_program(gram(kernel, X, X), y, C, 0.1)
    model = fit(X, y, kernel=kernel, C=C, epsilon=0.1, tol=1e-5)
    assert model.converged
    assert model.dual == pytest.approx(optimum, rel=1e-5)
    np.testing.assert_allclose(model.predict(X), values, atol=1e-3)


@pytest.mark.parametrize("rows", [90, 900])
def test_everything_in_the_result(rows):
    X, y = noisy(rows, 2)
    model, K = fit(X, y, kernel=Linear(), C=2.0, epsilon=0.3), X @ X.T
    residual = y - K @ model.beta - model.intercept
    np.testing.assert_allclose(model.w, X.T @ model.beta, atol=1e-8)
    np.testing.assert_allclose(model.slack_above, np.maximum(residual - 0.3, 0), atol=1e-8)
    np.testing.assert_allclose(model.slack_below, np.maximum(-residual - 0.3, 0), atol=1e-8)
    assert model.norm_squared == pytest.approx(model.beta @ K @ model.beta)
    assert model.primal == pytest.approx(model.norm_squared / 2 + 2.0 * model.total_slack)
    assert model.dual == pytest.approx(-model.norm_squared / 2 + y @ model.beta - 0.3 * np.abs(model.beta).sum())
    assert model.gap == pytest.approx(1 - model.dual / model.primal, abs=1e-12)
    assert ((model.roles == Role.INSIDE) == (model.beta == 0)).all()
    assert ((model.roles == Role.BOUNDED) == (np.abs(model.beta) == 2.0)).all()
    assert set(model.roles) == set(Role)
    assert fit(X, y).w is None


def test_without_a_free_support_vector_b_is_the_midpoint_that_libsvm_takes():
    X, y = noisy(40)
    model = fit(X, y, C=1e-3, tol=1e-9)
    assert Role.FREE not in model.roles
    assert model.intercept == pytest.approx(libsvm(RBF(), C=1e-3, epsilon=0.1).fit(X, y).intercept_[0], abs=1e-7)
