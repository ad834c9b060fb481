"""`foldwise predict`."""

import sys
from json import dumps
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from foldwise.cli.emit import fitting, say
from foldwise.cli.options import File
from foldwise.cli.saved_options import ModelFile, Using
from foldwise.common.display import printable
from foldwise.common.errors import check_share, unknown
from foldwise.common.output import check_writable, whole_file

Extrapolate = Annotated[
    bool, Parameter(help="Go on although a column seems to mean something else than in training.")
]
_SEPARATORS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t"}


def predict(
    model: ModelFile,
    file: File,
    /,
    *,
    output: Annotated[
        Path | None, Parameter(help="The .csv or .tsv file to write. By default, standard output.")
    ] = None,
    json: Annotated[bool, Parameter(help="Print the predictions as JSON, by column.")] = False,
    level: Annotated[
        float,
        Parameter(help="For numbers, the share of outcomes from low to high. By default 0.9."),
    ] = 0.9,
    exposure: Annotated[
        str | None,
        Parameter(help="For a model of rates, the column of exposures, if its name has changed."),
    ] = None,
    extrapolate: Extrapolate = False,
    using: Using | None = None,
) -> None:
    """Add a saved model's predictions to a new table.

    Columns are matched by name. For example:

        foldwise predict model.foldwise new.csv --output predictions.csv
    """
    from foldwise.common.result import jsonable
    from foldwise.saved.sheet import sheet_of

    using = using or Using()
    check_share("--level", level)
    if output is not None:
        if output.suffix.lower() not in _SEPARATORS:
            raise unknown("kind of table to write", output.suffix, [".csv", ".tsv"])
        check_writable(output, [model, file])
    saved = using.open(model)
    rows = saved.schema.apply(
        file, using.reading, na=using.na, roles={"exposure": exposure}, extrapolate=extrapolate
    )
    with fitting():
        predictions = saved.predict(rows, level=level)
    if json:
        print(dumps(jsonable(predictions.to_dict(orient="list"))))
    if output is not None:
        with whole_file(output) as draft:
            sheet_of(rows, predictions).to_csv(
                draft, sep=_SEPARATORS[output.suffix.lower()], index=False
            )
    elif not json:
        text = sheet_of(rows, predictions).to_csv(index=False, lineterminator="\n")
        print("\n".join(map(printable, text.split("\n"))) if sys.stdout.isatty() else text, end="")
    for sentence in (*predictions.attrs["notes"], *saved.schema.outcome.meaning):
        say(f"Note: {sentence}")
    if output is not None:
        say(f"Wrote {len(predictions):,} predictions to {output}")
