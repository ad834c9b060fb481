"""The cumulative hazard without predictors."""

import numpy as np


def hazard_so_far(times: np.ndarray, is_event: np.ndarray) -> np.ndarray:
    """Return Nelson and Aalen's estimate at each row's own time.

    >>> hazard_so_far(np.array([1, 2, 3, 4]), np.array([True, False, True, False]))
    array([0.25, 0.25, 0.75, 0.75])
    """
    places = np.unique_inverse(times)[1]
    at_risk = np.bincount(places)[::-1].cumsum()[::-1]
    return np.cumsum(np.bincount(places, is_event) / at_risk)[places]
