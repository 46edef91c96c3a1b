"""Rewrites that drop or merge nodes and tensors. None costs a cycle or a bit on any board."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace

from ..._engine.compiler.rewrites.padding import CONVOLUTIONS, adds_nothing
from ..._engine.graph import UINT8, Network, Node, Tensor
from ..._engine.graph.dataflow import Dataflow, needed_nodes
from ..._engine.ops.nn._window import SAME, VALID
from ..boards import BOARDS
from ..geometry import Convolution, operand, result
from .curing import troubles_alone
from .draft import constant, in_int8
from .editing import edited, is_pure, with_replacements

Tidying = Callable[[Network], Network]
TIDYINGS: dict[str, Tidying] = {}  # by what they do, in order

_RESHAPES = ("EXPAND_DIMS", "RESHAPE", "SQUEEZE")
_COPIES_IF_SAME_SHAPE = (*_RESHAPES, "BROADCAST_TO", "CAST", "PAD", "QUANTIZE", "SLICE")


def _tidying(says: str) -> Callable[[Tidying], Tidying]:
    return lambda function: TIDYINGS.setdefault(says, function)


def _kind(tensor: Tensor) -> Hashable:
    q = tensor.quantization
    return tensor.type_name, q and (q.scales.tobytes(), q.zero_points.tobytes(), q.axis)


def _slices_forwards(node: Node) -> bool:
    strides = operand(node, 3).data
    return node.op == "STRIDED_SLICE" and strides is not None and bool((strides == 1).all())


@_tidying("merged or dropped nodes that do nothing")
def without_idle_nodes(network: Network) -> Network:
    graph = network.graphs[0]
    same: dict[Tensor, Tensor] = {}
    sources: dict[Tensor, Tensor] = {}  # of each reshape, the tensor that first had its bytes
    nodes = []
    for node in graph.nodes:
        inputs = [tensor and same.get(tensor, tensor) for tensor in node.inputs]
        x, y = next(iter(inputs), None), result(node)
        if x and is_pure(node):
            is_reshape = node.op in _RESHAPES and _kind(x) == _kind(y)
            takes_any_shape = node.op == "FULLY_CONNECTED" and not node.options.get("keep_num_dims")
            if is_reshape or takes_any_shape:
                inputs[0] = x = sources.get(x, x)
            is_alike = (x.shape, _kind(x)) == (y.shape, _kind(y))
            is_copy = is_alike and (node.op in _COPIES_IF_SAME_SHAPE or _slices_forwards(node))
            if is_copy and y not in graph.outputs:
                same[y] = x
                continue
            if is_reshape:
                sources[y] = x
                if x is not node.inputs[0]:
                    inputs = [x, constant(y.shape)]
                    node = Node("RESHAPE", inputs, [y])
        nodes.append(node if inputs == node.inputs else replace(node, inputs=inputs))
    return without_dead_nodes(edited(network, nodes))


def without_dead_nodes(network: Network) -> Network:
    for index, graph in enumerate(network.graphs):
        network = edited(network, needed_nodes(graph.nodes, graph.outputs, is_pure), index=index)
    return network


@_tidying("dropped conversions to uint8 and back")
def without_round_trips(network: Network) -> Network:
    graph = network.graphs[0]
    signed: dict[Tensor, Tensor] = {}  # of each uint8 tensor, the int8 one with its values
    same: dict[Tensor, Tensor] = {}
    for node in graph.nodes:
        x, y = operand(node, 0), result(node)
        if node.op == "QUANTIZE" and is_pure(node):
            if y.dtype == UINT8 and _kind(x) == _kind(in_int8(y)):
                signed[y] = x
            elif x in signed and _kind(signed[x]) == _kind(y) and y not in graph.outputs:
                same[y] = same.get(signed[x], signed[x])
    nodes = [node for node in graph.nodes if result(node) not in same]
    return without_dead_nodes(edited(network, nodes, same))


@_tidying("let convolutions do the padding of the PAD before them")
def without_pads(network: Network) -> Network:
    graph = network.graphs[0]
    flow, replacements = Dataflow(graph, list(graph.nodes)), dict[Node, list[Node]]()
    for index, node in enumerate(graph.nodes):
        is_candidate = node.op in CONVOLUTIONS and node.options.get("padding") == VALID
        if not (
            is_candidate and (found := flow.producer(padded := operand(node, 0), "PAD", index))
        ):
            continue
        pad = found[1]
        x, margins = operand(pad, 0), operand(pad, 1).data
        joined = replace(
            node, inputs=[x, *node.inputs[1:]], options=node.options | {"padding": SAME}
        )
        conv = Convolution.of(joined)
        is_same = all(axis.outputs == -(-axis.size // axis.stride) for axis in conv[:2])
        wanted = [0, conv.rows.pad, conv.columns.pad, 0]
        fits = margins is not None and margins.ravel()[::2].tolist() == wanted
        fits &= x.shape[::3] == padded.shape[::3] and len(pad.inputs) == 2
        is_only_use = flow.reads[padded] == 1 and flow.is_written_before(x, found[0])
        if (
            is_same
            and fits
            and is_only_use
            and adds_nothing(x, padded, operand(node, 1))
            and not troubles_alone([joined], list(BOARDS.values()))
        ):
            replacements |= {pad: [], node: [joined]}
    return with_replacements(network, replacements)


def stripped(network: Network) -> Network:
    """Returns the network with equal constants merged, and without what firmware does not read."""
    for index, graph in enumerate(network.graphs):
        new: dict[Tensor, Tensor] = {}
        constants: dict[Hashable, Tensor] = {}
        is_entry = index == 0 or any(signature.graph == index for signature in network.signatures)
        ports = {*graph.inputs, *graph.outputs} if is_entry else set()
        for tensor in graph.tensors:
            if tensor in ports:
                new[tensor] = replace(
                    tensor, shape_signature=tensor.shape_signature if index else None
                )
                continue
            new[tensor] = replace(tensor, name="", shape_signature=None, calibrated=None)
            if tensor.data is not None and not tensor.is_variable and tensor not in graph.outputs:
                key = tensor.shape, _kind(tensor), tensor.data.tobytes()
                new[tensor] = constants.setdefault(key, new[tensor])
        network = edited(network, graph.nodes, new, index)
    return network
