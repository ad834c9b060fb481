"""How a study goes about its work."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from foldwise.common.display import Summary
from foldwise.common.result import Result
from foldwise.designs import Scheme
from foldwise.engine.path import Path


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
        counts = unforeseen or Counter[str]()
        refits, trials, spared = counts["refits"], counts["trials"], counts["spared"]
        if spared > 0:
            reasons.append(f"Racing spared {spared:,} fits.")
        if trials:
            reasons.append(f"{trials:,} trial fits checked whether the estimator stops short.")
        if refits:
            reasons.append(f"{refits:,} fits that might not have equalled refitting were refitted.")
        fits = refits + trials - spared + sum(path.fits(splits) for path in paths)
        return cls(", ".join(shortcuts) or None, " ".join(reasons), fits, trials)

    def summary(self) -> Summary:
        route = f"Shortcut: {self.shortcut}" if self.shortcut else "No shortcut"
        return [f"{route}; {self.fits:,} calls of the estimator's own fit.", self.reason]
