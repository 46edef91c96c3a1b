"""TensorFlow Lite's C API, for tools that load `libtensorflowlite_c` through ctypes."""

from .._native import _core

__all__ = ["library_path"]


def library_path() -> str:
    """Returns the library to load.

    It works only inside a Python process that can import tinykernels.
    """
    return _core.__file__
