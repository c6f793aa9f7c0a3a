"""The count head's inputs. Amounts are in units of the series' mean size."""

import math

import numpy as np

from priorcast.features.counts import INDICES, MEMORIES, Counts
from priorcast.features.smoothing import clip
from priorcast.runtime.compiled import compiled
from priorcast.series.layout import COUNT_AHEAD, COUNT_SUMMARY, LONGEST_TRAINED_LEAD


@compiled
def write_count_ahead(
    ahead: np.ndarray, leads: np.ndarray, length: int, counts: Counts, means: np.ndarray
) -> None:
    for i in range(len(leads)):
        row, lead = ahead[i].view(COUNT_AHEAD)[0], leads[i]
        for k in range(len(MEMORIES)):
            row.rates[k] = clip(math.log(counts.rates[k] / counts.rate), -5.0, 5.0)
        for k in range(INDICES):
            row.indices[k] = clip(math.log(counts.indices[k, length - 1 + lead]), -6.0, 6.0)
        row.base = math.log(means[i])
        row.log_lead = math.log(min(lead, LONGEST_TRAINED_LEAD) / min(length, 100)) / 1.5 + 1
        row.nearness = 2 / math.sqrt(lead)


@compiled
def write_count_summary(summary: np.ndarray, history: np.ndarray, counts: Counts) -> None:
    row, length, grain = summary.view(COUNT_SUMMARY)[0], len(history), counts.grain / counts.size
    seen = sales = ones = first = last = 0
    squares = largest = late_zeros = late_steps = late_sum = late_sales = 0.0
    for t in range(length):
        if not math.isnan(history[t]):
            value = history[t] / counts.size
            seen += 1
            late_zeros, late_steps = 0.92 * late_zeros + (value == 0), 0.92 * late_steps + 1
            if value > 0:
                first, last = first if sales else t, t
                sales, ones = sales + 1, ones + (history[t] == 1)
                squares, largest = squares + (value - 1) ** 2, max(largest, value)
                late_sum, late_sales = 0.8 * late_sum + value, 0.8 * late_sales + 1
    selling, mean = sales / seen, counts.rate / counts.size
    zero_memory = memory = variance = 0.0
    for t in range(1, length):
        now, then = history[t] / counts.size - selling, history[t - 1] / counts.size - selling
        if not math.isnan(now + then):
            zero_memory += ((history[t] > 0) - selling) * ((history[t - 1] > 0) - selling)
            memory, variance = memory + now * then, variance + now * now

    zeros = (seen - sales + 0.4) / (seen + 1)
    row.grain, row.excess, row.shape = grain, counts.log_excess, counts.log_shape
    row.whole, row.log_size = counts.grain, counts.grain * min(math.log(counts.size), 5.0) / 2
    row.log_length, row.log_sales = math.log(seen) / 1.5 - 3, math.log(sales + 0.5) / 1.5 - 2
    row.dispersion = clip(math.log(counts.dispersion / counts.size), -4.0, 4.0)
    row.zeros = math.log(zeros / (1 - zeros)) / 2
    row.late_zeros = 3 * (late_zeros / late_steps - zeros)
    row.ones, row.spread = (
        2 * ones / (sales + 0.1) - 1,
        math.log(squares / (sales + 0.1) + 0.01) / 2,
    )
    row.largest = math.log(max(largest, 1.0))
    row.late_size = 2 * math.log((late_sum + 0.5) / (late_sales + 0.5))
    busy = sales / (last - first + 2)
    row.since_last, row.before_first = (
        math.log1p((length - 1 - last) * busy),
        math.log1p(first * busy),
    )
    row.zero_memory = 3 * zero_memory / (seen * selling * (1 - selling) + 2)
    row.memory = 3 * memory / (variance + 1)
    for age in range(min(3, length)):
        value = history[length - 1 - age] / counts.size
        if not math.isnan(value):
            row.last[age] = math.log((value + 0.2) / (mean + 0.2))
    for k in range(len(MEMORIES)):
        row.skills[k] = math.log1p(min(counts.skills[k], 1e3)) / 1.5 - 1
