"""Runs Python with these arguments, on a build under AddressSanitizer and UBSan.

With TINYKERNELS_SANITIZE=thread it is under ThreadSanitizer instead. The build lies in
build/sanitize, and only what has changed is compiled again. It needs GCC.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/sanitize"
SITE = BUILD / "site"
KIND = "thread" if os.environ.get("TINYKERNELS_SANITIZE") == "thread" else "1"

# Python frees little at exit. No test needs a large allocation, so one becomes a MemoryError.
ASAN_OPTIONS = (
    "detect_leaks=0:malloc_context_size=2:quarantine_size_mb=16"
    ":max_allocation_size_mb=128:allocator_may_return_null=1"
)


def build() -> None:
    shutil.rmtree(SITE, ignore_errors=True)
    ignore = shutil.ignore_patterns("*.so")
    shutil.copytree(ROOT / "src/tinykernels", SITE / "tinykernels", ignore=ignore)
    folders = "--build-lib", SITE, "--build-temp", BUILD / "objects"
    variables = os.environ | {"TINYKERNELS_SANITIZE": KIND, "TINYKERNELS_STRICT": "0"}
    command = sys.executable, "setup.py", "--quiet", "build_ext", *folders
    subprocess.run(command, env=variables, cwd=ROOT, check=True)


def main() -> None:
    build()
    library = "libtsan.so" if KIND == "thread" else "libasan.so"
    query = os.environ.get("CC", "gcc").split()[-1], f"-print-file-name={library}"
    variables = {
        "LD_PRELOAD": subprocess.check_output(query, text=True).strip(),
        "ASAN_OPTIONS": ASAN_OPTIONS,
        "TSAN_OPTIONS": "halt_on_error=1",
        "OPENBLAS_NUM_THREADS": "1",  # ThreadSanitizer cannot see how its threads take turns
        "UBSAN_OPTIONS": "print_stacktrace=1",
        "PYTHONPATH": f"{SITE}{os.pathsep}{ROOT / 'tests'}",
        "TINYKERNELS_ORACLE": "recorded",
    }
    os.execve(sys.executable, [sys.executable, *sys.argv[1:]], os.environ | variables)


if __name__ == "__main__":
    main()
