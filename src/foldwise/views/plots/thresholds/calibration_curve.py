"""The observed share of events against the predicted probability."""

import numpy as np
from matplotlib.axes import Axes

from foldwise.studies.thresholds.parts import CalibrationCurve
from foldwise.views.plots import style

SIZE = (4.8, 4.4)


def draw(curve: CalibrationCurve, ax: Axes) -> None:
    """Draw each band with its interval, over the diagonal of perfect calibration."""
    top = min(1.0, 1.1 * max(curve.high.max(), curve.predicted.max()))
    errors = np.abs([curve.observed - curve.low, curve.high - curve.observed])
    label = f"Model, with {curve.level * 100:g}% intervals"
    ax.errorbar(
        curve.predicted, curve.observed, errors, label=label, elinewidth=1, **style.series(0)
    )
    ax.plot([0, top], [0, top], ":", color=style.GREY, label="Perfect")
    ax.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    ax.set(xlabel=f"Predicted {curve.axes[0]}", ylabel=f"Observed {curve.axes[1]}")
    ax.set_title(style.plain(f"Calibration for {curve.subject}", 45))
    ax.legend(loc="best")
    ax.grid()
