import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import assert_certified, noisy, spread

from svr_core import RBF, Laplacian, Linear, Polynomial, Role, Sigmoid, fit

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)
powers = lambda low, high: st.floats(low, high).map(lambda power: 10**power)  # noqa: E731
convex = st.one_of(
    st.just(Linear()),
    st.builds(RBF, powers(-2, 2)),
    st.builds(Laplacian, powers(-2, 2)),
    st.builds(Polynomial, st.integers(1, 4), powers(-1, 0), st.floats(0, 2)),
)
any_kernel = convex | st.builds(Sigmoid, powers(-2, 1), st.floats(-2, 2))
data = st.builds(noisy, st.integers(2, 150) | st.sampled_from([450, 620]), st.integers(1, 4), st.integers(0, 999))


@quick
@given(data, any_kernel, powers(-3, 3), st.floats(0, 1.5))
def test_kkt_conditions_and_gap(points, kernel, C, epsilon):
    assert_certified(fit(*points, kernel=kernel, C=C, epsilon=epsilon), *points)


@quick
@given(data, any_kernel, powers(-2, 2), st.floats(0.02, 1))
def test_nu_bounds_the_shares_of_errors_and_support_vectors(points, kernel, C, nu):
    model = fit(*points, kernel=kernel, C=C, nu=nu)
    assert_certified(model, *points)
    assert np.mean(model.roles == Role.BOUNDED) <= nu + 1e-9
    assert model.epsilon == 0 or np.mean(model.beta != 0) >= nu - 1e-9


@quick
@given(data, convex, powers(-1, 2))
def test_row_order_does_not_matter(points, kernel, C):
    X, y = points
    order = np.random.default_rng(0).permutation(len(y))
    one, other = (fit(X[rows], y[rows], kernel=kernel, C=C, tol=1e-7) for rows in (slice(None), order))
    np.testing.assert_allclose(one.predict(X), other.predict(X), atol=1e-4 * spread(y))


@quick
@given(data, convex, powers(-1, 2), powers(-9, 9), st.floats(-1e4, 1e4))
def test_shifting_and_scaling_y_does_the_same_to_the_fit(points, kernel, C, scale, shift):
    X, y = points
    plain = fit(X, y, kernel=kernel, C=C, epsilon=0.1, tol=1e-7)
    moved = fit(X, (y + shift) * scale, kernel=kernel, C=C * scale, epsilon=0.1 * scale, tol=1e-7)
    np.testing.assert_allclose(moved.predict(X) / scale - shift, plain.predict(X), atol=1e-4 * spread(y))


@quick
@given(data, any_kernel, any_kernel, powers(-2, 3), powers(-2, 3), st.booleans(), st.booleans(), st.booleans())
def test_any_warm_start_meets_the_same_certificate(points, first, second, C_before, C, same_kernel, nu_before, nu):
    X, y = points
    start = fit(X, y, kernel=first, C=C_before, **({"nu": 0.7} if nu_before else {"epsilon": 0.05}))
    y = 1.5 * y + 3 if C > 10 else y
    model = fit(
        X, y, kernel=first if same_kernel else second, C=C, start=start, **({"nu": 0.2} if nu else {"epsilon": 0.2})
    )
    assert_certified(model, X, y)
