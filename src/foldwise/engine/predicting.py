"""The one way to ask a fit for predictions: in tiles, on threads, and as the outcome lays down."""

from collections.abc import Callable, Collection
from typing import TypeVar

from foldwise.common.errors import FoldwiseError
from foldwise.common.threads import spread
from foldwise.data import Predictions
from foldwise.data.outcome import MissingResponse
from foldwise.engine.path import CandidateFailed, Fit
from foldwise.engine.sample import Sample, tile_rows

Value = TypeVar("Value")


def not_a_number() -> FoldwiseError:
    """Build the error for a candidate whose predictions are `undefined`."""
    return FoldwiseError(
        "The model predicts NaN or infinity; check its parameters and the scale of X."
    )


def predict(
    fit: Fit, sample: Sample, needed: Collection[str], optional: Collection[str] = ()
) -> Predictions:
    """Return the `needed` responses, and the `optional` ones that the fit has."""
    return Predictions.join(by_tile(fit, sample, needed, optional, lambda _, found: found))


def by_tile(
    fit: Fit,
    sample: Sample,
    needed: Collection[str],
    optional: Collection[str],
    reduce: Callable[[Sample, Predictions], Value],
) -> list[Value]:
    """Predict for a few rows at a time, and keep only what `reduce` makes of them."""
    data, outcome = sample.data, sample.data.outcome
    columns = data.matrix.shape[1] if fit.tiled and data.matrix is not None else 1
    outputs = len(fit.candidates) * outcome.width

    def of_tile(tile: Sample) -> Value:
        try:
            found = outcome.predictions(lambda wanted: fit.predict(tile, wanted), needed, optional)
        except MissingResponse as error:
            raise CandidateFailed from error
        return reduce(tile, found)

    tiles = sample.tiles(tile_rows(max(outputs, columns))) if fit.tiled else [sample]
    return spread(of_tile, tiles, len(sample) * (outputs + 20) * (columns + 20))
