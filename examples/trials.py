"""A model that works inside each simulated trial, and no better than chance in another."""

import matplotlib.pyplot as plt

import foldwise as fw
from foldwise.models.logistic import LogisticRegression
from foldwise.views.plots import style


@style.styled()
def main():
    X, y, trial = fw.simulate.trials()
    elastic_net = LogisticRegression(l1_ratio=0.5, solver="saga", max_iter=1000)
    model = fw.Tuned(elastic_net, {"C": [0.01, 0.02, 0.05, 0.1, 0.2]}, metric="auc")
    audit = fw.audit(model, X, y, sites=trial, cv=5)
    print(
        "A simulation: five trials of 300 patients, 217 predictors, and a tuned elastic net.\n"
        "Each trial has effects of its own. It shows the pattern that Chekroud and colleagues\n"
        "found (Science 383, 164-167, 2024), and does not reproduce their data.\n"
    )
    print(audit)
    return audit.plot().figure


if __name__ == "__main__":
    main()
    plt.show()
