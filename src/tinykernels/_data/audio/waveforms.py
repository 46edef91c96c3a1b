"""Tells from a graph whether its input is a waveform, rather than features of one."""

from __future__ import annotations

from ..._engine.graph import FLOAT32, INT16, Graph, Node
from ..samples import long_axes

# These move or scale the samples, and so leave the question to a later node.
_PASSING = frozenset(
    """
    ADD CAST CONCATENATION DEQUANTIZE DIV EXPAND_DIMS GATHER MIRROR_PAD MUL PACK PAD PADV2 QUANTIZE
    RESHAPE SLICE SQUEEZE STRIDED_SLICE SUB TRANSPOSE
    """.split()  # noqa: SIM905
)
_SPECTRAL = ("AudioSpectrogram", "RFFT2D", "SignalFramer", "SignalRfft", "SignalWindow")
_SHORTEST_FILTER = 16  # taps; one millisecond at 16 kHz
_SHORTEST_CLIP = 2048  # samples, and more than the bins of a usual spectrum


def takes_waveform(graph: Graph) -> bool:
    # A waveform is plain int16, or first goes through an FFT or a filter over one channel.
    port = graph.inputs[0]
    if port.dtype not in (INT16, FLOAT32) or len(long_axes(port.shape)) != 1:
        return False
    if port.dtype == INT16 and port.quantization is None:
        return True
    samples = {port}
    for node in graph.nodes:
        if samples.isdisjoint(node.inputs):
            continue
        if node.op in _SPECTRAL or _filters_samples(node):
            return True
        if node.op in _PASSING:
            samples.update(node.outputs)
    return False


def _filters_samples(node: Node) -> bool:
    # A short filter over a short vector is as likely to take a spectrum.
    signal, weights = node.input_at(0), node.input_at(1)
    if node.op not in ("CONV_2D", "DEPTHWISE_CONV_2D") or not (signal and weights):
        return False
    if len(long_axes(signal.shape)) != 1 or signal.shape[-1:] != (1,):
        return False
    return max(weights.shape[1:3], default=0) >= _SHORTEST_FILTER or signal.size >= _SHORTEST_CLIP
