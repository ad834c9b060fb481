"""The report's section on the model's equation."""

from foldwise.common.privacy import FEWEST_NAMED
from foldwise.studies.report.contents import Contents
from foldwise.views.report.blocks import Block, Code, Notes, Omitted


def the_equation(contents: Contents) -> list[Block]:
    """State the model that was assessed, or say why it can't be."""
    if (shown := contents.equation) is None:
        return [Omitted("The equation", contents.omitted["equation"])]
    stated = shown.statement
    opening, *rest = stated.summary()
    lacking = {
        f"terms that set fewer than {FEWEST_NAMED} cases apart ({shown.hidden:,})": shown.hidden,
        "what a label gets that this table lacks": shown.has_labels,
        "how gaps are guessed": shown.has_details and contents.data.impute == "model",
        "the baseline hazards": "competing score" in stated.scores,
    }
    left_out = "; ".join(words for words, applies in lacking.items() if applies)
    sentence = (
        f"Not shown here: {left_out}. "
        * bool(left_out)
        + "For the whole equation, also as Python, R or a spreadsheet, save the model with "
        "foldwise fit and run foldwise show."
    )
    return [
        f"This is the model that was assessed, fitted to all rows. {opening}",
        *(
            Code(each) if isinstance(each, str) and each in stated.formulas else each
            for each in rest
        ),
        Notes([sentence]),
    ]
