"""A fitted model with everything that is needed to use it on a new table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise import __version__
from foldwise.common.errors import FoldwiseError, check_share, unknown
from foldwise.data import Outcome, Predictions
from foldwise.outcomes.survival.risks import gives_risk, hazard_score_of
from foldwise.saved import archive
from foldwise.saved.case_mix import Trait
from foldwise.saved.errors import Errors
from foldwise.saved.foreign import Foreign
from foldwise.stages.capturing import captured
from foldwise.stages.freezing import outputs_of, through
from foldwise.stages.kinds import STAGES, Neighbours, Risk, Stage, Terms
from foldwise.tables.findings import quoted, rows_named
from foldwise.tables.parse.spelling import key
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.schema import NewRows, Schema
from foldwise.tables.problem.status import Status

ROWS_AT_ONCE = 20_000
LEVEL = 0.9
HAS_RANGES = {"numbers": True, "classes": False, "survival": False}
_NO_ERRORS = (
    "There is no low or high, since this model comes from a file of format version 1, which kept "
    "no held-out errors; fit it again to get them."
)
_LIBRARIES = ("scikit-learn", "numpy", "scipy", "skops")


@dataclass(frozen=True, eq=False)
class SavedModel:
    """Applies `foreign`, if there is one, then `stages`, and then multiplies by any exposure."""

    schema: Schema
    stages: Sequence[Stage]
    foreign: Foreign | None
    has_probabilities: bool
    threshold: float | None
    versions: dict[str, str]
    about: dict[str, Any] = field(default_factory=dict)  # the name, the settings, the table
    assessment: dict[str, Any] = field(default_factory=dict)  # what cross-validation promised
    errors: Errors | None = None  # for numbers, from format version 2
    case_mix: Sequence[Trait] | None = None  # of the training table, from format version 2
    estimator: Any = None  # `foreign`, revived

    @classmethod
    def of(
        cls, fitted: Any, problem: Problem, takes_frame: bool, threshold: float | None
    ) -> "SavedModel":
        """Capture an estimator that was fitted to `problem`."""
        fitted, schema, stages, X = captured(fitted, problem, takes_frame)
        horizon = problem.outcome.horizon
        foreign = None if stages else Foreign.of(fitted, X, schema, takes_frame)
        probabilities = hasattr(fitted, "predict_proba") or horizon is not None
        return cls(
            schema,
            stages or [],
            foreign,
            probabilities,
            threshold,
            current_versions(),
            estimator=foreign and fitted,
        )

    def save(self, path: str | Path) -> None:
        """Write the model file, whole or not at all."""
        record = {name: value for name, value in vars(self).items() if name != "estimator"}
        record["schema"] = self.schema.to_dict()
        record["stages"] = [{"kind": type(each).__name__, **vars(each)} for each in self.stages]
        record["foreign"] = self.foreign and vars(self.foreign)
        record["errors"] = self.errors and vars(self.errors)
        record["case_mix"] = self.case_mix and [vars(each) for each in self.case_mix]
        archive.write(path, record)

    @property
    def outcome(self) -> Outcome:
        """The kind of outcome, with its classes in the order of the outputs."""
        return self.schema.outcome.outcome.with_event(None, self.threshold)

    @property
    def may_hold_rows(self) -> bool:
        """Whether training rows can be read out of the file."""
        return self.foreign is not None or any(isinstance(s, Neighbours) for s in self.stages)

    def with_event(self, typed: str) -> "SavedModel":
        """Name the positive class, if that was left open when the model was fitted."""
        outcome = self.schema.outcome
        if isinstance(outcome, Status) and outcome.has_event(typed):
            return self
        labels = {key(label): label for label in outcome.classes or ()}
        if not labels or (
            self.outcome.event is not None
            and key(typed) not in (key(outcome.rule or ""), [*labels][self.outcome.event])
        ):
            raise FoldwiseError("The model's target and event are fixed; drop --event.")
        if self.outcome.event is not None:
            return self
        if key(typed) not in labels:
            raise unknown("class", typed, labels.values())
        return replace(
            self, schema=replace(self.schema, outcome=replace(outcome, event=labels[key(typed)]))
        )

    def at(self, threshold: float) -> "SavedModel":
        """Return the model that predicts the event from another probability."""
        check_share("The threshold", threshold)
        if self.outcome.event is None or not self.has_probabilities:
            raise FoldwiseError(
                "A threshold needs probabilities and an event; name the event, or drop it."
            )
        return replace(self, threshold=threshold)

    def outputs(self, rows: NewRows) -> np.ndarray:
        """Return each row's class probabilities, or its prediction as one column."""
        if self.foreign is None:
            self._check_logarithms(rows)
            outputs = _in_parts(self.stages, rows.X)
            exposure = rows.descriptors.get("exposure")
            return outputs if exposure is None else outputs * exposure.astype(float)[:, None]
        X = rows.frame if self.foreign.takes_frame else rows.X
        return through(self.stages, outputs_of(self.estimator, X, self.outcome.horizon))

    def _check_logarithms(self, rows: NewRows) -> None:
        for stage in (each for each in self.stages if isinstance(each, Terms)):
            for column, shift in zip(stage.logged, stage.shifts, strict=True):
                if (is_bad := rows.X[:, column] + shift <= 0).any():
                    raise FoldwiseError(
                        f"{quoted(self.schema.predictors[column].name)} is {0 - shift:g} or less "
                        f"in {rows_named(rows.numbers[is_bad])}, and the model takes its "
                        "logarithm; correct or blank those cells."
                    )

    def hazard_scores(self, rows: NewRows) -> np.ndarray:
        """Return what the concordance ranks. With a competing event, risks rank otherwise."""
        if self.foreign is not None and gives_risk(self.estimator):
            return hazard_score_of(
                self.estimator, rows.frame if self.foreign.takes_frame else rows.X
            )
        for position, stage in enumerate(self.stages):
            if isinstance(stage, Risk):
                return _in_parts(self.stages[:position], rows.X)[:, 0]
        return self.outputs(rows)[:, 1]

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        """Turn outputs into predictions, at the saved threshold if there is one."""
        return self.outcome.decode(self.outcome.from_outputs(outputs)[self.outcome.point][0])

    def predict(
        self, table: Any, *, level: float = LEVEL, extrapolate: bool = False
    ) -> pd.DataFrame:
        """Return each row's `prediction`, with `low` and `high` or any class probabilities.

        For the time to an event, `prediction` is the risk by the model's horizon. For a model of
        rates, it is the expected count over the row's own exposure.

        Parameters
        ----------
        table : path or data frame
            The new rows. The result has a pandas frame's index, and otherwise counts from zero.
        level : float, default=0.9
            For numbers, the share of outcomes that should lie between `low` and `high`.
        extrapolate : bool
            Go on although a column seems to mean something else than in training.
        """
        check_share("The level", level)
        is_read = isinstance(table, NewRows)
        rows = table if is_read else self.schema.apply(table, extrapolate=extrapolate)
        outcome = self.outcome
        predicted, shown = (
            outcome.from_outputs(self.outputs(rows)),
            outcome.shown if self.has_probabilities else (),
        )
        kept = Predictions({name: predicted[name] for name in (outcome.point, *shown)})
        frame = pd.DataFrame(outcome.columns(None, kept), rows.frame.index)
        notes = list(rows.notes)
        if self.errors is not None:
            frame["low"], frame["high"] = self.errors.ends(frame["prediction"].to_numpy(), level)
            if np.isinf(frame["high"]).any():
                notes.append(
                    f"The model was tested on too few rows to bound {level * 100:g}% of outcomes, "
                    "so low and high are infinite; ask for a lower level, or fit to more rows."
                )
        elif outcome.pick("A saved model", **HAS_RANGES):
            notes.append(_NO_ERRORS)
        frame.attrs["notes"] = tuple(notes)
        return frame


def current_versions() -> dict[str, str]:
    """Give the versions that a model file records."""
    return {"foldwise": __version__} | {name: version(name) for name in _LIBRARIES}


def _in_parts(stages: Sequence[Stage], X: np.ndarray) -> np.ndarray:
    """Apply stages to a few rows at a time, since many labels make the rows much wider."""
    starts = range(0, len(X), ROWS_AT_ONCE)
    return np.vstack([through(stages, X[i : i + ROWS_AT_ONCE]) for i in starts])


def load_model(path: str | Path, trust: Collection[str] = ()) -> SavedModel:
    """Open a file that `foldwise fit` wrote. No code in it is run.

    Parameters
    ----------
    path : str or Path
    trust : list of str, optional
        The modules that a model of your own may import.

    Returns
    -------
    SavedModel
        Its `predict` takes a file or a data frame.
    """
    record = archive.read(path)
    try:
        del record["format"], record["version"]
        record["schema"] = schema = Schema.from_dict(record["schema"])
        record["stages"] = [STAGES[each.pop("kind")](**each) for each in record["stages"]]
        record["errors"] = record["errors"] and Errors.from_dict(record["errors"])
        if traits := record.get("case_mix"):
            record["case_mix"] = [Trait(**each) for each in traits]
        if record["foreign"] is not None:
            record["foreign"] = foreign = Foreign(**record["foreign"])
            record["estimator"] = foreign.revive(schema, trust, record["versions"])
        else:
            typical = through(
                record["stages"], np.array([[each.fill for each in schema.predictors]])
            )
            if typical.shape != (1, schema.outcome.outcome.width):
                raise ValueError("its parts don't fit together")
        return SavedModel(**record)
    except FoldwiseError:
        raise
    except archive.DAMAGE as error:
        raise archive.damaged(path, error) from error
