"""The .tflite file format: bytes to `Network` and back. No other module knows flatbuffers."""

import importlib
from typing import TYPE_CHECKING

from .files import check_length, read_file
from .reader import read
from .schema import IDENTIFIER

if TYPE_CHECKING:
    from .flexbuffer import read_custom_options
    from .objects import object_schema
    from .patch import with_outputs
    from .writer import write
else:
    # Most programs only read, and need not wait for these.
    _HOMES = {
        "read_custom_options": "flexbuffer",
        "object_schema": "objects",
        "with_outputs": "patch",
        "write": "writer",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


__all__ = [
    "check_length",
    "model_in",
    "object_schema",
    "read",
    "read_custom_options",
    "read_file",
    "with_outputs",
    "write",
]


def model_in(content: bytes, folder: str | None = None) -> bytes:
    """Returns the model that source text defines, or `content` itself if it is no such text.

    A file that the source embeds is looked for in `folder`.
    """
    if content[4:8] == IDENTIFIER or content[2:4] == b"\0\0":
        return content
    from .c_source import model_in_source  # slow to import, and seldom needed

    return model_in_source(content, folder)
