"""Best subset, ridge, lasso and principal components on one data set."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from foldwise.views.plots import style

COLUMNS = 16
SIZES = range(1, COLUMNS + 1)
MODELS = {
    "Best subset": ([fw.BestSubset(1)], {"bestsubset__size": SIZES}),
    "Ridge": ([Ridge()], {"ridge__alpha": np.geomspace(0.1, 1000, 17).round(2)}),
    "Lasso": ([Lasso()], {"lasso__alpha": np.geomspace(0.005, 2, 17).round(3)}),
    "Principal components": ([PCA(), LinearRegression()], {"pca__n_components": SIZES}),
}


def correlated(rng, n):
    return rng.normal(size=(n, COLUMNS)) + rng.normal(size=(n, 1))


@style.styled()
def main():
    world = fw.simulate.World(lambda X: X[:, :3] @ [2, -1.5, 1], noise=2, draw_x=correlated)
    (X, y), (new_X, new_y) = world.draw(60), world.draw(20_000, random_state=1)

    figure, axes = plt.subplots(2, 2, figsize=(12, 8), sharey=True, layout="constrained")
    for ax, (name, (steps, grid)) in zip(axes.flat, MODELS.items(), strict=True):
        model = make_pipeline(StandardScaler(), *steps)
        curve, (values,) = fw.curve(model, X, y, grid), grid.values()
        guesses = (model.set_params(**each).fit(X, y).predict(new_X) for each in curve.params)
        true = [np.mean((guess - new_y) ** 2) for guess in guesses]
        curve.plot(ax)
        ax.plot(values, true, color=style.INK, label="True error")
        ax.set_title(name)
        style.legend_below(ax)
        for rule, index in [("best", curve.best_index), ("one SE", curve.one_se_index)]:
            print(
                f"{name}, {rule}: {values[index]}, with a 10-fold error of "
                f"{curve.scores[index]:.2f} and a true error of {true[index]:.2f}"
            )
    print(f"No model can beat the noise, {world.bayes_error:.2f}.")
    return figure


if __name__ == "__main__":
    main()
    plt.show()
