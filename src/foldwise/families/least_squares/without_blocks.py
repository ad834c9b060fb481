"""The models that each lack one block of rows, as one fit with a candidate for each block."""

from collections.abc import Sequence

import numpy as np

from foldwise.engine.path import Fit, WithoutBlocks
from foldwise.engine.sample import Blocks, Sample
from foldwise.families.least_squares.left_out import Downdate, left_out_formula
from foldwise.families.least_squares.problem import SquaresProblem
from foldwise.families.linear.fit import LinearFit
from foldwise.families.linear.scaling import Coordinates


def downdated(problem: SquaresProblem) -> WithoutBlocks | None:
    """Leave out each row in closed form, if the problem on all rows has one."""
    formula = left_out_formula(problem) if problem.is_sound else None
    if not isinstance(formula, Downdate):
        return None
    train, frame = problem.train, problem.frame
    held_out = formula(train)[0]
    errors = train.y - held_out
    if train.fit_weights is not None:
        errors *= train.fit_weights
    solutions = formula.solutions(errors)
    heights = frame.y_centre - errors * (problem.intercept / problem.summary.mass)
    sure = np.flatnonzero(np.isfinite(held_out))
    frame = frame._replace(y_centre=heights[sure, None])
    return WithoutBlocks(LinearFit(train.blocks.labels[sure], solutions[sure], frame), held_out)


def stacked(fits: Sequence[Fit | None], blocks: Blocks) -> WithoutBlocks | None:
    """Join the fits without each block, so that one product predicts for all of them."""
    sure = {block: fit for block, fit in enumerate(fits) if isinstance(fit, LinearFit)}
    if not sure:
        return None
    centre, held_out = next(iter(sure.values())).centre, np.full(blocks.data.n, np.nan)
    for block, fit in sure.items():
        test = Sample(blocks, rows=blocks.rows_between(block, block + 1))
        held_out[test.rows] = fit.predict(test, ["value"])["value"][0]
    slopes = np.vstack([fit.slopes for fit in sure.values()])
    heights = np.array([fit.y_centre + fit.slopes @ (centre - fit.centre) for fit in sure.values()])
    frame = Coordinates(centre, np.ones(len(centre)), heights)
    return WithoutBlocks(LinearFit(np.array(list(sure)), slopes, frame), held_out)
