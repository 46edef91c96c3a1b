"""MFCC."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any, Self, get_args

import numpy as np

from ..._engine.graph import Array
from ..kernels.base import shared_graph
from .cepstrum import CepstrumSettings, CepstrumVariant, bands_graph, coefficients_graph
from .frontend import checked_samples
from .settings import changed_settings, check_framing, checked_values

_MOST_WEIGHTS = 1 << 24


class MFCC:
    """A recording's int16 mono samples in, float32 coefficients [frames, num_coefficients] out.

    The result is close to TensorFlow's, but not exact. A call takes a whole recording and keeps
    no state; for a stream, use `chain`. The defaults are those of TensorFlow's speech_commands.

    `variant` is "ops" for TensorFlow's `AudioSpectrogram` and `Mfcc` ops, or "signal" for
    `tf.signal` with 1e-6 added before the logarithm. Samples are divided by 32768 or, with
    `normalize`, by the recording's highest.
    """

    __module__ = "tinykernels"  # the name that pickles hold

    def __init__(
        self,
        sample_rate: int = 16000,
        window_ms: float = 30,
        step_ms: float = 10,
        num_coefficients: int = 40,
        *,
        num_channels: int = 40,
        lower_band_limit: float = 20,
        upper_band_limit: float = 4000,
        normalize: bool = False,
        variant: CepstrumVariant = "ops",
    ) -> None:
        if variant not in get_args(CepstrumVariant):
            raise ValueError(
                f"variant must be one of {get_args(CepstrumVariant)}, found {variant!r}"
            )
        values = checked_values(
            sample_rate=sample_rate,
            window_ms=window_ms,
            step_ms=step_ms,
            num_coefficients=num_coefficients,
            num_channels=num_channels,
            lower_band_limit=lower_band_limit,
            upper_band_limit=upper_band_limit,
            normalize=normalize,
        )
        self._settings = settings = CepstrumSettings(**values, variant=variant)
        _check(settings)
        self._to_bands = shared_graph(
            lambda: bands_graph(settings, settings.step_samples), "bands", settings
        )
        self._to_coefficients = shared_graph(
            lambda: coefficients_graph(settings, 1), "coefficients", settings
        )

    @classmethod
    def mlperf_tiny(cls) -> Self:
        """Returns the front end of MLPerf Tiny's keyword model: a second gives 49 x 10 values."""
        return cls(step_ms=20, num_coefficients=10, normalize=True, variant="signal")

    @classmethod
    def arm_ml_zoo(cls, *, step_ms: float = 20) -> Self:
        """Returns the front end of Arm's keyword models: a second gives 49 x 10 values.

        Its DNNs step by 40 ms.
        """
        return cls(window_ms=40, step_ms=step_ms, num_coefficients=10)

    @property
    def sample_rate(self) -> int:
        return self._settings.sample_rate

    @property
    def num_coefficients(self) -> int:
        return self._settings.num_coefficients

    @property
    def window_samples(self) -> int:
        """Says how many samples the first frame needs."""
        return self._settings.window_samples

    @property
    def step_samples(self) -> int:
        """Says how many more samples each further frame needs."""
        return self._settings.step_samples

    def __call__(self, samples: Any) -> Array:
        samples = checked_samples(samples)
        return self._coefficients(self._bands(samples), samples.max(initial=0))

    def __repr__(self) -> str:
        changes = (f"{k}={v!r}" for k, v in changed_settings(MFCC, self._arguments()).items())
        return f"{type(self).__name__}({', '.join(changes)})"

    def __getstate__(self) -> dict[str, Any]:
        return self._arguments()

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        MFCC.__init__(self, **arguments)

    def _arguments(self) -> dict[str, Any]:
        return asdict(self._settings)

    def _bands(self, samples: Array) -> Array:
        bands: Array = self._to_bands.instantiate().run((samples,))
        return bands

    def _streamed_bands(self, audio: Iterable[Array]) -> Iterator[Array]:
        pending = np.zeros(0, np.int16)
        for block in audio:
            pending = np.concatenate((pending, block))
            bands = self._bands(pending)
            pending = pending[len(bands) * self.step_samples :]
            yield bands

    def _coefficients(self, bands: Array, peaks: Any = None) -> Array:
        """Returns the coefficients of bands [..., frames, num_bands].

        A clip's peak is by default that of its frames.
        """
        rows = np.array(bands)
        if self._settings.normalize:
            rows[..., -1] = rows[..., -1].max(-1, keepdims=True) if peaks is None else peaks
        flat = rows.reshape(-1, 1, rows.shape[-1])
        coefficients: Array = self._to_coefficients.instantiate().run((flat,))
        return coefficients.reshape(*rows.shape[:-1], self.num_coefficients)


def _check(s: CepstrumSettings) -> None:
    check_framing(s.window_samples, s.step_samples)
    if not s.lower_band_limit + 1 <= s.upper_band_limit <= s.sample_rate / 2:
        raise ValueError(
            "expected lower_band_limit < upper_band_limit <= half the sample rate, found "
            f"{s.lower_band_limit:g}, {s.upper_band_limit:g} and {s.sample_rate / 2:g} Hz"
        )
    if s.num_coefficients > s.num_channels:
        raise ValueError(
            f"num_coefficients must be at most num_channels, {s.num_channels}, "
            f"found {s.num_coefficients}"
        )
    if s.num_channels * max(s.fft_length // 2, s.num_coefficients * 16) > _MOST_WEIGHTS:
        raise ValueError(f"{s.num_channels} channels need too large a table; choose fewer")
