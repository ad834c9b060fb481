"""How often do 95% intervals cover on real tables? `python -m benchmarks.real_coverage`.

The model is least squares. A withheld bound counts as a miss. "Width" is how many times as wide
the intervals are as they would need to be for 95%, were both ends scaled alike.
"""

import argparse
import warnings

import numpy as np
from sklearn.linear_model import LinearRegression

import foldwise as fw
from benchmarks.populations import GROUPED, LIGHT, SKEWED, UNBOUNDED

METRICS = ["mse", "r2", "mae"]
ROWS, GROUPS = (100, 500, 2000), (10, 30, 100)
KINDS = {"skewed": SKEWED, "light": LIGHT, "unbounded": UNBOUNDED, "grouped": GROUPED}
MOST_SCORED = 100_000  # rows of a population for its mae; its squared error is exact


def trials(population, size, replications, seed):
    """Return each run's truth, score, low end and high end, by metric: (runs, metrics, 4)."""
    table = np.column_stack([population.X, np.ones(len(population.y)), population.y])
    products, found = table.T @ table / len(table), []
    some, variance = table[:: len(table) // MOST_SCORED + 1], population.y.var()
    for index in range(replications):
        X, y, keywords = population.draw(size, np.random.default_rng([seed, index]))
        model = LinearRegression().fit(X, y)
        line = np.r_[model.coef_, model.intercept_, -1]
        mse = line @ products @ line
        truths = mse, 1 - mse / variance, np.abs(some @ line).mean()
        result = fw.assess(model, X, y, metric=METRICS, train=False, n_jobs=1, **keywords)
        ends = [
            (each.score, each.interval.low, each.interval.high) for each in result.each_metric()
        ]
        found.append(np.column_stack([truths, ends]))
    return np.array(found)


def summed_up(runs):
    """Return the coverage and the share withheld in per cent, and the width over that needed."""
    truth, score, low, high = np.moveaxis(runs, -1, 0)
    is_bounded = np.isfinite(high - low)
    covers = (low <= truth) & (truth <= high) & is_bounded
    truth, score, low, high = (
        np.log(np.abs(each - [0, 1, 0])) for each in (truth, score, low, high)
    )
    needed = np.fmax((truth - score) / (high - score), (truth - score) / (low - score))
    return 100 * covers.mean(0), 100 * (~is_bounded).mean(0), 1 / np.quantile(needed, 0.95, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"any of {', '.join(KINDS)}")
    parser.add_argument("--part", choices=["chosen", "confirming"])
    parser.add_argument("--replications", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| population | kind | part | mse | r2 | mae | mse's width | withheld |")
    print("|---" * 8 + "|")
    for kind in options.kinds or KINDS:
        for population in KINDS[kind]:
            part = "chosen" if population.chosen else "confirming"
            if options.part not in (None, part):
                continue
            with warnings.catch_warnings(action="ignore"):
                covered, withheld, widths = np.transpose(
                    [
                        summed_up(trials(population, size, options.replications, options.seed))
                        for size in (GROUPS if kind == "grouped" else ROWS)
                    ],
                    (1, 2, 0),
                )
            cells = [", ".join(f"{each:.0f}" for each in by_size) for by_size in covered]
            cells += [", ".join(f"{each:.2f}" for each in widths[0]), f"{withheld[0].mean():.1f}"]
            print("|", " | ".join([population.name, kind, part, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
