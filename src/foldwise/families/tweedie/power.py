"""Which of scikit-learn's models have a log link, and with which variance."""

from typing import Any

from foldwise.common.errors import is_number
from foldwise.engine.steps import Step

_POWERS = {"PoissonRegressor": 1, "GammaRegressor": 2}


def power_of(model: Step) -> Any:
    """Return the power of the mean that the variance follows, or None without a log link."""
    if model.kind != "TweedieRegressor":
        return _POWERS.get(model.kind)
    power, link = model.get("power"), model.get("link")
    has_log = is_number(power) and (link == "log" or (link == "auto" and power > 0))
    return power if has_log else None
