"""All the curves of a classifier, as panels."""

from matplotlib.axes import Axes

from foldwise.studies.thresholds.study import ClassifierCurves
from foldwise.views import plots
from foldwise.views.plots.panels import grid_in

SIZE = (9.0, 11.0)


def draw(curves: ClassifierCurves, ax: Axes) -> None:
    """Divide the place of `ax` among the parts. The last one is as wide as two."""
    *paired, wide = curves.parts()
    grid = grid_in(ax, len(paired) // 2 + 1, 2)
    for index, part in enumerate(paired):
        plots.draw(part, ax.figure.add_subplot(grid[index]))
    ax.set_subplotspec(grid[-1, :])
    plots.draw(wide, ax)
