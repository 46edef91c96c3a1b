"""How audio becomes a model's input: as it is, or through a front end."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np

from ..._engine.graph import FLOAT32, INT8, INT16, Array, Graph, Tensor
from ..._engine.ops import has_state
from ..._engine.runtime import affine
from ..._stages.audio.frontend import Frontend
from ..._stages.audio.mfcc import MFCC
from ..._stages.audio.quantize import FEATURE_UNIT, Method, quantize_features
from ..spelling import named
from ..windows import windows
from .frontends import SAMPLES, FrontendSource, Settings, make_frontend, parse_frontend, spelled

_SHOWN_RANGE = 1e-4  # of full scale: quieter mel channels are drawn alike

Watcher = Callable[[Array], None]


@dataclass(frozen=True)
class Feed:
    """Each step takes `length` rows, `hop` rows after the last. A row is a frame or a sample."""

    name: str
    port: Tensor
    settings: Settings | None  # all those of the front end, if there is one
    method: Method | None  # None for an MFCC, whose values are real
    sample_rate: int
    length: int
    hop: int
    row_samples: int = 1  # that the first row needs
    row_step: int = 1  # that each further row needs
    mfcc: MFCC | None = None
    _idle: list[Frontend] = field(default_factory=list, init=False, compare=False, repr=False)

    @property
    def first_samples(self) -> int:
        return self.row_samples + (self.length - 1) * self.row_step

    @property
    def period(self) -> float:
        return self.hop * self.row_step / self.sample_rate

    def time_of(self, step: int) -> float:
        """Returns when a step's last sample has arrived, in seconds."""
        return (self.first_samples + step * self.hop * self.row_step) / self.sample_rate

    def steps(self, audio: Iterable[Array], watch: Watcher | None = None) -> Iterator[Array]:
        """Blocks of inputs [steps, *shape], from fresh state. `watch` is shown the rows."""
        rows = _padded(audio, self.first_samples)
        if self.mfcc is not None:
            return self._cepstral_steps(self.mfcc, rows, watch)
        if self.settings is not None:
            rows = self._features(rows, self.settings)
        return self.steps_of_rows(rows, watch)

    def rows_of_silence(self, samples: int) -> Array:
        """Returns the front end's frames for so many samples of silence."""
        frontend = self.mfcc or Frontend(**self.settings or {})
        return np.asarray(frontend(np.zeros(samples, INT16)))

    def _features(self, audio: Iterable[Array], settings: Settings) -> Iterator[Array]:
        # Building a front end takes longer than running it on a clip, so each is used again.
        try:
            frontend = self._idle.pop()
        except IndexError:
            frontend = Frontend(**settings)
        frontend.reset()
        yield from map(frontend, audio)
        self._idle.append(frontend)

    def _cepstral_steps(
        self, mfcc: MFCC, audio: Iterable[Array], watch: Watcher | None
    ) -> Iterator[Array]:
        # Each step's window counts as a clip, as it did in training.
        settings = mfcc._settings

        def bands() -> Iterator[Array]:
            for block in mfcc._streamed_bands(audio):
                if watch is not None:
                    channels = block[:, : settings.num_channels] / (32768**settings.normalize)
                    watch(np.log(channels + _SHOWN_RANGE))
                yield block

        if not settings.normalize:
            return self.steps_of_rows(map(mfcc._coefficients, bands()))
        clips = windows(bands(), self.length, self.hop, (self.length, settings.num_bands))
        inputs = (self._as_input(mfcc._coefficients(block)) for block in clips)
        return (block.reshape(-1, *self.port.shape) for block in inputs)

    def steps_of_rows(self, rows: Iterable[Array], watch: Watcher | None = None) -> Iterator[Array]:
        def inputs() -> Iterator[Array]:
            for block in rows:
                if watch is not None:
                    watch(block)
                yield self._as_input(block)

        return windows(inputs(), self.length, self.hop, self.port.shape)

    def _as_input(self, rows: Array) -> Array:
        port = self.port
        if self.settings is None:
            return rows if port.dtype == INT16 else rows.astype(FLOAT32) / np.float32(32768)
        if self.method is None:
            return affine.quantize(rows, port.dtype, port.scale, port.zero_point)
        if port.dtype == FLOAT32:
            return rows.astype(FLOAT32) * np.float32(FEATURE_UNIT)
        if port.dtype != INT8:
            return rows.astype(port.dtype)
        return quantize_features(rows, self.method, scale=port.scale, zero_point=port.zero_point)

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "sample_rate": self.sample_rate,
            "first_step_seconds": self.time_of(0),
            "step_seconds": self.period,
            "quantize": self.method if self.settings and self.port.dtype == INT8 else None,
        }

    def __str__(self) -> str:
        pace = f"every {self.period * 1000:g} ms"
        if self.settings is None:
            return f"none ({self.length} samples at {self.sample_rate} Hz {pace})"
        frames = f"{self.length} x {self.port.size // self.length}"
        if self.mfcc is not None:
            return f"{self.name} ({frames} MFCCs {pace}, close to TensorFlow's but not exact)"
        quantized = f", {self.method} quantization" if self.port.dtype == INT8 else ""
        return f"{self.name} ({frames} features {pace}{quantized})"


def make_feed(
    graph: Graph,
    frontend: FrontendSource,
    *,
    method: Method = "firmware",
    sample_rate: int = 16000,
    hop: int | None = None,
) -> Feed:
    """Fits a front end to the model's input. One that is an object has its own sample rate."""
    name, changes = parse_frontend(frontend)
    if not isinstance(frontend, str):
        sample_rate = frontend.sample_rate
    if method not in get_args(Method):
        raise ValueError(f"{named('quantize')} must be one of {get_args(Method)}, found {method!r}")
    if len(graph.inputs) != 1 or not graph.inputs[0].size:
        raise ValueError(f"audio needs a model with one input, found {len(graph.inputs)}")
    port = graph.inputs[0]
    if name == SAMPLES:
        if port.dtype not in (INT16, FLOAT32):
            raise ValueError(f"samples need an int16 or float32 input, but the model takes {port}")
        return Feed(name, port, None, method, sample_rate, port.size, hop or port.size)

    made = make_frontend(name, {"sample_rate": sample_rate} | changes)
    if isinstance(made, MFCC):
        mfcc, width = made, made.num_coefficients
        fits = port.dtype.kind == "f" or (port.dtype.kind in "iu" and port.scale > 0)
    else:
        mfcc, width = None, made.num_channels
        fits = port.dtype == INT8 or (port.dtype.itemsize > 1 and port.dtype.kind in "iuf")
    frames, left_over = divmod(port.size, width)
    if left_over or not fits:
        raise ValueError(
            f"the front end {name} gives frames of {width} features, but the model takes {port}"
        )
    return Feed(
        spelled(name, changes),
        port,
        made._arguments(),
        None if mfcc else method,
        made.sample_rate,
        frames,
        hop or (frames if has_state(graph) else 1),
        made.window_samples,
        made.step_samples,
        mfcc,
    )


def _padded(audio: Iterable[Array], least: int) -> Iterator[Array]:
    # Silence makes up a recording that is too short for one step.
    for block in audio:
        least -= len(block)
        yield block
    if least > 0:
        yield np.zeros(least, INT16)
