"""Bias and variance of the cross-validated estimate as the number of folds grows."""

import matplotlib.pyplot as plt
import numpy as np

import foldwise as fw
from foldwise.views.plots import style

ROWS, FOLDS = 40, [2, 3, 5, 10, 20, 40]


@style.styled()
def main():
    designs = {f"{k}-fold": k if k < ROWS else "loo" for k in FOLDS}
    result = fw.compare_designs(
        fw.SmoothingSpline(6), fw.simulate.smooth(), designs=designs, n=ROWS, repeats=600
    )
    print(result)

    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    for ax, part in zip(axes, ["bias", "variance"], strict=True):
        values = np.ravel([getattr(each, part) for each in result.designs.values()])
        errors = np.ravel([each.standard_errors[part] for each in result.designs.values()])
        ax.errorbar(FOLDS, values, 2 * errors, capsize=3, **style.series(0))
        ax.axhline(0, color=style.GREY, linewidth=0.8)
        ax.set(title=f"{part.capitalize()} of the estimate, ± two Monte Carlo errors", xscale="log")
        ax.set_xticks(FOLDS, map(str, FOLDS))
        ax.set_xlabel(f"Folds ({ROWS} is leave-one-out)")
        ax.minorticks_off()
        ax.grid(axis="y")
    return figure


if __name__ == "__main__":
    main()
    plt.show()
