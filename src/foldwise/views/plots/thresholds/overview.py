"""All the curves of a classifier, as panels."""

from matplotlib.axes import Axes

from foldwise.studies.thresholds.study import ClassifierCurves
from foldwise.views import plots

SIZE = (9.0, 11.0)


def draw(curves: ClassifierCurves, ax: Axes) -> None:
    """Divide the place of `ax` among the parts. The last one is as wide as two."""
    *paired, wide = curves.parts()
    place, figure = ax.get_subplotspec(), ax.get_figure()
    assert figure is not None
    if place is None:
        x0, y0, x1, y1 = ax.get_position().extents
        place = figure.add_gridspec(left=x0, bottom=y0, right=x1, top=y1)[0]
    grid = place.subgridspec(len(paired) // 2 + 1, 2)
    for index, part in enumerate(paired):
        plots.draw(part, figure.add_subplot(grid[index]))
    ax.set_subplotspec(grid[-1, :])
    plots.draw(wide, ax)
