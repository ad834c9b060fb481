"""Dropping the rows whose follow-up was cut short overstates the risk, and hides that it does."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LogisticRegression

import foldwise as fw
from foldwise.views.plots import style

PATIENTS, HORIZON = 3000, 5


@style.styled()
def main():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(PATIENTS, 3))
    rate = 0.1 * np.exp(X @ [0.7, 0.5, 0])
    fails, leaves = rng.exponential(1 / rate), rng.uniform(0, 8, PATIENTS)
    years, failed = np.minimum(fails, leaves), fails <= leaves
    y = fw.survival(years, failed)

    figure, axes = plt.subplots(1, 3, figsize=(12, 4.6), layout="constrained")
    times = np.arange(1, 13) / 2
    risks = {
        "Weighted for censoring": [
            fw.classifier_curves(fw.assess(fw.Cox(), X, y, horizon=t)).prevalence for t in times
        ],
        "Censored rows dropped": [np.mean(years[failed | (years > t)] <= t) for t in times],
        "Counted as event-free": [np.mean(failed & (years <= t)) for t in times],
    }
    true = [np.mean(-np.expm1(-rate * t)) for t in times]
    axes[0].plot(times, true, color=style.INK, linewidth=2, label="True risk")
    for index, (name, values) in enumerate(risks.items()):
        axes[0].plot(times, values, label=name, **style.series(index))
    for name, values in {"True risk": true, **risks}.items():
        print(f"{name}, by year {HORIZON}: {np.interp(HORIZON, times, values):.3f}")
    axes[0].set(title="The risk over time", xlabel="Years", ylabel="Risk", xlim=0, ylim=0)
    axes[0].legend()

    is_known, is_case = failed | (years > HORIZON), failed & (years <= HORIZON)
    print(f"Censored before then: {1 - is_known.mean():.2f} of the rows.")
    metric, half = "observed_expected", np.arange(PATIENTS) < PATIENTS // 2
    train, test = half & is_known, ~half & is_known
    on_the_rest = LogisticRegression().fit(X[train], is_case[train])
    cox = fw.Cox().fit(X[half], y[half])
    seems = fw.validate(on_the_rest, X[test], is_case[test], metric=metric)
    dropped, kept = (
        fw.validate(model, X[~half], y[~half], horizon=HORIZON, metric=metric)
        for model in (on_the_rest, cox)
    )
    draw_calibration(axes[1], "Tested without the censored rows", {"Fitted without them": seems})
    both = {"Fitted without them": dropped, "Cox, fitted with them": kept}
    draw_calibration(axes[2], "Tested on all rows, with weights", both)
    return figure


def draw_calibration(ax, title, assessments):
    for (name, assessment), index in zip(assessments.items(), [1, 0], strict=False):
        bands = fw.classifier_curves(assessment).calibration
        ax.plot(bands.predicted, bands.observed, label=name, **style.series(index))
        ax.vlines(bands.predicted, bands.low, bands.high, style.COLOURS[index], linewidth=1)
        print(f"{title}. {name}: observed over expected is {assessment.score:.2f}")
    ax.plot([0, 1], [0, 1], ":", color=style.GREY, label="Perfect")
    ax.set(title=title, xlabel=f"Predicted risk by year {HORIZON}", ylabel="Observed risk")
    ax.legend()


if __name__ == "__main__":
    main()
    plt.show()
