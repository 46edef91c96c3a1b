"""Installs the older TFLM wheels that the tests ask.

One is for `legacy_multipliers=True`, and one shows the fault in a per-channel FULLY_CONNECTED. Two
versions of a package cannot share an environment, so each goes into a directory of its own inside
the running Python's environment, where only the tests' oracle processes look.
"""

import platform
import subprocess
import sys
from pathlib import Path

# The wheel of 2024 was built against NumPy 1, and for no Python after 3.11.
WHEELS = {
    "legacy-oracle": ("0.dev20261012203412", []),
    **(
        {"oldest-oracle": ("0.dev20240326165517", ["numpy<2"])}
        if sys.version_info < (3, 12)
        else {}
    ),
}


def main() -> int:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        print("TFLM has no wheel for this platform; the tests will use recorded answers.")
        return 0
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--upgrade"]
    for name, (version, others) in WHEELS.items():
        directory = Path(sys.prefix, name)
        if not (directory / f"tflite_micro-{version}.dist-info").is_dir():
            subprocess.check_call(
                [*install, "--target", directory, f"tflite-micro=={version}", *others]
            )
    return 0


if __name__ == "__main__":
    sys.exit(main())
