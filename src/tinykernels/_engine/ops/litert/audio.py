"""AudioSpectrogram and Mfcc. Follows audio_spectrogram.cc and mfcc.cc in tflite/kernels."""

from __future__ import annotations

import numpy as np

from ...graph import FLOAT32, FLOAT64, INT32
from ...limits import MAX_MEMORY_BYTES
from ...lowering import Op, litert
from ...numerics.cepstrum import LEAST_CHANNEL, cosine_transform, hann_window
from ._compose import apply
from .spectral import turns_for

_BYTES_PER_TABLE_ENTRY = 128  # while NumPy works it out


@litert("AudioSpectrogram", is_custom=True)
def spectrogram(op: Op) -> None:
    op.check_counts(1)
    x = op.input(0, FLOAT32)
    op.check_rank(x, 2)
    samples, channels = x.shape
    length = op.option("window_size", low=2, high=MAX_MEMORY_BYTES)
    stride, width = op.option("stride", low=1), 1 << (length - 1).bit_length()
    frames = max((samples - length) // stride + 1, 0)
    y = op.output(0, (channels, frames, width // 2 + 1), FLOAT32)
    if not y.size:
        return
    op.reserve(_BYTES_PER_TABLE_ENTRY * length)
    op.step(
        "spectrogram",
        input=x,
        window=hann_window(length, length),
        turns=turns_for(op, width),
        output=y,
        spectra=op.scratch((2 * width + 2,), FLOAT64),
        samples=samples,
        channels=channels,
        frames=frames,
        length=length,
        stride=stride,
        width=width,
        squared=bool(op.option("magnitude_squared")),
        other_work=8 * y.size * width.bit_length(),
    )


@litert("Mfcc", is_custom=True)
def cepstrum(op: Op) -> None:
    op.check_counts(2)
    powers, rate = op.input(0, FLOAT32), op.input(1, INT32)
    op.check_rank(powers, 3)
    if rate.size != 1 or powers.shape[2] < 2:
        op.fail(f"expected at least 2 bins and one sample rate, found {powers} and {rate}")
    channels = op.option("filterbank_channel_count", low=1)
    count = op.option("dct_coefficient_count", low=1, high=channels)
    low = op.option("lower_frequency_limit", low=0)  # LiteRT drops the fractions of both
    high = op.option("upper_frequency_limit", low=low + 1)
    op.reserve(_BYTES_PER_TABLE_ENTRY * count * channels)

    # The weights are a step of their own, since the sample rate may arrive with each call.
    weights = op.temporary((channels, powers.shape[2]), FLOAT32)
    op.step(
        "mel_weights",
        sample_rate=rate,
        weights=weights,
        channels=channels,
        bins=powers.shape[2],
        low=low,
        high=high,
        skips_low_bin=True,
    )
    bands = apply(op, "FULLY_CONNECTED", [apply(op, "SQRT", [powers], FLOAT32), weights], FLOAT32)
    floored = apply(op, "MAXIMUM", [bands, np.array(LEAST_CHANNEL, FLOAT32)], FLOAT32)
    operands = (
        apply(op, "LOG", [floored], FLOAT32),
        cosine_transform(count, channels).astype(FLOAT32),
    )
    op.alias(0, apply(op, "FULLY_CONNECTED", operands, FLOAT32).view((*powers.shape[:2], count)))
