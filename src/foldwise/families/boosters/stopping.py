"""How each library asks for early stopping, and takes a validation set."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from foldwise.common.threads import ProcessWide
from foldwise.engine.paths.stopping import Rows, Stopping
from foldwise.families.boosters.containers import pool_of
from foldwise.families.boosters.parameters import LIGHTGBM_PATIENCE
from foldwise.families.ensembles.stopping import by_class

SHARE = 0.1  # of the training rows, as in scikit-learn

_quiet = ProcessWide()


def _listed(validation: Rows, **names: str) -> dict[str, Any]:
    """Rename some of the rows' fit parameters, each as a list for the one validation set."""
    given = {name: validation.keywords.get(own) for own, name in names.items()}
    listed = {name: [value] for name, value in given.items() if value is not None}
    return {"eval_set": [(validation.X, validation.y)], **listed}


@contextmanager
def _allowing_eval_set() -> Iterator[None]:
    """LightGBM 4.7 would rather have `eval_y`, but doesn't encode the classes in that."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The argument 'eval_set' is deprecated")
        yield


class LightGBM(Stopping):
    given_as = ("eval_set", "eval_X")

    def share(self, keywords: Mapping[str, Any], rows: int) -> float | None:
        # Settings that it doesn't list are attributes too, and far quicker to read so.
        patience = [getattr(self.model, name, None) for name in LIGHTGBM_PATIENCE]
        patience += [
            getattr(each, "stopping_rounds", 0) for each in keywords.get("callbacks") or ()
        ]
        return SHARE if any(each and each > 0 for each in patience) else None

    def fit(self, train: Rows, validation: Rows) -> None:
        given = _listed(
            validation, sample_weight="eval_sample_weight", init_score="eval_init_score"
        )
        if self.model.class_weight is not None:
            given["eval_sample_weight"] = [by_class(self.model.class_weight, train, validation)]
        with _quiet.held(_allowing_eval_set):
            self.model.fit(train.X, train.y, **{**train.keywords, **given})

    def rounds(self) -> int | None:
        return self.model.best_iteration_ or None


class XGBoost(Stopping):
    given_as = ("eval_set",)

    def share(self, keywords: Mapping[str, Any], rows: int) -> float | None:
        from xgboost.callback import EarlyStopping

        by_callback = any(isinstance(each, EarlyStopping) for each in self.model.callbacks or ())
        return SHARE if self.model.early_stopping_rounds or by_callback else None

    def fit(self, train: Rows, validation: Rows) -> None:
        given = _listed(
            validation, sample_weight="sample_weight_eval_set", base_margin="base_margin_eval_set"
        )
        self.model.fit(train.X, train.y, **{"verbose": False, **train.keywords, **given})

    def rounds(self) -> int | None:
        best = getattr(self.model, "best_iteration", None)
        return None if best is None else best + 1


class CatBoost(Stopping):
    given_as = ("eval_set",)

    @property
    def cuts_its_own(self) -> bool:  # type: ignore[override]
        return bool(self.model.get_params().get("eval_fraction"))

    def share(self, keywords: Mapping[str, Any], rows: int) -> float | None:
        settings = {**self.model.get_params(), **keywords}
        names = "early_stopping_rounds", "od_wait", "od_pval", "use_best_model"
        asks = any(map(settings.get, names)) or settings.get("od_type") == "Iter"
        return settings.get("eval_fraction") or (SHARE if asks else None)

    def fit(self, train: Rows, validation: Rows) -> None:
        settings = {**self.model.get_params(), **validation.keywords}
        of_rows = {"weight": settings.get("sample_weight"), "baseline": settings.get("baseline")}
        pool = pool_of(validation.X, settings, label=validation.y, **of_rows)
        if self.cuts_its_own:
            self.model.set_params(eval_fraction=0)
        self.model.fit(train.X, train.y, **{**train.keywords, "eval_set": pool})

    def rounds(self) -> int | None:
        return None if self.model.get_best_iteration() is None else self.model.tree_count_
