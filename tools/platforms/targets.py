"""The Linux machines that we cross-compile for, each with Debian's Python for it under qemu."""

from __future__ import annotations

import compileall
import functools
import platform
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy

from .host import PIP_INSTALL, PYPROJECT, cached, install_debian_packages, run

GLIBC = "2.27"  # the oldest for our wheels, and the first with the expf that TFLM's wheel calls

_DEBIAN_PYTHON = ("python3", "libpython3-dev", "libstdc++6")
_DEBIAN_LIBRARIES = ("python3-numpy", "python3-soundfile", "libsndfile1-dev")
_PURE_LIBRARIES = ("pytest", "pytest-xdist", "flatbuffers", "chardet", "click", "rich")


@dataclass(frozen=True)
class Target:
    machine: str  # as in a wheel's tag
    debian: str
    triplet: str
    qemu: str
    bits: int
    # Otherwise Debian's stand in. PyPI has no 32-bit NumPy, and its x86 one has an OpenBLAS that
    # dies on an old CPU wherever OPENBLAS_CORETYPE names a newer one.
    libraries_from_pypi: bool = False

    def tool(self, name: str) -> str:
        """The command for gcc or one of binutils."""
        if self.machine == platform.machine():
            install_debian_packages("gcc", "libc6-dev")
            return name
        compiler = f"gcc-{self.triplet.replace('_', '-')}"
        install_debian_packages(compiler, f"libc6-dev-{self.debian}-cross")
        return f"{self.triplet}-{name}"

    def build_environment(self) -> dict[str, str]:
        """Points setuptools at this target, and drops the flags that built the host's Python."""
        install_debian_packages("ccache")
        compiler = self.tool("gcc")
        variables = {
            "CC": f"ccache {compiler}",
            "CFLAGS": "-DNDEBUG",
            "LDSHARED": f"{compiler} -shared -s",
            "TINYKERNELS_SIMD": "all",
        }
        if self.machine != platform.machine():
            include = self.sysroot / "usr/include"
            flags = [f"-I{include}/python{self.python_version}", f"-idirafter{include}"]
            if self.bits == 32:
                flags.insert(0, f"-I{cached('numpy32', numpy.__version__, _narrow_numpy_headers)}")
            variables["CPPFLAGS"] = shlex.join(flags)
            variables["_PYTHON_HOST_PLATFORM"] = f"linux-{self.machine}"
        return variables

    def python(self, cpu: str, emulator: Sequence[str] = ()) -> Path:
        """A script that acts as the Python of a venv on `cpu`, also to the processes it starts."""
        install_debian_packages("qemu-user")
        (libraries,) = self.sysroot.glob("usr/lib/*-linux-gnu*")
        search = f"LD_LIBRARY_PATH={libraries}:{libraries}/blas:{libraries}/lapack"
        options = "-cpu", cpu, "-L", str(self.sysroot), "-E", search
        qemu = shlex.join([*(emulator or [self.qemu]), *options])
        python = shlex.quote(f"{self.sysroot}/usr/bin/python3")
        script = f'#!/bin/sh\nexec {qemu} -0 "$0" {python} "$@"\n'
        packages = self._packages

        def fill(venv: Path) -> None:
            site = venv / f"lib/python{self.python_version}/site-packages"
            site.mkdir(parents=True)
            debian = self.sysroot / "usr/lib/python3/dist-packages"
            (site / "dependencies.pth").write_text(f"{packages}\n{debian}\n")
            settings = f"home = {self.sysroot}/usr/bin\ninclude-system-site-packages = false\n"
            (venv / "pyvenv.cfg").write_text(settings)
            (venv / "bin").mkdir()
            (venv / "bin/python").write_text(script)
            (venv / "bin/python").chmod(0o755)

        return cached(f"venv-{cpu}", (script, packages), fill) / "bin/python"

    def pip_install(self, folder: Path, *arguments: object) -> None:
        tags = [f"--platform=manylinux_2_{glibc}_{self.machine}" for glibc in range(17, 37)]
        tags += [f"--platform=manylinux2014_{self.machine}", "--only-binary=:all:"]
        version = f"--python-version={self.python_version}"
        run(*PIP_INSTALL, "--target", folder, version, *tags, *arguments)

    @functools.cached_property
    def python_version(self) -> str:
        return (self.sysroot / "usr/bin/python3").resolve().name.removeprefix("python")

    @functools.cached_property
    def sysroot(self) -> Path:
        packages = _DEBIAN_PYTHON + (() if self.libraries_from_pypi else _DEBIAN_LIBRARIES)
        unpack = functools.partial(_unpack_debian_packages, self.debian, packages)
        return cached(f"sysroot-{self.debian}", packages, unpack)

    @property
    def _packages(self) -> Path:
        """What the tests import."""
        wanted = PYPROJECT["project"]["dependencies"] + PYPROJECT["dependency-groups"]["test"]
        wanted = wanted if self.libraries_from_pypi else _PURE_LIBRARIES

        def fill(folder: Path) -> None:
            self.pip_install(folder, *wanted)

        return cached(f"packages-{self.debian}", (wanted, self.python_version), fill)


X86_64 = Target("x86_64", "amd64", "x86_64-linux-gnu", "qemu-x86_64", 64)
AARCH64 = Target(
    "aarch64", "arm64", "aarch64-linux-gnu", "qemu-aarch64", 64, libraries_from_pypi=True
)
ARMV7L = Target("armv7l", "armhf", "arm-linux-gnueabihf", "qemu-arm", 32)
I686 = Target("i686", "i386", "i686-linux-gnu", "qemu-i386", 32)
HOST = AARCH64 if platform.machine() == AARCH64.machine else X86_64

# qemu's CPU models, and the ISA that tinykernels must choose on each.
CPUS = {
    "cortex-a53": (AARCH64, "neon"),
    "neoverse-n1": (AARCH64, "neon_dot"),
    "max": (AARCH64, "neon_i8mm"),
    "cortex-a7": (ARMV7L, "neon"),
    "cortex-r5f": (ARMV7L, "scalar"),  # 32-bit ARM without NEON
    "Nehalem": (X86_64, "scalar"),
    "core2duo": (I686, "scalar"),
}


def _unpack_debian_packages(architecture: str, packages: tuple[str, ...], root: Path) -> None:
    """Uses a private apt state, so the host needs no foreign architecture."""
    state = root / "apt"
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True)
    (state / "status").touch()
    options = {
        "APT::Architecture": architecture,
        "APT::Architectures": architecture,
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
    }
    apt = ["apt-get", *(f"-o{name}={value}" for name, value in options.items())]
    run(*apt, "update")
    run(*apt, "install", "--yes", "--download-only", "--no-install-recommends", *packages)
    for archive in state.glob("archives/*.deb"):
        run("dpkg", "--extract", archive, root)
    shutil.rmtree(state)

    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        if (destination := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(root / destination.relative_to("/"))
    for old_headers in root.glob("usr/include/python3*/numpy"):  # they fail under abi3
        old_headers.unlink()
    for library in root.glob("usr/lib/python3*"):  # under qemu this would take ten times as long
        compileall.compile_dir(library, quiet=2, rx=re.compile("/tests?/"))


def _narrow_numpy_headers(folder: Path) -> None:
    """The host's NumPy headers, with the sizes of a 32-bit target."""
    shutil.copytree(numpy.get_include(), folder, dirs_exist_ok=True)
    config = folder / "numpy/_numpyconfig.h"
    word_sized = r"(#define NPY_SIZEOF_(?:LONG|INTP|UINTP|PY_INTPTR_T)) 8"
    config.write_text(re.sub(word_sized, r"\1 4", config.read_text()))
