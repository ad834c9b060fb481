"""Copies what a fitted estimator has learnt into stages, where that predicts the same."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from foldwise.engine.family import kind_of
from foldwise.engine.steps import Step, candidates_of
from foldwise.families.tweedie.power import power_of
from foldwise.linalg.risks import Baseline, hazard_steps
from foldwise.outcomes.survival.risks import gives_risk, risk_of
from foldwise.stages import kinds
from foldwise.stages.histogram import histogram_stages
from foldwise.stages.kinds import Stage

AGREEMENT = 1e-9


class _NotPlain(Exception):
    """A setting that no stage expresses."""


def outputs_of(model: Any, X: Any, horizon: float | None = None) -> np.ndarray:
    """Return an estimator's class probabilities or risks, or its predictions as one column."""
    if horizon is not None and gives_risk(model):
        risk = risk_of(model, X, horizon)
        return np.column_stack([1 - risk, risk])
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X), np.float64)
    if hasattr(model, "classes_"):
        return 1.0 * (np.asarray(model.predict(X))[:, None] == model.classes_)
    return np.asarray(model.predict(X), np.float64).reshape(-1, 1)


def through(chain: Sequence[Stage], X: np.ndarray) -> np.ndarray:
    """Apply stages in turn."""
    for stage in chain:
        X = stage.apply(X)
    return X


def agree(found: np.ndarray, expected: np.ndarray) -> bool:
    """Say whether two sets of outputs differ by no more than rounding."""
    tolerance = AGREEMENT * np.abs(expected).max()
    return found.shape == expected.shape and bool((np.abs(found - expected) <= tolerance).all())


def frozen(model: Any, X: np.ndarray, horizon: float | None = None) -> list[Stage] | None:
    """Return a fitted model's stages, checked on rows X as they take them; None if it has none."""
    try:
        (candidate,) = candidates_of(model, [{}])
        chain = [stage for step in candidate.steps for stage in _form_of(step)(step.estimator)]
        if horizon is not None and gives_risk(model):
            chain.append(_risk(candidate.steps[-1].estimator, horizon))
    except (KeyError, AttributeError, _NotPlain):
        return None
    # Which of equally near neighbours count is arbitrary, and scikit-learn's choice undocumented.
    is_same = isinstance(chain[-1], kinds.Neighbours) or agree(
        through(chain, X), outputs_of(model, X, horizon)
    )
    return chain if is_same else None


def _form_of(step: Step) -> Callable[[Any], list[Stage]]:
    _require(step.kind in step.family.estimators.split())  # a subclass may predict otherwise
    return FORMS[step.family.saved_as]


def _require(condition: Any) -> None:
    if not condition:
        raise _NotPlain


def _encoder(model: Any) -> list[Stage]:
    columns = [j for j in range(len(model.fill_)) if j not in model.categorical]
    levels = [np.nan] * len(columns)
    for column, seen in zip(sorted(model.categorical), model.levels_, strict=True):
        columns, levels = columns + [column] * len(seen), levels + seen.tolist()
    return [kinds.Encode(np.array(columns), np.array(levels))]


def _imputer(model: Any) -> list[Stage]:
    fill = model.encoder_.filled(np.full((1, len(model.encoder_.fill_)), np.nan))[0]
    line = model.weights_, model.offset_, model.low_, model.high_
    encoded: Any = _encoder(model.encoder_)[0]
    return [kinds.Impute(model.numeric_, fill, encoded.columns, encoded.levels, *line)]


def _sparse_encoder(model: Any) -> list[Stage]:
    medians = np.delete(model.fill_, list(model.categorical))
    centre = np.r_[medians, np.zeros(sum(map(len, model.levels_)))]
    return [*_encoder(model), kinds.Scale(centre, np.ones(1))]


def _scaler(model: Any) -> list[Stage]:
    centre, scale = model.mean_ if model.with_mean else 0.0, model.scale_ if model.with_std else 1.0
    return [kinds.Scale(np.asarray(centre), np.asarray(scale))]


def _powers(model: Any) -> list[Stage]:
    return [kinds.Powers(**vars(model.basis_))]


def _leading_powers(model: Any) -> list[Stage]:
    (_, powers, columns), *others = model.transformers
    _require(isinstance(columns, slice) and not (others or columns.start or columns.step))
    _require(model.remainder == "passthrough" and kind_of(type(powers)) == "OrthogonalPolynomial")
    return _powers(model.transformers_[0][1])


def _components(model: Any) -> list[Stage]:
    _require(not model.whiten)
    return [kinds.Scale(model.mean_, np.ones(1)), kinds.Affine(model.components_, np.zeros(1))]


def _linear(model: Any) -> list[Stage]:
    affine = kinds.Affine(np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_))
    return [affine, kinds.Softmax()] if hasattr(model, "classes_") else [affine]


def _log_linear(model: Any) -> list[Stage]:
    has_log = power_of(Step("", model, {})) is not None
    return [*_linear(model), kinds.Exp()] if has_log else _linear(model)


def _centred_linear(model: Any) -> list[Stage]:
    return [kinds.Scale(model._x_mean, np.ones(1)), *_linear(model)]


def _log_hazards(model: Any) -> list[Stage]:
    slopes = [each for each in (model.coef_, model.competing_coef_) if each is not None]
    return [kinds.Affine(np.array(slopes), -np.array([level for *_, level in model.baselines_]))]


def _selected(model: Any) -> list[Stage]:
    """The model encodes for itself, and is then a plain logistic or Cox model."""
    leading = [stage for each in model.encoding_ for stage in _form_of(Step("", each, {}))(each)]
    return leading + (_log_hazards if gives_risk(model) else _linear)(model)


def _risk(model: Any, horizon: float) -> Stage:
    """Keep the baseline hazards without their times, which are those of the training rows."""
    return kinds.Risk(hazard_steps(horizon, [Baseline(*each) for each in model.baselines_]))


def _quadratic(model: Any) -> list[Stage]:
    pairs = zip(model.rotations_, model.scalings_, strict=True)
    whiteners = np.zeros((len(model.means_), model.n_features_in_, model.n_features_in_))
    for whitener, (rotation, variances) in zip(whiteners, pairs, strict=True):
        whitener[:, : len(variances)] = rotation / np.sqrt(variances)
    offset = np.log(model.priors_) - [np.log(each).sum() / 2 for each in model.scalings_]
    return [kinds.Quadratic(model.means_, whiteners, offset), kinds.Softmax()]


def _neighbours(model: Any) -> list[Stage]:
    _require(model.weights == "uniform" and model.effective_metric_ == "euclidean")
    _require(not model.metric_params and isinstance(model._fit_X, np.ndarray))
    is_classifier = hasattr(model, "classes_")
    values = np.eye(len(model.classes_))[model._y] if is_classifier else model._y[:, None]
    return [kinds.Neighbours(model._fit_X, values, np.array(model.n_neighbors))]


def _trees(trees: Sequence[Any], values: Sequence[np.ndarray]) -> kinds.Trees:
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])

    def children(side: str) -> np.ndarray:
        each = ((getattr(tree, side), root) for tree, root in zip(trees, roots, strict=True))
        return np.concatenate([np.where(nodes < 0, -1, nodes + root) for nodes, root in each])

    return kinds.Trees(
        roots,
        children("children_left"),
        children("children_right"),
        np.concatenate([tree.feature for tree in trees]),
        np.concatenate([tree.threshold for tree in trees]),
        np.vstack(values),
        np.zeros(values[0].shape[1]),
    )


def _forest(model: Any) -> list[Stage]:
    trees = [each.tree_ for each in getattr(model, "estimators_", [model])]
    return [_trees(trees, [tree.value[:, 0] / len(trees) for tree in trees])]


def _boosting(model: Any) -> list[Stage]:
    _require(model.init is None)
    outputs = np.eye(model.estimators_.shape[1]) * model.learning_rate
    trees = [each.tree_ for each in model.estimators_.ravel()]
    total = _trees(trees, [t.value[:, 0] * outputs[i % len(outputs)] for i, t in enumerate(trees)])
    origin, is_classifier = np.zeros((1, model.n_features_in_)), hasattr(model, "classes_")
    scores = model.decision_function(origin) if is_classifier else model.predict(origin)
    total.offset[:] = np.ravel(scores) - total.apply(origin)[0]
    return [total, kinds.Softmax()] if is_classifier else [total]


FORMS: dict[str | None, Callable[[Any], list[Stage]]] = {
    "nothing": lambda _: [],
    "encoder": _encoder,
    "sparse encoder": _sparse_encoder,
    "imputer": _imputer,
    "terms": lambda model: [kinds.Terms(**model.learnt)],
    "scaler": _scaler,
    "powers": _powers,
    "leading powers": _leading_powers,
    "components": _components,
    "spline": lambda model: [kinds.Spline(**vars(model.spline_))],
    "quadratic": _quadratic,
    "linear": _linear,
    "log linear": _log_linear,
    "centred linear": _centred_linear,
    "log hazards": _log_hazards,
    "selected": _selected,
    "neighbours": _neighbours,
    "forest": _forest,
    "boosting": _boosting,
    "histogram boosting": histogram_stages,
}
