"""What users see of a model's tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..graph import Array, DType, Shape, Tensor
from . import affine


class _Fields(NamedTuple):
    name: str
    shape: Shape
    dtype: DType
    scale: float
    zero_point: int


class TensorInfo(_Fields):
    """A model's tensor. `scale` and `zero_point` are 0 where it is not quantized.

    With a scale per channel, they are those of the first channel.
    """

    __module__ = "tinykernels._model"  # the name that pickles hold

    signature_name: str | None = None  # no field, since programs unpack the five
    _channels: tuple[Array, Array] | None = None  # these broadcast against the tensor

    def quantize(self, values: Any) -> Array:
        """Returns real values of any shape in this tensor's dtype, rounded as by QUANTIZE and
        saturated.
        """
        real = np.asarray(values, order="C")
        if real.dtype.kind not in "biuf":
            raise TypeError(f"expected real numbers, found {real.dtype}")
        scale, zero_point = self._channels or self[3:]
        return affine.quantize(real, self.dtype, scale, zero_point)

    def dequantize(self, values: Any) -> Array:
        """Returns stored values of any shape as the float32 values that they stand for."""
        stored = np.asarray(values, order="C")
        if self._channels is None and stored.dtype is self.dtype:
            real: Array = affine.converter().dequantize(stored, self.scale, self.zero_point)
            if real is not NotImplemented:
                return real
        if self.dtype.kind == "f" and stored.dtype.kind in "biuf":
            stored = stored.astype(self.dtype)
        elif stored.dtype.kind not in "biu" and stored.size:
            raise TypeError(f"expected stored values, which are {self.dtype}, found {stored.dtype}")
        scale, zero_point = self._channels or self[3:]
        return affine.dequantize(stored, scale, zero_point)

    def __repr__(self) -> str:
        named = f", signature_name={self.signature_name!r}" if self.signature_name else ""
        return f"{super().__repr__()[:-1]}{named})"


class Ports(tuple[TensorInfo, ...]):
    """A tuple that also takes, as an index, a name in the signature or a tensor's own name."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        for attribute in ("signature_name", "name"):
            for port in self:
                if getattr(port, attribute) == key:
                    return port
        known = ", ".join(repr(port.signature_name or port.name) for port in self)
        raise KeyError(f"expected one of {known}, found {key!r}")


def info_of(tensor: Tensor, signature_name: str | None = None) -> TensorInfo:
    info = TensorInfo(tensor.name, tensor.shape, tensor.dtype, tensor.scale, tensor.zero_point)
    if name := signature_name or tensor.signature_name:
        info.signature_name = name
    if (quantization := tensor.quantization) is not None and quantization.scales.size > 1:
        shape = (-1, *(1,) * len(tensor.shape[quantization.axis + 1 :]))
        zero_points = np.resize(quantization.zero_points, quantization.scales.size)
        info._channels = quantization.scales.reshape(shape), zero_points.reshape(shape)
    return info


def ports_of(values: Sequence[Tensor], declared: Sequence[Tensor]) -> Ports:
    # `values` have the shapes in which the model runs, and `declared` the names.
    pairs = zip(values, declared, strict=True)
    return Ports(info_of(value, tensor.signature_name) for value, tensor in pairs)
