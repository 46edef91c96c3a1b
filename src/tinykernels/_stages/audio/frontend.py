"""Frontend."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, astuple, replace
from typing import Any, Self

import numpy as np

from ..._engine.graph import INT16, UINT16, Array, Network
from ..._engine.program.memory import as_bytes
from ..._engine.runtime import parallel, saved_state
from ..._engine.runtime.arguments import as_array, checked_outputs
from ..._engine.runtime.program import Program
from ..._engine.runtime.stateful import Stateful
from ..._native import Guard
from ..kernels.base import shared_graph
from .graph import ExportedGraph, FrontendGraph
from .settings import changed_settings, checked_settings
from .tables import Variant

_NO_SAMPLES = np.zeros(0, INT16)
_SHORT_CHUNK = 1 << 16  # up to here, copying a chunk is cheaper than a second native call


class Frontend(Stateful):
    """TFLM's microfrontend: int16 mono samples in, uint16 features [frames, channels] out.

    Chunks may have any length, and give the same features however a stream is cut. The defaults
    are those of microWakeWord, and give the features of pymicro-features before its factor of
    0.0390625. The other settings are named as in TensorFlow's `audio_microfrontend`.

    Upstream has three front ends whose tables differ in their last bits, and `variant` names one:
    "tflm" (the microfrontend in TFLM and pymicro-features), "tensorflow" (the one in TensorFlow's
    op) or "signal" (TFLM's signal library). If it is left out, the default settings use "tflm"
    and all others "tensorflow".
    """

    __module__ = "tinykernels"  # the name that pickles hold

    def __init__(
        self,
        sample_rate: int = 16000,
        window_ms: float = 30,
        step_ms: float = 10,
        num_channels: int = 40,
        *,
        lower_band_limit: float = 125,
        upper_band_limit: float = 7500,
        smoothing_bits: int = 10,
        even_smoothing: float = 0.025,
        odd_smoothing: float = 0.06,
        min_signal_remaining: float = 0.05,
        enable_pcan: bool = True,
        pcan_strength: float = 0.95,
        pcan_offset: float = 80,
        gain_bits: int = 21,
        enable_log: bool = True,
        scale_shift: int = 6,
        variant: Variant | None = None,
    ) -> None:
        settings = checked_settings(
            "tensorflow" if variant is None else variant,
            sample_rate=sample_rate,
            window_ms=window_ms,
            step_ms=step_ms,
            num_channels=num_channels,
            lower_band_limit=lower_band_limit,
            upper_band_limit=upper_band_limit,
            smoothing_bits=smoothing_bits,
            even_smoothing=even_smoothing,
            odd_smoothing=odd_smoothing,
            min_signal_remaining=min_signal_remaining,
            enable_pcan=enable_pcan,
            pcan_strength=pcan_strength,
            pcan_offset=pcan_offset,
            gain_bits=gain_bits,
            enable_log=enable_log,
            scale_shift=scale_shift,
        )
        if variant is None and not changed_settings(Frontend, asdict(settings) | {"variant": None}):
            settings = replace(settings, variant="tflm")
        self._load(shared_graph(lambda: FrontendGraph(settings).build(), settings))
        self._settings = settings
        self._window, self._step = settings.window_samples, settings.step_samples
        self._pending = _NO_SAMPLES  # from the start of the next frame on; never changed in place
        self._guard = Guard()  # keeps those samples in step with the instance's state

    @classmethod
    def micro_speech(cls) -> Self:
        """Returns the front end of TFLM's micro_speech example: a step of 20 ms, on the signal
        library.
        """
        return cls(step_ms=20, variant="signal")

    @property
    def sample_rate(self) -> int:
        return self._settings.sample_rate

    @property
    def num_channels(self) -> int:
        return self._settings.num_channels

    @property
    def window_samples(self) -> int:
        """Says after how many samples the first frame comes."""
        return self._window

    @property
    def step_samples(self) -> int:
        """Says after how many more samples each further frame comes."""
        return self._step

    def __call__(self, samples: Any, *, out: Any = None) -> Any:  # type: ignore[override]
        """Returns the features of the frames that these samples complete, which may be none."""
        samples = checked_samples(samples)
        with self._guard:
            if out is None:
                return self._features(samples)
            rows = (self._frame_count(len(samples)),)
            (target,) = checked_outputs((out,), self._program.outputs, rows)
            target[...] = self._features(samples)
            return out

    run = __call__  # type: ignore[assignment]

    def reset(self) -> None:
        """Makes this object the same as a new one."""
        with self._guard:
            super().reset()
            self._pending = _NO_SAMPLES

    def to_tflite(self) -> bytes:
        """Returns a model of signal ops on which TFLM computes these features, one frame per
        invocation.

        Its input is a window, int16 [1, window_samples], and its output int16 [num_channels], or
        int32 without the logarithm. Raises ValueError for settings that the ops cannot express.
        """
        from ..._engine.tflite import write

        graph = ExportedGraph(self._settings).build()
        return write(Network([graph], description=repr(self)))

    def __repr__(self) -> str:
        changes = changed_settings(Frontend, self._arguments())
        if changes == {"variant": "tflm"}:
            changes = {}
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in changes.items())})"

    def _frame_count(self, fresh_samples: int) -> int:
        return max((len(self._pending) + fresh_samples - self._window) // self._step + 1, 0)

    def _features(self, samples: Array) -> Any:
        if len(samples) > _SHORT_CHUNK:
            return self._run_long(samples)
        joined = np.concatenate((self._pending, samples))
        features = self._running().run((joined,))
        self._pending = joined[len(features) * self._step :]
        return features

    def _run_long(self, samples: Array) -> Array:
        """Copies only the samples of the frames that started in earlier chunks."""
        instance, pending, step = self._running(), self._pending, self._step
        features = np.empty((self._frame_count(len(samples)), self.num_channels), UINT16)
        started = -(-len(pending) // step)
        body = samples[started * step - len(pending) :]
        head = np.concatenate((pending, samples[: self._window - 1]))

        before = self._program.read_state(instance)
        instance.run((head,), features[:started])
        try:
            instance.run((body,), features[started:])
        except BaseException:
            self._program.write_state(instance, before)
            raise
        self._pending = body[(len(features) - started) * step :].copy()
        return features

    def _arguments(self) -> dict[str, Any]:
        return asdict(self._settings)

    def _fingerprint(self) -> bytes:
        return saved_state.fingerprint("Frontend", *astuple(self._settings))

    def _job(self, clip: tuple[Any, ...]) -> tuple[Program, parallel.Clip]:
        if len(clip) != 1:
            raise TypeError(f"expected 1 input, found {len(clip)}")
        return self._program, (checked_samples(clip[0]),)

    def _read_state(self) -> list[Array]:
        """Returns the samples that wait for the next frame, then the noise estimates."""
        with self._guard:
            return [self._pending, *super()._read_state()]

    def _write_state(self, pieces: Sequence[Array]) -> None:
        if not pieces or pieces[0].nbytes % 2 or pieces[0].nbytes >= 2 * self._window:
            raise ValueError("the saved state is damaged: its waiting samples do not fit a window")
        with self._guard:
            super()._write_state(pieces[1:])
            self._pending = as_bytes(pieces[0]).view("<i2").astype(INT16)


def checked_samples(data: Any) -> Array:
    if type(data) is np.ndarray and data.dtype is INT16 and data.ndim == 1 and data.flags.carray:
        return data
    samples = as_array(data, "the audio")
    if samples.dtype != INT16:
        advice = ""
        if samples.dtype.kind == "f":
            advice = (
                ". Convert audio from -1 to 1 with "
                "np.clip(np.rint(audio * 32768), -32768, 32767).astype(np.int16)"
            )
        elif samples.itemsize == 1 and not isinstance(data, np.ndarray):
            advice = ". Read the bytes of 16-bit PCM with np.frombuffer(data, '<i2')"
        raise TypeError(f"the audio must be int16, found {samples.dtype}{advice}")
    if samples.ndim != 1:
        raise ValueError(
            f"the audio must be mono, with shape [samples], found {list(samples.shape)}. "
            "Pick one channel, or give several clips to run_many"
        )
    return samples
