import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from refitting import assert_shortcut_changes_nothing, refits

import foldwise as fw
from foldwise.common import notes
from foldwise.models.stepwise import StepwiseCox, StepwiseLogistic
from foldwise.models.terms import TableTerms

DIRECTIONS = ["forward", "backward"]
KINDS = ["two classes", "three classes", "survival"]


def world(kind, seed=0, n=160):
    """Four correlated numbers, one of them skewed, and a category of four labels."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4)) + rng.normal(size=(n, 1))
    X = np.column_stack([X[:, :3], np.exp(X[:, 3] / 2), rng.integers(4, size=n)])
    signal = X[:, :4] @ rng.normal(0, 0.3, 4) + 0.5 * (X[:, 4] == 2)
    if kind == "survival":
        times = np.ceil(10 * rng.exponential(np.exp(-signal)))
        return StepwiseCox, X, fw.survival(times, rng.choice(3, n, p=[0.2, 0.6, 0.2]), 1, 2)
    noisy = signal + rng.logistic(size=n)
    cuts = np.quantile(noisy, [0.5] if kind == "two classes" else [0.3, 0.7])
    return StepwiseLogistic, X, np.digitize(noisy, cuts)


def plain_fit(kind, X, y, predictors):
    blocks = [X[:, [j]] if j < 4 else X[:, [4]] == [1, 2, 3] for j in predictors]
    if kind == "survival":
        model = sm.PHReg(y["followup"], np.hstack(blocks) * 1.0, y["event"], ties="efron")
        found = model.fit()
    else:
        found = sm.MNLogit(y, np.hstack([np.ones((len(y), 1)), *blocks])).fit(disp=0)
    return found.params.size - found.llf, found


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_order_and_the_fit_are_those_of_a_plain_loop(kind, direction):
    model, X, y = world(kind, seed=len(kind) + len(direction), n=90)
    order, left = [], [*range(5)]
    while len(left) > 1:
        if direction == "forward":
            tried = {j: [*order, j] for j in left}
        else:
            tried = {j: [k for k in left if k != j] for j in left}
        order.append(min(left, key=lambda j: plain_fit(kind, X, y, tried[j])[0]))
        left.remove(order[-1])
    order = (order + left)[:: 1 if direction == "forward" else -1]
    for size in range(1, 5):
        fitted = model(size, direction, (4,)).fit(X, y)
        assert set(fitted.selected_) == set(order[:size])
    plain = plain_fit(kind, X, y, order[:4])[1]
    if kind == "survival":
        assert np.ptp(fitted.predict(X) - plain.model.exog @ plain.params) < 1e-6
    else:
        np.testing.assert_allclose(fitted.predict_proba(X), plain.predict(), atol=1e-8)


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("kind", KINDS)
def test_one_search_equals_refitting(kind, direction):
    model, X, y = world(kind)
    X[::9, 1] = X[::11, 4] = np.nan
    terms = TableTerms((4,), splines=(0,), interactions=((1, 4),))
    keywords = {"horizon": 8} if kind == "survival" else {}
    weights = np.random.default_rng(1).integers(0, 4, len(y))
    found = assert_shortcut_changes_nothing(
        model(1, direction, (4,), terms),
        *(X, y, {"size": [0, 2, 5]}),
        **{"shortcut": "stepwise", "cv": 2, "sample_weight": weights, **keywords},
    )
    assert refits(found) == 0


def test_all_predictors_give_coxs_own_risks_with_weights_and_competing_events():
    _, X, y = world("survival")
    X, weights = X[:, :4], np.random.default_rng(0).uniform(0, 30, len(y))
    ours, plain = (each.fit(X, y, weights) for each in (StepwiseCox(4), fw.Cox()))
    np.testing.assert_allclose(ours.predict_risk(X, 8), plain.predict_risk(X, 8), atol=1e-8)


def test_weights_count_as_copies():
    _, X, y = world("two classes")
    copies = np.random.default_rng(0).integers(0, 5, len(y))
    weighted = StepwiseLogistic(3).fit(X, y, copies)
    copied = StepwiseLogistic(3).fit(X.repeat(copies, 0), y.repeat(copies))
    np.testing.assert_allclose(weighted.coef_, copied.coef_, atol=1e-8)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_an_interaction_needs_its_predictors_and_a_copy_adds_nothing(direction):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    y = 2 * X[:, 0] * X[:, 1] + rng.logistic(size=300) > 0
    X = np.column_stack([X, 3 * X[:, 2] + 1e6, np.full(300, 0.1)])
    model = StepwiseLogistic(4, direction, terms=TableTerms(interactions=((0, 1),)))
    assert sorted(model.fit(X, y).selected_) == [0, 1, 2, 5]
    assert all(5 not in model.set_params(size=size).fit(X, y).selected_ for size in (1, 2))


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_a_predictor_that_separates_is_chosen_and_held(direction):
    X = np.random.default_rng(0).normal(size=(60, 3))
    with notes.collecting() as log:
        model = StepwiseLogistic(1, direction).fit(X, X[:, 1] > 0)
    assert "runs off" in log.notes[0]
    assert model.selected_ == [1] and model.score(X, X[:, 1] > 0) == 1


@pytest.mark.parametrize(
    "more", [[], ["--followup", "days", "--horizon", 8]], ids=["class", "time"]
)
def test_the_command_saves_plain_stages(command, tmp_path, more):
    _, X, y = world("survival")
    table = pd.DataFrame(X, columns=[*"abcde"]).assign(days=y["followup"], ill=y["event"] * 1)
    table.assign(e=table.e.map(dict(enumerate("wxyz")))).to_csv(tmp_path / "t.csv", index=False)
    status, out, _ = command(
        *("fit", tmp_path / "t.csv", "--target", "ill", "--features", "a,b,c,d,e", *more),
        *("--model", "backward", "--spline", "a", "--cv", 3, "--json", "--output", tmp_path / "m"),
    )
    assert status == 0 and json.loads(out)["tuning"]["params"]["model__size"] in range(1, 6)
    stages = [type(each).__name__ for each in fw.load_model(tmp_path / "m").stages]
    assert stages == ["Terms", "Encode", "Affine", "Risk" if more else "Softmax"]
