"""The options that commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from foldwise.families import NAMED

if TYPE_CHECKING:
    from foldwise.tables.read.cells import Reading

File = Annotated[
    Path,
    Parameter(
        help="The table: CSV, TSV, xlsx, xls, ods, Parquet, SPSS, Stata, or - for standard input.",
        allow_leading_hyphen=True,
    ),
]
MODEL_NAMES = f"{', '.join(NAMED)}, or module:name for your own"
Model = Annotated[
    str | None,
    Parameter(
        help=f"One of {MODEL_NAMES}. By default linear, logistic for classes, cox with --followup "
        "and poisson with --exposure."
    ),
]
_IN_SURVIVAL = Parameter(group=Group("Time to an event", sort_key=1.5), allow_leading_hyphen=True)
_IN_TERMS = Parameter(group=Group("Terms and gaps", sort_key=1.2))
_IN_FORMAT = Parameter(group=Group("Reading the file", sort_key=4))


@Parameter(name="*")
@dataclass(kw_only=True)
class Format:
    sheet: Annotated[str | None, _IN_FORMAT] = None
    "A workbook's sheet, by name or number. By default, the one that has the columns."
    decimal: Annotated[str | None, _IN_FORMAT] = None
    "point or comma: the decimal mark, where 1,234 could mean either."
    dates: Annotated[str | None, _IN_FORMAT] = None
    "dmy or mdy: the order of day and month, where 01/02/2024 could mean either."
    encoding: Annotated[str | None, _IN_FORMAT] = None
    "The text's encoding, such as cp1252, if accents come out wrong."
    verbatim: Annotated[tuple[str, ...], _IN_FORMAT] = ()
    "Columns to take as written, as a,b: no labels are merged, and only a blank is missing."

    @property
    def reading(self) -> "Reading":
        """These options as the reader takes them."""
        from foldwise.tables.read.cells import Reading

        return Reading(self.sheet, self.decimal, self.dates, self.encoding, self.verbatim)


@Parameter(name="*", group=Group("Columns", sort_key=1))
@dataclass(kw_only=True)
class ColumnOptions(Format):
    target: str
    "The column to predict."
    features: tuple[str, ...] = ()
    "The predictors, as a,b. By default, all other columns."
    exclude: tuple[str, ...] = ()
    "Columns to leave out, as a,b."
    categorical: tuple[str, ...] = ()
    "Columns whose numbers are codes, as a,b."
    event: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    'The class that counts as positive: a value, or a comparison such as ">0".'
    na: tuple[str, ...] = ()
    "A value that means missing, as COLUMN=VALUE. May be repeated."
    group: str | None = None
    """The column whose rows belong together, such as a patient's. By default, an identifier that
    repeats groups the folds; none turns that off."""
    weight: str | None = None
    "The column of sampling weights."
    time: str | None = None
    "The column of times. Training then always precedes testing."
    exposure: str | None = None
    "For a target of counts, the column of each row's time at risk, such as person-years."
    drop_duplicates: bool = False
    "Leave out rows that repeat an earlier row."
    spline: Annotated[tuple[str, ...], _IN_TERMS] = ()
    "Numbers whose effect may bend, as a,b: restricted cubic splines with four knots."
    log: Annotated[tuple[str, ...], _IN_TERMS] = ()
    "Numbers to use by their logarithm, as a,b. For one with zeros, write a+1."
    interaction: Annotated[tuple[str, ...], _IN_TERMS] = ()
    "Pairs of predictors whose effects depend on each other, as a:b,a:c."
    impute: Annotated[str | None, _IN_TERMS] = None
    """median or model: how gaps in numbers are filled inside each fold; model predicts them from
    the other predictors. By default the median, except that boosting takes gaps as they are."""
    followup: Annotated[str | None, _IN_SURVIVAL] = None
    """The column of each row's time to the event, or to its last contact. --target is then the
    status, and --event the status of the event."""
    horizon: Annotated[str | None, _IN_SURVIVAL] = None
    "The time by which to predict the risk, in the follow-up's unit."
    competing: Annotated[str | None, _IN_SURVIVAL] = None
    "The statuses that rule the event out, such as death from another cause, as a,b."
    censored: Annotated[str | None, _IN_SURVIVAL] = None
    "The statuses of a follow-up that was cut short, as a,b. By default, the one that is left."


@Parameter(name="*", group=Group("Method", sort_key=2))
@dataclass(kw_only=True)
class Method:
    cv: str | None = None
    "A number of folds, loo, holdout, rolling or bootstrap. By default 10, or rolling with --time."
    repeats: int | None = None
    "How often to repeat the folds or the holdout, or the bootstrap's draws (by default 200)."
    fold_column: str | None = None
    "The column that gives each row's fold."
    metric: tuple[str, ...] = ()
    """Metrics, as a,b; the first decides. For numbers: mse (default), rmse, mae, r2, mape, rmsle,
    pinball, and poisson_deviance and gamma_deviance (the defaults of those two models).
    For classes: log_loss (default), brier, auc,
    average_precision, error, accuracy, balanced_accuracy, sensitivity, specificity, ppv, npv, f1,
    mcc, calibration_intercept, calibration_slope, ici. For both: observed_expected. For a time
    to an event: concordance, and at a horizon those for classes."""
    threshold: float | None = None
    "The event's probability from which it is predicted."
    level: float = 0.95
    "The intervals' level. By default 0.95."
    seed: int = 0
    "The same seed gives the same answer. By default 0."
    jobs: int | None = None
    "Cores to use. By default all, once the work is worth it."
    checkpoint: Path | None = None
    "A folder in which finished work is kept, so that a rerun resumes."
    scheduler: str | None = None
    "The address of a Dask scheduler to run on."


@Parameter(name="*", group=Group("Output", sort_key=3))
@dataclass(kw_only=True)
class Output:
    plot: Path | None = None
    "Draw the result into this .png, .svg or .pdf file."
    json: bool = False
    "Print the result as JSON, and nothing else on standard output."


@Parameter(name="*")
@dataclass(kw_only=True)
class Knob:
    values: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    "The knob's values, as 1..10 or 0.1,1,10. By default, a grid that suits the data."
    param: str | None = None
    "The parameter that --values sets, for a model of your own."
