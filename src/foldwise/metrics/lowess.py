"""The smooth curve of outcomes against risks, as R's `lowess` draws it."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

# The defaults of R's lowess: the share of rows in a window, and the most between two knots.
SPAN, STEP = 2 / 3, 0.01
TILE = 2**16  # of knots × cells, at a time
MOST_ROWS = 10_000  # beyond which neighbouring rows of one outcome share a cell
SLICES = 1000  # of the rows, and of the range, that no cell crosses


class Lowess:
    """Cleveland's smoother without its robustness steps, for rows of positive weight.

    `heights` are the curve's at its `knots`. `gradients` (knots, cells) has each height's
    derivative by the logarithm of a cell's weight, and `pulls` that by the cell's outcome.
    """

    def __init__(self, risks: np.ndarray, is_event: np.ndarray, weights: np.ndarray) -> None:
        # Risks that differ by a row or two's share are one constant, fitted to other rows.
        is_constant = np.ptp(risks) <= 2 * weights.max() / weights.sum()
        self.x = np.zeros(len(risks)) if is_constant else risks
        order = np.argsort(self.x)
        self.knots = _knots(np.unique(self.x))
        reaches = _reaches(self.knots, self.x[order], weights[order])
        self.cells = _cells(self.x, order, is_event)
        mass = np.bincount(self.cells, weights)
        self.shares = weights / mass[self.cells]  # each row's, of its cell
        x, y = (np.bincount(self.cells, self.shares * each) for each in (self.x, is_event))
        lines = zip(*self._lines(reaches, x, y, mass), strict=True)
        self.heights, self.pulls, self.gradients = map(np.concatenate, lines)

    def _lines(
        self, every_reach: np.ndarray, x: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Fit a line around each knot."""
        step, least = max(1, TILE // len(x)), (0.001 * np.ptp(self.knots)) ** 2
        for start in range(0, len(self.knots), step):
            knots, reaches = (e[start : start + step, None] for e in (self.knots, every_reach))
            # A cell's mean may round away from the knot that all its rows lie at.
            distances = np.where(np.abs(x - knots) > 1e-12 * knots, np.abs(x - knots), 0)
            distances = np.minimum(distances, reaches + 1e-100) / (reaches + 1e-100)
            near = 1 - distances * distances * distances
            shares = near * near * near * weights
            shares /= shares.sum(axis=1, keepdims=True)
            centres = (shares @ x)[:, None]
            offsets = x - centres
            spreads = np.einsum("km,km->k", shares * offsets, offsets)[:, None]
            tilts = shares * offsets / np.where(spreads > least, spreads, np.inf)
            pulls = shares + tilts * (knots - centres)
            residuals = y - (shares @ y)[:, None] - (tilts @ y)[:, None] * offsets
            yield pulls @ y, pulls, pulls * residuals

    def norms(self, by_cell: np.ndarray, units: np.ndarray) -> np.ndarray:
        """Total each knot's amounts by unit, and take the norm: of `gradients`, its error."""
        if np.bincount(units).max() == 1:
            return np.sqrt(by_cell**2 @ np.bincount(self.cells, self.shares**2))
        by_unit = csr_array((self.shares, (units, self.cells)))
        return np.array([np.linalg.norm(by_unit @ each) for each in by_cell])

    def at_rows(self, at_knots: np.ndarray) -> np.ndarray:
        """Interpolate between the knots."""
        return np.interp(self.x, self.knots, at_knots)

    def at_knots(self, at_rows: np.ndarray) -> np.ndarray:
        """Share out each row's amount between its two knots."""
        count = len(self.knots)
        share, below = np.modf(self.at_rows(np.arange(count)))
        lower, upper = (
            np.bincount(below.astype(int), at_rows * s, count) for s in (1 - share, share)
        )
        return lower + np.r_[0, upper[:-1]]

    def fitted(self) -> np.ndarray:
        """Return the curve's height at each row."""
        return self.at_rows(self.heights)


def _cells(x: np.ndarray, order: np.ndarray, is_event: np.ndarray) -> np.ndarray:
    if len(x) <= MOST_ROWS:
        return np.arange(len(x))
    ordered = x[order]
    starts = np.r_[ordered[:: len(x) // SLICES], np.linspace(ordered[0], ordered[-1], SLICES)]
    # A risk that many rows tie at has a slice to itself.
    edges = np.unique(np.r_[starts, np.nextafter(starts[:-SLICES], np.inf)])
    codes = np.empty(len(x), int)
    codes[order] = 2 * np.searchsorted(edges, ordered, side="right")
    codes += is_event
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def _knots(distinct: np.ndarray) -> np.ndarray:
    furthest = np.searchsorted(distinct, distinct + STEP * np.ptp(distinct), side="right") - 1
    kept = [0]
    while kept[-1] < len(distinct) - 1:
        kept.append(max(kept[-1] + 1, furthest[kept[-1]]))
    return distinct[kept]


def _reaches(knots: np.ndarray, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Find how far from each knot one must go to take in the `SPAN` of sorted rows."""
    m, mass = len(x), np.r_[0, np.cumsum(weights)]
    wanted = mass[-1] * (min(max(2, int(SPAN * m + 1e-7)), m) / m - 1e-9)
    ends = np.searchsorted(mass, mass[:-1] + wanted) - 1
    first, last = x[: np.count_nonzero(ends < m)], x[ends[ends < m]]
    around = np.searchsorted((first + last) / 2, knots) + np.array([[-1], [0]])
    around = around.clip(0, len(first) - 1)
    return np.maximum(knots - first[around], last[around] - knots).min(axis=0)
