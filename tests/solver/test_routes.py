import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from oracles import assert_certified, gram, noisy

import svr_core
from benchmarks.sweep import draw
from svr_core import RBF, Laplacian, Linear, Periodic, Polynomial, Sigmoid, Stopped, fit
from svr_core.common import machine
from svr_core.data.generators import Recipe
from svr_core.data.source import generate
from svr_core.experiment.experiment import Data
from svr_core.models import baselines
from svr_core.models.svr import expected_seconds
from svr_core.models.warm_start import WORKSPACES
from svr_core.solvers import routes, workspace
from svr_core.solvers import rows as row_sources
from svr_core.solvers.newton import factor
from svr_core.solvers.newton.streamed import StreamedFactor
from svr_core.solvers.smo import solver as smo

ROUTES = [
    (2500, 1, RBF(2.0), 100, "Newton"),
    (2500, 2, RBF(0.3), 10, "Newton"),
    (7000, 2, RBF(0.4), 10, "Newton"),  # from a sample's curve, in outline
    (2500, 1, Laplacian(0.1), 1e4, "Newton"),
    (1500, 4, Polynomial(3, 0.3, 1.0), 10, "Newton"),
    (1500, 9, Linear(), 10, "Newton"),
    (1500, 1, Linear() + 0.01 * Laplacian(5.0) + Periodic(0.3) * RBF(0.1), 1e3, "Newton"),
    (150, 1, RBF(1.0), 1e5, "Newton"),  # SMO starts, and stalls
    (2700, 6, RBF(0.2), 10, "SMO"),
    (2100, 30, RBF(0.03), 10, "SMO"),
    (1200, 3, Laplacian(0.5), 10, "SMO"),
    (1200, 2, Sigmoid(0.2, -1.0), 1, "SMO"),
]


@pytest.mark.parametrize(("rows", "features", "kernel", "C", "route"), ROUTES, ids=str)
@pytest.mark.parametrize("tube", [{"epsilon": 0.1}, {"nu": 0.5}], ids=str)
def test_each_route_is_certified_and_predicts_the_true_sum(rows, features, kernel, C, route, tube):
    X, y = noisy(rows, features)
    model = fit(X, y, kernel=kernel, C=C, **tube)
    assert model.route == route
    assert_certified(model, X, y)
    new = 2.5 * noisy(500, features, seed=1)[0]  # mostly outside the data
    K = gram(kernel, new, X)
    expected, rounding = (
        K @ model.beta + model.intercept,
        1e-13 * (np.abs(K) @ np.abs(model.beta) + np.abs(model.beta).sum()),
    )
    assert (np.abs(model.predict(new) - expected) <= rounding).all()
    assert (np.abs(model.predict(new, max_error=1e-4) - expected) <= 1e-4 + rounding).all()


@pytest.mark.parametrize("tube", [{"epsilon": 0.1}, {"nu": 0.5}], ids=str)
def test_a_factor_past_the_memory_cap_is_streamed(monkeypatch, tube):
    random = np.random.default_rng(0)
    X = random.normal(size=(12_000, 1))
    y, some = np.sin(2 * X[:, 0]) + random.normal(0, 0.3, len(X)), np.argsort(np.abs(X[:, 0]))[::-100]
    stored, ridge = fit(X, y, kernel=RBF(2.0), C=10, **tube), baselines.ridge(X, y, RBF(2.0), 10)
    monkeypatch.setattr(workspace, "STREAM_FROM", 10_000)
    monkeypatch.setattr(factor, "MAX_BYTES", 3_000_000)  # a rank of 31
    monkeypatch.setattr(factor.Factor, "bytes_in_play", 3_000_000)
    model = fit(X, y, kernel=RBF(2.0), C=10, **tube)
    assert isinstance(WORKSPACES[model].factor, StreamedFactor)
    assert (model.route, model.converged) == ("Newton", True)
    values = gram(RBF(2.0), X[some], X) @ model.beta + model.intercept
    np.testing.assert_allclose(model.residuals[some], y[some] - values, atol=1e-6)
    np.testing.assert_allclose(values, stored.predict(X[some]), atol=1e-3)
    np.testing.assert_allclose(baselines.ridge(X, y, RBF(2.0), 10).residuals, ridge.residuals, atol=1e-5)


@pytest.mark.parametrize(("features", "tube"), [(1, {"epsilon": 0.3}), (1, {"nu": 0.5}), (2, {"epsilon": 0})], ids=str)
def test_a_large_sigmoid_fit_takes_fewer_steps_than_rows_and_sums_truly(features, tube):
    (X, y), kernel = noisy(12_000, features), Sigmoid(0.3 / features, -1.0)
    model = fit(X, y, kernel=kernel, C=10, weights=1 + np.arange(len(y)) % 2, **tube)
    assert model.converged
    assert model.steps < len(model.support)
    values, rounding = gram(kernel, X[::100], X) @ model.beta + model.intercept, 1e-14 * np.abs(model.beta).sum()
    np.testing.assert_allclose(model.residuals[::100], y[::100] - values, atol=rounding, rtol=0)
    np.testing.assert_allclose(model.predict(X)[::100], values, atol=rounding, rtol=0)


def test_a_sample_that_crawls_on_a_few_support_vectors_is_given_up(monkeypatch):
    case, steps, take_steps = draw(29, 130, 100_000), [], smo.take_steps
    monkeypatch.setattr(smo, "take_steps", lambda *given: steps.append(take_steps(*given)) or steps[-1])
    assert fit(case.X, case.y, kernel=case.kernel, C=case.C, epsilon=case.epsilon).converged
    assert sum(taken for taken, *_ in steps) < 30_000  # 180,000 if the sample is seen through


def test_few_support_vectors_among_many_rows_need_no_factor():
    X, y = noisy(6000, 2, noise=0)
    model = fit(X, y, kernel=RBF(0.5), C=10, epsilon=0.3)
    assert (model.route, WORKSPACES[model].factor) == ("SMO", None)
    values = gram(RBF(0.5), X, X[model.support]) @ model.beta[model.support] + model.intercept
    assert np.abs(y - values).max() == pytest.approx(0.3, abs=1e-3)


@pytest.mark.parametrize("kernel", [RBF(0.5), Polynomial(3, 0.5, 1.0)], ids=str)
@pytest.mark.parametrize("rows", [600, 2000])
def test_a_wide_tube_is_solved_on_small_blocks(monkeypatch, kernel, rows):
    X, y = noisy(rows, noise=0.02)
    sizes, take_steps = [], smo.take_steps
    monkeypatch.setattr(smo, "take_steps", lambda block, *rest: sizes.append(len(block)) or take_steps(block, *rest))
    model = fit(X, y, kernel=kernel, C=100, epsilon=0.45 * np.ptp(y))
    assert_certified(model, X, y)
    assert model.route == "SMO" and max(sizes) < 500


def test_a_working_set_grows_when_the_support_was_underestimated(monkeypatch):
    X, y = noisy(2700, 6)
    usual = fit(X, y, kernel=RBF(0.2), C=10)
    monkeypatch.setattr(routes, "_likely_support", lambda *_: 1)
    model = fit(X, y, kernel=RBF(0.2), C=10)
    assert_certified(model, X, y)
    assert model.steps < 1.3 * usual.steps


@pytest.mark.parametrize("cores", [2, 3, 8])
def test_shared_work_covers_each_item_once(monkeypatch, cores):
    monkeypatch.setattr(machine, "CORES", cores)
    for size, work in itertools.product([1, 128, 129, 200, 673, 50_001], [1e5, 3e5, 1e6, 1e12]):
        pieces = []
        machine.share(lambda start, stop: pieces.append(range(start, stop)), size, work)  # noqa: B023
        assert all(pieces) and sorted(itertools.chain(*pieces)) == list(range(size))


def test_the_expected_time_tells_seconds_from_minutes():
    assert expected_seconds(500_000, 1, RBF()) < 10
    assert expected_seconds(5000, 20, RBF(0.05)) < 10
    assert expected_seconds(300_000, 20, RBF(0.05)) > 60


def test_a_fit_that_leaves_rows_out_of_its_steps_is_certified_on_all():
    X, y = noisy(12_000)
    model = fit(X, y, C=10, nu=0.05)
    residuals = y - gram(RBF(), X, X[model.support]) @ model.beta[model.support] - model.intercept
    assert model.converged
    assert np.abs(residuals[model.beta == 0]).max() <= model.epsilon + 1e-3
    assert np.abs(residuals[model.support]).min() >= model.epsilon - 1e-3


@pytest.mark.parametrize(("gamma", "epsilon"), [(0.03, 0.0), (1.0, 0.2)])
def test_a_nearly_interpolating_laplacian_fit_keeps_its_digits(gamma, epsilon):
    X, y = noisy(16_000)
    model = fit(X, y, kernel=Laplacian(gamma), C=1e5, epsilon=epsilon)
    free = np.flatnonzero(model.roles == 1)[::40]
    values = gram(Laplacian(gamma), X[free], X) @ model.beta + model.intercept
    assert model.converged
    np.testing.assert_allclose(y[free] - values, epsilon * np.sign(model.beta[free]), atol=1e-4)


def test_a_tube_too_wide_for_float32_is_finished_in_float64():
    X, y = noisy(1500)
    assert_certified(fit(X, y, kernel=Sigmoid(1.0, 0.0), C=1e5, nu=0.5, effort=0.1), X, y)


def test_a_cache_far_smaller_than_the_matrix_gives_a_certified_fit(monkeypatch):
    monkeypatch.setattr(row_sources, "CACHE_BYTES", 300_000)
    monkeypatch.setattr(smo, "_WHOLE_BYTES", 0)
    X, y = noisy(2200, 20)
    assert_certified(fit(X, y, kernel=RBF(0.05), C=5), X, y)


def test_rows_that_hardly_interact_are_solved_on_one_matrix_which_a_warm_start_keeps():
    X, y = noisy(2600, 30)
    first = fit(X, y, kernel=RBF(0.1), C=10)
    matrix = vars(WORKSPACES[first].rows.rough)["whole"]
    warm = fit(X, y, kernel=RBF(0.1), C=10, epsilon=0.15, start=first)
    assert WORKSPACES[warm].rows.rough.whole is matrix
    for model in (first, warm):
        assert_certified(model, X, y)


def test_a_warm_start_reuses_the_factor_and_saves_steps():
    X, y = noisy(3000)
    first = fit(X, y, C=10)
    warm, cold = fit(X, y, C=11, start=first), fit(X, y, C=11)
    assert WORKSPACES[warm].factor is WORKSPACES[first].factor
    assert warm.steps < cold.steps
    np.testing.assert_allclose(warm.predict(X), cold.predict(X), atol=1e-4)


@pytest.mark.parametrize("tube", [{"epsilon": 0.1}, {"nu": 0.5}])
def test_a_warm_start_carries_its_curve_over_to_another_kernel(tube):
    X, y = noisy(3000)
    warm, cold = [fit(X, y, C=300, **tube)], []
    for gamma in np.geomspace(0.9, 0.3, 8):
        warm.append(fit(X, y, kernel=RBF(gamma), C=300, start=warm[-1], **tube))
        cold.append(fit(X, y, kernel=RBF(gamma), C=300, **tube))
    assert sum(model.steps for model in warm[1:]) < 0.9 * sum(model.steps for model in cold)
    assert_certified(warm[-1], X, y)


def test_no_warm_smo_fit_of_a_sweep_takes_far_more_steps_than_a_cold_one():
    X, y = noisy(4000, 4)
    model = cold = fit(X, y, kernel=RBF(0.25), C=10, epsilon=0.05)
    for epsilon in np.linspace(0.055, 0.2, 30):
        model = fit(X, y, kernel=RBF(0.25), C=10, epsilon=epsilon, start=model)
        assert (model.route, model.converged) == ("SMO", True)
        assert model.steps < 1.5 * cold.steps


def test_threads_give_the_same_results_as_one_at_a_time():
    shared = fit(*noisy(2100, 30), kernel=RBF(0.03), C=8)

    def run(case):
        rows, features, kernel, C, _ = case
        return fit(*noisy(rows, features), kernel=kernel, C=C, start=shared).beta

    alone = [run(case) for case in ROUTES]
    with ThreadPoolExecutor(5) as pool:
        together = list(pool.map(run, ROUTES * 2))
    for one, other in zip(alone * 2, together, strict=True):
        np.testing.assert_allclose(other, one, atol=1e-9)


@pytest.mark.parametrize(("rows", "features"), [(500_000, 1), (5000, 8)])
def test_progress_rises_to_one_and_stop_ends_the_fit(rows, features):
    X, y = noisy(rows, features)
    reports = []
    fit(X, y, kernel=RBF(1 / features), C=10, progress=reports.append)
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert any(0 < fraction < 1 for fraction in fractions)
    calls = itertools.count()
    with pytest.raises(Stopped):
        fit(X, y, kernel=RBF(1 / features), C=10, stop=lambda: next(calls) > 5)


def test_work_is_bounded_and_an_unfinished_fit_says_so():
    model = fit(*noisy(3000, 8), kernel=RBF(0.1), C=1e3, effort=3e-4)
    assert not model.converged
    assert model.gap > 1e-3


CORNER_KERNELS = [
    Linear(),
    *(kind(gamma) for kind in (RBF, Laplacian) for gamma in (1e-3, 1, 1e3)),
    *(Polynomial(*values) for values in itertools.product((1, 9), (1e-3, 1, 1e3), (0, 10))),
    *(Sigmoid(*values) for values in itertools.product((1e-3, 1e3), (-5, 5))),
]


@pytest.mark.parametrize("kernel", CORNER_KERNELS, ids=repr)
def test_every_corner_converges_unless_float64_cannot(kernel):
    X, y = noisy(100)
    for C, tube in itertools.product(
        (1e-3, 1e5), ({"epsilon": 0}, {"epsilon": 0.3}, {"epsilon": 5}, {"nu": 0.01}, {"nu": 1})
    ):
        model = fit(X, y, kernel=kernel, C=C, **tube)
        rounding = 2.0**-53 * (np.abs(gram(kernel, X, X)) @ np.abs(model.beta)).max()
        if model.converged or rounding < 1e-4:
            assert_certified(model, X, y)


@pytest.mark.parametrize(
    ("shape", "C", "tube"),
    [
        ("line", 10, {"epsilon": 0}),  # a free row has φ(x) ≈ 0
        ("line", 1e5, {"nu": 1}),
        ("step", 10, {"nu": 0.01}),  # Newton's first step asks for a huge ε
        ("chirp", 1e5, {"nu": 0.01}),
    ],
)
def test_a_pure_ninth_power_converges_on_the_generated_shapes(shape, C, tube):
    data = Data.of(generate(Recipe(shape))).original
    X, y = data.scaling.features(data.X[data.training]), data.scaling.target(data.y[data.training])
    assert_certified(fit(X, y, kernel=Polynomial(9, 1.0, 0.0), C=C, **tube), X, y)


@pytest.mark.parametrize(
    ("rows", "features", "kernel", "C"), [(700, 22, Polynomial(5, 250.0, 6.0), 45), (1100, 1, RBF(320.0), 700)], ids=str
)
def test_a_bound_far_above_beta_does_not_cost_smo_more_digits(rows, features, kernel, C):
    X, y = noisy(rows, features, noise=0)
    model = fit(X, y, kernel=kernel, C=C, epsilon=0.3)
    assert model.route == "SMO"
    assert_certified(model, X, y)


def test_compilation_is_cached_where_the_package_cannot_be_written_to(tmp_path):
    package = shutil.copytree(
        Path(svr_core.__file__).parent, tmp_path / "svr_core", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "solvers" / "__pycache__").touch()  # a file in the folder's place stops even root
    probe = "from svr_core.solvers.certificate import midpoint as f; f(1.0, 2.0); print(len(f.native.stats.cache_hits))"
    environment = {**os.environ, "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    command = [sys.executable, "-c", probe]
    assert [subprocess.check_output(command, cwd=tmp_path, env=environment).strip() for _ in range(2)] == [b"0", b"1"]


@pytest.mark.parametrize("seed", range(12))
def test_aiming_inside_the_tube_never_leaves_the_gap_short_of_its_aim(seed):
    X, y = noisy((489, 1900, 2500)[seed % 3], seed=seed, noise=0)
    model = fit(X, y, kernel=RBF(0.5), C=(0.4, 60)[seed % 2], epsilon=(0.3, 0.6)[seed // 6])
    assert_certified(model, X, y)
    assert model.solution.certificate.settled
