"""A table's answers: its exact statistics, corrected by the network."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from priorcast.causal.mixture import Mixture
from priorcast.causal.network import CausalNetwork, Head
from priorcast.causal.tables.evidence import Contrast, Evidence
from priorcast.causal.tables.units import Units

ROWS_AT_ONCE = 4096


class Posterior:
    """An effect is that of the treatment `end` over `start`, which must be the lower."""

    def __init__(self, units: Units, network: CausalNetwork) -> None:
        self.units, self.network, self.evidence = units, network, Evidence(units)
        self._shifts: dict[tuple[float, float], np.ndarray] = {}

    def outcomes(self, columns: np.ndarray, do: np.ndarray, head: Head | None = None) -> Mixture:
        answer = (head or self.network.outcome).answer
        return _joined(
            lambda rows: answer(self.evidence.outcomes(columns[rows], do[rows])), len(do)
        )

    def means(self, columns: np.ndarray, do: np.ndarray) -> np.ndarray:
        """Of `outcomes`. A mixture's own mean is only as precise as the noise is small."""
        parts = []
        for rows in _chunks(len(do)):
            centre, doubt = self.evidence.expected(columns[rows], do[rows])
            answer = self.outcomes(columns[rows], do[rows])
            share = (doubt / np.sqrt(answer.variance())).clip(max=1)
            parts.append(centre + share * (answer.mean() - centre))
        return np.concatenate(parts)

    def effects(self, columns: np.ndarray, start: float, end: float) -> Mixture:
        """Each unit's. Over the fitted rows, their means average to the mean of `average`."""
        if (start, end) not in self._shifts:
            given = self.units.columns, start, end
            self._shifts[start, end] = self.average(*given).mean() - self._own(*given).mean().mean()
        return self._own(columns, start, end).moved(1.0, self._shifts[start, end])

    def average(self, columns: np.ndarray, start: float, end: float) -> Mixture:
        parts = [self._contrast(columns[rows], start, end).mean() for rows in _chunks(len(columns))]
        shares = [part.units / len(columns) for part in parts]
        fields = zip(*(part[:-1] for part in parts), strict=True)
        offset, design, by_index, gap, rows = (
            np.average(f, 0, shares) for f in map(np.array, fields)
        )
        whole = Contrast(offset, design, by_index, gap, rows, len(columns))
        return self.network.effect.answer(self.evidence.effects(whole))

    def _own(self, columns: np.ndarray, start: float, end: float) -> Mixture:
        def answer(rows: slice) -> Mixture:
            contrast = self._contrast(columns[rows], start, end)
            questions = self.evidence.effects(contrast)
            log_weights, means, scales = self.network.effect.answer(questions)
            # The network draws units too far towards their average. So, but for its doubt about
            # confounding and the chance of no effect, the exact posterior says where they lie.
            drawn = (softmax(log_weights[:, :-1], -1) * means[:, :-1]).sum(-1) - questions.centre
            settled = 1 - (self.evidence.doubt(contrast.gap) / questions.spread).clip(max=1)
            means[:, :-1] -= (settled * drawn)[:, None]
            return Mixture(log_weights, means, scales)

        return _joined(answer, len(columns))

    def _contrast(self, columns: np.ndarray, start: float, end: float) -> Contrast:
        return self.evidence.contrast(
            columns, np.full(len(columns), start), np.full(len(columns), end)
        )


def _chunks(count: int) -> list[slice]:
    return [slice(first, first + ROWS_AT_ONCE) for first in range(0, count, ROWS_AT_ONCE)]


def _joined(answer: Callable[[slice], Mixture], count: int) -> Mixture:
    return Mixture(*map(np.concatenate, zip(*map(answer, _chunks(count)), strict=True)))
