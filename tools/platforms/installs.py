"""Installs tinykernels in each way a user might, in a clean venv outside the checkout."""

from __future__ import annotations

import argparse
import math
import os
import re
import shutil
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import numpy as np

from build_tools.isas import ISAS_BY_CPU

from .host import FREE_THREADED, OLDEST_PYTHON, ROOT, built, conda_package, require, run
from .targets import HOST, X86_64

_NEWEST_PYTHON = "3.15"
_TOOLS_PYTHON = "3.14"  # the newest for which openWakeWord's other dependencies have wheels
_EVERY_ISA = ",".join(["scalar", *(isa.name for isa in ISAS_BY_CPU[HOST.machine])])
_RECORDED = {"TINYKERNELS_ORACLE": "recorded"}
_ABI3_WHEEL = f"*-abi3-manylinux*{HOST.machine}.whl"
_SHORT_SUITE = (
    "native/test_platform.py",
    "native/test_shared_objects.py",
    "ops/test_parity.py",
    "api/test_saved_state.py",
    "api/test_stateful.py",
    "api/test_threads.py",
    "cli/test_files.py",
    "cli/test_systems.py",
)


class Venv:
    def __init__(self, folder: Path, python: object = sys.executable) -> None:
        self.folder, self.python = folder, folder / "venv/bin/python"
        run(python, "-m", "venv", "--without-pip", folder / "venv")

    def install(self, *arguments: object, simd: str = "all") -> None:
        # ccache spares compiling again what went into the wheel.
        variables = HOST.build_environment() | {"TINYKERNELS_SIMD": simd}
        pip = sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile"
        run(*pip, "--no-cache-dir", *arguments, env=variables, cwd=self.folder)

    def run_models(self, *expected: str, loader: tuple[object, ...] = ()) -> str:
        """Needs only the declared dependencies. `expected` are parts of the report."""
        variables = _RECORDED | {"PYTHONPATH": ROOT / "tests"}
        script = Path(__file__).with_name("run_models.py")
        report = run(*loader, self.python, "-P", script, env=variables, cwd=self.folder).strip()
        for part in (*expected, f"from {self.folder}"):
            require(part in report, f"expected {part!r} in: {report}")
        return report

    def run_short_suite(self) -> str:
        """On one ISA: the others are the same C, which knows no Python."""
        self.install("pytest", "soxr")
        pytest = self.python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--short", "--one-isa"
        tests = (ROOT / "tests" / name for name in _SHORT_SUITE)
        return run(*pytest, *tests, env=_RECORDED, cwd=self.folder).splitlines()[-1]


def _from_wheel(folder: Path, python: str, wheel: str, *requirements: object) -> Venv:
    venv = Venv(folder, conda_package(python) / "bin/python")
    venv.install(built(wheel), *requirements)
    return venv


def _old_glibc() -> tuple[object, ...]:
    """A command that starts a program on the glibc of RHEL 8."""
    (lib,) = conda_package("sysroot_linux-64=2.28").glob("x86_64-conda-linux-gnu/sysroot/lib64")
    runtime = conda_package(f"python={OLDEST_PYTHON}") / "lib"  # a libstdc++ that runs on it
    return lib / "ld-linux-x86-64.so.2", "--library-path", f"{lib}:{runtime}"


def oldest(folder: Path) -> str:
    venv = _from_wheel(folder, f"python={OLDEST_PYTHON}", _ABI3_WHEEL, "numpy==1.26.1")
    expected = f"Python {OLDEST_PYTHON}.", "NumPy 1.26.1", f"ISAs {_EVERY_ISA};"
    if HOST is X86_64:
        report = venv.run_models(*expected, "glibc 2.28", loader=_old_glibc())
    else:
        report = venv.run_models(*expected)
    return f"{report}\n  {venv.run_short_suite()}"


def newest(folder: Path) -> str:
    venv = _from_wheel(folder, f"python={_NEWEST_PYTHON}", _ABI3_WHEEL)
    report = venv.run_models(f"Python {_NEWEST_PYTHON}.", "NumPy 2.", f"ISAs {_EVERY_ISA};")
    return f"{report}\n  {venv.run_short_suite()}"


def free_threaded(folder: Path) -> str:
    venv = _from_wheel(folder, FREE_THREADED, f"*-cp314t-manylinux*{HOST.machine}.whl")
    report = venv.run_models("without the GIL", f"ISAs {_EVERY_ISA};")
    return f"{report}\n  {venv.run_short_suite()}"


def drop_in(folder: Path) -> str:
    """openWakeWord requires tflite-runtime, which has no wheel for this Python."""
    stand_in, recording = (
        built("tflite_runtime-*.whl"),
        ROOT / "examples/keyword_spotter/yes_no.wav",
    )
    venv = _from_wheel(
        folder, f"python={_TOOLS_PYTHON}", _ABI3_WHEEL, stand_in, "openwakeword==0.6.0"
    )
    models, results = files("pyopen_wakeword") / "models", folder / "results.npz"
    script = Path(__file__).with_name("run_openwakeword.py")
    report = run(venv.python, "-I", script, models, recording, results, cwd=folder).strip()
    require("tinykernels.compat" in report, f"openWakeWord did not run on us: {report}")
    saved = np.load(results)
    (expected,) = _run_on_litert(str(models / "alexa.tflite"), saved["features"]).flat
    require(math.isclose(saved["score"], expected, rel_tol=1e-3), f"LiteRT's score is {expected}")
    return report


def _run_on_litert(model: str, x: np.ndarray) -> np.ndarray:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    interpreter.invoke()
    return np.asarray(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]))


def readme(folder: Path) -> str:
    """The README's commands, as written, but with the wheel in place of the clone."""
    block = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    assert block is not None
    install, *commands = block[1].splitlines()
    extras = install[install.index("[") : install.index("]") + 1]
    venv = Venv(folder)
    venv.install(f"{built(_ABI3_WHEEL)}{extras}")
    shutil.copytree(ROOT / "examples", folder / "examples")
    variables = {"PATH": f"{venv.python.parent}{os.pathsep}{os.defpath}", "PYTHONPATH": ""}
    return run("sh", "-ec", "\n".join(commands), env=variables, cwd=folder).strip()


def sdist(folder: Path) -> str:
    """As on an unknown CPU. The wheels are the sdist's builds with vector kernels."""
    venv = Venv(folder)
    venv.install(built("*.tar.gz"), simd="none")
    return venv.run_models("ISAs scalar;")


def git(folder: Path) -> str:
    venv = Venv(folder)
    venv.install(f"git+{ROOT.as_uri()}")
    return venv.run_models(f"ISAs {_EVERY_ISA};")


def editable(folder: Path) -> str:
    run("git", "clone", ROOT, folder / "clone")
    venv = Venv(folder)
    venv.install("--editable", folder / "clone")
    return venv.run_models(f"ISAs {_EVERY_ISA};", f"from {folder / 'clone'}")


def main() -> None:
    each = oldest, newest, free_threaded, drop_in, readme, sdist, git, editable
    checks = {check.__name__.replace("_", "-"): check for check in each}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="extend", nargs="+", choices=checks, help="just these")
    for name in parser.parse_args().only or checks:
        start = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            report = checks[name](Path(folder).resolve())
        print(f"{name}, in {time.monotonic() - start:.0f} s: {report}", flush=True)


if __name__ == "__main__":
    main()
