"""Offers `tinykernels.check` and `tinykernels.verify` as assertions, for test suites."""

from __future__ import annotations

import warnings
from typing import Any

from ._data.setup import InputSource, ModelSource
from ._tools.check import check as _check
from ._tools.verify import verify as _verify

__all__ = ["check", "verify"]


def check(model: ModelSource, **options: Any) -> None:
    """Asserts that `tinykernels.check(model, **options)` finds no error.

    The AssertionError lists every problem and its remedy. Any other exception means that the model
    could not be checked.
    """
    __tracebackhide__ = True
    if not (verdict := _check(model, **options)):
        raise AssertionError(str(verdict))


def verify(model: ModelSource, *clips: InputSource, **options: Any) -> None:
    """Asserts that `tinykernels.verify(model, *clips, **options)` finds every bit equal.

    The AssertionError names the first step, node and op that differ. Any other exception means
    that something could not be compared. Warns if the outputs hardly vary.
    """
    __tracebackhide__ = True
    found = _verify(model, *clips, **options)
    if found.result == "different":
        raise AssertionError(str(found))
    for entry in found.inputs:
        if entry.error is not None:
            raise ValueError(f"{entry.input}: {entry.error}")
    own = [f"{entry.input}: {text}" for entry in found.inputs for text in entry.warnings]
    for warning in found.warnings + own:
        warnings.warn(warning, stacklevel=2)
