"""True against estimated test error, in three worlds."""

import matplotlib.pyplot as plt

import foldwise as fw
from foldwise.views.plots import style
from foldwise.views.plots.panels import one_legend

WORLDS = {
    "Moderately curved": fw.simulate.smooth(),
    "Nearly linear": fw.simulate.near_linear(),
    "Very wiggly": fw.simulate.wiggly(),
}
GRID = {"df": [2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25]}


@style.styled()
def main():
    figure, axes = plt.subplots(1, 3, figsize=(10, 4), layout="constrained")
    for ax, (name, world) in zip(axes, WORLDS.items(), strict=True):
        result = fw.compare_designs(fw.SmoothingSpline(), world, GRID, n=100, repeats=100)
        print(f"{name}. {result}\n")
        result.plot(ax)
        ax.set(title=name, xlabel="Degrees of freedom")
    one_legend(figure, columns=5)
    return figure


if __name__ == "__main__":
    main()
    plt.show()
