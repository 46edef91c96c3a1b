"""TFLM's wheel of March 2024, in a process of its own. It runs models with one input and output."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

DIRECTORY = Path(sys.prefix, "oldest-oracle")  # see tools/install_legacy_oracle.py


def run(content, inputs):
    import pytest

    from . import oracle

    if not oracle.is_live() or sys.version_info >= (3, 12):
        pytest.skip("there is no such wheel for this Python")
    # The package imports TensorFlow, but its extension module does not.
    extension = DIRECTORY / "tflite_micro" / "python" / "tflite_micro"
    environment = os.environ | {"PYTHONPATH": f"{DIRECTORY}{os.pathsep}{extension}"}
    request = pickle.dumps((content, inputs))
    command = [sys.executable, "-P", __file__]
    return pickle.loads(subprocess.check_output(command, input=request, env=environment))


def _serve():
    import _runtime

    content, inputs = pickle.load(sys.stdin.buffer)
    interpreter = _runtime.InterpreterWrapper(
        content, [], 1 << 16, 0, _runtime.PythonInterpreterConfig.kAllocationRecording
    )
    outputs = []
    for values in inputs:
        interpreter.SetInputTensor(values, 0)
        interpreter.Invoke()
        outputs.append(interpreter.GetOutputTensor(0).copy())
    pickle.dump(outputs, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
