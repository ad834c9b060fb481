"""The parts of an audit, together."""

from matplotlib.axes import Axes

from foldwise.studies.audit import Audit
from foldwise.views.plots.audit import calibration, forest, scenarios, sites, transfer

SIZE = (12.5, 13.5)


def draw(audit: Audit, ax: Axes) -> None:
    """Divide the place of `ax` among the parts. It keeps the scenarios."""
    place = ax.get_subplotspec()
    if place is not None:
        grid = place.subgridspec(3, 2, height_ratios=(1, 1.1, 1.3), wspace=0.06, hspace=0.06)
        ax.set_subplotspec(grid[0])
        others = {
            "sites": sites,
            "transfer": transfer,
            "calibration": calibration,
        }
        for cell, (name, module) in enumerate(others.items(), start=1):
            module.draw(audit.part(name), ax.figure.add_subplot(grid[cell]))
        forest.draw(audit.part("forest"), ax.figure.add_subplot(grid[2, :]))
    scenarios.draw(audit.part("scenarios"), ax)
