"""How often an audit's verdicts are right and its intervals cover, in worlds whose truth is known.

Prints Markdown tables, and fails if a rate misses its floor.
"""

import argparse
import sys
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata
from sklearn.linear_model import LinearRegression, LogisticRegression

import foldwise as fw
from benchmarks.populations import LIGHT, SKEWED

FRESH_ROWS = 2000  # on which a true score is measured
NEW_SITES = 10  # tried in each world
VERDICTS = ("transfers", "degrades", "fails", "no_signal", "inconclusive")
TASKS = {"auc": True, "mse": False}


class World(NamedTuple):
    """Sites whose effects are a common vector plus one of their own, each in a random direction."""

    classes: bool
    shared: float  # the lengths of those vectors
    specific: float
    shift: float = 0.0  # the standard deviation of the sites' intercepts
    case_mix: float = 0.0  # and of their predictors' means
    columns: int = 10

    def model(self):
        return LogisticRegression() if self.classes else LinearRegression()

    def sites(self, count, rng):
        """Return each site's effects, intercept and predictor means."""
        directions = rng.standard_normal((count + 1, self.columns))
        common, *own = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        return [
            (
                self.shared * common + self.specific * each,
                self.shift * rng.standard_normal(),
                self.case_mix * rng.standard_normal(self.columns),
            )
            for each in own
        ]

    def rows(self, site, n, rng):
        effects, intercept, means = site
        X = means + rng.standard_normal((n, self.columns))
        linear = intercept + X @ effects
        return X, 1 * (rng.random(n) < expit(linear)) if self.classes else rng.normal(linear)

    def audited(self, sites, sizes, rng, metric=None):
        """Return the audit and its rows."""
        parts = [self.rows(site, n, rng) for site, n in zip(sites, sizes, strict=True)]
        X, y = map(np.concatenate, zip(*parts, strict=True))
        labels = np.repeat(np.arange(len(sites)), sizes)
        metric = metric or ("auc" if self.classes else "mse")
        audit = fw.audit(self.model(), X, y, labels, metric=metric, n_jobs=1, progress=False)
        return audit, X, y, labels

    def true_score(self, fitted, site, rng):
        X, y = self.rows(site, FRESH_ROWS, rng)
        linear = X @ fitted.coef_.ravel() + fitted.intercept_
        if not self.classes:
            return np.mean((y - linear) ** 2)
        return (rankdata(linear)[y == 1].mean() - (y.sum() + 1) / 2) / (len(y) - y.sum())


def unequal(count, rng):
    return np.exp(rng.uniform(np.log(40), np.log(400), count)).astype(int)


def percent(share):
    return f"{100 * share:.1f}"


def shared_model(repeats):
    """Yield rows for sites that differ only in size and case mix, so that any alarm is false."""
    yield (
        ["metric", "sites", "`degrades` or `fails`", "`transfers`", "`shifts`", "a useless site"],
        True,
    )
    for metric, classes in TASKS.items():
        for count in (4, 8, 20):
            rng, found = np.random.default_rng([1, count, classes]), Counter()
            for _ in range(repeats):
                world = World(classes, rng.uniform(0.5, 2), 0, case_mix=0.3)
                audit = world.audited(world.sites(count, rng), unequal(count, rng), rng)[0]
                found.update([audit.verdict, f"calibration {audit.calibration}"])
                found["useless"] += bool(audit.useless_sites)
            alarms = (found["degrades"] + found["fails"]) / repeats
            shifts = percent(found["calibration shifts"] / repeats) if classes else ""
            cells = [percent(alarms), percent(found["transfers"] / repeats), shifts]
            cells.append(percent(found["useless"] / repeats))
            yield [metric, str(count), *cells], alarms <= 0.05


def strong_effects(repeats):
    """Yield rows for six sites of 150 rows."""
    yield ["metric", "effects", *(f"`{each}`" for each in VERDICTS)], True
    kinds = {
        "shared": (2, 0, 10, "transfers"),
        "site-specific": (0, 2, 10, "fails"),
        "none": (0, 0, 10, "no_signal"),
        "half of each": (2**0.5, 2**0.5, 10, None),
        "site-specific, 5 predictors": (0, 2, 5, None),  # few directions often align by chance
    }
    for metric, classes in TASKS.items():
        for index, (name, (shared, specific, columns, right)) in enumerate(kinds.items()):
            rng, world = (
                np.random.default_rng([4, index, classes]),
                World(classes, shared, specific, columns=columns),
            )
            audits = (world.audited(world.sites(6, rng), [150] * 6, rng)[0] for _ in range(repeats))
            found = Counter(each.verdict for each in audits)
            cells = [percent(found[each] / repeats) for each in VERDICTS]
            yield [metric, name, *cells], right is None or found[right] >= 0.9 * repeats


def mixed_effects(repeats):
    """Yield rows for six sites of 150 rows, where a good model's error doubles elsewhere."""
    yield ["metric", "median ratio", *(f"`{each}`" for each in VERDICTS)], True
    metrics = {False: ["mse", "rmse", "mae", "r2"], True: ["auc", "log_loss", "brier", "error"]}
    for classes, names in metrics.items():
        rng, world, audits = (
            np.random.default_rng([5, classes]),
            World(classes, 0, 0, columns=8),
            [],
        )
        for _ in range(repeats):
            effects = rng.standard_normal(8) + 0.5 * rng.standard_normal((6, 8))
            audits.append(world.audited([(e, 0, 0) for e in effects], [150] * 6, rng, names)[0])
        for name in names:
            found = Counter(each[name].verdict for each in audits)
            ratios = np.array([each[name].error_ratio.score for each in audits])
            excused = [e[name].verdict == "transfers" for e in audits] & (ratios >= 2)
            is_met = not excused.any() and (classes or found["degrades"] >= 0.95 * repeats)
            cells = [percent(found[each] / repeats) for each in VERDICTS]
            yield [name, f"{np.median(ratios):.2f}", *cells], is_met


def real_tables(repeats):
    """Yield rows for real tables dealt at random into six sites, so that any alarm is false."""
    yield ["rows at a site", *(f"`{each}`" for each in VERDICTS), "a useless site"], True
    populations = SKEWED + LIGHT
    for size in (150, 600):
        rng, found = np.random.default_rng([6, size]), Counter()
        for turn in range(repeats):
            X, y, _ = populations[turn % len(populations)].draw(6 * size, rng)
            audit = fw.audit(LinearRegression(), X, y, np.arange(len(y)) % 6, n_jobs=1)
            found.update([audit.verdict, *["useless"] * bool(audit.useless_sites)])
        cells = [percent(found[each] / repeats) for each in (*VERDICTS, "useless")]
        yield [str(size), *cells], found["degrades"] + found["fails"] <= 0.05 * repeats


def coverage(repeats):
    """Yield rows for sites that differ in effects, outcome, case mix and size."""
    yield (
        ["metric", "sites", "`new_site`", "floor", "`leave_site_out`", "transfer gap", "ratio"],
        True,
    )
    for metric, classes in TASKS.items():
        for count in (4, 8, 20):
            rng, floor = np.random.default_rng([3, count, classes]), 0.91 if count < 8 else 0.925
            world = World(classes, 1.5, 0.7, shift=0.4, case_mix=0.3)
            new, *others = np.mean([covered(world, count, rng) for _ in range(repeats)], axis=0)
            yield [metric, str(count), *map(percent, (new, floor, *others))], new >= floor


def covered(world, count, rng):
    """Check one audit's intervals against scikit-learn's fits, scored on fresh rows."""
    sites = world.sites(count + NEW_SITES, rng)
    audit, X, y, labels = world.audited(sites[:count], unequal(count, rng), rng)

    def scores(trained_on):
        fits = (world.model().fit(X[trained_on(s)], y[trained_on(s)]) for s in range(count))
        return np.array([world.true_score(fit, sites[s], rng) for s, fit in enumerate(fits)])

    def holds(interval, value):
        return interval.low <= value <= interval.high

    elsewhere = scores(lambda site: labels != site)
    within = scores(lambda site: (labels == site) & (np.arange(len(y)) % 10 > 0))
    weights = np.array([each.weight for each in audit.sites])
    small, large = (weights @ (1 - each if world.classes else each) for each in (within, elsewhere))
    final = world.model().fit(X, y)
    return (
        np.mean([holds(audit.new_site, world.true_score(final, s, rng)) for s in sites[count:]]),
        holds(audit.scenarios["leave_site_out"].interval, elsewhere.mean()),
        holds(audit.gaps["transfer"].interval, large - small),
        holds(audit.error_ratio.interval, large / small),
    )


def main():
    kinds = shared_model, strong_effects, mixed_effects, real_tables, coverage
    tables = {each.__name__: each for each in kinds}
    parser = argparse.ArgumentParser("python -m benchmarks.audit_worlds", description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; all by default")
    parser.add_argument("--repeats", type=int, default=300, help="worlds for each row")
    arguments, all_met = parser.parse_args(), True
    for name in arguments.tables or tables:
        for index, (cells, is_met) in enumerate(tables[name](arguments.repeats)):
            print(f"| {' | '.join(cells)} |{'' if is_met else ' MISSED'}", flush=True)
            print(f"|{'---|' * len(cells)}\n" if index == 0 else "", end="")
            all_met &= is_met
        print()
    sys.exit(0 if all_met else 1)


if __name__ == "__main__":
    main()
