"""A report's headline figure."""

from matplotlib.axes import Axes

from foldwise.studies.report.contents import Contents
from foldwise.views.plots import assessment

SIZE = assessment.SIZE


def draw(report: Contents, ax: Axes) -> None:
    """Draw the score that the report opens with."""
    assessment.draw(report.headline[report.procedure.leading_metric], ax)
