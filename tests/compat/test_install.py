import multiprocessing
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import tinykernels
from support import oracle

ORIGINALS = ("tflite_micro", "ai_edge_litert", "tflite_runtime", "pymicro_features", "tensorflow")

STREAM = """
    import sys
    import numpy as np
    from tflite_micro.python.tflite_micro import runtime

    interpreter = runtime.Interpreter.from_file(sys.argv[1], arena_size=100_000)
    print(__name__, interpreter.get_input_details(0))
    for step in range(50):
        interpreter.set_input(((np.arange(8) * step * 37) % 256 - 128).astype(np.int8)[None], 0)
        print(interpreter.invoke(), interpreter.get_output(0))
"""

IMPORTS = """
    import tflite_micro, tflite_micro.runtime
    from tflite_micro import runtime
    from tflite_micro.python.tflite_micro import runtime as nested
    from ai_edge_litert.interpreter import Interpreter, OpResolverType
    import tflite_runtime.interpreter as tflite
    from pymicro_features import MicroFrontend
    import tensorflow as tf
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.environment import Environment
    from ai_edge_litert.hardware_accelerator import HardwareAccelerator
    from ai_edge_litert.options import CpuOptions, Options
    from ai_edge_litert.tensor_buffer import TensorBuffer

    assert runtime is nested is tflite_micro.runtime
    assert Interpreter is tflite.Interpreter is tf.lite.Interpreter
    assert OpResolverType is tf.lite.experimental.OpResolverType
    assert runtime.schema_fb.BuiltinOperator.CONV_2D == 3
    for ours in runtime.Interpreter, Interpreter, MicroFrontend, CompiledModel, TensorBuffer:
        assert ours.__module__.startswith("tinykernels.compat."), ours
"""

HIDE_THE_ORIGINALS = f"""
    import sys
    from importlib.machinery import PathFinder

    find = PathFinder.find_spec
    PathFinder.find_spec = lambda name, *rest: None if name in {ORIGINALS} else find(name, *rest)
"""
INSTALL = """
    import tinykernels.compat
    tinykernels.compat.install()
    tinykernels.compat.install()
"""


def python(*arguments, cwd=None, status=0):
    environment = os.environ | {"PYTHONPATH": str(Path(tinykernels.__file__).parents[1])}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)
    assert done.returncode == status, done.stderr
    return done.stdout if status == 0 else done.stderr


def script(path, *parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(map(textwrap.dedent, parts)))
    return path


@pytest.mark.skipif(not oracle.is_live(), reason="needs the tflite-micro wheel")
def test_a_script_prints_the_same(tmp_path, streaming_model):
    path = script(tmp_path / "stream.py", STREAM)
    expected = python(path, streaming_model)
    assert len(set(expected.splitlines())) > 20
    assert python("-m", "tinykernels.compat", path, streaming_model) == expected
    as_module = "-m", "tinykernels.compat", "-m", "stream", streaming_model
    assert python(*as_module, cwd=tmp_path) == expected


def test_imports_resolve_with_and_without_the_originals(tmp_path):
    report = "import ai_edge_litert as a; print(a.__version__ and tf.__version__ and 'resolved')"
    for before in "", HIDE_THE_ORIGINALS:
        assert python(script(tmp_path / "a.py", before, INSTALL, IMPORTS, report)) == "resolved\n"


@pytest.mark.skipif(not oracle.is_live(), reason="needs the tflite-micro wheel")
def test_originals_that_were_imported_first_are_replaced(tmp_path):
    before = "import tflite_micro, ai_edge_litert.interpreter, pymicro_features"
    after = "from tflite_micro import compression; print(compression.__name__.split('.')[0])"
    assert python(script(tmp_path / "a.py", before, INSTALL, IMPORTS, after)) == "tflite_micro\n"


def test_an_installed_tensorflow_keeps_everything_else(tmp_path):
    script(
        tmp_path / "tensorflow/__init__.py",
        "from types import SimpleNamespace as N\n",
        "lite = N(Interpreter=None, TFLiteConverter='theirs', experimental=N())",
    )
    path = script(tmp_path / "a.py", IMPORTS, "print(tf.lite.TFLiteConverter)")
    assert python("-m", "tinykernels.compat", path) == "theirs\n"


def test_a_bundled_c_library_is_redirected(tmp_path):
    check = """
        import ctypes
        library = ctypes.CDLL("bundled/libtensorflowlite_c.so")
        print(library._name == tinykernels.compat.tflite_c.library_path())
    """
    assert python(script(tmp_path / "a.py", INSTALL, check)) == "True\n"


def test_nothing_is_patched_unless_asked(tmp_path):
    check = f"""
        import ctypes, sys
        before = list(sys.meta_path), ctypes.CDLL.__init__
        from tinykernels.compat import delegate, litert, pymicro_features, tflite_c, tflite_micro
        print(before == (sys.meta_path, ctypes.CDLL.__init__), sys.modules.keys() & {ORIGINALS})
    """
    assert python(script(tmp_path / "a.py", check)) == "True set()\n"


def test_the_launcher_acts_like_python(tmp_path):
    script(tmp_path / "beside.py", "WORD = 'found'")
    path = script(
        tmp_path / "a.py", "import sys, beside; sys.exit(f'{beside.WORD} {sys.argv[1:]}')"
    )
    launcher = "-m", "tinykernels.compat"
    assert python(*launcher, path, "-m", "x", status=1) == "found ['-m', 'x']\n"
    assert "usage" in python(*launcher, status=2)
    assert "usage" in python(*launcher, "--help")
    assert "no script" in python(*launcher, tmp_path / "missing.py", status=2)
    assert "tinykernels run" in python(*launcher, script(tmp_path / "a.tflite", ""), status=2)


WORKERS = """
    import multiprocessing, subprocess, sys
    from tflite_runtime.interpreter import Interpreter

    def whose(_=None):
        return Interpreter.__module__

    if __name__ == "__main__" and sys.argv[1] == "subprocess":
        subprocess.run([sys.executable, __file__, "print"], check=True)
    elif __name__ == "__main__" and sys.argv[1] == "print":
        print(whose())
    elif __name__ == "__main__":
        with multiprocessing.get_context(sys.argv[1]).Pool(1) as pool:
            print(pool.apply_async(whose).get(60))
"""


@pytest.mark.parametrize("way", [*multiprocessing.get_all_start_methods(), "subprocess"])
def test_child_processes_get_ours(tmp_path, way):
    path = script(tmp_path / "a.py", WORKERS)
    assert python("-m", "tinykernels.compat", path, way) == "tinykernels.compat.litert\n"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no fork server")
def test_a_fork_server_that_started_first(tmp_path):
    code = """
        import multiprocessing.forkserver, tinykernels.compat

        def whose():
            from tflite_runtime.interpreter import Interpreter
            return Interpreter.__module__

        if __name__ == "__main__":
            multiprocessing.forkserver.ensure_running()
            tinykernels.compat.install()
            with multiprocessing.get_context("forkserver").Pool(1) as pool:
                print(pool.apply(whose))
    """
    assert python(script(tmp_path / "a.py", code)) == "tinykernels.compat.litert\n"


def test_a_child_keeps_its_own_sitecustomize(tmp_path):
    script(tmp_path / "own/sitecustomize.py", "WORD = 'kept'")
    code = f"""
        import os, subprocess, sys
        os.environ["PYTHONPATH"] += os.pathsep + {str(tmp_path / "own")!r}
        subprocess.run([sys.executable, "-c", "import sitecustomize as s; print(s.WORD)"])
    """
    assert python(script(tmp_path / "a.py", INSTALL, code)) == "kept\n"


@pytest.mark.skipif(not oracle.is_live(), reason="needs the tflite-micro wheel")
def test_the_peer_is_the_original(tmp_path):
    code = """
        from tinykernels._tools.peers.child import Child
        with Child("TFLM") as child:
            print(child.call(eval, "__import__('tflite_micro').runtime.Interpreter.__module__"))
    """
    assert python(script(tmp_path / "a.py", INSTALL, code)).startswith("tflite_micro.")


def test_a_supplied_package_is_no_peer(tmp_path):
    code = "from tinykernels._tools.peers.calls import is_installed; print(is_installed('litert'))"
    assert python(script(tmp_path / "a.py", HIDE_THE_ORIGINALS, INSTALL, code)) == "False\n"
