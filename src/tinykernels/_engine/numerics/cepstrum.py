"""The tables of mel-frequency cepstra, for the MFCC front end and for TensorFlow's own ops."""

from __future__ import annotations

import math

import numpy as np

from ..graph import Array
from .portable_math import cos_and_sin

LEAST_CHANNEL = 1e-12  # whose logarithm TensorFlow's Mfcc op takes


def hann_window(length: int, period: int) -> Array:
    window: Array = 0.5 - 0.5 * cos_and_sin(2 * math.pi / period * np.arange(length))[0]
    return window


def cosine_transform(coefficients: int, channels: int) -> Array:
    """Returns the DCT-II as a matrix [coefficients, channels], scaled as TensorFlow scales it."""
    phases = math.pi / channels * np.outer(np.arange(coefficients), np.arange(channels) + 0.5)
    cosines = cos_and_sin(phases.ravel() % (2 * math.pi))[0].reshape(phases.shape)
    return math.sqrt(2 / channels) * cosines
