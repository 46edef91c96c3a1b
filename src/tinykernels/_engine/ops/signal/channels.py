"""The ops on a filter bank's channels: spectral subtraction, PCAN and the logarithm."""

from __future__ import annotations

import math

import numpy as np

from ...graph import INT16, UINT16, UINT32, DType
from ...lowering import Op, Traits, builtin, custom
from ._common import vector

# No entry is near a rounding tie, so libm's last bit does not matter.
_LOG_BENDS = np.array(
    [round(65536 * (math.log2(1 + i / 128) - i / 128)) for i in range(129)], INT16
)


@custom("SignalFilterBankSpectralSubtraction", traits=Traits(memory=lambda node: math.inf))
@builtin("tk.BatchedSpectralSubtraction")
def spectral_subtraction(op: Op) -> None:
    op.check_counts(1, outputs=2)
    x = vector(op, 0, UINT32) if op.node.is_custom else op.input(0, UINT32)
    channels = op.option_at(4, "num_channels", low=1)
    if x.shape[-1:] != (channels,):
        op.fail(f"the last axis must have num_channels={channels} values, found {x}")

    def factor(position: int, name: str) -> int:
        return op.option_at(position, name, high=0xFFFFFFFF) & 0xFFFFFFFF

    op.step(
        "spectral_subtraction",
        input=x,
        output=op.output(0, x.shape, UINT32),
        noise=op.output(1, x.shape, UINT32),
        estimates=op.zero_state(x.shape, UINT32),
        frames=1,
        streams=x.size // channels,
        channels=channels,
        odd_retention=factor(0, "alternate_one_minus_smoothing"),
        odd_smoothing=factor(1, "alternate_smoothing"),
        clamping=op.option_at(2, "clamping") != 0,
        min_signal_remaining=factor(3, "min_signal_remaining"),
        even_retention=factor(5, "one_minus_smoothing"),
        even_smoothing=factor(6, "smoothing"),
        smoothing_bits=op.option_at(7, "smoothing_bits", low=0, high=31),
        factor_bits=op.option_at(8, "spectral_subtraction_bits", low=0, high=63),
    )


@custom("SignalPCAN")
def pcan(op: Op) -> None:
    op.check_counts(3)
    x = vector(op, 0, UINT32)
    op.step(
        "pcan",
        input=x,
        noise=vector(op, 1, UINT32),
        gains=vector(op, 2, INT16),
        output=op.output(0, x.shape, UINT32),
        count=x.size,
        snr_shift=op.option_at(0, "snr_shift", low=0, high=63),
    )


@custom("SignalFilterBankLog")
def filter_bank_log(op: Op) -> None:
    _log(op, INT16, op.option_at(0, "input_correction_bits", low=0, high=31))


@builtin("tk.MicrofrontendLog")
def microfrontend_log(op: Op) -> None:
    # Unlike the signal op it can shift right, and its results reach 65535.
    _log(op, UINT16, op.option_at(0, "input_correction_bits", low=-31, high=31))


@builtin("tk.SaturateChannels")
def saturate_channels(op: Op) -> None:
    x = vector(op, 0, UINT32)
    op.step("saturate_channels", input=x, output=op.output(0, x.shape, UINT16), count=x.size)


def _log(op: Op, dtype: DType, correction_bits: int) -> None:
    op.check_counts(1)
    x = vector(op, 0, UINT32)
    op.step(
        "filter_bank_log",
        input=x,
        bends=_LOG_BENDS,
        output=op.output(0, x.shape, dtype),
        count=x.size,
        correction_bits=correction_bits,
        scale=op.option_at(1, "output_scale", high=0xFFFFFFFF) & 0xFFFFFFFF,
        limit=np.iinfo(dtype).max,
    )
