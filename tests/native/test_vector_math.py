"""The vector forms of libm's functions against the scalar ports, which call libm.

tools/check_vector_math.py does the same for every float.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, assert_same, f32, like, node, tensor, to_bytes
from tinykernels._engine.program.declarations import compute, find_kernel
from tinykernels._engine.settings import override

ISAS = [isa for isa in tk.available_isas() if find_kernel("libm_traits", isa).function]
LIBC, RELEASE = platform.libc_ver()
IS_KNOWN = (
    ISAS and LIBC == "glibc" and (2, 27) <= tuple(map(int, RELEASE.split(".")[:2])) <= (2, 43)
)


def assert_as_scalar(op, x, **options):
    content = to_bytes(node(op, port := tensor(x.shape[1:], f32), like(port), **options))
    results = {}
    for isa in "scalar", *ISAS:
        with override(isa=isa):
            results[isa] = tk.Model(content).run(x)
        assert_same(results[isa], results["scalar"], f"{op} on {isa}")


def hard_floats():
    """A sweep of all bit patterns, the usual range, and the neighbours of each branch's edge."""
    edges = [0, 1, 9, 10, 16.619047, 20, 22, 87.33655, 88.72284, 103.27893, 103.97208, 105, np.inf]
    edges += [
        2**-25,
        2**-55,
        *((np.arange(60) + 0.5) * np.log(2) / 2),
        *(np.arange(30) * np.log(2)),
    ]
    edges += [
        *((np.arange(30) + 0.5) * np.log(2)),
        32.564632,
        63.09946,
    ]  # expf's FMA shows in these
    near = (f32(edges).view(np.int32)[:, None] + np.arange(-20, 21, dtype=np.int32)).view(f32)
    sweep = (np.arange(1 << 17, dtype=np.uint32) * np.uint32(32771)).view(f32)
    usual = np.linspace(-20, 20, 1 << 18, dtype=f32)
    return np.concatenate([near, -near, sweep, usual], axis=None)


@pytest.mark.parametrize("op", ["EXP", "LOGISTIC", "TANH", "ELU"])
def test_functions(op):
    assert_as_scalar(op, hard_floats()[None])
    for length in 1, 15, 17, 257:
        assert_as_scalar(op, Rng().array((1, length), f32))


@pytest.mark.parametrize("depth", [1, 3, 16, 37, 1500])
@pytest.mark.parametrize(("op", "options"), [("SOFTMAX", {"beta": 1.3}), ("LOG_SOFTMAX", {})])
def test_softmax(op, options, depth):
    x = Rng().array((2, 70, depth), f32, -60, 60)
    x[0, :6, 0] = np.nan, np.inf, -np.inf, -1e9, 3e38, -3e38
    x[0, 6], x[0, 7], x[0, 8, ::2], x[0, 8, 1::2] = -np.inf, np.nan, -0.0, 0.0
    assert_as_scalar(op, x, **options)


@pytest.mark.skipif(not IS_KNOWN, reason="this libm is not known")
def test_a_known_libm_gets_the_vector_forms():
    for isa in ISAS:
        compute("libm_traits", isa, traits=(traits := np.zeros(1, np.int32)))
        assert traits[0] & 1


_OTHER_LIBM = """
#include <math.h>
float expf(float x) { return (float)(exp(x) * (1 + 3e-8)); }
float tanhf(float x) { return (float)(tanh(x) * (1 + 3e-8)); }
"""


@pytest.mark.skipif(not IS_KNOWN or not shutil.which("gcc"), reason="needs glibc and gcc")
@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="another library is preloaded")
def test_a_preloaded_libm_is_followed(tmp_path):
    target = subprocess.check_output(["gcc", "-dumpmachine"], text=True)
    if not target.startswith(platform.machine()):
        pytest.skip("gcc builds for another CPU")
    library = tmp_path / "libother.so"
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library, "-lm"]
    subprocess.run(command, input=_OTHER_LIBM, text=True, check=True)
    folders = Path(__file__).parent, Path(__file__).parents[1], Path(tk.__file__).parents[1]
    script = (
        f"import sys; sys.path[:0] = {list(map(str, folders))}; from test_vector_math import *\n"
        "compute('libm_traits', ISAS[-1], traits=(traits := np.ones(1, np.int32)))\n"
        "assert traits[0] == 0; test_functions('LOGISTIC'); test_functions('TANH')"
    )
    environment = os.environ | {"LD_PRELOAD": str(library)}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
