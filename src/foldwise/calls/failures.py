"""Words what went wrong when candidates could not be fitted."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from foldwise.common.display import settings
from foldwise.common.errors import FoldwiseError, listing
from foldwise.common.notes import first_sentence
from foldwise.data import Data
from foldwise.data.checks import infinite_columns

_OUT_OF_REACH = (
    "Early stopping gets no validation set inside this wrapper; give the booster itself, in a "
    "Pipeline or in Tuned, or turn early stopping off."
)
# What libraries say of unusable input, and the same with a remedy.
_REMEDIES = {
    "contains NaN": "X has missing values (NaN), which this estimator can't take; "
    "put an imputer such as SimpleImputer before it in a pipeline.",
    "could not convert string": "X has text, which this estimator can't take; "
    "encode it in a pipeline, with OneHotEncoder for example.",
    "Expected 2D array": "X has one dimension; give it a column, as in X.reshape(-1, 1).",
    "Expected a 2-dimensional": "X is a single series; give a frame, as in table[['name']].",
    "only one class": "Some training set holds only one class; "
    "collect more rows of the rarer class, or choose other splits.",
    "n_neighbors <= n_samples_fit": "Some training set has fewer rows than n_neighbors; "
    "use fewer neighbours.",
    "is not full rank": "Some training set has too few rows of a class for its own covariance; "
    "use lda or logistic regression, or fewer columns.",
    "must be between 0 and min(n_samples": "Some training set has fewer rows or columns than "
    "n_components; use fewer components.",
    "only 1 sample in class": "Some training set has one row of a class, too few for this "
    "estimator; merge rare classes, or choose other splits.",
    "unexpected keyword argument 'sample_weight'": "Part of this estimator takes no "
    "sample_weight; pass weight_fit=False to weight only the score.",
    "fit() got an unexpected keyword": "params has a name that the estimator's fit doesn't take; "
    "correct or drop it.",
    "setting an array element with a sequence": "The rows of X differ in length, or hold lists; "
    "give a rectangular table, or start a pipeline with a vectorizer.",
    "Invalid classes inferred": "XGBoost needs classes numbered from 0, with each of them in every "
    "training set; encode y with LabelEncoder, and merge rare classes or choose other splits.",
    "Bad value for num_feature": "X has text in a column that CatBoost takes for numbers; "
    "name such columns in cat_features.",
    "but is not in  cat_features": "X has categories that CatBoost takes for numbers; "
    "name such columns in cat_features.",
    "cat_features must be integer or string": "CatBoost takes no gaps or fractions in "
    "cat_features; fill the gaps with a label, and turn those columns into text.",
    "For early stopping, at least one dataset": _OUT_OF_REACH,
    "at least 1 validation dataset": _OUT_OF_REACH,
    "y should be a 1d array": "This estimator takes one target; give y one column, or wrap it in "
    "MultiOutputRegressor or MultiOutputClassifier.",
    "at least one non-zero": "Some training set has no weight at all; choose other splits.",
}


def explained(error: BaseException, data: Data) -> BaseException:
    """Return the error to raise: with a remedy if the input caused it, and else as it is."""
    message = "" if isinstance(error, FoldwiseError) else str(error)
    remedies = [
        sentence
        for symptom, sentence in _REMEDIES.items()
        if symptom in message and not (data.is_finite and "NaN" in symptom)
    ]
    if re.search(r"\binf|NaN|string", message) and (columns := infinite_columns(data)):
        where = listing(map(repr, columns))
        remedies = [f"X has infinite values in column {where}; replace them or drop those rows."]
    if not remedies:
        return error
    clearer = FoldwiseError(remedies[0])
    clearer.__cause__ = error
    return clearer


def failure_notes(
    errors: Mapping[int, BaseException], grid: Sequence[Mapping[str, Any]]
) -> list[str]:
    """Give one note for each cause of failure, naming its candidates."""
    causes: dict[tuple[type, str], list[int]] = {}
    for position, error in sorted(errors.items()):
        opening = "".join(letter for letter in first_sentence(error) if letter.isalpha())
        causes.setdefault((type(error), opening), []).append(position)
    return [
        f"No score for {listing((settings(grid[each]) for each in positions), most=4)}, "
        f"which failed on some split: {first_sentence(errors[positions[0]])}."
        for positions in causes.values()
    ]
