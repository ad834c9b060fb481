"""The order in which a reader expects a column's labels."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from foldwise.tables.parse.spelling import key, loose_key
from foldwise.tables.problem.problem import Problem

# Each runs upwards. Spellings that share a step are joined by a slash.
_SCALES = [
    "none/no/absent/zero, very low/lowest, low/lower, normal/medium/med/mid/middle/moderate/"
    "intermediate/average, high/higher, very high/highest",
    "none/no/absent/normal, minimal/trace, mild/slight/light, moderate, severe/marked/heavy, "
    "very severe/critical/extreme",
    "tiny/very small/xs, small/s, medium/m, large/big/l, very large/huge/xl",
    "very poor/very bad, poor/bad, fair/average, good, very good, excellent",
    "never/non/none, rarely/seldom, former/ex/past, sometimes/occasional/occasionally, "
    "often/regular/regularly/current, usually, always",
    "strongly disagree, disagree, neutral/neither agree nor disagree, agree, strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
    "underweight, normal/normal weight, overweight, obese",
    "infant, child, adolescent, young, adult/middle, old/elderly/senior",
    "none, primary, secondary, tertiary/higher/university",
    "first, second, third, fourth, fifth",
    "mon/monday, tue/tuesday, wed/wednesday, thu/thursday, fri/friday, sat/saturday, sun/sunday",
    "jan/january, feb/february, mar/march, apr/april, may, jun/june, jul/july, aug/august, "
    "sep/september, oct/october, nov/november, dec/december",
    "spring, summer, autumn/fall, winter",
]
_STEPS = [
    {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("/")}
    for scale in _SCALES
]
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_NUMERAL = re.compile(rf"\b({'|'.join(_ROMAN)})(?=[abc]?$)")
_NO_ANSWER = {"other", "others", "unknown", "missing", "don't know", "refused", "not stated"}
_AMOUNT = re.compile(r"((?:(?<![^\s(\[,<>=≤≥])-)?\d+(?:,\d{3}(?![\d\])]))*(?:\.\d+)?)")
_BELOW = re.compile(r"[<≤]|\b(under|below|less than|up to|or less|or fewer)\b|-inf,")
_ABOVE = re.compile(r"[>≥]|\+$|\b(over|above|more than|or more)\b")


def in_order(problem: Problem, name: str, labels: Iterable[Any]) -> list[Any]:
    """Sort some of a column's labels as the table declares them, or else by their meaning."""
    ordered, written = by_meaning(labels), problem.table.cells.frame.get(name)
    if written is None or not isinstance(kind := written.dtype, pd.CategoricalDtype):
        return ordered
    declared = [str(each) for each in kind.categories]
    # Libraries fall back on the alphabet, which declares nothing.
    if not kind.ordered and declared in (sorted(declared), sorted(declared, key=key)):
        return ordered
    places = {key(each): place for place, each in enumerate(kind.categories)}
    return sorted(ordered, key=lambda label: places.get(key(label), len(places)))


def by_meaning(labels: Iterable[Any]) -> list[Any]:
    """Sort along a known scale, or by the amounts in the labels, or else by the alphabet."""
    labels = list(labels)
    if not any(isinstance(each, str) for each in labels):
        return sorted(labels)
    words = {each: loose_key(each) for each in labels}
    last = sorted((each for each in labels if words[each] in _NO_ANSWER), key=key)
    words = {each: text for each, text in words.items() if text not in _NO_ANSWER}
    for steps in _STEPS:
        if steps.keys() >= set(words.values()):
            return sorted(words, key=lambda each: (steps[words[each]], words[each])) + last
    if sum(bool(_NUMERAL.search(text)) for text in words.values()) > len(words) / 2:
        words = {
            each: _NUMERAL.sub(lambda found: str(1 + _ROMAN.index(found[1])), text)
            for each, text in words.items()
        }
    are_ranges = any(_BELOW.search(text) or _ABOVE.search(text) for text in words.values())
    place = _range if are_ranges else _pieces
    return sorted(words, key=lambda each: (words[each] != "none", place(words[each]))) + last


def _pieces(text: str) -> list[Any]:
    """Cut into words and amounts by turns, so that "dose 2" comes before "dose 10"."""
    pieces = _AMOUNT.split(text.lstrip("(["))
    return [float(each.replace(",", "")) if i % 2 else each for i, each in enumerate(pieces)]


def _range(text: str) -> list[Any]:
    """Place a range by its first amount, and an open one to that amount's side."""
    amounts = _pieces(text)[1::2]
    side = bool(_ABOVE.search(text)) - bool(_BELOW.search(text)) if len(amounts) == 1 else 0
    return [not amounts, amounts[:1], side, text]
