"""Products of steps, hinges and powers of columns, and the scan for those that explain an error.

Shapes: N rows, F columns, B bins of a column, K shapes of a column, T terms.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

LINE, SQUARE, CUBE, ABOVE, BELOW, RISE, FALL = range(7)
TURNED = {ABOVE: BELOW, BELOW: ABOVE, RISE: FALL, FALL: RISE}
MOST_BINS, ROWS_A_BIN, BINS_A_HINGE = 48, 12, 4
FARTHEST = 4.0  # standard deviations; a power stays level past it
LEAST_ROWS = 6.0  # that a term must rest on


class Factor(NamedTuple):
    column: int
    shape: int
    knot: float


Term = tuple[Factor, ...]  # sorted; the empty one is the constant


def shaped(values: np.ndarray, shape: int, knot: np.ndarray | float) -> np.ndarray:
    if shape == LINE:
        return values
    if shape in (SQUARE, CUBE):
        tame = values.clip(-FARTHEST, FARTHEST)
        return np.asarray(tame * tame * (tame if shape == CUBE else 1))
    beyond = values - knot if shape in (ABOVE, RISE) else knot - values
    return np.asarray(1.0 * (beyond > 0) if shape in (ABOVE, BELOW) else np.maximum(beyond, 0))


def evaluated(terms: Sequence[Term], columns: np.ndarray) -> np.ndarray:
    """(N, T)"""
    design = np.ones((len(terms), len(columns)))
    factors: dict[Factor, np.ndarray] = {}
    for values, term in zip(design, terms, strict=True):
        for factor in term:
            if factor not in factors:
                factors[factor] = shaped(columns[:, factor.column], factor.shape, factor.knot)
            values *= factors[factor]
    return design.T


class Scanner:
    """Scores every factor, times any term, from sums over each column's bins."""

    def __init__(self, columns: np.ndarray) -> None:
        rows, count = columns.shape
        bins = int(np.clip(rows // ROWS_A_BIN, 4, MOST_BINS))
        codes, self.knots = np.zeros((rows, count), int), np.full((count, bins - 1), np.inf)
        for k, column in enumerate(columns.T):
            edges = _edges(column, bins)
            self.knots[k, : len(edges)], codes[:, k] = edges, np.searchsorted(edges, column)
        places = (codes + bins * np.arange(count)).ravel()
        starts = count * np.arange(rows + 1)
        self.members = sparse.csc_array(
            (np.ones(len(places)), places, starts), (count * bins, rows)
        )
        sizes = np.bincount(places, minlength=count * bins).clip(1)
        centres = (np.bincount(places, columns.ravel(), count * bins) / sizes).reshape(
            count, bins, 1
        )
        self.levels = np.isfinite(self.knots).sum(1) + 1
        knots = np.nan_to_num(self.knots, posinf=0.0)
        steps, hinges = np.arange(bins - 1), np.arange(1, bins - 1, min(BINS_A_HINGE, bins // 4))
        layout = [(LINE, steps[:1]), (SQUARE, steps[:1]), (CUBE, steps[:1])]
        layout += [(ABOVE, steps), (BELOW, steps), (RISE, hinges), (FALL, hinges)]
        self.shapes = np.concatenate([np.full(len(at), shape) for shape, at in layout])
        self.places = np.concatenate([at for _, at in layout])
        parts = [shaped(centres, shape, knots[:, None, at]) for shape, at in layout]
        exists = np.isfinite(self.knots[:, self.places])
        exists &= (self.levels[:, None] > 2) | np.isin(self.shapes, (ABOVE, BELOW))
        self.values = (np.concatenate(parts, -1) * exists[:, None]).swapaxes(1, 2)  # (F, K, B)

    def best(
        self, parents: Sequence[Term], design: np.ndarray, errors: np.ndarray, most: int
    ) -> list[Term]:
        """The likeliest products of a factor and one of `parents`, whose values are `design`."""
        count, _, bins = self.values.shape
        pulls = (self.members @ (design * errors[:, None])).reshape(count, bins, -1)
        masses = (self.members @ np.square(design)).reshape(count, bins, -1)
        total = masses.sum(1, keepdims=True) + 1e-12
        means = self.values @ masses / total
        spreads = np.square(self.values) @ masses - total * np.square(means)
        gains = np.square(self.values @ pulls - means * pulls.sum(1, keepdims=True))
        gains = gains / (spreads.clip(0) + 1e-3 * total / bins)  # (F, K, parents)
        # The best of each kind, since the exact score may rank the kinds otherwise.
        kinds = [self.shapes < ABOVE, np.isin(self.shapes, (ABOVE, BELOW)), self.shapes >= RISE]
        chosen = np.stack([np.flatnonzero(kind)[gains[:, kind].argmax(1)] for kind in kinds], 1)
        gains = np.take_along_axis(gains, chosen, 1)
        found: list[Term] = []
        order = np.argsort(-gains.ravel(), kind="stable")[: min(2 * most, (gains > 0).sum())]
        for column, kind, parent in zip(*np.unravel_index(order, gains.shape), strict=True):
            if all(factor.column != column for factor in parents[parent]):
                found.append(
                    self._product(parents[parent], int(column), chosen[column, kind, parent])
                )
        return list(dict.fromkeys(found))[:most]

    def neighbours(self, term: Term) -> list[Term]:
        """The term with one knot moved by a bin, with one turned over, or with a factor less."""
        found: list[Term] = []
        for k, factor in enumerate(term):
            others, knots = term[:k] + term[k + 1 :], self.knots[factor.column]
            changed = []
            if factor.shape >= ABOVE:
                place = int(np.searchsorted(knots, factor.knot))
                near = knots[max(place - 1, 0) : place + 2]
                changed = [factor._replace(knot=float(at)) for at in near if at < np.inf]
                changed += [factor._replace(shape=TURNED[factor.shape])] * bool(others)
            found += [tuple(sorted((*others, one))) for one in changed if one != factor]
            found += [others] * bool(others)
        return found

    def _product(self, parent: Term, column: int, place: int) -> Term:
        shape, knot = int(self.shapes[place]), float(self.knots[column, self.places[place]])
        factor = Factor(column, shape, knot if shape >= ABOVE else 0.0)
        return tuple(sorted((*parent, factor)))


def _edges(column: np.ndarray, bins: int) -> np.ndarray:
    """Midway between values: all of them if few, or else at quantiles."""
    distinct, sizes = np.unique(column, return_counts=True)
    places = np.arange(len(distinct) - 1)
    if len(distinct) > bins:
        places = np.searchsorted(sizes.cumsum(), np.arange(1, bins) * len(column) / bins)
        places = np.unique(places.clip(0, len(distinct) - 2))
    return np.asarray((distinct[places] + distinct[places + 1]) / 2)
