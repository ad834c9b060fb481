"""Two classes: polynomial logistic regression and nearest neighbours against the Bayes error."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import foldwise as fw
from foldwise.models.logistic import LogisticRegression
from foldwise.views.plots import style
from foldwise.views.plots.panels import one_legend

LOGISTIC = make_pipeline(fw.OrthogonalPolynomial(), LogisticRegression(C=100, max_iter=2000))
MODELS = {
    "Polynomial logistic regression": (LOGISTIC, "orthogonalpolynomial__degree", range(1, 9)),
    "Nearest neighbours": (KNeighborsClassifier(), "n_neighbors", [151, 75, 41, 21, 11, 5, 3, 1]),
}


@style.styled()
def main():
    world = fw.simulate.two_classes()
    X, y = world.draw(200)
    mesh = np.meshgrid(*[np.linspace(0.005, 0.995, 100)] * 2)
    square = np.column_stack([side.ravel() for side in mesh])  # x is uniform on this square
    chance = world.means(square)

    figure, rows = plt.subplots(2, 4, figsize=(11, 6.2), width_ratios=[1.6, 1, 1, 1])
    figure.set_layout_engine("constrained")
    for (ax, *maps), (name, (model, knob, values)) in zip(rows, MODELS.items(), strict=True):
        curve = fw.curve(model, X, y, {knob: values}, cv=10, metric="error")
        fitted = [model.set_params(**each).fit(X, y).predict_proba(square) for each in curve.params]
        true = [np.where(each[:, 1] > 0.5, 1 - chance, chance).mean() for each in fitted]
        best, short, places = curve.best_index, knob.split("__")[-1], range(len(values))
        ax.plot(places, true, color=style.INK, linewidth=2, label="True error")
        ax.plot(places, curve.scores, label="10-fold", **style.series(0))
        ax.plot(places, curve.train_scores, label="Training", **style.series(1))
        ax.axhline(world.bayes_error, linestyle=":", color=style.GREY, label="Bayes error")
        ax.set(title=name, xlabel=short, ylabel="Share wrong", ylim=(-0.01, 0.3))
        ax.set_xticks(places, map(str, values))
        for each, index in zip(maps, [0, best, -1], strict=True):
            draw_boundary(each, X, y, mesh, chance, fitted[index][:, 1])
            each.set_title(f"{short} {values[index]}" + ", chosen" * (index == best))
        print(
            f"{name}: 10-fold picks {short} {values[best]} with {curve.scores[best]:.3f}, and its "
            f"true error is {true[best]:.3f}.\n  The best is {values[np.argmin(true)]} with "
            f"{min(true):.3f}; the most flexible has {true[-1]:.3f}."
        )
    print(f"The Bayes error is {world.bayes_error:.3f}.")
    one_legend(figure, columns=8)
    return figure


def draw_boundary(ax, X, y, mesh, true, fitted):
    ax.plot(*X[y == 0].T, "o", color=style.SKY, markersize=3, fillstyle="none", label="Class 0")
    ax.plot(*X[y == 1].T, "^", color=style.ORANGE, markersize=3, label="Class 1")
    for name, chance, dash in [("Bayes boundary", true, "--"), ("Fitted boundary", fitted, "-")]:
        shaped = chance.reshape(mesh[0].shape)
        ax.contour(*mesh, shaped, [0.5], colors=style.INK, linestyles=dash, linewidths=1)
        ax.plot([], [], dash, color=style.INK, linewidth=1, label=name)
    ax.set(xticks=[], yticks=[], aspect="equal", xlim=(0, 1), ylim=(0, 1))


if __name__ == "__main__":
    main()
    plt.show()
