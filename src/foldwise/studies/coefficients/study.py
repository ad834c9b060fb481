"""What does the model say about each term, and how sure is that?"""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from foldwise.calls.manual import RUNNING, with_keywords
from foldwise.calls.options import Keywords, Options, refuse_models
from foldwise.calls.study import checked_models, data_for
from foldwise.common import notes
from foldwise.common.errors import FoldwiseError, check_count, unknown
from foldwise.common.limits import MOST_REPEATS, check_limit
from foldwise.studies.coefficients.confidence import confidence
from foldwise.studies.coefficients.credible import credible
from foldwise.studies.coefficients.link import link_for
from foldwise.studies.coefficients.resampled import resampled
from foldwise.studies.coefficients.result import Coefficients
from foldwise.studies.coefficients.terms import Terms, terms_of

METHODS = ("confidence", "credible", "bootstrap")
FEWEST_DRAWS = 50
_OF_SCORES = {
    "cv",
    "metric",
    "threshold",
    "weight_fit",
    "params",
    "interval",
    "train",
    "predictions",
}


@with_keywords(f"level groups sample_weight event {RUNNING}")
def coefficients(
    estimator: Any,
    X: Any,
    y: Any,
    method: str | Sequence[str] = "confidence",
    *,
    draws: int = 2000,
    imputations: int = 50,
    **keywords: Unpack[Keywords],
) -> Coefficients:
    """Fit a linear, logistic, Poisson, gamma or Cox model to all rows, and bound each coefficient.

    Parameters
    ----------
    estimator : estimator
        Such a model, alone or at the end of a pipeline.
    X : array, sparse matrix or data frame
        The predictors. Rows are matched with `y` by position.
    y : array
        Numbers, classes or times to an event.
    method : str or list, default="confidence"
        "confidence", "credible" or "bootstrap", or several to set side by side.
    draws : int, default=2000
        Resamples for the bootstrap.
    imputations : int, default=50
        Where X has gaps, the imputed tables that confidence intervals are pooled over.

    Returns
    -------
    Coefficients
        Each term's estimate and interval.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> result = coefficients(LinearRegression(), [[1], [2], [3], [4], [5]], [2, 3, 7, 8, 10])
    >>> result.terms, result.low.round(2), result.high.round(2)
    (['intercept', 'x0'], array([-2.96,  1.3 ]), array([2.36, 2.9 ]))
    """
    refuse_models(keywords)
    options = Options.of(keywords)
    methods = list(method) if isinstance(method, list | tuple) and method else [method]
    for name in methods:
        if name not in METHODS:
            raise unknown("method", name, METHODS)
    check_count("draws", draws, FEWEST_DRAWS)
    check_count("imputations", imputations, 2)
    check_limit(imputations, MOST_REPEATS, "imputations", "use fewer")
    for name in sorted(_OF_SCORES & keywords.keys()):
        if dict(keywords)[name] is not None:
            raise FoldwiseError(f"{name} doesn't apply to coefficients; drop it.")
    models = checked_models(estimator)
    data = data_for(models, X, y, keywords)
    if data.time is not None:
        raise FoldwiseError(
            "These intervals need independent rows, which rows in time seldom are; "
            "in place of time, give long periods, such as years, as groups."
        )
    link = link_for(data.outcome, models[0])
    with notes.collecting() as log:
        terms = terms_of(estimator, data, link, options.random_state)
    if not terms.is_filled and set(methods) != {"confidence"}:
        raise FoldwiseError(
            "X has missing values, which only the confidence method imputes; use that, or start "
            "the pipeline with an imputer."
        )
    first, *others = (
        _by(str(name), terms, draws, imputations, options, log.notes) for name in methods
    )
    return first.beside(*others)


def _by(
    method: str, terms: Terms, draws: int, imputations: int, options: Options, known: list[str]
) -> Coefficients:
    data = terms.data
    with notes.collecting() as log:
        if method == "confidence":
            found = confidence(terms, options.level, imputations, options.random_state)
        elif method == "bootstrap":
            found = resampled(terms, draws, options)
        else:
            found = credible(terms, options.level)
        if method != "confidence" and terms.gaps is not None:
            notes.note(
                f"The {method} intervals take the pipeline's filled values as known, so they are "
                "too narrow; the confidence method allows for the gaps."
            )
    return Coefficients(
        terms=["intercept"] * terms.link.has_level + terms.names,
        estimates=terms.with_gaps(found.estimates),
        low=terms.with_gaps(found.low),
        high=terms.with_gaps(found.high),
        method=method,
        level=options.level,
        meaning=found.meaning,
        n=data.n,
        event=terms.link.event,
        quantity=terms.link.quantity,
        deviations=terms.with_gaps(np.r_[0, data.X.std(axis=0)]),
        notes=notes.distinct([*known, *log.notes]),
    )
