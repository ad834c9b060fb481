"""`foldwise show`."""

from json import dumps
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from foldwise.cli.emit import say
from foldwise.cli.saved_options import ModelFile, Using
from foldwise.common.display import as_text, number, settings
from foldwise.common.errors import FoldwiseError, listing

if TYPE_CHECKING:
    from foldwise.saved.model import SavedModel
    from foldwise.stages.equation.form import Equation

Language = Annotated[
    Literal["python", "r", "excel"] | None,
    Parameter(name="--as", help="Print a function, or a spreadsheet's cells, that predicts a row."),
]


def show(
    model: ModelFile,
    /,
    *,
    language: Language = None,
    json: Annotated[bool, Parameter(help="Print the model and its equation as JSON.")] = False,
    event: Annotated[
        str | None, Parameter(help="The class whose probability to give, if none was saved.")
    ] = None,
    trust: Annotated[
        tuple[str, ...], Parameter(help="Modules that a model of your own may import, as a,b.")
    ] = (),
) -> None:
    """Print a saved model's equation, with a worked example.

    For example:

        foldwise show model.foldwise --as python > model.py
    """
    from foldwise.common.result import jsonable
    from foldwise.stages.equation.form import NoEquation
    from foldwise.stages.equation.statement import Statement, details_of

    if json and language:
        raise FoldwiseError("--as and --json each name a form to print; give one of them.")
    saved = Using(event=event, trust=trust).open(model)
    equation, notes = None, []
    try:
        equation = _equation_of(saved)
    except NoEquation as reason:
        notes = [f"{reason} Use it with foldwise predict, or fit a model such as additive."]
    if language:
        if equation is None:
            raise FoldwiseError(notes[0])
        return _print_code(equation, language)
    stated = equation and Statement.of(equation)
    details = details_of(equation) if equation else []
    if json:
        record = {**saved.about, "target": saved.schema.outcome.name, "threshold": saved.threshold}
        record |= {"equation": stated, "details": details, "notes": notes}
        return print(dumps(jsonable(record)))
    return print(as_text([_described(saved), *(stated.summary() if stated else notes), *details]))


def _equation_of(saved: "SavedModel") -> "Equation":
    import numpy as np

    from foldwise.stages.equation.deriving import equation_of
    from foldwise.stages.equation.form import NoEquation
    from foldwise.stages.freezing import frozen

    if saved.foreign is None:
        return equation_of(saved.stages, saved.schema)
    # Version 1 kept some models as estimators which now have stages.
    typical = np.array([each.fill for each in saved.schema.predictors])
    rows = np.vstack([typical, typical + np.eye(len(typical))])
    horizon = saved.outcome.horizon
    leading = None if saved.foreign.takes_frame else frozen(saved.estimator, rows, horizon)
    if leading is None:
        raise NoEquation("it has parts that foldwise can't write as arithmetic")
    return equation_of([*leading, *saved.stages], saved.schema)


def _described(saved: "SavedModel") -> str:
    about, schema = saved.about, saved.schema
    chosen = f" ({settings(about['settings'])})" if about.get("settings") else ""
    rows = f", fitted to {about['rows']:,} rows" if "rows" in about else ""
    later = " and recalibrated on others" * ("recalibrated_on" in about)
    sentence = (
        f"The {about.get('model', 'saved')} model{chosen} of {schema.outcome.name} from "
        f"{listing(each.name for each in schema.predictors)}{rows}{later}."
    )
    if saved.threshold is None:
        return sentence
    return f"{sentence} It predicts the event from a probability of {number(saved.threshold)}."


def _print_code(equation: "Equation", language: str) -> None:
    from foldwise.stages.equation.python import as_python
    from foldwise.stages.equation.r import as_r
    from foldwise.stages.equation.spreadsheet import as_spreadsheet, letters_of

    code = {"python": as_python, "r": as_r, "excel": as_spreadsheet}[language](equation)
    print(code, end="", flush=True)
    if language == "excel":
        width, count = code.partition("\n")[0].count("\t") + 1, len(equation.inputs)
        last = dict.fromkeys(map(letters_of, (width - len(equation.results) + 1, width)))
        say(
            "Paste these two rows into cell A1 of an empty sheet. Put your own values in place of "
            f"the example in the first {count} of the columns, from row 2 down, and fill the "
            f"formulas in {letters_of(count + 1)}2 to {letters_of(width)}2 down beside them. "
            f"Read {equation.meaning} in column {' to '.join(last)}."
        )
