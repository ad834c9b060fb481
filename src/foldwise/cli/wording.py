"""Rewords the library's sentences, which name keywords, for those who type options."""

import re
from ast import literal_eval
from collections.abc import Callable

from foldwise.tables.findings import option

_QUOTED = r"""(?<!\w)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_VALUE = rf"(?:{_QUOTED}|-?\d+(?:\.\d+)?|True|False)"


def _as_option(found: re.Match[str]) -> str:
    name, _, value = found[0].partition("=")
    return option(name, str(literal_eval(value)))


_REWORDINGS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"fw\.folds\(5, repeats=10\)": "--cv 5 --repeats 10",
    rf"\b(?:event|cv|metric|threshold|level)={_VALUE}": _as_option,
    r"(?<=name it with )event|(?<=drop )time|(?<=[wW]ith )time(?=,| there)": r"--\g<0>",
    r"^(?:threshold|level|repeats|material|checkpoint)(?= is | needs )": r"--\g<0>",
    r"^event and threshold apply": "--event and --threshold apply",
    r"(?<=drop )groups": "--group",
    r"pass groups": "add --group",
    r"^k(?= is )|^splits(?= is )": "--cv",
    r"^draws(?= is )": "--repeats",
    r"\bsample_weight\b": "--weight",
    r"\bn_jobs\b": "--jobs",
    r"\brandom_state\b": "--seed",
    r"; interval='jackknife'.*": ".",
    r"^y(?= has | is )": "The target",
    r"\bX(?= has | is )": "the table",
}
# Names and labels stand in quotes, and are matched only to be passed over.
_PATTERN = re.compile("|".join([*(f"({each})" for each in _REWORDINGS), _QUOTED]))


def in_command_terms(sentence: str) -> str:
    """Name options in place of keywords, leaving quoted text as it is."""

    def reworded(found: re.Match[str]) -> str:
        if found.lastindex is None:
            return found[0]
        new = list(_REWORDINGS.values())[found.lastindex - 1]
        return found.expand(new) if isinstance(new, str) else new(found)

    return re.sub(r"^the table", "The table", _PATTERN.sub(reworded, sentence))
