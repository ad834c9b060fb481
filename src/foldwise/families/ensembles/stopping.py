"""How scikit-learn's boosters stop early."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from foldwise.engine.paths.stopping import Rows, Stopping

MOST_ROWS_UNWATCHED = 10_000  # above this, early_stopping="auto" means True


class Boosting(Stopping):
    """`GradientBoosting` takes no validation set, so it can only be reported on."""

    def share(self, keywords: Mapping[str, Any], rows: int) -> float | None:
        return None if self.model.n_iter_no_change is None else self.model.validation_fraction

    def rounds(self) -> int | None:
        return None if self.model.n_iter_no_change is None else self.model.n_estimators_


class HistogramBoosting(Stopping):
    given_as, cuts_its_own = ("X_val",), True

    def share(self, keywords: Mapping[str, Any], rows: int) -> float | None:
        asked, size = self.model.early_stopping, self.model.validation_fraction
        if not (rows > MOST_ROWS_UNWATCHED if asked == "auto" else asked):
            return None
        if isinstance(size, Integral):  # a number of rows
            return int(size) / rows if int(size) < rows else None
        return size

    def fit(self, train: Rows, validation: Rows) -> None:
        model, weights = self.model, validation.keywords.get("sample_weight")
        if getattr(model, "class_weight", None) is not None:  # as on the rows that it cuts itself
            weights = by_class(model.class_weight, train, validation)
        given = {"X_val": validation.X, "y_val": validation.y, "sample_weight_val": weights}
        asked = model.early_stopping
        if asked == "auto":  # it would count the rows again, without those that were cut
            model.early_stopping = True
        model.fit(train.X, train.y, **{**train.keywords, **given})
        model.early_stopping = asked

    def rounds(self) -> int | None:
        return self.model.n_iter_ if self.model.do_early_stopping_ else None


def by_class(class_weight: Any, train: Rows, validation: Rows) -> np.ndarray:
    """Return the validation rows' weights, times those that their classes have in training."""
    classes, firsts = np.unique(train.y, return_index=True)
    of_classes = compute_sample_weight(class_weight, train.y)[firsts]
    own = validation.keywords.get("sample_weight")
    return of_classes[np.searchsorted(classes, validation.y)] * (
        1 if own is None else np.asarray(own)
    )
