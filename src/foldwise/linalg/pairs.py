"""Harrell's pairs, counted in n log n with a Fenwick tree."""

import numpy as np

from foldwise.linalg.compiled import kernel


@kernel
def _below(tree: np.ndarray, rank: int) -> float:
    total = 0.0
    while rank > 0:
        total, rank = total + tree[rank], rank & (rank - 1)
    return total


@kernel(allocates=True)
def weight_before(
    scores: np.ndarray, order: np.ndarray, stages: np.ndarray, asks: np.ndarray, gives: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row that `asks`, sum what rows of earlier stages with a lower score `gives`.

    `stages` never falls, and `order` (c, m) sorts each candidate's scores. A tie counts half.
    Returns those sums (c, m), and the same whatever the score (m,).
    """
    count, m = scores.shape
    found, ranks, tree = np.zeros((count, m)), np.empty(m, np.int64), np.empty(m + 1)
    tied, earlier = np.empty(m + 1), np.zeros(m)
    for c in range(count):
        rank = 0
        for place in range(m):
            rank += place == 0 or scores[c, order[c, place]] != scores[c, order[c, place - 1]]
            ranks[order[c, place]] = rank
        tree[:], tied[:], entered, total = 0.0, 0.0, 0, 0.0
        for i in range(m):
            if asks[i] > 0:
                while stages[entered] < stages[i]:
                    node, weight = ranks[entered], gives[entered]
                    tied[node], entered, total = tied[node] + weight, entered + 1, total + weight
                    while weight > 0 and node <= rank:
                        tree[node], node = tree[node] + weight, node + (node & -node)
                found[c, i] = _below(tree, ranks[i] - 1) + tied[ranks[i]] / 2
                earlier[i] = total
    return found, earlier
