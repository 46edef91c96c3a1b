"""Counts the instructions of a call on emulated ARM cores, ours against LiteRT's."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tools.platforms.emulate import install_checkout
from tools.platforms.host import PYPROJECT, cached, conda_program, require, run
from tools.platforms.targets import AARCH64

from . import machine, report
from .inputs import FUSED
from .models import MLPERF_INT8, corpus
from .results import Figure, geometric_mean

CORES = ("cortex-a53", "cortex-a76", "neoverse-v1")
_TARGETS = dict.fromkeys(MLPERF_INT8, 1.0) | {
    "pretrainedResnet": 0.65,
    f"pretrainedResnet{FUSED}": 1.0,
}
_MEAN_TARGET = 1.3


def _litert() -> Path:
    peers = PYPROJECT["dependency-groups"]["peers"]
    pinned = next(name for name in peers if name.startswith("ai-edge-litert"))
    return cached("litert-arm64", pinned, lambda to: AARCH64.pip_install(to, "--no-deps", pinned))


def _counts(core: str, site: Path, plugin: Path, models: Sequence[str]) -> list[int]:
    """Ours and LiteRT's for each model in turn."""
    qemu = conda_program(
        "qemu-execve-aarch64", "qemu-execve-aarch64=10.2"
    )  # Debian's takes no plugins
    python = AARCH64.python(core, (str(qemu), "-plugin", str(plugin)))
    variables = {"PYTHONPATH": f"{site}:{_litert()}", "OPENBLAS_NUM_THREADS": 1}
    marks = list(map(int, run(python, "-m", "benchmarks.counted", *models, env=variables).split()))
    return [after - before for before, after in zip(marks[::2], marks[1::2], strict=True)]


def _figures(core: str, names: Sequence[str], counts: Sequence[int]) -> Iterator[Figure]:
    ratios = {}
    for name, ours, theirs in zip(names, counts[::2], counts[1::2], strict=True):
        ratios[name] = theirs / ours
        label = f"{core}: `{name}`, {theirs:,} over {ours:,}"
        yield Figure(label, ratios[name], at_least=_TARGETS.get(name))
    if ratios.keys() >= {*MLPERF_INT8}:
        mean = geometric_mean(ratios[name] for name in MLPERF_INT8)
        yield Figure(f"{core}: geometric mean of the int8 models", mean, at_least=_MEAN_TARGET)


def main() -> None:
    parser = argparse.ArgumentParser("make bench-arm", description=__doc__)
    parser.add_argument("--core", action="append", choices=CORES, help="count on just this one")
    parser.add_argument("--model", action="append", help="a name in the corpus")
    options = parser.parse_args()
    names, paths = (
        options.model or [*_TARGETS],
        {path.stem + form: f"{path}{form}" for path in corpus() for form in ("", FUSED)},
    )
    require(paths.keys() >= {*names}, f"TINYKERNELS_CORPUS must have {', '.join(names)}")

    print(f"Instructions in a call, LiteRT's over ours.\n\n{report.FIGURE_HEADER}")
    plugin = machine.compile_probe("instruction_counter")
    with tempfile.TemporaryDirectory() as site:
        install_checkout(AARCH64, Path(site))
        for core in options.core or CORES:
            counts = _counts(core, Path(site), plugin, [paths[name] for name in names])
            print(*map(report.figure_row, _figures(core, names, counts)), sep="\n", flush=True)


if __name__ == "__main__":
    main()
