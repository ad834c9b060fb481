"""What does the model say about each term, and how sure is that?"""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from foldwise import notes
from foldwise.errors import FoldwiseError, check_count, unknown
from foldwise.studies.coefficients.confidence import confidence
from foldwise.studies.coefficients.credible import credible
from foldwise.studies.coefficients.link import link_for
from foldwise.studies.coefficients.resampled import resampled
from foldwise.studies.coefficients.result import Coefficients
from foldwise.studies.coefficients.terms import Terms, terms_of
from foldwise.studies.options import Keywords, Options
from foldwise.studies.study import checked_models, data_for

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


def coefficients(
    estimator: Any,
    X: Any,
    y: Any,
    method: str | Sequence[str] = "confidence",
    *,
    draws: int = 2000,
    **keywords: Unpack[Keywords],
) -> Coefficients:
    """Fit a linear or logistic model to all rows, and bound each coefficient.

    `method` is "confidence", "credible", "bootstrap" (of `draws` resamples), or a list of them to
    set side by side. The keywords are `level`, `groups`, `sample_weight`, `event`,
    `random_state`, `n_jobs`, `shortcuts`, `progress` and `checkpoint`.

    >>> from sklearn.linear_model import LinearRegression
    >>> result = coefficients(LinearRegression(), [[1], [2], [3], [4], [5]], [2, 3, 7, 8, 10])
    >>> result.terms, result.low.round(2), result.high.round(2)
    (['intercept', 'x0'], array([-2.96,  1.3 ]), array([2.36, 2.9 ]))
    """
    options = Options.of(keywords)
    methods = list(method) if isinstance(method, list | tuple) and method else [method]
    for name in methods:
        if name not in METHODS:
            raise unknown("method", name, METHODS)
    check_count("draws", draws, FEWEST_DRAWS)
    for name in sorted(_OF_SCORES & keywords.keys()):
        if dict(keywords)[name] is not None:
            raise FoldwiseError(f"{name} doesn't apply to coefficients; drop it.")
    data = data_for(checked_models(estimator), X, y, keywords)
    if data.time is not None:
        raise FoldwiseError(
            "These intervals need independent rows, which rows in time seldom are; "
            "in place of time, give long periods, such as years, as groups."
        )
    link = link_for(data.outcome)
    with notes.collecting() as log:
        terms = terms_of(estimator, data, link, options.random_state)
    first, *others = (_by(str(name), terms, draws, options, log.notes) for name in methods)
    return first.beside(*others)


def _by(method: str, terms: Terms, draws: int, options: Options, known: list[str]) -> Coefficients:
    data = terms.data
    with notes.collecting() as log:
        if method == "bootstrap":
            found = resampled(terms, draws, options)
        else:
            found = (confidence if method == "confidence" else credible)(terms, options.level)
    return Coefficients(
        terms=["intercept", *terms.names],
        estimates=terms.with_gaps(found.estimates),
        low=terms.with_gaps(found.low),
        high=terms.with_gaps(found.high),
        method=method,
        level=options.level,
        meaning=found.meaning,
        n=data.n,
        event=terms.link.event,
        deviations=terms.with_gaps(np.r_[0, data.X.std(axis=0)]),
        notes=notes.distinct([*known, *log.notes]),
    )
