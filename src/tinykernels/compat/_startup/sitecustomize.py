"""Python imports this as it starts, in each child of a process that has called `install()`.

That process puts this folder on PYTHONPATH, and its own `sys.prefix` in TINYKERNELS_INSTALLED.
"""

import importlib
import os
import sys

_FOLDER = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != _FOLDER]

# Another environment's Python has not asked for tinykernels, and may not be able to load it.
if os.environ.get("TINYKERNELS_INSTALLED") == sys.prefix:
    # The parent may have found the package by a path that it added itself.
    sys.path.append(os.path.normpath(os.path.join(_FOLDER, "..", "..", "..")))
    importlib.import_module("tinykernels.compat").install()
    sys.path.pop()

# This module has hidden any other of its name, which must still run.
_ours = sys.modules.pop(__name__)
try:
    importlib.import_module(__name__)
except ModuleNotFoundError as error:
    if error.name != __name__:
        raise
    sys.modules[__name__] = _ours
