"""Multiple imputation by chained equations, with predictive mean matching."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
from scipy.linalg import lapack
from scipy.spatial import KDTree

DONORS = 5
FIRST_SWEEPS, SWEEPS_BETWEEN = 10, 5
RIDGE = 1e-5  # on scaled columns; it settles those that repeat others


def donors_of(
    gappy: Sequence[np.ndarray], complete: np.ndarray, groups: np.ndarray | None, seed: int
) -> Iterator[list[np.ndarray]]:
    """Yield imputations without end: for each gappy column, the row whose value each row takes.

    A gappy column is (n, 1) for numbers or (n, k) for the indicators of labels, with NaN in its
    gaps. `complete` holds all else that may predict them. `groups` are numbered from zero.
    """
    rng, ends = np.random.default_rng(seed), np.cumsum([each.shape[1] for each in gappy])
    columns = [
        _Column(_scaled(values), slice(end - values.shape[1], end), groups)
        for values, end in zip(gappy, ends, strict=True)
    ]
    starts = [each.values[each.give(rng.choice(each.known, len(each.gaps)))] for each in columns]
    of_groups = [each.of_the_others() for each in columns if each.varies_in_groups]
    table = np.asfortranarray(
        np.column_stack([*starts, _scaled(complete), *of_groups, np.ones(len(complete))])
    )
    gram = table.T @ table
    first, between = (FIRST_SWEEPS, SWEEPS_BETWEEN) if len(columns) > 1 else (0, 1)
    for sweep in count():
        for each in columns:
            table[:, each.place] = each.values[each.give(each.draw(table, gram, rng))]
            gram[:, each.place] = table.T @ table[:, each.place]
            gram[each.place] = gram[:, each.place].T
        if sweep >= first and sweep % between == 0:
            yield [each.donors.copy() for each in columns]


def _scaled(values: np.ndarray) -> np.ndarray:
    spreads = np.nanstd(values, axis=0)
    return (values - np.nanmean(values, axis=0)) / np.where(spreads > 0, spreads, 1)


class _Column:
    """One column with gaps, which stands at `place` in the table."""

    def __init__(self, values: np.ndarray, place: slice, groups: np.ndarray | None) -> None:
        self.values, self.place, self.groups = values, place, groups
        is_gap, self.donors = np.isnan(values[:, 0]), np.arange(len(values))
        self.gaps, self.known = np.flatnonzero(is_gap), np.flatnonzero(~is_gap)
        self.varies_in_groups, self.speakers = False, None
        if groups is not None:
            # A group's speaker is one of its rows, with a value if any has one.
            speakers = np.zeros(groups.max() + 1, int)
            speakers[groups[self.gaps]] = self.gaps
            speakers[groups[self.known]] = self.known
            theirs = speakers[groups[self.known]]
            self.varies_in_groups = bool((values[self.known] != values[theirs]).any())
            if not self.varies_in_groups and (theirs != self.known).any():
                self.speakers = speakers[groups]

    def give(self, donors: np.ndarray) -> np.ndarray:
        """Fill the gaps. What belongs to a whole group, such as a patient's sex, stays so."""
        self.donors[self.gaps] = donors
        if self.speakers is not None:
            self.donors[self.gaps] = self.donors[self.speakers[self.gaps]]
        return self.donors

    def of_the_others(self) -> np.ndarray:
        """Return the mean of the values in each row's group, but for its own."""
        assert self.groups is not None
        own = np.column_stack([np.nan_to_num(self.values), ~np.isnan(self.values[:, 0])])
        others = group_sums(own, self.groups) - own
        return others[:, :-1] / np.maximum(others[:, -1:], 1)

    def draw(self, table: np.ndarray, gram: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Match predictions under drawn coefficients to the known rows' best predictions."""
        lacking, place, known = table[self.gaps], self.place, len(self.known)
        squares = gram - lacking.T @ lacking
        total, sums = squares.diagonal()[place].copy(), squares[:, place].copy()
        squares[place], squares[:, place], sums[place] = 0, 0, 0
        squares[np.diag_indices(len(gram))] += RIDGE * known
        root, best, _ = lapack.dposv(squares, sums)
        left = np.maximum(total - (sums * best).sum(axis=0), 0)
        noise = np.sqrt(left / rng.chisquare(max(known - len(gram) + len(total), 1)))
        drawn = best + lapack.dtrtrs(root, rng.normal(size=best.shape))[0] * noise
        drawn[place] = 0
        offered, wanted = table @ best, lacking @ drawn
        if self.speakers is not None:
            assert self.groups is not None
            offered = group_means(offered, self.groups)
            wanted = group_means(table @ drawn, self.groups)[self.gaps]
        return self.known[_matched(offered[self.known], wanted, rng)]


def _matched(offered: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pick for each wanted prediction one of the nearest that are offered."""
    keys = (offered @ np.sqrt(1 + np.arange(offered.shape[1]))).round(10)
    order, size = np.argsort(keys), min(DONORS, len(keys))
    keys, picks = keys[order], rng.integers(size, size=len(wanted))
    if offered.shape[1] > 1:
        nearest = KDTree(offered[order]).query(wanted, np.arange(1, size + 1))[1]
        found = nearest[np.arange(len(wanted)), picks]
    else:  # the nearest form a run, which moves on when its next is nearer than its first
        found = np.searchsorted((keys[:-size] + keys[size:]) / 2, wanted[:, 0]) + picks
    is_new = np.r_[True, keys[1:] > keys[:-1]]
    if is_new.all():
        return order[found]
    # Rows that tie are all as near, and are resampled first so that imputations differ enough.
    runs = is_new.cumsum() - 1
    starts, lengths = np.flatnonzero(is_new)[runs], np.bincount(runs)[runs]
    resampled = starts + (rng.random(len(keys)) * lengths).astype(int)
    return order[resampled[starts[found] + (rng.random(len(found)) * lengths[found]).astype(int)]]


def group_sums(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Give each row its group's sums."""
    return np.column_stack([np.bincount(groups, each)[groups] for each in columns.T])


def group_means(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Give each row its group's means."""
    return group_sums(columns, groups) / np.bincount(groups)[groups, None]
