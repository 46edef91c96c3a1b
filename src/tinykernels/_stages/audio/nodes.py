"""A node for each signal op that front ends use, with its options and its outputs' shapes."""

from __future__ import annotations

from typing import Any

from ..._engine.graph import (
    INT16,
    INT32,
    SIGNAL_TYPE_CODES,
    UINT32,
    UINT64,
    Array,
    DType,
    Node,
    Tensor,
)
from .tables import PCAN_SNR_BITS, FilterBank, pcan_gains


def constant(data: Array) -> Tensor:
    return Tensor(data.shape, data.dtype, data=data)


def signal_op(name: str, inputs: list[Tensor], outputs: list[Tensor], **options: Any) -> Node:
    return Node(f"Signal{name}", list(inputs), outputs, dict(sorted(options.items())), True)


def type_code(dtype: DType) -> int:
    """Returns the type's number, for the option T.

    An op refuses other dtypes before it reads the option.
    """
    return SIGNAL_TYPE_CODES.get(dtype, -1)


def window(x: Tensor, weights: Array, shift: int) -> Node:
    return signal_op("Window", [x, constant(weights)], [Tensor(x.shape, x.dtype)], shift=shift)


def fft_auto_scale(x: Tensor) -> Node:
    return signal_op("FftAutoScale", [x], [Tensor(x.shape, INT16), Tensor((), INT32)])


def rfft(x: Tensor, length: int) -> Node:
    spectrum = Tensor((length + 2,), x.dtype)
    return signal_op("Rfft", [x], [spectrum], T=type_code(x.dtype), fft_length=length)


def irfft(x: Tensor, length: int) -> Node:
    samples = Tensor((length,), x.dtype)
    return signal_op("Irfft", [x], [samples], T=type_code(x.dtype), fft_length=length)


def energy(x: Tensor, start: int, end: int) -> Node:
    energies = Tensor((x.size // 2,), UINT32)
    return signal_op("Energy", [x], [energies], start_index=start, end_index=end)


def filter_bank(x: Tensor, bank: FilterBank) -> Node:
    channels = len(bank.tables[-1]) - 1
    inputs = [x, *map(constant, bank.tables)]
    return signal_op("FilterBank", inputs, [Tensor((channels,), UINT64)], num_channels=channels)


def square_root(x: Tensor, scale_bits: Tensor) -> Node:
    return signal_op("FilterBankSquareRoot", [x, scale_bits], [Tensor(x.shape, UINT32)])


def spectral_subtraction(
    x: Tensor,
    num_channels: int,
    smoothing: float,
    alternate_smoothing: float,
    smoothing_bits: int,
    min_signal_remaining: float,
    clamping: bool = False,
    spectral_subtraction_bits: int = 14,
) -> Node:
    one = 1 << spectral_subtraction_bits
    return signal_op(
        "FilterBankSpectralSubtraction",
        [x],
        [Tensor(x.shape, UINT32), Tensor(x.shape, UINT32)],
        num_channels=num_channels,
        smoothing=int(smoothing * one),
        one_minus_smoothing=one - int(smoothing * one),
        alternate_smoothing=int(alternate_smoothing * one),
        alternate_one_minus_smoothing=one - int(alternate_smoothing * one),
        smoothing_bits=smoothing_bits,
        min_signal_remaining=int(min_signal_remaining * one),
        clamping=clamping,
        spectral_subtraction_bits=spectral_subtraction_bits,
    )


def pcan(
    x: Tensor,
    noise: Tensor,
    strength: float,
    offset: float,
    gain_bits: int,
    smoothing_bits: int,
    correction_bits: int,
) -> Node:
    input_bits = smoothing_bits - correction_bits
    snr_shift = gain_bits - correction_bits - PCAN_SNR_BITS
    because = f"for PCAN with {correction_bits} input correction bits"
    if not 0 <= input_bits <= 31:
        allowed = f"from {correction_bits} to {correction_bits + 31}"
        raise ValueError(f"smoothing_bits must be {allowed} {because}, found {smoothing_bits}")
    if snr_shift < 0:
        least = gain_bits - snr_shift
        raise ValueError(f"gain_bits must be at least {least} {because}, found {gain_bits}")
    gains = constant(pcan_gains(strength, offset, input_bits, gain_bits))
    return signal_op("PCAN", [x, noise, gains], [Tensor(x.shape, UINT32)], snr_shift=snr_shift)


def log(x: Tensor, scale: int, correction_bits: int) -> Node:
    options = {"output_scale": scale, "input_correction_bits": correction_bits}
    return signal_op("FilterBankLog", [x], [Tensor(x.shape, INT16)], **options)
