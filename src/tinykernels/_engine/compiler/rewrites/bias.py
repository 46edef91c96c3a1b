"""Makes a constant that is added after a float layer that layer's bias, if its own is zero."""

from __future__ import annotations

import dataclasses

import numpy as np

from ...graph import FLOAT32, Array, Node, Tensor
from ...graph.dataflow import Dataflow
from ...lowering.scope import Job
from .dilation import can_join_nodes
from .padding import CONVOLUTIONS

_ACTIVATION = "fused_activation_function"
_CLAMPS = range(4)
# The layer clamps an infinite sum to the largest float, which so small a bias cannot change.
_LARGEST_BIAS = 2.0**100


def fold_bias(job: Job, nodes: list[Node | None]) -> None:
    layers = [(i, node) for i, node in enumerate(nodes) if node and _lacks_bias(node)]
    if not (layers and can_join_nodes(job)):
        return
    flow = Dataflow(job.network.graphs[0], nodes)
    for index, layer in layers:
        (sums,) = layer.outputs
        last, writer = flow.only_consumer(sums, "RESHAPE") or (index, layer)
        found = flow.only_consumer(writer.outputs[0], "ADD")
        bias = found and _added_bias(found[1], sums)
        if not (found and bias):
            continue
        options = layer.options | {_ACTIVATION: found[1].options.get(_ACTIVATION, 0)}
        layer = dataclasses.replace(layer, inputs=[*layer.inputs[:2], bias], options=options)
        nodes[index], nodes[found[0]] = layer, None
        nodes[last] = dataclasses.replace(nodes[last] or writer, outputs=found[1].outputs)


def _floats(tensor: Tensor | None) -> Array | None:
    return tensor.data if tensor and tensor.dtype == FLOAT32 and not tensor.is_variable else None


def _lacks_bias(node: Node) -> bool:
    if node.op not in (*CONVOLUTIONS, "FULLY_CONNECTED") or node.is_custom:
        return False
    if len(node.inputs) != 3 or len(node.outputs) != 1 or node.options.get(_ACTIVATION):
        return False
    (_, weights, bias), (y,) = node.inputs, node.outputs
    if y.dtype != FLOAT32 or not (weights and weights.dtype == FLOAT32 and weights.rank):
        return False
    channels = weights.shape[-1 if node.op == "DEPTHWISE_CONV_2D" else 0]
    if y.shape[-1:] != (channels,):
        return False
    zeros = _floats(bias)
    if zeros is None or zeros.shape != (channels,):
        return bias is None
    return not np.count_nonzero(zeros)  # `any` warns of a signalling NaN


def _added_bias(add: Node, sums: Tensor) -> Tensor | None:
    if len(add.inputs) != 2 or add.options.get(_ACTIVATION, 0) not in _CLAMPS:
        return None
    (x, added), (y,) = add.inputs, add.outputs
    values, channels = _floats(added), sums.shape[-1:]
    if values is None or not (x and x.dtype == y.dtype == FLOAT32 and x.shape == y.shape):
        return None
    if not (
        values.shape[-1:] == (values.size,) == channels == x.shape[-1:] and values.ndim <= x.rank
    ):
        return None
    if sums.infer_shape or x.infer_shape or y.infer_shape:
        return None
    is_small = (np.abs(values) < _LARGEST_BIAS).all()
    return Tensor(channels, FLOAT32, data=values.reshape(-1)) if is_small else None
