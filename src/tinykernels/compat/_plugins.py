"""Other makers' delegates and ops. Tools load them to learn what there is, but we use none."""

from __future__ import annotations

import ctypes
import os
from typing import Any

_Report = ctypes.CFUNCTYPE(None, ctypes.c_char_p)
_GENAI_OPS = "pywrap_genai_ops"  # the one library that LiteRT opens by itself, when a name says so


def try_delegate(library: str, options: dict[str, Any]) -> None:
    """Creates and destroys one, as tensorflow/lite/delegates/external defines it.

    Raises as LiteRT does: OSError without the library, AttributeError if it is no delegate's, and
    ValueError if it declines, as Coral's does without a device.
    """
    plugin = ctypes.PyDLL(os.fspath(library))
    create, destroy = plugin.tflite_plugin_create_delegate, plugin.tflite_plugin_destroy_delegate
    create.restype, destroy.restype = ctypes.c_void_p, None
    keys, values = (
        (ctypes.c_char_p * len(options))(*(str(text).encode() for text in texts))
        for texts in (options.keys(), options.values())
    )
    reports: list[bytes | None] = []
    report = _Report(reports.append)
    delegate = create(keys, values, ctypes.c_size_t(len(options)), report)
    if not delegate:
        cause = b"".join(filter(None, reports)).decode(errors="replace")
        raise ValueError(f"Failed to load delegate from {library}\n{cause}")
    destroy(ctypes.c_void_p(delegate))


def look_up_registerer(name: str) -> None:
    """Raises ValueError where LiteRT would not find the function."""
    library: ctypes.CDLL = ctypes.pythonapi
    prefix, _, symbol = name.rpartition(".")
    if prefix == _GENAI_OPS:
        try:
            library = ctypes.CDLL(f"{prefix}.so")
        except OSError as error:
            raise ValueError(f"Loading library '{prefix}.so' failed with error '{error}'") from None
    if not hasattr(library, symbol if prefix == _GENAI_OPS else name):
        raise ValueError(f"Looking up symbol {name!r} failed: no library has it")
