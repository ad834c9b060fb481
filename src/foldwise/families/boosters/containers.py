"""Rows in a library's own container, so that they are converted once."""

from collections.abc import Mapping
from typing import Any

from foldwise.common import threads


def pool_of(X: Any, settings: Mapping[str, Any], **of_rows: Any) -> Any:
    """Return CatBoost's `Pool`, with the kinds of column that `settings` name."""
    from catboost import Pool

    kinds = {k: settings.get(k) for k in ("cat_features", "text_features", "embedding_features")}
    return Pool(X, **kinds, **of_rows, thread_count=threads.for_a_fit() or -1)


def matrix_of(X: Any, model: Any, base_margin: Any) -> Any:
    """Return XGBoost's `DMatrix`, as a fitted model would read `X`."""
    from xgboost import DMatrix

    return DMatrix(
        X,
        base_margin=base_margin,
        missing=model.missing,
        nthread=model.n_jobs,
        feature_types=model.feature_types,
        enable_categorical=True,
    )
