"""A front end's settings, checked, and the sizes that follow from them."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from typing import Any, get_args

from ..._engine.numerics.quantization import FLOAT32_MAX
from ..._engine.runtime.arguments import as_bounded, as_real
from ..._native.float_mode import default_float_mode
from .tables import WEIGHT_BITS, Variant

_MAX_WINDOW = 32768


@dataclass(frozen=True)
class Framing:
    sample_rate: int
    window_ms: float
    step_ms: float

    @property
    def window_samples(self) -> int:
        return int(self.window_ms * self.sample_rate / 1000)

    @property
    def step_samples(self) -> int:
        return int(self.step_ms * self.sample_rate / 1000)

    @property
    def fft_length(self) -> int:
        return 1 << (self.window_samples - 1).bit_length()


@dataclass(frozen=True)
class FrontendSettings(Framing):
    """Saved state is tied to the framing and these, in this order."""

    num_channels: int
    lower_band_limit: float
    upper_band_limit: float
    smoothing_bits: int
    even_smoothing: float
    odd_smoothing: float
    min_signal_remaining: float
    enable_pcan: bool
    pcan_strength: float
    pcan_offset: float
    gain_bits: int
    enable_log: bool
    scale_shift: int
    variant: Variant

    @property
    def correction_bits(self) -> int:
        # The FFT divides by its length, and the root of a filter's weights multiplies.
        return self.fft_length.bit_length() - 1 - WEIGHT_BITS // 2


_INTEGERS = {
    "sample_rate": (1, 1 << 24),
    "num_channels": (1, 4096),
    "num_coefficients": (1, 4096),
    "smoothing_bits": (0, 31),
    "gain_bits": (0, 31),
    "scale_shift": (0, 31),
}
_REALS = {
    "window_ms": (0, 1e9),
    "step_ms": (0, 1e9),
    "lower_band_limit": (0, FLOAT32_MAX),
    "upper_band_limit": (0, FLOAT32_MAX),
    "even_smoothing": (0, 1),
    "odd_smoothing": (0, 1),
    "min_signal_remaining": (0, 1),
    "pcan_strength": (0, FLOAT32_MAX),
    "pcan_offset": (0, FLOAT32_MAX),
}


@default_float_mode()
def checked_settings(variant: Any, **given: Any) -> FrontendSettings:
    if variant not in get_args(Variant):
        raise ValueError(f"variant must be one of {get_args(Variant)}, found {variant!r}")
    settings = FrontendSettings(**checked_values(**given), variant=variant)
    check_framing(settings.window_samples, settings.step_samples)
    return settings


def checked_values(**given: Any) -> dict[str, Any]:
    # Equal settings come out alike, whichever types of number they were given as.
    for name, value in given.items():
        if name in _INTEGERS:
            given[name] = as_bounded(value, name, *_INTEGERS[name])
        elif name in _REALS:
            number = as_real(value, name, *_REALS[name])
            given[name] = int(number) if number.is_integer() else number
        elif value in (False, True):
            given[name] = bool(value)
        else:
            raise TypeError(f"{name} must be True or False, found {value!r}")
    return given


def check_framing(window: int, step: int) -> None:
    if not 3 <= window <= _MAX_WINDOW:
        raise ValueError(f"window_ms must give 3 to {_MAX_WINDOW} samples, found {window}")
    if not 1 <= step <= window:
        raise ValueError(f"step_ms must give from 1 sample to the window's {window}, found {step}")


def defaults_of(kind: type) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(kind).parameters.items()}


def changed_settings(kind: type, settings: dict[str, Any]) -> dict[str, Any]:
    defaults = defaults_of(kind)
    return {name: value for name, value in settings.items() if value != defaults[name]}
