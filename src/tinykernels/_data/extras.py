"""Imports what only an extra installs."""

from __future__ import annotations

import importlib
from typing import Any


class MissingExtra(ImportError):
    """The message says how to install it."""


def how_to_install(extra: str) -> str:
    return f'Run pip install ".[{extra}]" in our source folder, or put our wheel in place of "."'


def require(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtra(
            f"{purpose} needs {module.partition('.')[0]} ({error}). {how_to_install(extra)}"
        ) from None
