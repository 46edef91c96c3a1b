"""Where C and Cython users find the core kernels."""

import os


def get_include() -> str:
    """Returns the folder that holds tinykernels.h, for a compiler's include path."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    shipped = os.path.join(package, "include")
    checkout = os.path.join(os.path.dirname(os.path.dirname(package)), "csrc")
    return shipped if os.path.isdir(shipped) else checkout
