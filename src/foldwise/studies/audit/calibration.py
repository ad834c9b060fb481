"""Whether the predictions at each site left out mean what they say, and the verdict on that."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, chndtr, ndtri

from foldwise.common.notes import note
from foldwise.common.spelling import keyword
from foldwise.inference.reliability import FEWEST_IN_BAND, MOST_BANDS, ROWS_A_BAND
from foldwise.metrics import BUILT_IN, HeldOut, Metric, Truth
from foldwise.metrics.arithmetic import ratio
from foldwise.studies.audit.by_site import BySite
from foldwise.studies.audit.predicting import Predicted
from foldwise.studies.audit.records import Bands
from foldwise.studies.audit.sites import Sites

INTERCEPT_TOLERANCE = 0.4  # odds that are off by a factor of 1.5
SLOPE_TOLERANCE = 0.3
LEAST_EVENTS = 5  # and as many other rows; with fewer, a site's standard errors mean little
FROM_WORST = ("shifts", "inconclusive", "holds")


class SiteCalibration(NamedTuple):
    """The figures by site. For classes they are those of `event`, a position in the classes."""

    intercepts: BySite
    slopes: BySite
    discrimination: BySite
    observed_expected: BySite
    curves: list[Bands]
    verdict: str | None = None
    event: int | None = None
    ranking: str = "auc"  # the metric of discrimination, for a model that ranks


def calibration_of(sites: Sites, left_out: Predicted, level: float) -> SiteCalibration:
    """Measure the predictions of leaving out each site."""
    measure = sites.data.outcome.pick(
        "An audit", numbers=_of_numbers, classes=_of_classes, survival=_of_risks
    )
    return measure(sites, left_out.in_row_order(), level)


def _of_risks(sites: Sites, left_out: Predicted, level: float) -> SiteCalibration:
    if sites.data.outcome.horizon is not None:
        return _of_classes(replace(sites, data=sites.data.scored), left_out, level)
    note(f"Without {keyword('horizon')} there are no risks, so calibration can't be judged.")
    return _without_probabilities(sites, left_out, "concordance")._replace(event=None)


def _of_classes(sites: Sites, left_out: Predicted, level: float) -> SiteCalibration:
    if "probability" not in (left_out.predictions or ()):
        note("The model gives no probabilities, so their calibration can't be judged.")
        return _without_probabilities(sites, left_out)
    events = sites.data.outcome.positives
    # Among several classes and no event, each is set against the rest, and the worst is shown.
    each = [_of_class(sites, left_out, event, 1 - (1 - level) / len(events)) for event in events]
    return min(each, key=lambda found: FROM_WORST.index(found.verdict))


def _without_probabilities(sites: Sites, left_out: Predicted, by: str = "auc") -> SiteCalibration:
    """Return what can be said of a classifier that gives no probabilities."""
    ranks = BUILT_IN[by].needs in (left_out.predictions or ())
    nothing = BySite.empty(sites)
    auc = BySite.of(sites, BUILT_IN[by], left_out) if ranks else nothing
    curves, event = [Bands((), ())] * len(sites), sites.data.outcome.event
    return SiteCalibration(nothing, nothing, auc, nothing, curves, "inconclusive", event, by)


def _of_class(sites: Sites, left_out: Predicted, event: int, level: float) -> SiteCalibration:
    auc = BySite.of(sites, BUILT_IN["auc"], left_out)
    outcome = sites.data.outcome.with_event(sites.data.outcome.classes.tolist()[event], None)
    sites = replace(sites, data=replace(sites.data, outcome=outcome))
    metrics = [BUILT_IN[name] for name in ("calibration_intercept", "calibration_slope")]
    intercepts, slopes, ratios = (
        BySite.of(sites, metric, left_out).only(sites.trainable)
        for metric in (*metrics, BUILT_IN["observed_expected"])
    )
    events = np.bincount(sites.codes, sites.data.y == event)
    known = np.bincount(sites.codes, Truth.of(sites.data, slice(None)).weights > 0)
    judged = np.flatnonzero(np.minimum(events, known - events) >= LEAST_EVENTS)
    if len(sites.trainable) < 2:  # as for the main verdict
        judged = judged[:0]
    verdicts = [
        _verdict(intercepts.only(judged), 0, INTERCEPT_TOLERANCE, level),
        _verdict(slopes.only(judged), 1, SLOPE_TOLERANCE, level),
    ]
    verdict = min(verdicts, key=FROM_WORST.index)
    # Misses among probabilities of 0 or 1 can show a fault, but their absence shows nothing.
    lacking = _unbounded(sites, left_out, metrics)
    if verdict == "holds" and lacking[:, judged].any():
        verdict = "inconclusive"
    intercepts, slopes = intercepts.unbounded_at(lacking[0]), slopes.unbounded_at(lacking[1])
    curves = _curves(sites, left_out, event)
    return SiteCalibration(intercepts, slopes, auc, ratios, curves, verdict, event)


def _unbounded(sites: Sites, left_out: Predicted, metrics: Sequence[Metric]) -> np.ndarray:
    """Mark, for each metric, the sites whose rows can't bound it."""
    marked = np.zeros((len(metrics), len(sites)), bool)
    for site in sites.trainable:
        if (here := left_out.at(sites.rows[site])).predictions is not None:
            held_out = HeldOut.of(sites.data, here.rows, here.predictions)
            marked[:, site] = [each.why_unbounded(held_out) is not None for each in metrics]
    return marked


def _verdict(figures: BySite, ideal: float, tolerance: float, level: float) -> str:
    """Judge one figure over all sites: each site alone, and their root mean square error."""
    used = np.flatnonzero(figures.is_defined)
    chance = (1 - level) / 4  # two figures, each looked at in two ways
    strict = 1 - chance / max(len(used), 1)
    sizes = figures.sites.sizes
    # The other sites' noise is in the model. Long tails widen a standard error as they do a t.
    errors = np.array([figures.at(site).reach(strict) for site in used.tolist()]) / ndtri(
        (1 + strict) / 2
    )
    errors *= np.sqrt(sizes.sum() / (sizes.sum() - sizes[used]))
    used, errors = used[errors > 0], errors[errors > 0]
    if not len(used):
        return "inconclusive"
    offsets, precision = np.abs(figures.scores[used] - ideal), np.sum(errors**-2)
    statistic = np.sum((offsets / errors) ** 2)
    at_one_site = ((offsets > tolerance) & (offsets > ndtri((1 + strict) / 2) * errors)).any()
    is_large = statistic - len(used) > tolerance**2 * precision
    if at_one_site or (is_large and chdtrc(len(used), statistic) < chance):
        return "shifts"
    is_small = chndtr(statistic, len(used), tolerance**2 * precision) < 1 - level
    return "holds" if is_small else "inconclusive"


def _of_numbers(sites: Sites, left_out: Predicted, level: float) -> SiteCalibration:
    """Find the mean residual, the slope of the outcome on the prediction, and the correlation."""
    found = [BySite.empty(sites) for _ in range(3)]
    for site in sites.trainable:
        rows = sites.rows[site]
        if (predicted := left_out.at(rows).predictions) is None:
            continue
        x, (y, weights, _, _) = predicted["value"][0], Truth.of(sites.data, rows)
        if sites.data.exposure is not None:  # counts would agree through their exposures alone
            exposure = sites.data.exposure[rows]
            x, y, weights = x / exposure, y / exposure, weights * exposure
        shares = weights / weights.sum()
        dx, dy = (v - shares @ v if np.ptp(v) else np.zeros(len(v)) for v in (x, y))
        xx, xy, yy = shares @ dx**2, shares @ (dx * dy), shares @ dy**2
        slope, correlation = ratio(xy, xx), ratio(xy, np.sqrt(xx) * np.sqrt(yy))
        zx, zy = ratio(dx, np.sqrt(xx)), ratio(dy, np.sqrt(yy))
        terms = [
            (shares @ (y - x), dy - dx),
            (slope, ratio(dx * (dy - slope * dx), xx)),
            (correlation, zx * zy - correlation * (zx**2 + zy**2) / 2),
        ]
        units, positions = np.unique_inverse(sites.units[rows])
        for each, (value, gradients) in zip(found, terms, strict=True):
            each.scores[site] = value
            scale = np.sqrt(len(units) / (len(units) - 2))
            each.influence[units] = np.bincount(positions, shares * gradients) * scale
    ratios, curves = _observed_over_expected(sites, left_out), _curves(sites, left_out, None)
    return SiteCalibration(found[0], found[1], found[2], ratios, curves)


def _observed_over_expected(sites: Sites, left_out: Predicted) -> BySite:
    """A ratio of totals suits amounts: no outcome is negative, and no site's total prediction."""
    if (sites.data.y >= 0).all():
        metric = BUILT_IN["observed_expected"].for_models([], sites.data.outcome)
        ratios = BySite.of(sites, metric, left_out).only(sites.trainable)
        if ratios.is_defined[np.intersect1d(sites.trainable, sites.codes[left_out.rows])].all():
            return ratios
    return BySite.empty(sites)


def _curves(sites: Sites, left_out: Predicted, event: int | None) -> list[Bands]:
    """Average in bands of equal size, none so small that it would show a single row."""
    curves = []
    for rows in sites.rows:
        predicted, (y, weights, _, _) = left_out.at(rows).predictions, Truth.of(sites.data, rows)
        kept, size = weights > 0, int(np.count_nonzero(weights))
        if predicted is None or size < FEWEST_IN_BAND:
            curves.append(Bands((), ()))
            continue
        x, y = (
            (predicted["value"][0], y)
            if event is None
            else (predicted["probability"][0, :, event], y == event)
        )
        x, y, weights = x[kept], y[kept], weights[kept]
        count = min(max(size // ROWS_A_BAND, 2), size // FEWEST_IN_BAND, MOST_BANDS)
        bands = np.unique_inverse(np.searchsorted(np.sort(x), x) * count // size)[1]
        means = (np.bincount(bands, weights * v) / np.bincount(bands, weights) for v in (x, y))
        curves.append(Bands(*(tuple(each.tolist()) for each in means)))
    return curves
