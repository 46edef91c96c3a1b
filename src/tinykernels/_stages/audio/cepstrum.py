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

from ..._engine.graph import FLOAT32, INT16, Array, Graph, Tensor
from ..._engine.numerics.portable_math import cos_and_sin
from . import nodes
from .builder import Nodes, like
from .settings import Framing

CepstrumVariant = Literal["ops", "signal"]

_FLOORS = {"ops": ("MAXIMUM", 1e-12), "signal": ("ADD", 1e-6)}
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
    hann = 0.5 - 0.5 * cos_and_sin(2 * math.pi / s.window_samples * np.arange(s.window_samples))[0]
    if s.variant == "signal" and s.window_samples % 2:  # there, an odd window is symmetric
        phases = 2 * math.pi / (s.window_samples - 1) * np.arange(s.window_samples)
        hann = 0.5 - 0.5 * cos_and_sin(phases)[0]

    samples = Tensor((s.window_samples,), INT16, hop=hop)
    real = graph.cast(samples, FLOAT32)
    windowed = graph.arithmetic("MUL", real, hann if s.normalize else hann / _FULL_SCALE)
    spectrum = graph.add(nodes.rfft(windowed, s.fft_length))
    squares = graph.arithmetic("MUL", spectrum, spectrum)
    parts = [graph.slice(squares, first, 2 * weights.shape[1], 2) for first in (0, 1)]
    powers = graph.arithmetic("ADD", parts[0], parts[1])
    channels = graph.product(graph.op("SQRT", [powers], like(powers)), weights)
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
    logarithms = graph.op("LOG", [graph.arithmetic(name, channels, floor)], like(channels))
    phases = math.pi / count * np.outer(np.arange(s.num_coefficients), np.arange(count) + 0.5)
    cosines = cos_and_sin(phases.ravel() % (2 * math.pi))[0].reshape(phases.shape)
    return Graph(graph, [bands], [graph.product(logarithms, math.sqrt(2 / count) * cosines)])


def _mel_weights(s: CepstrumSettings) -> Array:
    """Triangles [channels, bins], up to the last bin that any of them reaches."""
    spacing = s.sample_rate / s.fft_length
    mels = np.log1p(np.arange(int(s.upper_band_limit / spacing) + 1) * spacing / 700)
    low, high = np.log1p(np.array([s.lower_band_limit, s.upper_band_limit]) / 700)
    places = (mels - low) / (high - low) * (s.num_channels + 1)
    weights: Array = np.maximum(1 - abs(places - np.arange(1, s.num_channels + 1)[:, None]), 0)
    weights[:, : int(1.5 + s.lower_band_limit / spacing) if s.variant == "ops" else 1] = 0
    return weights
