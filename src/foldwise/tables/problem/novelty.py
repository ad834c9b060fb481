"""What is said of new labels and values that a saved model has not met."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import option
from foldwise.tables.findings import Finding, counted, named, quoted
from foldwise.tables.parse.spelling import tidy
from foldwise.tables.problem.measure import FEWEST_ROWS, NEARLY_ALL, Measure, Predictor

FAR = 3  # times the reach of the training values
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")


def strange_labels(labels: pd.Series, codes: np.ndarray, levels: Sequence[Any]) -> str | None:
    """Say how labels are nearly all unknown, in words that follow their column's name."""
    is_new = codes == len(levels)
    if len(codes) < FEWEST_ROWS or is_new.mean() < NEARLY_ALL:
        return None
    new = [tidy(each) for each in labels[is_new].unique()]
    if all(_YEAR.search(tidy(each)) for each in (*new, *levels)):
        return None  # time has moved on
    return f"has labels such as {named(new[:3])}, but had {named(levels, 4)}"


def refused_unless(extrapolate: bool, misfits: dict[str, str]) -> list[Finding]:
    """Refuse the columns that mean something else, or if the user insists, point to them."""
    clauses = {
        name: f"{quoted(name)} {words} when the model was fitted" for name, words in misfits.items()
    }
    if not extrapolate:
        shown = [*clauses.values()][:4] + [f"so do {named([*clauses][4:])}"] * (len(clauses) > 4)
        raise FoldwiseError(
            f"{'; '.join(shown)}. Write the values as they were written then, or if they are "
            "right, add --extrapolate (in Python, extrapolate=True)."
        )
    return [
        Finding("misfit", f"{clause}, so the results may be far off.", (name,), is_open=True)
        for name, clause in clauses.items()
    ]


def far_out(predictor: Predictor, measure: Measure | None, values: np.ndarray) -> list[Finding]:
    """Point to some values far from the training ones, or to many beyond their range."""

    is_date = predictor.kind == "date"

    def shown(value: float) -> str:
        return str(np.datetime64(int(value // 1), "D")) if is_date else f"{value:g}"

    is_far = np.abs(values - predictor.fill) > FAR * (predictor.reach or np.inf)
    if measure and predictor.kind == "number":
        is_far |= measure.is_tiny(values, FAR)
    count = int(measure.is_outside(values).sum()) if measure else 0
    if measure and count > len(values) / 4 and (is_date or not is_far.any()):
        sentence = (
            f"{quoted(predictor.name)} is outside the range that the model was fitted on "
            f"({shown(measure.low)} to {shown(measure.high)}) in {counted(count, 'row')}, "
            "where the model is untested."
        )
    elif is_far.any():
        sentence = (
            f"{quoted(predictor.name)} is far outside what the model was fitted on in "
            f"{counted(int(is_far.sum()), 'row')} ({shown(values[is_far][0])}, where "
            f"{shown(predictor.fill)} was typical); "
            "check its units, and its codes for missing values."
        )
    else:
        return []
    return [Finding("far out", sentence, (predictor.name,), is_open=True)]


def unseen(cells: pd.Series) -> Finding:
    """Point to labels that the model has not met."""
    name, labels = str(cells.name), [tidy(each) for each in cells.unique()]
    remedy = option("na", f"{name}={labels[0]}")
    sentence = (
        f"The model has not met {named(labels, 4)} in {quoted(name)} "
        f"({counted(len(cells), 'row')}), and treats it as none of the labels it knows; "
        f"correct a misspelling, or add {remedy} if it means missing."
    )
    return Finding("unseen labels", sentence, (name,), remedy, is_open=True)
