"""Polynomials that underfit, fit and overfit, beside their training and test errors."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import foldwise as fw
from foldwise.views.plots import style

DEGREES, SHOWN = range(1, 16), [1, 5, 15]


def polynomial(degree):
    return make_pipeline(fw.OrthogonalPolynomial(degree), LinearRegression())


@style.styled()
def main():
    world = fw.simulate.smooth()
    (X, y), (new_X, new_y) = world.draw(50), world.draw(20_000, random_state=1)
    fits = {degree: polynomial(degree).fit(X, y) for degree in DEGREES}
    training = {d: np.mean((fit.predict(X) - y) ** 2) for d, fit in fits.items()}
    test = {d: np.mean((fit.predict(new_X) - new_y) ** 2) for d, fit in fits.items()}

    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.4), layout="constrained")
    line = np.linspace(0, 1, 400)[:, None]
    left.plot(X, y, "o", color=style.GREY, fillstyle="none", label="Training rows")
    left.plot(line, world.means(line), color=style.INK, linewidth=2.2, label="Truth")
    right.plot(DEGREES, list(test.values()), color=style.INK, label="Test error")
    right.plot(DEGREES, list(training.values()), "--", color=style.GREY, label="Training error")
    right.axhline(world.bayes_error, linestyle=":", color=style.GREY, label="Noise")
    for index, degree in enumerate(SHOWN, start=1):
        look, label = style.series(index) | {"linewidth": 2}, f"Degree {degree}"
        left.plot(line, fits[degree].predict(line), label=label, **look | {"marker": ""})
        errors = training[degree], test[degree]
        right.plot([degree] * 2, errors, label=label, markersize=8, **look | {"linestyle": ""})
        print(f"{label}: training error {errors[0]:.2f}, test error {errors[1]:.2f}")
    print(f"The test error is lowest at degree {min(test, key=test.get)}.")
    left.set(title="Three fits to 50 rows", xlabel="x", ylabel="y", ylim=(-1, 11))
    right.set(title="Mean squared error", xlabel="Degree", xticks=DEGREES, ylim=(0, None))
    for ax in (left, right):
        style.legend_below(ax, columns=3)
    return figure


if __name__ == "__main__":
    main()
    plt.show()
