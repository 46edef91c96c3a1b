"""roll."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np

from ... import _native
from ..._engine.graph import Array, Tensor
from ..._engine.runtime.arguments import as_array, as_integer, checked_outputs

Integers = SupportsIndex | Sequence[SupportsIndex] | Array

_LARGE_BYTES = 1 << 16


def roll(x: Any, shift: Integers, axis: Integers, *, out: Any = None) -> Array:
    """Moves elements `shift` places along `axis`. Those that leave the end return at the start.

    `shift` and `axis` are integers, or equally many of them. Shifts along one axis add up.
    `x` may have any dtype, strings included.
    """
    # Roll has nothing to prepare, so this calls its C directly: a new shape costs no compilation,
    # and a program's limits on size and rank do not apply.
    if not (type(x) is np.ndarray and x.dtype.isnative):
        x = x if isinstance(x, np.ndarray) and x.dtype.hasobject else as_array(x, "x")
    shifts, axes = (
        _integers(shift, "shift"),
        [_in_range(k, x.ndim) for k in _integers(axis, "axis")],
    )
    if len(shifts) != len(axes):
        raise ValueError(f"expected a shift for each of {len(axes)} axes, found {len(shifts)}")
    target = None if out is None else checked_outputs((out,), [Tensor(x.shape, x.dtype)], ())[0]

    if x.dtype.hasobject or (x.nbytes > _LARGE_BYTES and not x.flags.c_contiguous):
        # NumPy counts references, and reads memory with gaps or in another order in one pass.
        wrapped = [shift % (x.shape[k] or 1) for shift, k in zip(shifts, axes, strict=True)]
        rolled: Array = np.roll(x, wrapped, axes) if axes else x.copy()
    else:
        rolled = _native.roll(as_array(x), shifts, axes, target)
    if target is None:
        return rolled
    if rolled is not target:
        target[...] = rolled
    return out  # type: ignore[no-any-return]


def _in_range(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for {rank} axes")
    return axis % rank


def _integers(given: Any, name: str) -> Sequence[int]:
    if type(given) is int:
        return (given,)
    if isinstance(given, (tuple, list)):
        for value in given:
            if type(value) is not int:
                return [as_integer(value, name) for value in given]
        return given
    if np.ndim(given) > 1:
        raise ValueError(f"{name} must be a scalar or a vector, found shape {np.shape(given)}")
    return [as_integer(value, name) for value in (given if np.ndim(given) else [given])]
