"""Auto: ten validation sets, leave-one-out and ten runs of 10-fold, side by side."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import foldwise as fw
from foldwise.views.plots import style

DEGREES = np.arange(1, 11)
DESIGNS = {
    "Ten validation sets": fw.holdout(0.5, repeats=10),
    "Leave-one-out": "loo",
    "Ten runs of 10-fold": fw.folds(10, repeats=10),
}


@style.styled()
def main():
    auto = pd.read_csv(Path(__file__).with_name("auto.csv"))
    X, y = auto[["horsepower"]], auto["mpg"]
    model = make_pipeline(fw.OrthogonalPolynomial(), LinearRegression())
    grid = {"orthogonalpolynomial__degree": DEGREES}

    figure, axes = plt.subplots(1, 3, figsize=(10, 3.6), sharey=True, layout="constrained")
    for ax, (name, cv) in zip(axes, DESIGNS.items(), strict=True):
        curve = fw.curve(model, X, y, grid, cv=cv)
        scores = curve.scores[None]
        if curve.fold_scores is not None:  # a curve for each of the ten repeats
            scores = curve.fold_scores.reshape(len(DEGREES), 10, -1).mean(axis=2).T
        ax.plot(DEGREES, scores.T, color=style.BLUE, linewidth=1, marker=".")
        ax.set(title=name, xlabel="Degree in horsepower", xticks=DEGREES, ylim=(14, 30))
        ax.grid(axis="y")
        low, high = scores[:, 1].min(), scores[:, 1].max()
        lowest = sorted(set(DEGREES[scores.argmin(axis=1)].tolist()))
        print(f"{name}: {low:.2f} to {high:.2f} at degree 2; lowest at degrees {lowest}")
    axes[0].set_ylabel("Held-out mean squared error of mpg")
    return figure


if __name__ == "__main__":
    main()
    plt.show()
