"""A front end as a graph that takes one window of samples. Follows the microfrontend's frontend.c.

The microfrontend and the signal library share their arithmetic but for two corners: the peak of a
frame that holds -32768, and the range of the logarithm. The graph that we run has private ops for
those. The graph that we export may use only TFLM's.
"""

from __future__ import annotations

import numpy as np

from ..._engine.graph import INT16, INT32, UINT16, DType, Graph, Node, Tensor
from ..._native.float_mode import default_float_mode
from . import nodes
from .builder import Nodes, int32
from .settings import FrontendSettings
from .tables import WEIGHT_BITS, mel_filter_bank, window_weights

_MAX_INT16_SCALE_SHIFT = 10  # ln(2^32) * 2^10 is the last to stay below 32768


class FrontendGraph:
    def __init__(self, settings: FrontendSettings) -> None:
        self._settings = settings
        self._nodes = Nodes()

    @default_float_mode()
    def build(self) -> Graph:
        s = self._settings
        bins, band = s.fft_length // 2 + 1, (s.lower_band_limit, s.upper_band_limit)
        bank = mel_filter_bank(bins, s.sample_rate, s.num_channels, *band, s.variant)
        weights = window_weights(s.window_samples, s.variant)

        samples = self._input()
        (x,) = self._add(nodes.window(samples, weights, WEIGHT_BITS))
        x, shift = self._auto_scale(x)
        (x,) = self._add(nodes.rfft(x, s.fft_length))
        (x,) = self._add(nodes.energy(x, bank.start_index, bank.end_index))
        (x,) = self._add(nodes.filter_bank(x, bank))
        (x,) = self._add(nodes.square_root(x, shift))
        x, noise = self._reduce_noise(x)
        if s.enable_pcan:
            gain = s.pcan_strength, s.pcan_offset, s.gain_bits, s.smoothing_bits
            (x,) = self._add(nodes.pcan(x, noise, *gain, s.correction_bits))
        features = self._log(x) if s.enable_log else self._saturate(x)
        features.name = "features"
        return Graph(self._nodes, [samples], [features])

    def _add(self, node: Node) -> list[Tensor]:
        self._nodes.append(node)
        return node.outputs

    def _input(self) -> Tensor:
        return Tensor((self._settings.window_samples,), INT16, hop=self._settings.step_samples)

    def _auto_scale(self, x: Tensor) -> list[Tensor]:
        node = nodes.fft_auto_scale(x)
        if self._settings.variant != "signal":
            node.op, node.is_custom = "tk.MicrofrontendAutoScale", False
        return self._add(node)

    def _reduce_noise(self, x: Tensor) -> list[Tensor]:
        s = self._settings
        factors = s.even_smoothing, s.odd_smoothing, s.min_signal_remaining
        even, odd, least = factors if s.variant == "signal" else np.array(factors, np.float32)
        return self._add(
            nodes.spectral_subtraction(
                x, s.num_channels, float(even), float(odd), s.smoothing_bits, float(least)
            )
        )

    def _log(self, x: Tensor) -> Tensor:
        options = nodes.log(x, 1 << self._settings.scale_shift, self._settings.correction_bits)
        return self._add(Node("tk.MicrofrontendLog", [x], [_like(x, UINT16)], options.options))[0]

    def _saturate(self, x: Tensor) -> Tensor:
        return self._add(Node("tk.SaturateChannels", [x], [_like(x, UINT16)]))[0]


class ExportedGraph(FrontendGraph):
    def _input(self) -> Tensor:
        """Returns an input that is shaped like that of micro_speech's preprocessor."""
        return Tensor((1, self._settings.window_samples), INT16, name="samples")

    def _auto_scale(self, x: Tensor) -> list[Tensor]:
        graph = self._nodes
        x = graph.reshape(x, (x.size,))
        if self._settings.variant == "signal":
            return self._add(nodes.fft_auto_scale(x))
        # FftAutoScale takes its peak from samples after the last -32768, and the
        # microfrontend from all the others. So append a copy that has 1 in place of -32768.
        wide = graph.cast(x, INT32)
        is_lowest = graph.arithmetic("SUB", graph.arithmetic("MAXIMUM", wide, -32767), wide)
        tamed = graph.arithmetic("ADD", wide, graph.arithmetic("MUL", is_lowest, 32769))
        both, shift = self._add(nodes.fft_auto_scale(graph.join([x, graph.cast(tamed, INT16)])))
        return [graph.op("SLICE", [both, int32([0]), int32([x.size])], _like(x, INT16)), shift]

    def _log(self, x: Tensor) -> Tensor:
        s = self._settings
        if s.correction_bits < 0:
            raise ValueError(
                "this front end cannot be exported: SignalFilterBankLog cannot scale its input "
                f"down, so the window must have more than 32 samples, not {s.window_samples}"
            )
        if s.scale_shift > _MAX_INT16_SCALE_SHIFT:
            raise ValueError(
                "this front end cannot be exported: SignalFilterBankLog stops at 32767, so "
                f"scale_shift must be at most {_MAX_INT16_SCALE_SHIFT}, not {s.scale_shift}"
            )
        return self._add(nodes.log(x, 1 << s.scale_shift, s.correction_bits))[0]

    def _saturate(self, x: Tensor) -> Tensor:
        """Channels stay far below 2^31, so the cast keeps their values."""
        return self._nodes.arithmetic("MINIMUM", self._nodes.cast(x, INT32), 65535)


def _like(x: Tensor, dtype: DType) -> Tensor:
    return Tensor(x.shape, dtype)
