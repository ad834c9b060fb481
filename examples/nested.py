"""Validation is not test: the curve's minimum, the nested estimate and the truth."""

import matplotlib.pyplot as plt
import numpy as np

import foldwise as fw
from foldwise.views.plots import style

REPEATS, ROWS, COLUMNS = 100, 50, 30


@style.styled()
def main():
    world = fw.simulate.World(
        lambda X: X[:, :5].sum(axis=1) / 5, 1, lambda rng, n: rng.normal(size=(n, COLUMNS))
    )
    new_X, new_y = world.draw(5_000, random_state=REPEATS)
    tuned = fw.Tuned(fw.Stepwise(1), {"size": range(1, 16)}, cv=10, train=False, n_jobs=1)
    errors = {"Minimum of the 10-fold curve": [], "Nested estimate": [], "True error": []}
    for seed in range(REPEATS):
        X, y = world.draw(ROWS, random_state=seed)
        lowest = tuned.fit(X, y).curve_.scores.min()
        nested = fw.assess(tuned, X, y, cv=10, interval=None, train=False, n_jobs=1).score
        true = np.mean((tuned.predict(new_X) - new_y) ** 2)
        for values, value in zip(errors.values(), [lowest, nested, true], strict=True):
            values.append(value)

    figure, ax = plt.subplots(figsize=(8, 3.6), layout="constrained")
    jitter = np.random.default_rng(0).uniform(-0.22, 0.22, REPEATS)
    for row, (name, values) in enumerate(errors.items()):
        ax.plot(values, row + jitter, ".", color=style.SKY, label="One data set" * (row == 0))
        ax.plot(np.mean(values), row, "D", color=style.INK, ms=8, label="Mean" * (row == 0))
        error = np.std(values, ddof=1) / np.sqrt(REPEATS)
        print(f"{name}: {np.mean(values):.2f} on average, with a standard error of {error:.2f}")
    ax.axvline(np.mean(errors["True error"]), color=style.GREY, linestyle="--", zorder=0)
    ax.set_yticks(range(3), errors)
    ax.invert_yaxis()
    ax.set_title(f"Forward selection with its size tuned, on {REPEATS} data sets of {ROWS} rows")
    ax.set_xlabel("Mean squared error")
    style.legend_below(ax)
    return figure


if __name__ == "__main__":
    main()
    plt.show()
