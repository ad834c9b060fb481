"""An equation as two rows of a spreadsheet: names, and a row of formulas to fill down."""

import re
from collections.abc import Iterable
from itertools import groupby
from math import isnan

import numpy as np

from foldwise.common.display import printable
from foldwise.common.limits import check_limit
from foldwise.stages.equation.form import Equation, Incidence, Line, literal
from foldwise.stages.equation.inputs import CODE, Input
from foldwise.tables.parse.dates import SERIAL_1970
from foldwise.tables.parse.spelling import NO_LABEL, NO_NUMBER

# Excel's limits are 8,192 characters a formula and 255 a text, where an emoji counts twice.
LONGEST_SUM, LONGEST_TEXT, MOST_COLUMNS = 3_500, 120, 16_384
_FUNCTIONS = {"log": "LN", "exp": "EXP", "min": "MIN", "max": "MAX"}
_WORD = re.compile(r"\b[a-z]\w*")


def as_spreadsheet(equation: Equation) -> str:
    """Write cells with tabs between them, to be pasted at A1.

    The inputs come first, holding the worked example, and the results last.
    """
    sheet = _Sheet()
    cells = [sheet.add(each.name, _example(each)) for each in equation.inputs]
    for source, cell in zip(equation.inputs, cells, strict=True):
        read = sheet.number if source.levels is None else sheet.label
        sheet.places[source.symbol] = sheet.add(f"{source.name}, as read", read(source, cell))
    for line in equation.lines:
        formula = sheet.incidence(line) if isinstance(line, Incidence) else sheet.line(line)
        sheet.places[line.symbol] = sheet.add(line.name, formula)
    check_limit(len(sheet.names), MOST_COLUMNS, "columns of a sheet", "use --as python or --as r")
    # A name is a formula too, so that the spreadsheet neither runs it nor makes a date of it.
    rows = (map(_text, sheet.names), sheet.formulas)
    return "".join("\t".join(f"={each}" for each in row) + "\n" for row in rows)


def letters_of(column: int) -> str:
    """Name a column, counting from 1."""
    before, last = divmod(column - 1, 26)
    return (letters_of(before) if before else "") + chr(ord("A") + last)


class _Sheet:
    """The columns so far, and the cell that holds each symbol."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.formulas: list[str] = []
        self.places: dict[str, str] = {}

    def add(self, name: str, formula: str) -> str:
        self.names.append(name)
        self.formulas.append(formula)
        return f"{letters_of(len(self.names))}2"

    def total(self, name: str, parts: Iterable[str]) -> str:
        """Add parts up, carrying a long sum over several cells."""
        formula = ""
        for part in parts:
            if formula and len(formula) + len(part) > LONGEST_SUM:
                formula = self.add(f"{name}, so far", formula)
            formula += "+" * bool(formula and not part.startswith("-")) + part
        return formula or "0"

    def line(self, line: Line) -> str:
        formula = self.total(line.name, map(self._translated, line.parts))
        given = line.given and self.places[line.given]
        return f'IF({given}="",{formula},{given})' if given else formula

    def incidence(self, line: Incidence) -> str:
        first, second = (self.places[each] for each in line.parts)

        def hazard(step: np.ndarray) -> str:
            return f"({literal(step[0])}*{first}+{literal(step[1])}*{second})".upper()

        earlier = np.vstack([np.zeros(2), line.steps.cumsum(axis=0)[:-1]])
        parts = (
            f"EXP(-{hazard(before)})*{literal(step[0]).upper()}*{first}/{hazard(step)}"
            f"*(1-EXP(-{hazard(step)}))"
            for before, step in zip(earlier, line.steps, strict=True)
            if step[0]
        )
        return self.total(line.name, parts)

    def number(self, source: Input, cell: str) -> str:
        """Read a number, or a date as days since 1970. Other text gives an error."""
        fill = '""' if isnan(source.fill) or source.levels else literal(source.fill).upper()
        text = bare = f"LOWER({_tidy(cell)})"
        for unit in source.units or ():
            bare = f'SUBSTITUTE({bare},{_text(unit)},"")' if unit not in ("", "%") else bare
        value = f"IF(ISNUMBER({cell}),{cell},VALUE(TRIM({bare})))"
        value += f"-{SERIAL_1970}" * source.is_date
        words = [each for each in source.gaps if isinstance(each, str)]
        if codes := [f"{value}={literal(each).upper()}" for each in source.gaps[len(words) :]]:
            value = f"IF(OR({','.join(codes)}),{fill},{value})"
        return f"IF({_is_among(text, cell, [*NO_NUMBER, *words])},{fill},{value})"

    def label(self, source: Input, cell: str) -> str:
        """Find a label's position. `EXACT` is used since = ignores case, and MATCH reads *."""
        name, fill, unknown = source.name, f"{source.fill:.0f}", len(source.labels)
        if source.is_date:
            days = self.add(f"{name}, in days", self.number(source, cell))
            cell = self.add(f"{name}, in seconds", f'IF({days}="","",ROUND({days}*86400,0))')
        written = f'{cell}&""' if source.is_verbatim else _tidy(cell)
        text = self.add(f"{name}, as text", f'IFERROR({written},"")')
        lower = f"LOWER({text})"
        key = f'IF(RIGHT({text})=".",LEFT({lower},LEN({text})-1),{lower})'
        key = self.add(f"{name}, in lower case", key)

        def is_spelled(form: str) -> str:
            same = f"EXACT({key},{_text(form)})"
            is_typed = re.fullmatch(CODE, form) or form in ("true", "false")
            return f"OR({same},{cell}={form.upper()})" if is_typed else same

        # Positions are raised by 2, so that 0 means no match although a gap's is -1.
        exact = (f"EXACT({text},{_text(each)})*{k}" for k, each in enumerate(source.labels, 2))
        same = self.add(f"{name}, exact match", self.total(name, exact))
        loose = (f"{is_spelled(form)}*{k + 2}" for form, k in source.loose.items())
        like = self.add(f"{name}, loose match", self.total(name, loose))
        is_gap = _is_among(lower, text, [""] if source.is_verbatim else NO_LABEL)
        return f"IF({same}>0,{same}-2,IF({is_gap},{fill},IF({like}>0,{like}-2,{unknown})))"

    def _translated(self, code: str) -> str:
        code = re.sub(r"^-expm1", "1-exp", code).replace("**", "^").replace("==", "=")
        code = _WORD.sub(lambda word: self.places.get(word[0]) or _FUNCTIONS[word[0]], code)
        return code.replace(" ", "").upper()


def _example(source: Input) -> str:
    if source.levels is None:
        return literal(source.typical + SERIAL_1970 * source.is_date).upper()
    label = source.labels[int(source.typical)]
    return f"{label}/86400+{SERIAL_1970}" if source.is_date else _text(label)


def _tidy(cell: str) -> str:
    for code in (9, 10, 13):
        cell = f'SUBSTITUTE({cell},CHAR({code})," ")'
    return f'TRIM(SUBSTITUTE({cell},"\xa0"," "))'


def _is_among(text: str, cell: str, words: Iterable[str]) -> str:
    """Test for one of the words, or for an error such as #N/A, which means a gap too."""
    listed = _text("|" + "|".join(sorted(words)) + "|")
    return f'OR(ISERROR({cell}),ISNUMBER(FIND("|"&{text}&"|",{listed})))'


def _text(text: str) -> str:
    """Write text as an expression with no tab, line break or other control character in it."""
    pieces = []
    for is_plain, letters in groupby(text, lambda letter: printable(letter) == letter):
        if is_plain:
            parts = re.findall(f".{{1,{LONGEST_TEXT}}}", "".join(letters))
            pieces += ['"' + each.replace('"', '""') + '"' for each in parts]
        else:
            pieces += [
                f"{'CHAR' if each.isascii() else 'UNICHAR'}({ord(each)})" for each in letters
            ]
    return "&".join(pieces) or '""'
