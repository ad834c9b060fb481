"""Probability against likelihood, and confidence against credible and bootstrap intervals."""

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import binom
from sklearn.linear_model import LinearRegression

import foldwise as fw
from foldwise.views.plots import style

TOSSES, HEADS, CHANCE = 10, 7, 0.7
SLOPE, ROWS, EXPERIMENTS = 2, 20, 100


@style.styled()
def main():
    figure, ((sums, area), (repeated, single)) = plt.subplots(
        2, 2, figsize=(10, 7), layout="constrained"
    )
    draw_two_readings(sums, area)
    world = fw.simulate.World(lambda X: 1 + SLOPE * X[:, 0], noise=0.5)
    experiments = [world.draw(ROWS, random_state=seed) for seed in range(EXPERIMENTS)]
    draw_repeated(repeated, experiments)
    draw_single(single, *experiments[0])
    for ax in (repeated, single):
        ax.axhline(SLOPE, color=style.INK, linestyle="--", linewidth=1, label="True slope")
        ax.set(ylabel="Slope", ylim=(-0.5, 4.5))
        style.legend_below(ax, columns=3)
    return figure


def draw_two_readings(sums, area):
    counts, chances = np.arange(TOSSES + 1), np.linspace(0, 1, 501)
    probability, likelihood = binom.pmf(counts, TOSSES, CHANCE), binom.pmf(HEADS, TOSSES, chances)
    total, integral = probability.sum(), np.trapezoid(likelihood, chances)
    sums.bar(counts, probability, color=style.SKY)
    sums.set(xlabel=f"Heads in {TOSSES} tosses", ylabel="Probability", xticks=counts)
    sums.set_title(f"The chance fixed at {CHANCE}: the bars sum to {total:.3g}")
    area.fill_between(chances, likelihood, facecolor=style.PALE, edgecolor=style.BLUE)
    area.set(xlabel="Chance of heads", ylabel="Likelihood")
    area.set_title(f"The heads fixed at {HEADS}: the area is {integral:.3f}")
    for ax, x in [(sums, HEADS), (area, CHANCE)]:
        ax.plot(x, probability[HEADS], "D", color=style.INK)
        ax.set_ylim(0, 0.3)
    print(f"The probabilities sum to {total:.3g}; the likelihood's area is {integral:.3f}.")


def draw_repeated(ax, experiments):
    results = [fw.coefficients(LinearRegression(), X, y) for X, y in experiments]
    low, high = np.array([(each.low[1], each.high[1]) for each in results]).T
    x, holds = np.arange(1, len(low) + 1), (low <= SLOPE) & (high >= SLOPE)
    ax.vlines(x[holds], low[holds], high[holds], style.SKY, linewidth=1, label="Holds it")
    ax.vlines(x[~holds], low[~holds], high[~holds], style.VERMILION, linewidth=3, label="Misses it")
    ax.set(title=f"95% confidence intervals: {holds.sum()} of {len(x)} hold", xlabel="Experiment")
    print(f"{holds.sum()} of {len(x)} confidence intervals hold the true slope, {SLOPE}.")


def draw_single(ax, X, y):
    cases = {
        "Confidence": (LinearRegression(), "confidence"),
        "Credible,\nflat prior": (fw.BayesianLinear(), "credible"),
        "Credible,\nprior near 0": (fw.BayesianLinear(alpha=0.5), "credible"),
        "Bootstrap": (LinearRegression(), "bootstrap"),
    }
    for name, (model, method) in cases.items():
        found = fw.coefficients(model, X, y, method)
        ax.plot([name] * 2, [found.low[1], found.high[1]], "_-", color=style.BLUE, markersize=12)
        ax.plot(name, found.estimates[1], "o", color=style.BLUE)
        print(f"{' '.join(name.split())}: {found.low[1]:.2f} to {found.high[1]:.2f}")
    ax.set(title="95% intervals from the first experiment", xlim=(-0.5, len(cases) - 0.5))


if __name__ == "__main__":
    main()
    plt.show()
