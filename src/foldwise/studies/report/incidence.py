"""The Aalen-Johansen risk over time, which without competing events is Kaplan and Meier's."""

import numpy as np

from foldwise.inference.intervals.wilson import wilson
from foldwise.metrics.arithmetic import effective_rows


class Incidence:
    """Rows with weight, of which `is_event` marks some of those that `has_ended` by any cause."""

    def __init__(
        self, time: np.ndarray, is_event: np.ndarray, has_ended: np.ndarray, weights: np.ndarray
    ) -> None:
        self.is_event, self.has_ended, self.weights = is_event, has_ended, weights
        self.times, self.places = np.unique_inverse(time)
        self.at_risk = np.bincount(self.places, weights)[::-1].cumsum()[::-1]
        self.hazard, self.any_hazard = (
            np.bincount(self.places, weights * each) / self.at_risk
            for each in (is_event, has_ended)
        )
        self.free_before = np.r_[1, np.cumprod(1 - self.any_hazard[:-1])]
        self.risk = np.minimum(np.cumsum(self.free_before * self.hazard), 1)

    def time_of(self, risk: float) -> float:
        """Return when the curve first reaches a risk, or NaN if it never does."""
        return float(np.r_[self.times, np.nan][np.searchsorted(self.risk, risk - 1e-12)])

    def by(self, time: float) -> float:
        """Return the risk by a time. Past the follow-up it is NaN, unless no row is left free."""
        if time > self.times[-1] and self.any_hazard[-1] < 1:
            return np.nan
        return float(np.r_[0, self.risk][np.searchsorted(self.times, time, side="right")])

    def bounds(self, time: float, units: np.ndarray, level: float) -> tuple[float, float]:
        """Give Wilson's interval, for as many rows as would have the variance of these units."""
        if np.isnan(risk := self.by(time)):
            return np.nan, np.nan
        if 1e-12 < risk < 1 - 1e-12:
            variance = float(np.sum(np.bincount(units, self._influence(time)) ** 2))
            return wilson(risk, risk * (1 - risk) / max(variance, 1e-300), level)
        is_known = self.has_ended | (self.times[self.places] >= time)
        known = np.bincount(units, self.weights * is_known)
        return wilson(risk, effective_rows(known), level)

    def _influence(self, time: float) -> np.ndarray:
        """Return each row's weight times the risk's derivative by that weight."""
        last = np.searchsorted(self.times, time, side="right") - 1
        upto, places = slice(last + 1), np.minimum(self.places, last)
        # An event adds to the risk, and an end by any cause takes from what would have followed.
        adds = (self.free_before / self.at_risk)[upto]
        left = (self.at_risk * (1 - self.any_hazard))[upto]
        takes = (self.risk[last] - self.risk[upto]) / np.where(left > 0, left, 1)
        own = self.is_event * adds[places] - self.has_ended * takes[places]
        expected = np.cumsum(adds * self.hazard[upto] - takes * self.any_hazard[upto])
        return self.weights * (own * (self.places <= last) - expected[places])
