"""How often do the default 95% intervals cover the true score? `python -m benchmarks.coverage`.

The exit status is 1 if a floor or a limit on the width is missed.
"""

import argparse
import warnings

import numpy as np
from joblib import Parallel, delayed
from scipy import stats
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import foldwise as fw
from benchmarks.coverage_worlds import WORLDS

HEADER = ["world", "metric", "rule", "coverage", "floor", "fold t", "normal", "width"]


def fitted(world, X, y, keywords, rows=slice(None)):
    weights = {name: value[rows] for name, value in keywords.items() if name == "sample_weight"}
    return clone(world.model).fit(X[rows], y[rows], **weights)


def assess_with_truth(world, rng):
    """Return one sample's assessment, and the true scores of what its intervals are for."""
    names = list(world.floors)
    X, y, keywords = world.source.draw(rng)
    if world.cv == "test set":
        models = [fitted(world, X, y, keywords)]
        X, y, keywords = world.source.draw(rng)
        result = fw.validate(models[0], X, y, metric=names, **keywords)
    else:
        settings = {"metric": names, "cv": world.cv, "train": False, "n_jobs": 1, "progress": False}
        result = fw.assess(world.model, X, y, **settings, **keywords)
        tested, trains = result.predictions, [slice(None)]
        if "time" in keywords:
            trains = [slice(first) for first in tested.groupby("split")["row"].min()]
        elif world.cv == "holdout":
            trains = [np.setdiff1d(np.arange(len(y)), tested["row"])]
        models = [fitted(world, X, y, keywords, rows) for rows in trains]
    truths = [world.source.true_scores(model, names, rng) for model in models]
    return result, {name: np.mean([each[name] for each in truths]) for name in names}


def row_losses(result):
    """Return the losses on which the normal interval rests, if the metric is their plain mean."""
    frame = result.predictions
    if "weight" in frame or "followup" in frame or frame["row"].duplicated().any():
        return None
    if result.metric == "log_loss":
        chances = frame.filter(like="probability_").to_numpy()
        return -np.log(chances[np.arange(len(frame)), frame["y"]].clip(2.2e-16))
    errors = (frame["y"] - frame["prediction"]).to_numpy()
    return {"mse": errors**2, "mae": abs(errors), "error": 1.0 * (errors != 0)}.get(result.metric)


def judged(result, truth):
    """Return whether three intervals cover, and the widths of the default and the normal one."""
    interval, folds, losses = result.interval, result.fold_scores, row_losses(result)
    by_folds = by_rows = normal = np.nan
    if folds is not None and len(folds := folds[np.isfinite(folds)]) > 1:
        reach = stats.t.ppf(0.975, len(folds) - 1) * folds.std(ddof=1) / np.sqrt(len(folds))
        by_folds = abs(folds.mean() - truth) <= reach
    if losses is not None:
        normal = 2 * 1.96 * losses.std(ddof=1) / np.sqrt(len(losses))
        by_rows = abs(losses.mean() - truth) <= normal / 2
    if interval is None or np.isinf(interval.high - interval.low):  # counts as a miss
        return [0, by_folds, by_rows, 0, normal]
    covers = interval.low <= truth <= interval.high
    return [covers, by_folds, by_rows, interval.high - interval.low, normal]


def measure(world, replications, seed):
    """Yield a row of the table for each metric, and whether it meets its targets."""
    records, rules = {name: [] for name in world.floors}, {}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for index in range(replications):
            result, truths = assess_with_truth(world, np.random.default_rng([seed, index]))
            for name, record in records.items():
                record.append(judged(result[name], truths[name]))
                if result[name].interval:
                    rules[name] = result[name].interval.method
    for name, floor in world.floors.items():
        *shares, width, normal = np.mean(records[name], axis=0)
        covers = floor is None or round(100 * shares[0], 6) >= floor
        is_narrow = not width / normal > (world.widest or np.inf)
        ours, *usual = ("" if np.isnan(share) else f"{100 * share:.1f}" for share in shares)
        ratio = "" if np.isnan(normal) else f"{width / normal:.2f}"
        cells = [ours + ("" if covers else " missed"), f"{floor or ''}", *usual]
        cells.append(ratio + ("" if is_narrow else " too wide"))
        yield [world.name, name, rules[name], *cells], covers and is_narrow


def _listed(world, replications, seed):
    return list(measure(world, replications, seed))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the worlds' names")
    parser.add_argument("--replications", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="worlds at a time; -1 for all cores")
    options = parser.parse_args()
    worlds = [each for each in WORLDS if any(part in each.name for part in options.only)]
    print("|", " | ".join(HEADER), "|\n" + "|---" * len(HEADER) + "|")
    passed = True
    for rows in Parallel(options.jobs, return_as="generator")(
        delayed(_listed)(world, options.replications, options.seed) for world in worlds
    ):
        for cells, is_met in rows:
            print("|", " | ".join(cells), "|", flush=True)
            passed &= is_met
    return int(not passed)


if __name__ == "__main__":
    raise SystemExit(main())
