"""Each kind of stage as a piece of a chain, in ops that TFLM has."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._engine.graph import (
    BOOL,
    FLOAT16,
    INT8,
    INT16,
    INT32,
    UINT32,
    Graph,
    Node,
    Quantization,
    Tensor,
)
from ..._engine.numerics.quantization import Activation
from ..._engine.ops import has_state, traits_of
from ..._engine.runtime.stateful import program_of
from ..._engine.tflite import read, write
from ..._model import Model
from ..audio.builder import Nodes
from ..audio.cepstrum import bands_graph
from ..audio.frontend import Frontend
from ..audio.graph import ExportedGraph
from ..audio.mfcc import MFCC
from ..kernels.base import StreamKernel, compile_graph
from ..kernels.stacker import Stacker
from ..kernels.svdf import SVDF
from ..signal.streams import FilterBankSpectralSubtraction, Framer, OverlapAdd
from .piece import Assembly, Piece

Stage = Model | Frontend | MFCC | StreamKernel


def piece_of(stage: Stage, given: Tensor | None, assembly: Assembly) -> Piece:
    # `given` is what the stage before gives, to which kernels adapt.
    if isinstance(stage, Model):
        return _model(stage, assembly)
    if isinstance(stage, StreamKernel):
        return _kernel(stage, given)
    if isinstance(stage, MFCC):
        piece = _framed(bands_graph(stage._settings), stage.step_samples, assembly)
        piece.cepstrum = stage._settings
    else:
        piece = _framed(ExportedGraph(stage._settings).build(), stage.step_samples, assembly)
        piece.gives_features = True
    if given is not None and given.size % stage.step_samples == 0:
        return assembly.repeated(piece, max(given.size // stage.step_samples, 1))
    return piece


def _framed(graph: Graph, step: int, assembly: Assembly) -> Piece:
    nodes, samples, (window,) = Nodes(), Tensor((step,), INT16, name="samples"), graph.inputs
    window.name = "frame"
    nodes.reshape(assembly.window(nodes, samples, window.size), window)
    return Piece(Nodes(nodes + graph.nodes), [samples], graph.outputs, has_state=True)


def _model(model: Model, assembly: Assembly) -> Piece:
    """Returns the model with subgraphs and variables renamed, so that they meet no other's."""
    main, *subgraphs = graphs = read(write(program_of(model).network)).graphs
    prefix, offset = assembly.new_name(), len(assembly.subgraphs)
    for node in (node for graph in graphs for node in graph.nodes):
        for option in traits_of(node).subgraphs:
            node.options[option] += offset
        if node.op == "VAR_HANDLE":
            node.options["shared_name"] = f"{prefix}/{node.options.get('shared_name') or ''}"
    assembly.subgraphs += subgraphs
    outputs, ready = list(main.outputs), None
    if len(outputs) > 1 and outputs[-1].dtype == BOOL and outputs[-1].size == 1:
        ready = outputs.pop()
    return Piece(Nodes(main.nodes), main.inputs, outputs, ready, any(map(has_state, graphs)))


def _kernel(kernel: StreamKernel, given: Tensor | None) -> Piece:
    settings = kernel._arguments()
    x = _input_of(kernel, settings, given)
    node = kernel._node(x)
    for y, found in zip(
        node.outputs, compile_graph([node], [x], node.outputs).outputs, strict=True
    ):
        y.shape, y.infer_shape = found.shape, False
    piece = Piece(Nodes([node]), [x], list(node.outputs), has_state=True)
    if isinstance(kernel, SVDF):
        _make_builtin(node)
    elif isinstance(kernel, FilterBankSpectralSubtraction):
        node.op, node.is_custom = "SignalFilterBankSpectralSubtraction", True
    else:
        if x.dtype != INT16 and not isinstance(kernel, OverlapAdd):
            raise TypeError(f"TFLM runs it only on int16, found {x.dtype}")
        node.outputs[0].quantization, piece.keeps_values = x.quantization, True
    if isinstance(kernel, Stacker | Framer):
        flag = piece.outputs.pop()
        piece.ready = None if _is_always_ready(kernel, settings) else flag
    return piece


def _input_of(kernel: StreamKernel, settings: dict[str, Any], given: Tensor | None) -> Tensor:
    if isinstance(kernel, SVDF):
        weights = settings["weights_feature"]
        has_batch = given is not None and given.shape[1:] == weights.shape[1:]
        return Tensor(
            (given.shape[0] if given and has_batch else 1, weights.shape[1]), weights.dtype
        )
    if isinstance(kernel, FilterBankSpectralSubtraction):
        return Tensor((settings["num_channels"],), UINT32)
    given = given or Tensor((1, 1) if isinstance(kernel, OverlapAdd) else (1,), INT16)
    if isinstance(kernel, Stacker):
        return given.like((settings["num_channels"],))
    if given.shape[-1:] in ((), (1,)) and "frame_step" in settings:
        return given.like((*given.shape[:-1], settings["frame_step"]))
    return given.like()


def _is_always_ready(kernel: StreamKernel, settings: dict[str, Any]) -> bool:
    if isinstance(kernel, Stacker):
        return bool(settings["right_context"] == 0 and settings["step"] == 1)
    return bool(settings["prefill"] or settings["frame_size"] <= settings["frame_step"])


def _make_builtin(node: Node) -> None:
    # TFLM's SVDF has fewer types and activations than ours, and needs a bias with a scale.
    x, _, time, bias, state = node.inputs
    assert x and time and state  # noqa: PT018
    if x.dtype == FLOAT16:
        raise TypeError("TFLM has no float16 SVDF")
    if node.options["fused_activation_function"] > Activation.SIGN_BIT:
        raise ValueError("TFLM's SVDF has no sigmoid")
    if bias is None:
        zeros = np.zeros(node.outputs[0].shape[-1], INT32 if x.dtype == INT8 else x.dtype)
        node.inputs[3] = bias = Tensor(zeros.shape, zeros.dtype, data=zeros)
    if x.dtype == INT8:
        bias.quantization = Quantization.of(state.scale * time.scale)
    node.op = "SVDF"
