"""Running the tabular network: tables in, marginals and shared coefficients out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from priorcast.tabular.network import Answer, Conditioned, TabularNetwork
from priorcast.tabular.table import Rows, Table, batch_of

MOST_COEFFICIENTS = 48  # up to this many queries, the paths have the posterior's exact correlation
QUERIES_AT_ONCE = 256


class Regression(NamedTuple):
    knots: np.ndarray  # (tables, queries, knots)
    loadings: np.ndarray  # (tables, queries, coefficients)
    carry: np.ndarray  # (tables, queries)


@torch.no_grad()
def regress(network: TabularNetwork, tables: Sequence[Table], joint: bool = True) -> Regression:
    """Answer tables that have equal numbers of rows. Without `joint`, queries are left untied."""
    batch = batch_of(tables, network.norm.weight.device, network.norm.weight.dtype)
    fit = network.fit(batch)
    count = batch.queries.time.shape[1]
    landmarks = torch.from_numpy(_landmarks(count) if joint else np.zeros(0, int))
    landmark_rows = batch.queries.at(landmarks)
    at_landmarks = network.answer(fit, landmark_rows) if joint else None
    parts = []
    for start in range(0, count, QUERIES_AT_ONCE):
        # Each chunk starts one query early, to tie its first query to the one before.
        span = torch.arange(max(start - 1, 0), min(start + QUERIES_AT_ONCE, count))
        rows = batch.queries.at(span)
        everything = at_landmarks is not None and len(landmarks) == count
        answer = (
            at_landmarks if at_landmarks is not None and everything else network.answer(fit, rows)
        )
        knots = answer.bars.knots()
        loadings, carry = knots[..., :0], torch.zeros_like(knots[..., 0])
        if at_landmarks is not None:
            loadings, carry = _ties(
                fit, (rows, answer, span), (landmark_rows, at_landmarks, landmarks)
            )
        parts.append([part[:, min(start, 1) :].cpu().numpy() for part in (knots, loadings, carry)])
    all_knots, all_loadings, all_carry = (np.concatenate(p, 1) for p in zip(*parts, strict=True))
    for i, choice in enumerate(fit.posterior.warp.tolist()):
        all_knots[i] = batch.warps[i].pick(choice).inverse(all_knots[i])
    return Regression(all_knots, all_loadings.astype(np.float32), all_carry.astype(np.float32))


def _landmarks(count: int) -> np.ndarray:
    """The queries whose posterior values are the shared coefficients."""
    return np.linspace(0, count - 1, min(count, MOST_COEFFICIENTS)).round().astype(int)


Answered = tuple[Rows, Answer, Tensor]  # some queries, their answer and their positions


def _ties(fit: Conditioned, queries: Answered, landmarks: Answered) -> tuple[Tensor, Tensor]:
    """Loadings on the whitened landmarks, and the correlation left between neighbours."""
    values, vectors = torch.linalg.eigh(_correlation(fit, landmarks, landmarks))
    # The symmetric root has no sign or order to choose, so seeded paths are stable.
    inverse_root = vectors * values.clamp(min=1e-4).rsqrt()[:, None] @ vectors.mT
    loadings = _correlation(fit, queries, landmarks) @ inverse_root
    loadings = loadings / loadings.norm(dim=-1, keepdim=True).clamp(min=1)
    own = (1 - loadings.square().sum(-1)).clamp(min=1e-4).sqrt()
    neighbours = _correlation(fit, queries, queries).diagonal(1, 1, 2)
    left = neighbours - (loadings[:, 1:] * loadings[:, :-1]).sum(-1)
    carry = (left / (own[:, 1:] * own[:, :-1])).clamp(0, 0.999)
    return loadings, torch.nn.functional.pad(carry, (1, 0))


def _correlation(fit: Conditioned, first: Answered, second: Answered) -> Tensor:
    (rows, answer, places), (other_rows, other, other_places) = first, second
    covariance = fit.posterior.covariance(
        (rows, answer.log_scale, answer.exact), (other_rows, other.log_scale, other.exact)
    )
    spreads = answer.exact.variance.sqrt()[:, :, None] * other.exact.variance.sqrt()[:, None]
    same = (places[:, None] == other_places).to(covariance.device)
    return torch.where(same, 1.0, covariance / spreads).double().clamp(-1, 1)
