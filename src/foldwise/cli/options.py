"""The options that commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

File = Annotated[Path, Parameter(help="The table, with a header row.", allow_leading_hyphen=True)]
MODEL_NAMES = (
    "linear, polynomial, ridge, lasso, elastic-net, pcr, logistic, lda, qda, knn, forest, "
    "boosting, or module:name for your own"
)


@Parameter(name="*", group=Group("Columns", sort_key=1))
@dataclass(kw_only=True)
class Columns:
    target: str
    "The column to predict."
    features: tuple[str, ...] = ()
    "The predictors, as a,b. By default, all other columns."
    exclude: tuple[str, ...] = ()
    "Columns to leave out, as a,b."
    categorical: tuple[str, ...] = ()
    "Columns whose numbers are codes, as a,b."
    event: str | None = None
    'The class that counts as positive: a value, or a comparison such as ">0".'
    na: tuple[str, ...] = ()
    "A value that means missing, as COLUMN=VALUE. May be repeated."
    group: str | None = None
    "The column whose rows belong together, such as a patient's."
    weight: str | None = None
    "The column of sampling weights."
    time: str | None = None
    "The column of times. Training then always precedes testing."


@Parameter(name="*", group=Group("Method", sort_key=2))
@dataclass(kw_only=True)
class Method:
    cv: str | None = None
    "A number of folds, loo, holdout or rolling. By default 10 folds, or rolling with --time."
    repeats: int = 1
    "How often to repeat the folds or the holdout."
    fold_column: str | None = None
    "The column that gives each row's fold."
    metric: tuple[str, ...] = ()
    "Metrics, as a,b; the first decides. By default mse, or log_loss for classes."
    threshold: float | None = None
    "The event's probability from which it is predicted."
    seed: int = 0
    "The same seed gives the same answer. By default 0."
    jobs: int | None = None
    "Cores to use. By default all, once the work is worth it."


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
