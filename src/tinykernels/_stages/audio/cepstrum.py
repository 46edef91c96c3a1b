"""Mel-frequency cepstral coefficients, as graphs of ops that TFLM has.

The "ops" variant follows TensorFlow's spectrogram.cc, mfcc_mel_filterbank.cc, mfcc.cc and
mfcc_dct.cc, and "signal" follows `tf.signal` as MLPerf Tiny's get_dataset.py calls it. Upstream
computes the first in float64, and we compute both in float32, so neither has TensorFlow's bits.

There are two graphs, since a clip's peak is known only after its last frame. The first gives a
frame's bands: its mel channels, followed by its peak if that is needed.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..._engine.graph import FLOAT32, INT16, INT32, Array, Graph, Tensor
from ..._engine.numerics.cepstrum import LEAST_CHANNEL, cosine_transform, hann_window
from ..._engine.program.declarations import compute
from . import nodes
from .builder import Nodes
from .settings import Framing

CepstrumVariant = Literal["ops", "signal"]

_FLOORS = {"ops": ("MAXIMUM", LEAST_CHANNEL), "signal": ("ADD", 1e-6)}
_FULL_SCALE = 32768


@dataclass(frozen=True)
class CepstrumSettings(Framing):
    num_coefficients: int
    num_channels: int
    lower_band_limit: float
    upper_band_limit: float
    normalize: bool
    variant: CepstrumVariant

    @property
    def num_bands(self) -> int:
        return self.num_channels + self.normalize


def silence_level(variant: CepstrumVariant, num_channels: int = 40) -> float:
    """Returns the first coefficient of digital silence, the lowest that any can be."""
    return math.sqrt(2 * num_channels) * math.log(_FLOORS[variant][1])


def bands_graph(s: CepstrumSettings, hop: int = 0) -> Graph:
    """Returns the graph from a window of samples to its bands.

    With `hop`, `run` takes a whole signal.
    """
    graph, weights = Nodes(), _mel_weights(s)
    is_symmetric = s.variant == "signal" and s.window_samples % 2 == 1
    hann = hann_window(s.window_samples, s.window_samples - is_symmetric)

    samples = Tensor((s.window_samples,), INT16, hop=hop)
    real = graph.cast(samples, FLOAT32)
    windowed = graph.arithmetic("MUL", real, hann if s.normalize else hann / _FULL_SCALE)
    spectrum = graph.add(nodes.rfft(windowed, s.fft_length))
    squares = graph.arithmetic("MUL", spectrum, spectrum)
    parts = [graph.slice(squares, first, 2 * weights.shape[1], 2) for first in (0, 1)]
    powers = graph.arithmetic("ADD", parts[0], parts[1])
    channels = graph.product(graph.op("SQRT", [powers], powers.like()), weights)
    bands = graph.reshape(channels, (s.num_channels,))
    if s.normalize:
        bands = graph.join([bands, graph.maximum(real)])
    return Graph(graph, [samples], [bands])


def coefficients_graph(s: CepstrumSettings, frames: int) -> Graph:
    """Returns the graph from the bands of a clip to its coefficients."""
    graph, count = Nodes(), s.num_channels
    channels = bands = Tensor((frames, s.num_bands), FLOAT32)
    if s.normalize:
        peak = graph.arithmetic("MAXIMUM", graph.maximum(graph.slice(bands, count, count + 1)), 1)
        channels = graph.arithmetic("DIV", graph.slice(bands, 0, count), peak)
    name, floor = _FLOORS[s.variant]
    logarithms = graph.op("LOG", [graph.arithmetic(name, channels, floor)], channels.like())
    cosines = cosine_transform(s.num_coefficients, count)
    return Graph(graph, [bands], [graph.product(logarithms, cosines)])


def _mel_weights(s: CepstrumSettings) -> Array:
    """Returns triangles [channels, bins], up to the last bin that any of them reaches."""
    weights = np.empty((s.num_channels, s.fft_length // 2 + 1), FLOAT32)
    compute(
        "mel_weights",
        sample_rate=np.array([s.sample_rate], INT32),
        weights=weights,
        channels=s.num_channels,
        bins=weights.shape[1],
        low=s.lower_band_limit,
        high=s.upper_band_limit,
        skips_low_bin=s.variant == "ops",
    )
    return weights[:, : int(s.upper_band_limit / (s.sample_rate / s.fft_length)) + 1]
