"""What each wheel must satisfy, whether or not we can run it. LLVM reads all three formats."""

from __future__ import annotations

import re
import sys
import zipfile
from pathlib import Path

from .host import ROOT, install_debian_packages, require, run
from .targets import GLIBC

MAX_BYTES = 3_000_000

_FUSED = re.compile(r"\t(vfn?m(?:add|sub)\w+|fn?m(?:add|sub)|fc?ml[as]|vfn?m[as])(?:\.\w+)?\s")
_EXPORT = re.compile(r"^TK_EXPORT [^(;]*?(\w+)\(", re.M)
# Their results differ between libms, so they must be the user's, as TFLM's are.
_LIBM = {"exp", "expf", "expm1f", "logf", "powf", "tanhf", "sinf", "cosf"}
# glibc has two versions of these. TFLM's wheel calls the ones given here.
_TFLM_VERSIONS = {"exp@GLIBC_2.2.5", "expf@GLIBC_2.27", "logf@GLIBC_2.27"}

Symbols = tuple[set[str], set[str]]  # those exported, and those imported


def _elf(wheel: str, library: Path) -> Symbols:
    tag = re.search(r"-manylinux_2_(\d+)_", wheel)
    require(tag and int(tag[1]) <= int(GLIBC[2:]), f"{wheel} does not reach glibc {GLIBC}")
    headers = run("llvm-readelf", "--section-headers", "--dynamic", library)
    for unwanted in (".symtab", ".debug_", "RPATH", "RUNPATH"):
        require(unwanted not in headers, f"{wheel} has {unwanted}")
    require("libpthread.so.0" in headers, f"{wheel} lacks libpthread, which glibc once kept apart")
    listing = run("llvm-nm", "--dynamic", library)
    imported = set(re.findall(r" U (\S+)", listing))
    # The linker takes what its glibc lacks to be Python's.
    unknown = {name for name in imported if not re.match(r"_?Py|\w+@GLIBC_", name)}
    require(not unknown, f"{wheel} calls {sorted(unknown)}, which glibc {GLIBC} lacks")
    if "x86_64" in wheel:
        require(imported >= _TFLM_VERSIONS, f"{wheel} should call {sorted(_TFLM_VERSIONS)}")
    return set(re.findall(r" T (\w+)", listing)), {name.partition("@")[0] for name in imported}


def _mach_o(wheel: str, library: Path) -> Symbols:
    major, minor, cpu = re.findall(r"-macosx_(\d+)_(\d+)_(\w+)\.whl", wheel)[0]
    headers = run("llvm-objdump", "--macho", "--private-headers", library)
    wanted = [f" {cpu.upper()} ", f"minos {major}.{minor}\n"]
    wanted += ["LC_CODE_SIGNATURE"] if cpu == "arm64" else []  # or macOS refuses to load it
    for part in wanted:
        require(part in headers, f"the headers in {wheel} lack {part.strip()}")
    needed = set(re.findall(r"LC_LOAD_DYLIB\n.*\n +name (\S+)", headers))
    require(needed == {"/usr/lib/libSystem.B.dylib"}, f"{wheel} needs {sorted(needed)}")
    listing = run("llvm-nm", "-m", library)
    unknown = re.findall(r"external _(?!_?Py)(\w+) \(dynamically looked up\)", listing)
    require(not unknown, f"{wheel} calls {unknown}, which macOS lacks")
    exported = re.findall(r"\(__TEXT,__text\) external _(\w+)", listing)
    return set(exported), set(re.findall(r"\(undefined\) external _(\w+)", listing))


def _coff(wheel: str, library: Path) -> Symbols:
    imports = run("llvm-readobj", "--coff-imports", library)
    needed = set(re.findall(r"Name: (\S+)", imports))
    others = {name for name in needed if not name.startswith("api-ms-win-crt-")}
    require(
        others == {"python3.dll", "KERNEL32.dll", "vcruntime140.dll"},
        f"{wheel} needs {sorted(others)}",
    )
    exported = re.findall(r"Name: (\w+)", run("llvm-readobj", "--coff-exports", library))
    return set(exported), set(re.findall(r"Symbol: (\w+)", imports))


def audit(wheel: Path, scratch: Path) -> None:
    install_debian_packages("llvm")
    name = wheel.name
    require(wheel.stat().st_size < MAX_BYTES, f"{name} exceeds {MAX_BYTES} bytes")
    if "-cp314-cp314t-" not in name:
        require("-cp311-abi3-" in name, f"{name} is not for the stable ABI")
        run(sys.executable, "-m", "abi3audit", "--strict", wheel)
    with zipfile.ZipFile(wheel) as archive:
        libraries = [path for path in archive.namelist() if re.search(r"\.(so|pyd)\b", path)]
        require(len(libraries) == 1, f"{name} should hold one library, not {libraries}")
        library = Path(archive.extract(libraries[0], scratch))

    read = _coff if "-win_" in name else _mach_o if "-macosx_" in name else _elf
    exported, imported = read(name, library)
    bridges = (ROOT / "src/tinykernels/_native/bridge").glob("*.c")
    api = {symbol for path in bridges for symbol in _EXPORT.findall(path.read_text("utf-8"))}
    wrong = exported ^ {"PyInit__core", *api}
    require(not wrong, f"{name} lacks, or should not export, {sorted(wrong)}")
    require(imported >= _LIBM, f"{name} has its own {sorted(_LIBM - imported)}")


def audit_objects(folder: Path) -> None:
    """Only the vector forms of libm's functions may fuse multiply and add, as libm does, and the
    kernels that a caller asks to.

    All must be for one CPU, since llvm-objdump keeps to that of the first.
    """
    may_fuse = "simd/float/libm.o", "simd/float/*_fused_f32.o", "math/fused.o"
    objects = [path for path in folder.rglob("*.o") if not any(map(path.match, may_fuse))]
    require(objects, f"{folder} has no object files")
    listing = run("llvm-objdump", "--disassemble", "--no-show-raw-insn", *objects)
    for code in re.split(r"\n(?=.*:\tfile format )", listing):
        fused = sorted(set(_FUSED.findall(code)))
        require(not fused, f"{code.partition(':')[0]} fuses multiply and add: {fused}")
