"""Lays a report's sections out as one HTML page."""

import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from itertools import count
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from foldwise.common.display import TextTable, printable
from foldwise.common.notes import first_sentence
from foldwise.studies.assess.result import Assessment
from foldwise.studies.report.contents import Contents
from foldwise.tables.findings import counted
from foldwise.views.report import calibration_section, effects_section, methods, sections
from foldwise.views.report.answer import answer_of, featured
from foldwise.views.report.audit_section import other_sites
from foldwise.views.report.blocks import Block, Folded, Notes, Plot
from foldwise.views.report.data_section import the_data
from foldwise.views.report.decimals import figures
from foldwise.views.report.drawing import svg_of
from foldwise.views.report.equation_section import the_equation
from foldwise.views.report.followup_section import by_group, over_time
from foldwise.views.report.words import capitalised, metric_name, outcome_words, wording

_FIGURE = re.compile(r"[-+<]?[\d.]([-+\d.,%()e\s]|to|or more|or less)*|n/a|-?inf.*|unbounded|")
_OPTION = re.compile(r"""((?<![\w'"-])--[a-z][a-z-]+)""")


def sections_of(
    contents: Contents, command: str, versions: Mapping[str, str]
) -> dict[str, list[Block]]:
    """Word each section, under its title."""
    errors, followup = wording(contents).errors, contents.followup
    body: dict[str, Any] = {
        "The data": the_data(contents),
        "Follow-up and risk": followup and over_time(contents, followup),
        "Performance": sections.performance(contents),
        "Risk groups": followup and by_group(contents),
        "Models compared": sections.models(contents),
        "How flexible?": sections.flexibility(contents),
        "Would more rows help?": [
            *effects_section.enough_rows(contents),
            *sections.more_rows(contents),
        ],
        errors: calibration_section.errors(contents),
        "The predictors": effects_section.predictors(contents),
        "The equation": the_equation(contents),
        "Other sites": other_sites(contents) if "site" in contents.data.roles else None,
        "Methods": methods.methods(contents, versions),
        "Repeating this report": methods.repeating(contents, command, versions),
        "TRIPOD+AI items": methods.checklist(contents),
    }
    return tidied(body)


def tidied(body: Mapping[str, Iterable[Block] | None]) -> dict[str, list[Block]]:
    """Drop the sections that a page lacks, and give each note once, where it first arises."""
    said = set[str]()
    return {title: list(_tidied(blocks, said)) for title, blocks in body.items() if blocks}


def _tidied(blocks: Iterable[Block], said: set[str]) -> Iterable[Block]:
    for block in blocks:
        if isinstance(block, Notes):
            new = [each for each in dict.fromkeys(block.sentences) if each not in said]
            said.update(new)
            yield from [Notes(new)] if new else []
        elif isinstance(block, Folded):
            yield Folded(block.title, list(_tidied(block.blocks, said)))
        else:
            yield block


def page_of(contents: Contents, command: str, versions: Mapping[str, str]) -> str:
    """Word and draw everything. All text is escaped; only the drawings' own markup is not."""
    data = contents.data
    facts = counted(data.n, "row"), counted(data.predictors, "predictor")
    return laid_out(
        sections_of(contents, command, versions),
        title=f"Predicting {outcome_words(contents, data.outcome)}",
        about=" · ".join([data.name if data.is_file else capitalised(data.name), *facts]),
        answer=answer_of(contents),
        cards=_cards(contents),
        open_points=data.open_points,
    )


def laid_out(body: Mapping[str, list[Block]], **opening: Any) -> str:
    """Set sections under a `title`, `about`, `answer`, `cards` and `open_points`."""
    numbers = count(1)

    def drawing(plot: Plot, is_small: bool) -> Markup | str:
        try:
            return Markup(svg_of(plot, f"plot{next(numbers)}", is_small))
        except Exception as error:
            return f"This plot could not be drawn ({first_sentence(error)})."

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": _kind, "capitalised": capitalised, "pieces": _OPTION.split}
    here = files(__package__)
    return environment.from_string((here / "page.html").read_text("utf-8")).render(
        style=Markup((here / "page.css").read_text("utf-8")),
        **opening,
        sections=body,
        drawing=drawing,
        of_figures=_of_figures,
    )


def _kind(block: Block) -> str:
    return type(block).__name__


def _of_figures(table: TextTable) -> list[bool]:
    """Say of each column whether it holds only figures. The first names the row."""
    columns = list(zip(*table.rows, strict=True))
    return [False, *(all(map(_FIGURE.fullmatch, cells)) for cells in columns[1:])]


def card(each: Assessment, beside: str | None = None) -> dict[str, Any]:
    """Set a score over its interval and something to compare with, by default the baseline."""
    score, ends, baseline = figures(each)
    lines = [f"{each.interval.title} {ends}" if each.interval else "No interval"]
    lines += [beside or f"{baseline} without predictors"] if beside or baseline != "n/a" else []
    return {"title": capitalised(metric_name(each.metric)), "value": score, "lines": lines}


def _cards(contents: Contents) -> list[dict[str, Any]]:
    beside = [each for each in contents.headline.each_metric() if each.metric == "concordance"]
    cards = [*map(card, {each.metric: each for each in (*featured(contents), *beside)}.values())]
    if (audit := contents.audit) is not None:
        lines = [f"By {metric_name(audit.metric)}"]
        lines += [f"Calibration: {audit.calibration}"] if audit.calibration else []
        verdict = capitalised(audit.verdict.replace("_", " "))
        cards.append({"title": "At another site", "value": verdict, "lines": lines})
    return cards
