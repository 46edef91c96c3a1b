"""Carries over the zip that a model's file may end with, where metadata writers keep labels."""

from __future__ import annotations

import io
import zipfile

from ..._data.arrays.reader import ZIP_ERRORS, open_member
from ..._engine.errors import ModelError
from ..._engine.limits import MAX_MEMORY_BYTES


def with_packed_files(model: bytes, original: bytes) -> bytes:
    if not zipfile.is_zipfile(source := io.BytesIO(original)):
        return model
    target = io.BytesIO(model)
    try:
        with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "a") as new:
            room = MAX_MEMORY_BYTES
            for member in old.infolist():
                if (room := room - member.file_size) < 0:
                    raise ValueError(f"they are past the limit of {MAX_MEMORY_BYTES:,} bytes")
                with open_member(old, member.filename) as file:
                    new.writestr(member, file.read(member.file_size))
    except (*ZIP_ERRORS, ValueError) as error:
        raise ModelError(f"the files that are packed behind it cannot be kept: {error}") from None
    return target.getvalue()
