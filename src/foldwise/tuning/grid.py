"""A grid's candidates, and which of them are simpler."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from foldwise.common.errors import FoldwiseError, check_count, is_number, unknown
from foldwise.common.limits import MOST_CANDIDATES, check_limit
from foldwise.common.notes import first_sentence
from foldwise.engine.steps import candidates_of, key_of

_LOW = (
    "C degree df size k percentile n_components n_features_to_select n_knots n_bins "
    "n_nonzero_coefs max_depth max_leaf_nodes max_features num_leaves n_estimators max_iter "
    "learning_rate"
)
_HIGH = (
    "alpha ccp_alpha n_neighbors radius min_samples_leaf min_samples_split min_impurity_decrease "
    "min_child_samples min_child_weight l2_regularization reg_alpha reg_lambda reg_param shrinkage "
    "var_smoothing shrink_threshold"
)
SIMPLER_END = dict.fromkeys(_LOW.split(), "low") | dict.fromkeys(_HIGH.split(), "high")


def expand(param_grid: Any, n_iter: int | None = None, seed: int = 0) -> list[dict[str, Any]]:
    """List the candidates in `ParameterGrid`'s order, or `n_iter` of them drawn at random."""
    if n_iter is not None:
        check_count("n_iter", n_iter, 1)
    grids = [param_grid] if isinstance(param_grid, Mapping) else param_grid
    try:
        count = ParameterGrid(grids).__len__() if n_iter is None else n_iter
        check_limit(count, MOST_CANDIDATES, "candidates", "thin the grid, or draw some with n_iter")
        if n_iter is None:
            grid = list(ParameterGrid(grids))
        else:
            drawn = ParameterSampler(grids, n_iter, random_state=seed)
            drawn.n_iter = len(drawn)  # asking for more than a finite grid has is no cause to warn
            grid = list(drawn)
    except FoldwiseError:
        raise
    except (TypeError, ValueError) as error:
        raise FoldwiseError(
            f"param_grid can't be used ({first_sentence(error)}); give lists of values, as in "
            "{'alpha': [0.1, 1]}, or distributions together with n_iter."
        ) from error
    if not grid:
        raise FoldwiseError("param_grid has no candidates; give values, as in {'alpha': [0.1, 1]}.")
    return [
        {k: v.item() if isinstance(v, np.generic) else v for k, v in each.items()} for each in grid
    ]


def varying(grid: Sequence[Mapping[str, Any]]) -> list[str]:
    """List the parameters in which candidates differ."""
    names = dict.fromkeys(name for setting in grid for name in setting)
    return [name for name in names if len({key_of(each.get(name, ...)) for each in grid}) > 1]


def magnitudes(grid: Sequence[Mapping[str, Any]], name: str) -> np.ndarray | None:
    """Return a parameter's values as numbers, if they are. None stands for no limit."""
    values = [setting.get(name, ...) for setting in grid]
    no_limit = 0.0 if name.endswith("shrinkage") else np.inf
    values = [no_limit if value is None else value for value in values]
    if not all(map(is_number, values)):
        return None
    # To these, an integer is a count and a fraction a share, and the two can't be ordered.
    counts_or_shares = name.endswith(("max_features", "n_components", "_leaf", "_split"))
    kinds = {isinstance(value, int) for value in values if value != no_limit}
    return None if counts_or_shares and len(kinds) > 1 else np.array(values, float)


@dataclass(frozen=True, eq=False)
class Flexibility:
    """Which end of each varying parameter is simpler, and so how flexible each candidate is."""

    simpler: dict[str, str | None]
    ranks: np.ndarray | None  # None unless every varying parameter has a known order

    @classmethod
    def of(
        cls, estimator: Any, grid: Sequence[Mapping[str, Any]], given: Mapping[str, str] | None
    ) -> "Flexibility":
        """Order the candidates. With several parameters, their relative ranks add up."""
        simpler = {name: _known_end(estimator, grid, name) for name in varying(grid)}
        names = {name for setting in grid for name in setting}
        for spelled, end in (given or {}).items():
            meant = [name for name in names if name == spelled or name.endswith(f"__{spelled}")]
            if not meant:
                raise unknown("parameter of the grid", spelled, sorted(names))
            if end not in ("low", "high"):
                raise FoldwiseError(f"simpler[{spelled!r}] is {end!r}; give 'low' or 'high'.")
            simpler |= {name: end for name in meant if name in simpler}
        ranks = np.zeros(len(grid))
        for name, known in simpler.items():
            values = magnitudes(grid, name)
            if known is None or values is None:
                return cls(simpler, None)
            distinct, rank = np.unique(values if known == "low" else -values, return_inverse=True)
            ranks += rank / max(len(distinct) - 1, 1)
        return cls(simpler, ranks)

    def one_se(self, badness: np.ndarray, standard_errors: np.ndarray) -> int | None:
        """Find the simplest candidate within one standard error of the best."""
        best = best_of(badness)
        if self.ranks is None or np.isnan(standard_errors[best]):
            return None
        close = np.flatnonzero(badness <= badness[best] + standard_errors[best])
        return int(close[np.lexsort((badness[close], self.ranks[close].round(9)))[0]])


def best_of(badness: np.ndarray) -> int:
    """Find the best candidate: the first of those that only rounding separates from the lowest."""
    scored = badness[~np.isnan(badness)]
    if not len(scored):
        raise FoldwiseError(
            "The metric is undefined for every candidate on these splits; "
            "choose another metric, or fewer folds."
        )
    lowest = scored.min()
    return int(np.argmax(badness <= lowest + 1e-13 * abs(lowest)))


def _known_end(estimator: Any, grid: Sequence[Mapping[str, Any]], name: str) -> str | None:
    leaf = name.rpartition("__")[2]
    (candidate,) = candidates_of(estimator, [next(each for each in grid if name in each)])
    owners = (step.family.simpler for step in candidate.steps if step.prefix + leaf == name)
    return next(owners, {}).get(leaf, SIMPLER_END.get(leaf))
