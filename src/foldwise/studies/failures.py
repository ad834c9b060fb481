"""Words what went wrong when candidates could not be fitted."""

from collections.abc import Mapping, Sequence
from typing import Any

from foldwise.data import Data
from foldwise.display import settings
from foldwise.errors import FoldwiseError, listing
from foldwise.notes import first_sentence

# What scikit-learn says of unusable input, and the same with a remedy.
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
    "only 1 sample in class": "Some training set has one row of a class, too few for this "
    "estimator; merge rare classes, or choose other splits.",
    "unexpected keyword argument 'sample_weight'": "Part of this estimator takes no "
    "sample_weight; pass weight_fit=False to weight only the score.",
    "fit() got an unexpected keyword": "params has a name that the estimator's fit doesn't take; "
    "correct or drop it.",
    "at least one non-zero": "Some training set has no weight at all; choose other splits.",
}


def explained(error: BaseException, data: Data) -> BaseException:
    """Return the error to raise: with a remedy if the input caused it, and else as it is."""
    if isinstance(error, ValueError | TypeError) and not isinstance(error, FoldwiseError):
        for symptom, sentence in _REMEDIES.items():
            if symptom in str(error) and not (data.is_finite and "NaN" in symptom):
                clearer = FoldwiseError(sentence)
                clearer.__cause__ = error
                return clearer
    return error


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
