"""Rolling windows that test only the latest times, so that every training set is long."""

import numpy as np

from foldwise.designs.rolling import AtMostRolling


class LatestWindows(AtMostRolling):
    """Test the last quarter of the times, in at most `splits` periods."""

    def _periods(self, times: np.ndarray) -> np.ndarray:
        periods = AtMostRolling(4 * self.splits - 1, self.gap, self.window)._periods(times)
        return periods[-max(1, (len(periods) + 1) // 4) :]
