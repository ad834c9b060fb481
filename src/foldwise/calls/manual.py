"""What the shared keywords mean, for the docstring of each study that takes them."""

import re
import textwrap
from collections.abc import Callable
from typing import TypeVar

Documented = TypeVar("Documented")

_MEANINGS = {
    "cv": "design, int or splitter|10 shuffled folds by default, or `fw.rolling()` with `time`.",
    "metric": "str, Metric, scorer, list or dict|By default 'mse', or 'log_loss' for a model "
    "with probabilities. In a list the first decides, and `result[name]` gives the others.",
    "groups": "array|A group's rows never straddle a split, and count as one unit in intervals.",
    "time": "array|Training precedes testing, and equal times stay together.",
    "event": "label|The positive class. It is inferred only for 0/1, booleans and yes/no.",
    "threshold": "float|The event's probability from which it is predicted.",
    "horizon": "float|For a time to an event, the time by which its risk is predicted.",
    "sample_weight": "array|Sampling weights, for the final step's fit and for the score.",
    "weight_fit": "bool, default=True|False weights only the score.",
    "params": "dict|Passed to `fit`. Values with one entry a row are split with the rows.",
    "interval": "str or None, default='auto'|The interval's rule, or None for scores alone.",
    "level": "float, default=0.95|The share of such intervals that should hold the truth.",
    "random_state": "int, default=0|Seeds the splits, and any estimator that has no seed.",
    "train": "bool, default=True|False skips the fit to all rows, and its training score.",
    "predictions": "bool, default=True|False drops the frame of held-out predictions.",
    "models": "bool, default=False|True keeps each split's fitted estimator, so each is refitted.",
    "n_jobs": "int|Cores. By default all, once the work outweighs starting them.",
    "shortcuts": "bool, default=True|False refits every candidate on every split.",
    "progress": "bool or 'auto'|A bar appears after two seconds on a terminal or in a notebook.",
    "checkpoint": "path|A folder for finished tasks, so that a rerun does only what is missing.",
}
RUNNING = "random_state n_jobs shortcuts progress checkpoint"


def with_keywords(
    only: str = "", but: str = "", also: str = ""
) -> Callable[[Documented], Documented]:
    """Put an "Other Parameters" section before a docstring's "Returns" or "Attributes"."""
    lines = ["Other Parameters", "----------------"]
    taken = {*only.split()} or _MEANINGS.keys() - {"models"} | {also}
    for name, meaning in _MEANINGS.items():
        if name in taken - {*but.split()}:
            kind, sentence = meaning.split("|")
            lines += [f"{name} : {kind}", textwrap.indent(textwrap.fill(sentence, 88), "    ")]

    def document(study: Documented) -> Documented:
        study.__doc__ = re.sub(
            r"^( *)(?=(Returns|Attributes)\n)",
            lambda at: textwrap.indent("\n".join(lines), at[1]) + "\n\n" + at[1],
            study.__doc__ or "",
            count=1,
            flags=re.MULTILINE,
        )
        return study

    return document
