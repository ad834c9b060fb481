"""The section on other sites."""

from collections.abc import Iterator

from foldwise.studies.audit.printing import is_weighted
from foldwise.studies.report.contents import Contents
from foldwise.views.report.answer import site_treatment
from foldwise.views.report.blocks import Block, Heading, Notes, Omitted, Plot
from foldwise.views.report.words import measure_words, metric_name, model_name, with_metric_named


def other_sites(contents: Contents) -> Iterator[Block]:
    """Give the site audit."""
    if (audit := contents.audit) is None:
        yield Omitted("The site audit", contents.omitted["audit"])
        return
    yield from (with_metric_named(each, audit.metric) for each in audit.conclusion.splitlines())
    yield (
        f"The audit is of {model_name(contents, contents.choice['model'])}, and its figures are "
        f"means over sites. {site_treatment(contents)}"
    )
    measure = measure_words(contents, audit.metric)
    timed = "" if measure == metric_name(audit.metric) else f"Scored by {measure}"
    caption = "The same model, tested in five ways."
    if is_weighted(audit):
        caption += " Here all sites count alike; in the means above, small ones count for less."
    yield Plot(audit.part("scenarios"), caption, 3.3, timed)
    yield from audit.part("scenarios").summary()
    if audit.sites:
        yield Heading("Site by site")
        height = 2.4 + 0.25 * min(len(audit.sites), 14)
        yield Plot(audit.part("sites"), "Each site, predicted from all the others.", height, timed)
        yield from audit.part("sites").summary()
        if forest := audit.part("forest").summary():
            caption = (
                "Squares that lie far apart, for their intervals, show sites that truly differ. "
                "The grey line is chance for AUC or concordance, and else the ideal."
            )
            yield Plot(audit.part("forest"), caption, height, timed)
            yield from forest
        if calibration := audit.part("calibration").summary():
            yield from calibration
            caption = "A site above the diagonal has higher outcomes than predicted."
            yield Plot(audit.part("calibration"), caption, 4.0, timed)
        yield from audit.part("differences").summary()
    yield Notes(audit.notes)
