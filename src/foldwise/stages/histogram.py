"""Copies the trees of scikit-learn's histogram boosting, which has no public way to show them."""

from typing import Any

import numpy as np

from foldwise.stages.kinds import BinnedTrees, Softmax, Stage


def histogram_stages(model: Any) -> list[Stage]:
    """Return the stages. The caller checks that they predict as the model does."""
    trees = [tree for step in model._predictors for tree in step]
    sizes, outputs = [len(tree.nodes) for tree in trees], model.n_trees_per_iteration_
    nodes, roots = np.concatenate([tree.nodes for tree in trees]), np.cumsum([0, *sizes[:-1]])
    is_leaf, own_root = nodes["is_leaf"] > 0, np.repeat(roots, sizes)
    values = np.zeros((len(nodes), outputs))
    values[np.arange(len(nodes)), np.repeat(np.arange(len(trees)) % outputs, sizes)] = nodes[
        "value"
    ]
    columns, levels = np.arange(model.n_features_in_), []
    if model.is_categorical_ is not None:  # the model moves those columns to the front
        columns = np.argsort(~model.is_categorical_, kind="stable")
        found = model._preprocessor.named_transformers_["encoder"].categories_
        levels = [each[~np.isnan(each)] for each in found]
    known = np.concatenate([[-1], *levels])
    if (known % 1).any() or known.min() < -1:
        raise KeyError("its levels are not numbered")
    splits = np.flatnonzero((nodes["is_categorical"] > 0) & ~is_leaf)
    level_set, gap_goes_left = np.full(len(nodes), -1), nodes["missing_go_to_left"] > 0
    level_set[splits] = np.arange(len(splits))
    levels_left = np.repeat(gap_goes_left[splits, None], int(known.max()) + 2, axis=1)
    for row, node in zip(levels_left, splits, strict=True):
        tree, seen = (
            trees[np.searchsorted(roots, node, "right") - 1],
            levels[nodes["feature_idx"][node]],
        )
        words, codes = tree.raw_left_cat_bitsets[nodes["bitset_idx"][node]], np.arange(len(seen))
        row[seen.astype(int) + 1] = words[codes // 32] >> codes % 32 & 1
    total = BinnedTrees(
        roots,
        np.where(is_leaf, -1, nodes["left"] + own_root),
        np.where(is_leaf, -1, nodes["right"] + own_root),
        columns[nodes["feature_idx"]],
        nodes["num_threshold"].copy(),
        values * is_leaf[:, None],
        model._baseline_prediction.ravel(),
        gap_goes_left,
        level_set,
        levels_left,
    )
    return [total, Softmax()] if hasattr(model, "classes_") else [total]
