"""The parts of an audit, together."""

from matplotlib.axes import Axes

from foldwise.studies.audit import Audit
from foldwise.views.plots.audit import calibration, scenarios, sites, transfer

SIZE = (12.5, 9.5)


def draw(audit: Audit, ax: Axes) -> None:
    """Divide the place of `ax` into four. It keeps the scenarios."""
    place = ax.get_subplotspec()
    if place is not None:
        grid = place.subgridspec(2, 2, height_ratios=(1, 1.1), wspace=0.06, hspace=0.06)
        ax.set_subplotspec(grid[0])
        others = {
            "sites": sites,
            "transfer": transfer,
            "calibration": calibration,
        }
        for cell, (name, module) in enumerate(others.items(), start=1):
            module.draw(audit.part(name), ax.figure.add_subplot(grid[cell]))
    scenarios.draw(audit.part("scenarios"), ax)
