"""The independent answer to an audit: its five scenarios as a plain loop.

`fit(rows)` returns `predict(rows)`, and `score(pieces)` takes the (rows, predictions) of one site.
"""

import numpy as np
from sklearn.metrics import roc_auc_score


def plain_audit(fit, score, sites, folds):
    """Return each scenario's scores by site, and the transfer matrix."""
    everyone, names = np.arange(len(sites)), np.unique(sites)
    at = [everyone[sites == name] for name in names]

    def tested(predict, rows):
        return rows, predict(rows)

    def by_fold(rows):
        return [(k, rows[folds[rows] == k]) for k in np.unique(folds[rows])]

    alone = [fit(rows) for rows in at]
    matrix = np.array([[score([tested(model, rows)]) for rows in at] for model in alone])
    pooled = {k: fit(everyone[folds != k]) for k in np.unique(folds)}
    scores = {
        "in_sample": matrix.diagonal().copy(),
        "within_site": [
            score([tested(fit(rows[folds[rows] != k]), test) for k, test in by_fold(rows)])
            for rows in at
        ],
        "pooled": [score([tested(pooled[k], test) for k, test in by_fold(rows)]) for rows in at],
        "site_to_site": (matrix.sum(axis=0) - matrix.diagonal()) / (len(at) - 1),
        "leave_site_out": [score([tested(fit(np.delete(everyone, rows)), rows)]) for rows in at],
    }
    np.fill_diagonal(matrix, scores["within_site"])
    return {name: np.array(each) for name, each in scores.items()}, matrix


def on_all_rows(function, y, weights=None):
    """Score a site's pieces together, by one of scikit-learn's metrics."""

    def score(pieces):
        rows, predictions = map(np.concatenate, zip(*pieces, strict=True))
        keywords = {} if weights is None else {"sample_weight": weights[rows]}
        return function(y[rows], predictions, **keywords)

    return score


def auc_within_pieces(y):
    """Compare rows only where one model predicted both, and weigh the pieces by their pairs."""

    def score(pieces):
        mixed = [(y[rows], guess) for rows, guess in pieces if np.ptp(y[rows])]
        pairs = [truth.sum() * (1 - truth).sum() for truth, _ in mixed]
        return np.average([roc_auc_score(*each) for each in mixed], weights=pairs)

    return score
