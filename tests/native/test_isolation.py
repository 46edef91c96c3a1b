"""The sanitizer build sees a kernel leave its declared extents, even within one region."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import numpy as np, tinykernels as tk
from tinykernels._engine.program.declarations import Kernel

honest = Kernel.checked_extent
Kernel.checked_extent = lambda self, pointer, *rest: (
    honest(self, pointer, *rest) - (self.name == "delay_i16" and pointer.name == {short!r})
)
tk.Delay(3)(np.zeros(8, np.int16))
"""


@pytest.mark.skipif("asan" not in os.environ.get("LD_PRELOAD", ""), reason="needs make sanitize")
@pytest.mark.parametrize("short", [None, "input", "output", "rings"])
def test_an_extent_one_byte_short_is_reported(short):
    command = sys.executable, "-c", SCRIPT.format(short=short)
    result = subprocess.run(command, capture_output=True, text=True)
    assert ("heap-buffer-overflow" in result.stderr) == (short is not None), result.stderr
    assert (result.returncode == 0) == (short is None)
