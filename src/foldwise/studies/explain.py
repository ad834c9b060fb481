"""What would run, without running it."""

from typing import Any, Unpack

from foldwise.calls.manual import with_keywords
from foldwise.calls.options import Keywords
from foldwise.calls.plan import Plan
from foldwise.calls.study import Study
from foldwise.tuning.grid import expand


@with_keywords()
def explain(
    estimator: Any, X: Any, y: Any, param_grid: Any = None, **keywords: Unpack[Keywords]
) -> Plan:
    """Say how `curve`, or without a grid `assess`, would go about its work.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn compatible estimator or pipeline. It is never changed.
    X : array, sparse matrix or data frame
        The predictors. Rows are matched with `y` by position.
    y : array
        Numbers or classes, or a column for each of several targets.
    param_grid : dict or list of dicts
        What `GridSearchCV` takes.

    Returns
    -------
    Plan
        The `shortcut`, the `reason` and the number of `fits`. Nothing is fitted.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> explain(Ridge(), [[1], [2], [3], [4]], [1, 2, 4, 5], cv="loo").shortcut
    'least squares'
    """
    grid = [{}] if param_grid is None else expand(param_grid)
    study = Study.of(estimator, X, y, keywords, grid)
    return Plan.of(study.paths(grid), study.scheme, study.options.train)
