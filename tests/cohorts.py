"""A simulated cohort, as a table."""

import numpy as np
import pandas as pd


def cohort(n=400, seed=0, competing=False):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.normal(60, 10, n).round(),
            "marker": rng.normal(size=n).round(2),
            "arm": rng.choice(["drug", "placebo", "surgery"], n),
        }
    )
    relapse = rng.exponential(900 * np.exp(-0.8 * table.marker - 0.4 * (table.arm == "placebo")))
    death = rng.exponential(2000 * np.exp((60 - table.age) / 20)) + (0 if competing else np.inf)
    ends = np.array([rng.uniform(100, 2000, n), relapse, death])
    statuses = np.array(["alive", "relapsed", "died"] if competing else [0, 1])
    return table.assign(days=np.ceil(ends.min(axis=0)), status=statuses[ends.argmin(axis=0)])
