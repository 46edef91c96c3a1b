from __future__ import annotations

import argparse
import dataclasses
import json
import re
import sys
from pathlib import Path

import tinykernels as tk

from . import (
    batches,
    calls,
    chart,
    histories,
    kernels,
    machine,
    models,
    ops,
    report,
    scaling,
    sliding,
)
from .results import Figure, Result


def _as_json(results: list[Result], figures: list[Figure]) -> str:
    rows = [
        dataclasses.asdict(dataclasses.replace(result, targets={}))
        | {"targets": [[*key, ratio] for key, ratio in result.targets.items()]}
        for result in results
    ]
    summary = [dataclasses.asdict(figure) for figure in figures]
    document = {"cpu": machine.cpu_name(), "isa": tk.isa(), "results": rows, "figures": summary}
    return json.dumps(document, indent=1)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("make bench", description="Times tinykernels and its peers.")
    parser.add_argument("--only", default="", metavar="REGEX", help="the names to run")
    parser.add_argument("--seconds", type=float, default=0.6, help="to spend on each row")
    parser.add_argument(
        "--json",
        type=Path,
        metavar="FILE",
        help="also write the results here, and those held to AVX2 beside it",
    )
    parser.add_argument("--chart", type=Path, metavar="PNG", help="also draw the models' ratios")
    parser.add_argument(
        "--cpu", choices=("native", "avx2"), help="as it is, or held to AVX2; by default, each"
    )
    return parser.parse_args()


def _measure(options: argparse.Namespace) -> None:
    wanted = re.compile(options.only, re.I).search

    print(
        f"{machine.cpu_name()}, {tk.isa()}, one thread. Speed-ups are per call / per row of `run`."
    )
    if not models.corpus():
        print("Set TINYKERNELS_CORPUS to time whole models too.")
    print(f"\n{report.RESULT_HEADER}")
    results = []
    families = kernels, calls, models, batches, sliding, histories, ops
    for name, benchmark in (row for family in families for row in family.benchmarks()):
        if wanted(name) and (result := benchmark(name, options.seconds)):
            results.append(result)
            if options.only or result.group != "ops" or result.misses:  # there are a thousand
                print(report.result_row(result), flush=True)

    figures = [*models.means(results), *ops.summary(results)]
    for name, measure in scaling.FIGURES.items():
        figures += measure(options.seconds) if wanted(name) else ()
    if figures:
        print("", report.FIGURE_HEADER, *map(report.figure_row, figures), sep="\n")
    if options.json:
        options.json.write_text(_as_json(results, figures))
    if options.chart:
        chart.draw(results, options.chart)


def main() -> int:
    options = _options()
    can_hold = machine.has_more_than_avx2()
    if options.cpu != "avx2" or not can_hold:
        _measure(options)
    if options.cpu == "native" or not can_hold:
        return 0
    again = ["--cpu=native", f"--only={options.only}", f"--seconds={options.seconds}"]
    if options.json:
        again.append(f"--json={options.json.with_stem(f'{options.json.stem}-avx2')}")
    print(flush=True)
    return machine.rerun_on_avx2(again)


sys.exit(main())
