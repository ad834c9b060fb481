"""What would run, without running it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from foldwise.designs import Scheme
from foldwise.display import Summary
from foldwise.engine.path import Path
from foldwise.result import Result
from foldwise.studies.grid import expand
from foldwise.studies.options import Keywords
from foldwise.studies.study import Study


@dataclass(frozen=True, repr=False)
class Plan(Result):
    """The `shortcut` taken (None for refitting), the `reason`, and the estimator's own `fits`.

    Of those, `trials` only checked that the estimator reaches the optimum that the shortcut found.
    """

    shortcut: str | None
    reason: str
    fits: int
    trials: int = 0

    view = "words"

    @classmethod
    def of(
        cls,
        paths: Sequence[Path],
        scheme: Scheme,
        all_rows: bool,
        unforeseen: Counter[str] | None = None,
    ) -> "Plan":
        """Describe `paths`. A run may have made `unforeseen` fits besides."""
        splits = scheme.n_splits + all_rows
        shortcuts = dict.fromkeys(name for path in paths for name in path.shortcuts())
        reasons = [*dict.fromkeys(reason for path in paths for reason in path.reasons())]
        refits, trials = (unforeseen[each] if unforeseen else 0 for each in ("refits", "trials"))
        if trials:
            reasons.append(f"{trials:,} trial fits checked whether the estimator stops short.")
        if refits:
            reasons.append(f"{refits:,} fits that might not have equalled refitting were refitted.")
        fits = refits + trials + sum(path.fits(splits) for path in paths)
        return cls(", ".join(shortcuts) or None, " ".join(reasons), fits, trials)

    def summary(self) -> Summary:
        route = f"Shortcut: {self.shortcut}" if self.shortcut else "No shortcut"
        return [f"{route}; {self.fits:,} calls of the estimator's own fit.", self.reason]


def explain(
    estimator: Any, X: Any, y: Any, param_grid: Any = None, **keywords: Unpack[Keywords]
) -> Plan:
    """Say how `curve`, or without a grid `assess`, would go about its work.

    >>> from sklearn.linear_model import Ridge
    >>> explain(Ridge(), [[1], [2], [3], [4]], [1, 2, 4, 5], cv="loo").shortcut
    'least squares'
    """
    grid = [{}] if param_grid is None else expand(param_grid)
    study = Study.of(estimator, X, y, keywords, grid)
    return Plan.of(study.paths(grid), study.scheme, study.options.train)
