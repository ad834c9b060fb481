"""Simulated clinical trials whose effects are partly shared and partly their own."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from foldwise.common.errors import FoldwiseError, check_count, is_number


class Trials(NamedTuple):
    """Each patient's predictors, outcome and trial."""

    X: pd.DataFrame
    y: np.ndarray
    sites: np.ndarray


def trials(
    sites: int = 5,
    *,
    patients: int = 300,
    predictors: int = 217,
    active: int = 6,
    shared: float = 0.0,
    specific: float = 1.5,
    shift: float = 0.0,
    classes: bool = True,
    random_state: int = 0,
) -> Trials:
    """Simulate `sites` trials of `patients` each, with independent standard normal predictors.

    The outcome is 0 or 1 by a logistic model, or with `classes=False` a number with standard
    normal noise. `shared` is the standard deviation of the part of its linear predictor that all
    trials have in common, and `specific` that of each trial's own part. Each part rests on
    `active` predictors, and while there are enough, no two parts use the same one. `shift` is the
    standard deviation of the trials' intercepts.

    The defaults have the size of the study by Chekroud and colleagues (Science 383, 164-167,
    2024) and show its pattern. This is a simulation; it does not reproduce their data.

    >>> X, y, sites = trials()
    >>> X.shape, len(set(sites))
    ((1500, 217), 5)
    """
    counts = {"sites": sites, "patients": patients, "predictors": predictors, "active": active}
    for name, count in counts.items():
        check_count(name, count, 1)
    check_count("random_state", random_state, 0)
    for name, size in {"shared": shared, "specific": specific, "shift": shift}.items():
        if not (is_number(size) and 0 <= size < np.inf):
            raise FoldwiseError(f"{name} is {size!r}; give a standard deviation of zero or more.")
    rng = np.random.default_rng(random_state)
    common, *own = _directions(sites + 1, predictors, min(active, predictors), rng)
    effects = shared * common + specific * np.array(own)
    X = rng.standard_normal((sites, patients, predictors))
    linear = np.einsum("snp,sp->sn", X, effects) + shift * rng.standard_normal((sites, 1))
    if classes:
        y = (rng.random(linear.shape) < expit(linear)).astype(int)
    else:
        y = linear + rng.standard_normal(linear.shape)
    names = [f"Trial {each + 1:0{len(str(sites))}}" for each in range(sites)]
    frame = pd.DataFrame(
        X.reshape(-1, predictors), columns=[f"x{j + 1}" for j in range(predictors)]
    )
    return Trials(frame, y.ravel(), np.repeat(names, patients))


def _directions(count: int, predictors: int, active: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` unit vectors with `active` entries of equal size and random sign."""
    columns = np.resize(rng.permutation(predictors), (count, active))
    directions = np.zeros((count, predictors))
    np.put_along_axis(directions, columns, rng.choice([-1.0, 1.0], columns.shape), axis=1)
    return directions / np.sqrt(active)
