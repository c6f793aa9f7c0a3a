from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import norm

from priorcast.distributions.marginals import KNOT_LEVELS
from priorcast.distributions.shared_draw import correlation
from priorcast.tabular.bar_head import BARS, Bars
from priorcast.tabular.kernel import Settings, starting_settings
from priorcast.tabular.network import ARCHITECTURE
from priorcast.tabular.posterior import Posterior
from priorcast.tabular.regression import regress
from priorcast.tabular.table import Role, Table, batch_of
from priorcast.tabular.warp import WARPS, candidate_warps
from priorcast.weights import shipped_network

CPU = torch.device("cpu")


def timed_table(rows=60, queries=9, columns=3):
    rng = np.random.default_rng(columns)
    inputs = np.column_stack(
        [np.arange(rows + queries), rng.normal(size=(rows + queries, columns))]
    )
    target = np.sin(inputs[:rows, 1]) + 0.3 * rng.normal(size=rows).cumsum() - 5
    table = Table.plain(inputs[:rows], target, inputs[rows:])
    return replace(table, roles=np.array([Role.INDEX] + [Role.COVARIATE] * columns))


def knots_of(*tables):
    return regress(shipped_network(ARCHITECTURE, CPU), tables).knots[0]


def test_the_order_of_context_rows_changes_nothing():
    table, order = timed_table(), np.random.default_rng(0).permutation(60)
    inputs = np.concatenate([table.inputs[order], table.inputs[60:]])
    shuffled = replace(table, inputs=inputs, target=table.target[order])
    assert knots_of(shuffled) == pytest.approx(knots_of(table), abs=3e-3)


def test_other_queries_change_nothing():
    table = timed_table()
    kept = [*range(60), 64]
    alone = replace(table, inputs=table.inputs[kept], fill_variance=table.fill_variance[kept])
    assert knots_of(alone)[0] == pytest.approx(knots_of(table)[4], abs=3e-3)


def test_a_wider_table_in_the_batch_changes_nothing():
    table = timed_table()
    assert knots_of(table, timed_table(columns=11)) == pytest.approx(knots_of(table), abs=3e-3)


def test_the_posterior_and_its_derivatives_match_a_plain_solve():
    batch = batch_of([timed_table()], CPU)
    settings = Settings(*(part.requires_grad_() for part in starting_settings(batch)))
    quiet, quiet_queries = torch.zeros(1, 60), torch.zeros(1, 9)
    posterior = Posterior(batch, settings, quiet, quiet)
    exact = posterior.predict(batch.queries, quiet_queries)

    matrix, target = posterior.signal[0] + posterior.noise[0].diag(), posterior.target[0]
    weights = torch.linalg.solve(matrix, exact.cross[0])
    scale = (target @ torch.linalg.solve(matrix, target) + 2) / 62
    prior = posterior.process.covariance(batch.queries, batch.queries, quiet_queries, quiet_queries)
    noise = posterior.process.noise(batch.queries, quiet_queries)[0]
    variance = ((prior[0] - exact.cross[0].T @ weights).diagonal() + noise) * scale
    loss = 0.5 * (matrix.logdet() + 62 * scale.log())
    for ours, plain in [
        (exact.mean, target @ weights),
        (exact.variance, variance),
        (posterior.loss(), loss),
    ]:
        torch.testing.assert_close(ours.flatten(), plain.flatten(), rtol=2e-3, atol=2e-3)
        slopes = [torch.autograd.grad(x.sum(), settings, retain_graph=True) for x in (ours, plain)]
        torch.testing.assert_close(*slopes, rtol=1e-2, atol=3e-3)


def test_the_kernels_written_out_derivative_matches_finite_differences():
    from priorcast.tabular.kernel import PARTS, _Parts

    generator = torch.Generator().manual_seed(0)
    shapes = [(2, PARTS, 3, 2), (2, PARTS, 4, 2), (2, PARTS), (2, 3, 4)]
    *inputs, apart = (torch.rand(s, generator=generator, dtype=torch.double) for s in shapes)
    assert torch.autograd.gradcheck(_Parts.apply, [*(x.requires_grad_() for x in inputs), apart])


def test_few_coefficients_keep_the_correlation_of_neighbours_over_a_long_horizon():
    network, table = shipped_network(ARCHITECTURE, CPU), timed_table(queries=300)
    long = regress(network, [table])
    kept = [*range(60), *range(300, 340)]
    exact = regress(
        network,
        [replace(table, inputs=table.inputs[kept], fill_variance=table.fill_variance[kept])],
    )
    ours, theirs = (correlation(one.loadings[0], one.carry[0]) for one in (long, exact))
    assert ours[240:280, 240:280] == pytest.approx(theirs, abs=0.05)


def test_bars_are_a_density_whose_quantiles_are_the_knots():
    masses = torch.randn(BARS, generator=torch.Generator().manual_seed(0)).log_softmax(0)
    grid = torch.linspace(-90, 90, 180_001)
    bars = Bars(torch.tensor(1.0), torch.tensor(0.5), masses)
    density = bars._replace(log_masses=masses.expand(len(grid), -1)).log_density(grid).exp()
    below = density.double().cumsum(0) * 1e-3
    assert float(below[-1]) == pytest.approx(1, abs=2e-3)
    assert np.interp(bars.knots(), grid, below) == pytest.approx(KNOT_LEVELS, rel=0.01, abs=1e-4)


@pytest.mark.parametrize("index", range(WARPS))
def test_each_warp_inverts_far_outside_the_context(index):
    warp = candidate_warps(np.exp(norm.ppf(np.linspace(0.01, 0.99, 50))), 0.0).pick(index)
    values = np.array([-50.0, 0, 1, 7, 1e4])
    assert warp.inverse(warp.forward(values)) == pytest.approx(values, abs=1e-6)
