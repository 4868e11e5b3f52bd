"""Runs the benchmarks named on the command line, or all, and prints a Markdown table for each."""

import argparse
import os
import platform
from importlib import import_module

from benchmarks.measure import Unavailable

SUITES = [
    "packed",
    "generated_c",
    "networks",
    "sweeps",
    "gpu",
    "arrays",
    "clocked",
    "clocks",
    "delays",
    "unknowns",
    "startup",
    "loading",
    "rtl",
    "rtl_builds",
    "cells",
    "auto",
    "memory",
    "drawing",
    "page",
    "waves",
    "learning",
    "classifiers",
    "mnist",
    "equivalence",
    "minimizing",
    "shrinking",
    "tables",
    "grading",
    "scaling",
]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    suites = parser.parse_args().suites or SUITES
    if unknown := set(suites) - set(SUITES):
        parser.error(f"there is no suite {min(unknown)!r}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in suites:
        suite = import_module(f"benchmarks.{name}")
        print(f"\n## {name}: {suite.__doc__.splitlines()[0]}\n")
        print("| Work | circuitnet | Peer | Ratio | Target |\n| --- | --- | --- | --- | --- |")
        try:
            for row in suite.rows():
                print(row, flush=True)
        except Unavailable as reason:
            print(f"\nSkipped: {reason}")


main()
