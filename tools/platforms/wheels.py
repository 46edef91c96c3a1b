"""Fills wheelhouse/ with the sdist, and with checked wheels that are built from it."""

from __future__ import annotations

import argparse
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import stand_ins, zig
from .audit import audit, audit_objects
from .foreign import MAC_ARM, MAC_X86, WINDOWS
from .host import FREE_THREADED, PYPROJECT, ROOT, cached, conda_package, run
from .targets import AARCH64, ARMV7L, GLIBC, HOST, X86_64, Target

WHEELHOUSE = ROOT / "wheelhouse"
SOURCE = ROOT / "build/sdist"  # always the same, because Zig's cache goes by paths
LINUX = {target.machine: target for target in (X86_64, AARCH64, ARMV7L)}
FOREIGN = {"windows": WINDOWS, "macos-arm64": MAC_ARM, "macos-x86_64": MAC_X86}
WHEELS = (*LINUX, "free-threaded", *FOREIGN, "stand-ins")


def build_sdist() -> Path:
    """Also unpacks it. All wheels come from that one copy, so that they share object files."""
    run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", WHEELHOUSE)
    (sdist,) = WHEELHOUSE.glob("*.tar.gz")
    shutil.rmtree(SOURCE, ignore_errors=True)
    SOURCE.mkdir(parents=True)
    run("tar", "--extract", "--strip-components=1", "--file", sdist, cwd=SOURCE)
    return sdist


def _build(
    python: object, variables: Mapping[str, str], folder: Path, source: Path = SOURCE
) -> Path:
    build = "build", "--wheel", "--no-isolation", "--skip-dependency-check", "--outdir", folder
    run(python, "-m", *build, env=variables, cwd=source)
    (wheel,) = folder.glob("*.whl")
    return wheel


def _old_glibc_linker(target: Target) -> str:
    """GCC compiles, and Zig links: its stubs give each function the version that it had in GLIBC.

    Zig's own runtime stays out, since its libm would take the place of the user's.
    """
    linker = zig.compiler(f"{target.triplet}.{GLIBC}")
    libgcc = run(target.tool("gcc"), "-print-libgcc-file-name").strip()
    return shlex.join([str(linker), "-shared", "-s", "-rtlib=none", libgcc])


def _linux_wheel(target: Target, scratch: Path, python: object = sys.executable) -> Path:
    variables = target.build_environment() | {"LDSHARED": _old_glibc_linker(target)}
    untagged = _build(python, variables, scratch / "untagged")
    run(sys.executable, "-m", "auditwheel", "repair", "-w", scratch, untagged)
    (wheel,) = scratch.glob("*.whl")
    return wheel


def _free_threaded_builder() -> Path:
    python = conda_package(FREE_THREADED) / "bin/python"
    requirements = "build", *PYPROJECT["build-system"]["requires"]

    def fill(venv: Path) -> None:
        run(python, "-m", "venv", "--without-pip", venv)
        run(sys.executable, "-m", "pip", "--python", venv, "install", "--no-compile", *requirements)

    return cached("free-threaded-builder", (python, requirements), fill) / "bin/python"


def build_wheel(name: str, scratch: Path) -> Path:
    if name in LINUX:
        return _linux_wheel(LINUX[name], scratch)
    if name in FOREIGN:
        return _build(sys.executable, FOREIGN[name].build_environment(), scratch)
    return _linux_wheel(HOST, scratch, _free_threaded_builder())


def checked_wheels(name: str, scratch: Path) -> Iterator[Path]:
    if name == "stand-ins":
        for package in stand_ins.ORIGINALS:
            stand_ins.write_project(package, project := scratch / package)
            yield _build(sys.executable, {}, project / "dist", project)
    else:
        audit(wheel := build_wheel(name, scratch), scratch)
        yield wheel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="extend", nargs="+", choices=WHEELS, help="just these")
    parser.add_argument("--add", action="store_true", help="keep the sdist and the other wheels")
    options = parser.parse_args()
    if not options.add:
        for stale in (*WHEELHOUSE.glob("*.whl"), *WHEELHOUSE.glob("*.tar.gz")):
            stale.unlink()
        sdist = build_sdist()
        print(f"{sdist.name}: {sdist.stat().st_size:,} bytes", flush=True)
    for name in options.only or WHEELS:
        start = time.monotonic()
        with tempfile.TemporaryDirectory() as scratch:
            for wheel in checked_wheels(name, Path(scratch)):
                size = Path(shutil.copy(wheel, WHEELHOUSE)).stat().st_size
                seconds, start = time.monotonic() - start, time.monotonic()
                print(f"{wheel.name}: {size:,} bytes, in {seconds:.0f} s", flush=True)
    for folder in SOURCE.glob("build/temp.*"):
        audit_objects(folder)


if __name__ == "__main__":
    main()
