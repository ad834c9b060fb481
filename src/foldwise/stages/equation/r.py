"""An equation as a function in base R."""

from collections.abc import Iterable
from math import isnan
from textwrap import fill, indent
from typing import Any

from foldwise.stages.equation.form import Equation, Incidence, Line, literal
from foldwise.stages.equation.inputs import AMOUNT, CODE, DIGITS, Input
from foldwise.tables.parse.spelling import NO_LABEL, NO_NUMBER


def _quoted(text: Any) -> str:
    """Write text in ASCII, so that it means the same in every locale."""
    letters = (
        f"\\{c}" if c in '"\\' else c if " " <= c <= "~" else f"\\U{{{ord(c):x}}}"
        for c in str(text).replace("\0", "")  # which R's strings can't hold
    )
    return f'"{"".join(letters)}"'


def _vector(values: Iterable[Any]) -> str:
    return f"c({', '.join(_quoted(v) if isinstance(v, str) else literal(v) for v in values)})"


def _listed(words: set[str]) -> str:
    return fill(_vector(sorted(words)), 84, subsequent_indent="  ", break_on_hyphens=False)


_COMMON = rf"""no_label <- {_listed(NO_LABEL)}
no_number <- c(no_label, {_listed(NO_NUMBER - NO_LABEL)[2:]}
cell_of <- function(name) {{
  at <- match(name, vapply(names(row), text_of, ""))
  if (is.na(at)) at <- match(make.names(name), names(row))  # as read.csv respells it
  if (is.na(at) || length(row[[at]]) > 1) stop("give one row, with a column named ", name)
  if (length(row[[at]])) row[[at]] else NA
}}
text_of <- function(cell) {{
  if (is.na(cell)) return("")
  text <- if (is.numeric(cell)) sprintf("%.15g", as.numeric(cell)) else as.character(cell)
  text <- gsub("[\u200b\ufeff]", "", enc2utf8(text), perl = TRUE)
  trimws(gsub("[\\s\u00a0\u2000-\u200a\u202f\u3000]+", " ", text, perl = TRUE))
}}
groups_of <- function(pattern, text) {{
  regmatches(text, regexec(paste0("^(?:", pattern, ")$"), text, perl = TRUE))[[1]]
}}
log <- function(x) if (x > 0) base::log(x) else stop("there is no logarithm of ", x)
"""
_NUMBER = rf"""number <- function(name, fill, words = NULL, gaps = NULL, units = "",
                   marks = c(".", ",")) {{
  cell <- cell_of(name)
  text <- sub("^[(](.*)[)]$", "-\\1", sub("\u2212", "-", tolower(text_of(cell)), fixed = TRUE))
  if (text %in% c(no_number, words)) return(fill)
  if (inherits(cell, "difftime")) return(as.numeric(cell, units = "days"))
  value <- if (is.numeric(cell)) as.numeric(cell) else NA
  parts <- groups_of({_quoted(AMOUNT)}, text)
  if (is.na(value) && length(parts)) {{
    forms <- c("." = {_quoted(DIGITS["."])},
               "," = {_quoted(DIGITS[","])})
    marks <- Filter(function(mark) length(groups_of(forms[[mark]], parts[5])) > 0, marks)
    unit <- paste0(parts[3], parts[7])
    if (length(marks) && (is.null(units) || unit %in% c("", units))) {{
      digits <- sub(",", ".", gsub(paste0("[^0-9", marks[1], "]"), "", parts[5]))
      value <- as.numeric(paste0(parts[2], parts[4], digits, parts[6]))
      if (unit == "%") value <- value / 100
    }}
  }}
  if (!is.finite(value)) stop(cell, " is not a number in the unit of ", name)
  if (value %in% gaps) fill else value
}}
"""
_DAYS = r"""days <- function(name, fill, words = NULL, gaps = NULL, order = "") {
  cell <- cell_of(name)
  text <- text_of(cell)
  if (tolower(text) %in% c(no_number, words)) return(fill)
  if (!inherits(cell, c("Date", "POSIXt"))) {
    to <- switch(order, dmy = "\\3-\\2-\\1", mdy = "\\3-\\1-\\2", "")
    text <- sub("^([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})", to, text)
    parts <- groups_of("([0-9]{4})[-/]([0-9]+)[-/]([0-9]+)(?:[T ]([0-9:.]+)Z?)?", text)
    if (!length(parts)) stop(cell, " is not a date such as 2020-12-31, in ", name)
    cell <- as.POSIXct(trimws(paste(paste(parts[2:4], collapse = "-"), parts[5])), tz = "UTC")
  }
  value <- if (inherits(cell, "Date")) as.numeric(cell) else as.numeric(as.POSIXct(cell)) / 86400
  if (value %in% gaps) fill else value
}
"""
_LABEL = rf"""# The position among the labels, from 0. One that is unknown comes after the last.
label <- function(cell, fill, labels, loose, positions, verbatim = FALSE) {{
  text <- text_of(cell)
  if (text == "") return(fill)
  written <- if (verbatim && !is.numeric(cell)) as.character(cell) else text
  if (written %in% labels) return(match(written, labels) - 1)
  if (tolower(text) %in% no_label && !text %in% c("Na", "Nan", "Nat") && !verbatim) return(fill)
  key <- sub("(?<=\\p{{L}})[.]$", "", tolower(text), perl = TRUE)
  if (length(groups_of({_quoted(CODE)}, key))) {{
    code <- as.numeric(sub(",", ".", key))
    key <- sprintf(if (code %% 1 == 0) "%.0f" else "%.7g", code)
  }}
  if (key %in% loose) positions[match(key, loose)] else length(labels)
}}
"""
_INCIDENCE = """# Each step of time has the baseline hazards of the two events.
incidence <- function(first, second, steps) {
  hazards <- matrix(steps, nrow = 2) * c(first, second)
  total <- colSums(hazards)
  free <- exp(-c(0, cumsum(total)))[seq_along(total)]
  -sum(free * hazards[1, ] / total * expm1(-total))
}
"""


def as_r(equation: Equation) -> str:
    """Write `predict_row`. The code is ASCII, and users' text is only in literals and comments."""
    inputs, symbols = equation.inputs, ", ".join(equation.results)
    helpers = {
        _COMMON: True,
        _NUMBER: any(not (each.levels or each.is_date) for each in inputs),
        _DAYS: any(each.is_date for each in inputs),
        _LABEL: any(each.levels for each in inputs),
        _INCIDENCE: any(isinstance(each, Incidence) for each in equation.lines),
    }
    classes = _vector(map(str, equation.results.values()))
    body = [
        f"# Returns {ascii(equation.meaning)[1:-1]}.",
        "# `row` is a list or a data frame's row, with the table's own values and NA for a gap.",
        *(text for text, is_needed in helpers.items() if is_needed),
        *(f"{each.symbol} <- {_read(each)}" for each in inputs),
        *map(_line, equation.lines),
        f"structure(c({symbols}), names = {classes})" if len(equation.results) > 1 else symbols,
    ]
    return "predict_row <- function(row) {\n" + indent("\n".join(body), "  ") + "\n}\n"


def _read(source: Input) -> str:
    name, gaps = _quoted(source.name), ""
    if source.codes:
        words = [each for each in source.gaps if isinstance(each, str)]
        gaps = f", {_vector(words)}, {_vector(source.gaps[len(words) :])}"
    order = f", order = {_quoted(source.dates)}" if source.dates else ""
    if source.levels is not None:
        cell = f"round(days({name}, NA{gaps}{order}) * 86400)" if source.is_date else None
        tables = ",\n  ".join(map(_vector, (source.labels, source.loose, source.loose.values())))
        verbatim = ", verbatim = TRUE" * source.is_verbatim
        return f"label({cell or f'cell_of({name})'}, {source.fill:.0f},\n  {tables}{verbatim})"
    start = f"{name}, {'NA' if isnan(source.fill) else literal(source.fill)}{gaps}"
    if source.is_date:
        return f"days({start}{order})"
    units = "" if source.unit == "" else f", units = {_vector(source.units or ())}"
    return f"number({start}{units}" + ', marks = c(",", ".")' * (source.decimal == ",") + ")"


def _line(line: Line | Incidence) -> str:
    if isinstance(line, Incidence):
        steps = ",\n".join(f"  {literal(a)}, {literal(b)}" for a, b in line.steps)
        return f"{line.symbol} <- incidence({', '.join(line.parts)}, c(\n{steps}\n))"
    if line.remarks:
        commas = [","] * (len(line.parts) - 1) + [""]
        rows = zip(line.parts, commas, line.remarks, strict=True)
        parts = "".join(f"  {part}{comma}  # {ascii(name)[1:-1]}\n" for part, comma, name in rows)
        return f"{line.symbol} <- sum(\n{parts})"
    unless = f"if (!is.na({line.given})) {line.given} else " if line.given else ""
    return f"{line.symbol} <- {unless}{' + '.join(line.parts)}"
