"""Runs the races and prints a Markdown table. It fails if any answers disagree."""

import argparse
import os
import pkgutil
import sys
from importlib import import_module

from benchmarks import speed

SUBJECTS = [module.name for module in pkgutil.iter_modules(speed.__path__)]


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("subjects", nargs="*", help=f"any of {', '.join(SUBJECTS)}, or all")
    parser.add_argument("--only", default="", help="run only work with this in its name")
    arguments = parser.parse_args()
    print("| work | foldwise | fastest peer | ratio | target | difference |")
    print("|---" * 6 + "|")
    os.environ["PYTHONWARNINGS"] = "ignore"  # for the peers' worker processes
    all_agree = True
    for subject in arguments.subjects or SUBJECTS:
        for race in import_module(f"benchmarks.speed.{subject}").races():
            if arguments.only in race.work:
                row, agrees = race.run()
                all_agree &= agrees
                print(f"| {' | '.join(row)} |", flush=True)
    sys.exit(0 if all_agree else 1)


if __name__ == "__main__":
    main()
