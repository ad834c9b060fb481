"""One HTML file that studies a table from end to end."""

from foldwise.views.report.call import report
from foldwise.views.report.result import Report, check_page, written

__all__ = ["Report", "check_page", "report", "written"]
