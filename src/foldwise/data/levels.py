"""How a matrix of numbers holds a category: its levels are numbered from zero."""

GAP = -1.0  # the level of missing values. Model files hold it, so it never changes
