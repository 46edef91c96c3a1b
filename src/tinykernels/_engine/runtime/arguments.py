"""From what users pass to what C can use, or to an error that says what was expected."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._native import is_ready
from ..graph import Array, DType, Tensor


def as_integer(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, found {value!r}") from None


def as_bounded(value: Any, name: str, low: int, high: int) -> int:
    number = as_integer(value, name)
    if not low <= number <= high:
        raise ValueError(f"{name} must be from {low} to {high}, found {number}")
    return number


def as_float(value: numbers.Real) -> float:
    # An integer beyond every float becomes infinite.
    try:
        return float(value)
    except OverflowError:
        return -math.inf if value < 0 else math.inf


def as_real(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, found {value!r}")
    number = as_float(value)
    if not (math.isfinite(number) and low <= number <= high):
        raise ValueError(f"{name} must be finite and from {low:g} to {high:g}, found {number:g}")
    return number


def as_array(data: Any, name: str = "the input") -> Array:
    """Returns any buffer as a contiguous, aligned array in native byte order; copied only if need
    be.
    """
    if is_ready(data):
        return data  # type: ignore[no-any-return]
    if not isinstance(data, np.ndarray | np.generic):
        try:
            data = memoryview(data)
        except TypeError:
            raise TypeError(
                f"{name} must be a NumPy array or another buffer, found {type(data).__name__}"
            ) from None
    array = np.asarray(data)
    if array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative:
        return array
    return array.astype(array.dtype.newbyteorder("="), order="C")


def as_typed_array(data: Any, dtype: DType, name: str = "the input") -> Array:
    array = as_array(data, name)
    if array.dtype is dtype:
        return array
    if array.dtype != dtype:
        raise TypeError(f"{name} must be {dtype}, found {array.dtype}")
    return array.view(dtype)  # C's long and long long are equal dtypes with different numbers


def checked_inputs(given: Sequence[Any], ports: Sequence[Tensor], timed: bool) -> tuple[Array, ...]:
    if len(given) != len(ports):
        noun = "input" if len(ports) == 1 else "inputs"
        raise TypeError(f"expected {len(ports)} {noun}, found {len(given)}")
    if timed and not ports:
        raise ValueError("a model without inputs has no time axis to run over; call it instead")
    arrays = []
    for index, (data, port) in enumerate(zip(given, ports, strict=True)):
        name = _name("input", index, ports)
        array = as_typed_array(data, port.dtype, name)
        if array.ndim < timed or array.shape[timed:] != port.shape:
            expected = ", ".join(["time"] * timed + [str(n) for n in port.shape])
            raise ValueError(f"{name} must have shape [{expected}], found {list(array.shape)}")
        arrays.append(array)
    if timed and len({len(array) for array in arrays}) > 1:
        raise ValueError(f"the inputs must have equally many rows, found {list(map(len, arrays))}")
    return tuple(arrays)


def execute_checked(
    execute: Callable[[tuple[Array, ...], Any], Any],
    inputs: tuple[Array, ...],
    out: Any,
    ports: Sequence[Tensor],
    timed: bool,
) -> Any:
    """Calls or runs an instance on checked inputs, with any writable buffers as `out`."""
    result = execute(inputs, out)
    if result is not NotImplemented:
        return result
    given = tuple(out) if isinstance(out, tuple | list) else (out,)
    targets = checked_outputs(given, ports, inputs[0].shape[:1] if timed else ())
    # Strided, swapped or overlapping memory is filled from a fresh result.
    result = execute(inputs, None)
    for target, array in zip(targets, (result,) if len(ports) == 1 else result, strict=True):
        target[...] = array
    return given[0] if len(ports) == 1 else given


def checked_outputs(
    given: Sequence[Any], ports: Sequence[Tensor], rows: tuple[int, ...]
) -> list[Array]:
    if len(given) != len(ports):
        raise ValueError(f"out must hold {len(ports)} arrays, found {len(given)}")
    targets = []
    for index, (data, port) in enumerate(zip(given, ports, strict=True)):
        name = "out" if len(ports) == 1 else f"out[{index}]"
        try:
            target = data if isinstance(data, np.ndarray) else np.asarray(memoryview(data))
        except TypeError:
            raise TypeError(f"{name} must be a buffer, found {type(data).__name__}") from None
        if target.dtype != port.dtype and (
            target.dtype.isnative or target.dtype.newbyteorder("=") != port.dtype
        ):
            raise TypeError(f"{name} must be {port.dtype}, found {target.dtype}")
        if target.shape != rows + port.shape:
            expected = list(rows + port.shape)
            raise ValueError(f"{name} must have shape {expected}, found {list(target.shape)}")
        if not target.flags.writeable:
            raise ValueError(f"{name} is read-only")
        targets.append(target)
    return targets


def _name(role: str, index: int, ports: Sequence[Tensor]) -> str:
    name = f"the {role}" if len(ports) == 1 else f"{role} {index}"
    return f"{name} {ports[index].name!r}" if ports[index].name else name


def as_tuple(arrays: Any) -> tuple[Any, ...]:
    """Takes a model's inputs or outputs, which are no tuple if there is only one."""
    return arrays if isinstance(arrays, tuple) else (arrays,)
