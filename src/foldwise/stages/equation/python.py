"""An equation as a Python function that needs only the standard library."""

from math import isnan
from textwrap import fill, indent

from foldwise.stages.equation.form import Equation, Incidence, Line, literal
from foldwise.stages.equation.inputs import AMOUNT, CODE, DIGITS, Input
from foldwise.tables.parse.spelling import NO_LABEL, NO_NUMBER


def _listed(words: set[str]) -> str:
    return fill(ascii(sorted(words)), 84, subsequent_indent="    ", break_on_hyphens=False)


_COMMON = rf"""import re
import unicodedata
from math import exp, expm1, fsum, isnan, log, nan

no_label = {_listed(NO_LABEL)}

def text_of(cell):
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = "" if cell is None else re.sub("[\x00\u200b\ufeff]", "", str(cell))
    return " ".join(unicodedata.normalize("NFC", text).split())

row = {{text_of(name): cell for name, cell in row.items()}}
"""
_NO_NUMBER = f"no_number = no_label + {_listed(NO_NUMBER - NO_LABEL)}\n"
_NUMBER = rf"""def number(name, fill, gaps=(), units=(), marks=".,"):
    cell, text = row[name], text_of(row[name]).lower().replace("\u2212", "-")
    if text in no_number or text in gaps:
        return fill
    if hasattr(cell, "total_seconds"):
        return cell.total_seconds() / 86400
    value = None if isinstance(cell, str) else float(cell)
    text = re.sub(r"^\((.*)\)$", r"-\1", text)
    parts = re.fullmatch(r"{AMOUNT}", text)
    if value is None and parts:
        sign, before, inner, digits, power, after = parts.groups("")
        forms = {{
            ".": r"{DIGITS["."]}",
            ",": r"{DIGITS[","]}",
        }}
        unit, marks = before + after, [m for m in marks if re.fullmatch(forms[m], digits)]
        if marks and (not unit or units is None or unit in units):
            digits = re.sub("[^0-9%s]" % marks[0], "", digits).replace(",", ".")
            value = float(sign + inner + digits + power) / (100 if unit == "%" else 1)
    if value is None or value - value != 0:
        raise ValueError("%r is not a number in the unit of %r" % (cell, name))
    return fill if value in gaps else value
"""
_DAYS = r"""def days(name, fill, gaps=(), order=None):
    from datetime import datetime, timezone

    text = text_of(row[name])
    if text.lower() in no_number or text.lower() in gaps:
        return fill
    parts = re.fullmatch(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(.*)", text)
    if parts and order:
        day, month = (parts[1], parts[2]) if order == "dmy" else (parts[2], parts[1])
        text = "%s-%02d-%02d%s" % (parts[3], int(month), int(day), parts[4])
    time = datetime.fromisoformat(text.replace("/", "-"))
    value = time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp() / 86400
    return fill if value in gaps else value
"""
_LABEL = rf"""def label(cell, fill, labels, loose, verbatim=False):
    # The position among the labels. One that is unknown comes after the last.
    text = text_of(cell)
    is_verbatim = verbatim and isinstance(cell, str) and text
    written = cell if is_verbatim else text
    if written in labels and cell is not None and (isinstance(cell, str) or text != "nan"):
        return labels.index(written)
    if text.casefold() in no_label and text not in ("Na", "Nan", "Nat") and not is_verbatim:
        return fill
    key = "".join(chr(ord(c) - 0xFEE0) if "\uff01" <= c <= "\uff5e" else c for c in text)
    key = re.sub(r"(?<=[^\W\d_])\.$", "", key.casefold())
    if re.fullmatch(r"{CODE}", key):
        code = float(key.replace(",", "."))
        key = ("%.0f" if code.is_integer() else "%.7g") % code
    return loose.get(key, len(labels))
"""
_INCIDENCE = """def incidence(first, second, steps):
    # Each step of time has a baseline hazard of the event, and one of the competing event.
    risk, free = 0.0, 1.0
    for own, other in steps:
        total = own * first + other * second
        risk -= free * own * first / total * expm1(-total)
        free *= exp(-total)
    return risk
"""


def as_python(equation: Equation) -> str:
    """Write `def predict(row)`. The code is ASCII, and users' text is only in literals."""
    inputs = equation.inputs
    has_numbers = any(not (each.levels or each.is_date) for each in inputs)
    has_dates = any(each.is_date for each in inputs)
    helpers = {
        _COMMON: True,
        _NO_NUMBER: has_numbers or has_dates,
        _NUMBER: has_numbers,
        _DAYS: has_dates,
        _LABEL: any(each.levels for each in inputs),
        _INCIDENCE: any(isinstance(each, Incidence) for each in equation.lines),
    }
    pairs = [f"{label!a}: {symbol}" for symbol, label in equation.results.items()]
    result = f"{{{', '.join(pairs)}}}" if len(pairs) > 1 else next(iter(equation.results))
    body = [
        ascii(f"Return {equation.meaning}."),
        "# `row` has the table's own values by column name, with None for a gap.",
        *(text for text, is_needed in helpers.items() if is_needed),
        *(f"{each.symbol} = {_read(each)}" for each in inputs),
        *map(_line, equation.lines),
        f"return {result}",
    ]
    return "def predict(row):\n" + indent("\n".join(body), "    ") + "\n"


def _read(source: Input) -> str:
    gaps = f", gaps={source.gaps!a}" if source.codes else ""
    order = f", order={source.dates!a}" if source.dates else ""
    if source.levels is not None:
        cell = f"row[{source.name!a}]"
        if source.is_date:
            cell = f"round(days({source.name!a}, nan{gaps}{order}) * 86400, 0)"
        tables = f"{source.labels!a}, {source.loose!a}" + ", verbatim=True" * source.is_verbatim
        return f"label({cell}, {source.fill:.0f}, {tables})"
    start = f"{source.name!a}, {'nan' if isnan(source.fill) else literal(source.fill)}{gaps}"
    if source.is_date:
        return f"days({start}{order})"
    units = "" if source.unit == "" else f", units={source.units!a}"
    return f"number({start}{units}" + ', marks=",."' * (source.decimal == ",") + ")"


def _line(line: Line | Incidence) -> str:
    if isinstance(line, Incidence):
        steps = "".join(f"    ({literal(a)}, {literal(b)}),\n" for a, b in line.steps)
        return f"{line.symbol} = incidence({', '.join(line.parts)}, [\n{steps}])"
    if line.remarks:  # a list, since a long chain of additions is too deep to compile
        pairs = zip(line.parts, line.remarks, strict=True)
        parts = "".join(f"    {part},  # {ascii(name)[1:-1]}\n" for part, name in pairs)
        return f"{line.symbol} = fsum([\n{parts}])"
    otherwise = f" if isnan({line.given}) else {line.given}" if line.given else ""
    return f"{line.symbol} = {' + '.join(line.parts)}{otherwise}"
