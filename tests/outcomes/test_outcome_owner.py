"""Only `foldwise.outcomes` asks which kind of outcome it has. The rest `pick` or `require`."""

import ast
from pathlib import Path

import pytest

import foldwise

SOURCE = Path(foldwise.__file__).parent
KINDS = {
    "numbers",
    "classes",
    "several numbers",
    "several labels",
    "survival",
    "Survival",
    "Numbers",
    "Classes",
    "Several",
}


def questions(source):
    """List the lines that compare with a kind, or take classes, or their absence, to tell it."""

    def words(node):
        names = (vars(each) for each in ast.walk(node))
        return {
            each[key] for each in names for key in ("value", "id") if type(each.get(key)) is str
        }

    def asks(node):
        text = ast.unparse(node)
        if isinstance(node, ast.Call):
            called = ast.unparse(node.func).rpartition(".")[2]
            is_type_test = called in ("isinstance", "issubclass") and KINDS & words(node.args[1])
            return is_type_test or called in ("is_classifier", "is_regressor")
        sides = [node.left, *node.comparators]
        is_kind = any(isinstance(each, ast.Attribute) and each.attr == "kind" for each in sides)
        return (is_kind and KINDS & words(node)) or "outcome.classes is" in text

    nodes = (each for each in ast.walk(ast.parse(source)) if type(each) in (ast.Call, ast.Compare))
    return [node.lineno for node in nodes if asks(node)]


@pytest.mark.parametrize(
    "line",
    [
        "data.outcome.kind == 'classes'",
        "outcome.kind not in ('numbers', 'survival')",
        "isinstance(outcome, Classes | Several)",
        "base.is_classifier(model)",
        "data.outcome.classes is None",
    ],
)
def test_the_check_finds_a_question(line):
    assert questions(line) == [1]


def test_nothing_outside_outcomes_asks():
    files = (each for each in SOURCE.rglob("*.py") if SOURCE / "outcomes" not in each.parents)
    found = {
        each.relative_to(SOURCE).as_posix(): questions(each.read_text("utf-8")) for each in files
    }
    # A table's target column is where the kind is settled.
    assert [name for name, lines in found.items() if lines] == ["tables/problem/target.py"]
