"""Reading 500 MB CSV files, with every check that read_table makes, beside pandas.read_csv."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import foldwise as fw
from benchmarks.race import Race

BYTES = 500_000_000
BLOCK = 50_000  # rows, written again and again under new identifiers


def numbers(rng):
    return pd.DataFrame(rng.normal(size=(BLOCK, 20))).add_prefix("x").rename(columns={"x0": "y"})


def clinical(rng):
    table = numbers(rng).round(3).mask(rng.random((BLOCK, 20)) < 0.05)
    days = pd.date_range("2015-01-01", periods=3_000).strftime("%Y-%m-%d")
    return table.assign(
        age=rng.integers(20, 90, BLOCK),
        sex=rng.choice(["female", "male"], BLOCK),
        site=rng.choice(["Cleveland", "Budapest", "Zürich", "Long Beach"], BLOCK),
        seen=rng.choice(days, BLOCK),
        patient=[f"P@{row:05d}" for row in range(BLOCK)],
    )


def race(name, make, folder):
    @cache
    def file():
        header, _, rows = make(np.random.default_rng(0)).to_csv(index=False).partition("\n")
        with (folder / "table.csv").open("w", encoding="utf-8") as stream:
            stream.write(f"{header}\n")
            for block in range(-(-BYTES // len(rows))):
                stream.write(rows.replace("@", f"{block:03d}"))
        return folder / "table.csv"

    def answer(table):
        return [len(table), *table.select_dtypes("number").iloc[::997].sum()]

    return Race(
        f"read a 500 MB CSV file: {name}",
        lambda: answer(fw.read_table(file(), target="y")),
        {"pandas.read_csv": lambda: answer(pd.read_csv(file()))},
        target=round(1 / 1.3, 4),
        tolerance=0,
    )


def races():
    for name, make in (("numbers", numbers), ("numbers, labels, dates, identifiers", clinical)):
        with tempfile.TemporaryDirectory() as folder:
            yield race(name, make, Path(folder))
