"""Edits to a network that a .tflite file can hold. Each takes an Rng, a network and its graph."""

import copy
import dataclasses
import functools
import math

import numpy as np

from tinykernels._engine import ops
from tinykernels._engine.graph import INT8, OPAQUE, Quantization
from tinykernels._engine.lowering.registry import FUNCTIONS, LITERT_FUNCTIONS
from tinykernels._engine.tflite import schema

from . import values

_MAX_CONSTANT_ITEMS = 1 << 16
_ODD_OPTIONS = ("", "SAME", None, True, 0.5, math.nan, 1e300, 2**63 - 1, [], [1, 2], {"a": 1}, b"x")


def mutate(rng, network):
    for _ in range(rng.choice((1, 1, 1, 2, 2, 3, 5))):
        graph = network.graphs[0] if rng.chance(0.6) else rng.choice(network.graphs)
        if graph.nodes and graph.tensors:
            rng.choice(_MUTATIONS)(rng, network, graph)


def _tensor(rng, graph, wanted=lambda tensor: True):
    return rng.choice([tensor for tensor in graph.tensors if wanted(tensor)] or graph.tensors)


def _reshape(tensor, shape):
    if tensor.data is not None:
        fits = math.prod(filter(None, shape)) <= _MAX_CONSTANT_ITEMS or 0 in shape
        count = math.prod(shape)
        try:
            tensor.data = np.resize(tensor.data, count).reshape(shape) if fits else None
        except ValueError:  # NumPy has no such shape
            tensor.data = None
    tensor.shape = tuple(min(n, 2**31 - 1) for n in shape)


def _retype(tensor, dtype):
    tensor.dtype, tensor.special_type = dtype, None
    if tensor.data is not None:
        tensor.data = np.resize(tensor.data.flatten().view(np.uint8), tensor.nbytes)
        tensor.data = tensor.data.view(dtype).reshape(tensor.shape)


def option(rng, network, graph):
    node = rng.choice(graph.nodes)
    if node.is_custom:
        _custom_option(rng, node.options)
    elif (table := schema.options_table(node.op)) and (fields := schema.fields(table.name)):
        name = rng.choice(list(fields))
        field, old = fields[name], node.options.get(name)
        if field.element is not None:
            node.options[name] = [values.integer(rng) for _ in range(rng.integer(0, 5))]
        elif field.kind == schema.REFERENCE:
            node.options[name] = rng.choice(("", "a", "b"))
        elif field.kind == "Float32":
            node.options[name] = values.real(rng)
        elif field.kind == "Bool":
            node.options[name] = not old
        elif "subgraph" in name and rng.chance(0.8):
            node.options[name] = rng.integer(0, len(network.graphs))
        else:
            number = values.integer(rng, old or 0, int(field.kind.lower().partition("int")[2]))
            node.options[name] = abs(number) if field.kind[0] == "U" else number


def _custom_option(rng, options):
    name = rng.choice(list(options)) if options and rng.chance(0.95) else rng.choice("az")
    old = options.get(name)
    if rng.chance(0.05):
        options.pop(name, None)
    elif rng.chance(0.15):
        options[name] = copy.copy(rng.choice(_ODD_OPTIONS))
    elif isinstance(old, list) and old:
        old[rng.integer(0, len(old) - 1)] = values.integer(rng)
    elif isinstance(old, float):
        options[name] = values.real(rng)
    else:
        options[name] = values.integer(
            rng, old if type(old) is int else 0, rng.choice((32, 32, 64))
        )


def one_shape(rng, network, graph):
    tensor = _tensor(rng, graph)
    _reshape(tensor, values.shape(rng, tensor.shape))


def equal_shapes(rng, network, graph):
    old = _tensor(rng, graph).shape
    new = values.shape(rng, old)
    for tensor in _all_tensors(network):
        if tensor.shape == old:
            _reshape(tensor, new)


def equal_lengths(rng, network, graph):
    """Changes one length wherever it occurs, which tends to keep the model consistent."""
    old = _some_length(rng, graph)
    _replace_length(rng, network, old, values.length(rng, old))


def empty_and_vast(rng, network, graph):
    """No limit on bytes holds back the other axes of an empty tensor."""
    _replace_length(rng, network, _some_length(rng, graph), 0)
    _replace_length(rng, network, _some_length(rng, graph), 1 << rng.integer(16, 28))


def _some_length(rng, graph):
    return rng.choice(_tensor(rng, graph, lambda tensor: tensor.rank).shape or (1,))


def _replace_length(rng, network, old, new):
    keeps_indices = rng.chance(0.7)
    for tensor in _all_tensors(network):
        is_indices = tensor.data is not None and tensor.dtype.kind == "i" and tensor.size <= 4
        if old in tensor.shape and not (keeps_indices and is_indices):
            _reshape(tensor, [new if n == old else n for n in tensor.shape])
            if (q := tensor.quantization) and len(q.scales) == old > 1 and 0 < new < 4096:
                q.scales, q.zero_points = np.resize(q.scales, new), np.resize(q.zero_points, new)
            if (q := tensor.quantization) and len(q.scales) == old and not 0 < new < 4096:
                q.scales, q.zero_points = q.scales[:1], q.zero_points[:1]
    for node in (node for graph in network.graphs for node in graph.nodes):
        if node.is_custom:
            node.options = {k: new if v == old else v for k, v in node.options.items()}


def _all_tensors(network):
    return [tensor for graph in network.graphs for tensor in graph.tensors]


def dtypes(rng, network, graph):
    chosen = _tensor(rng, graph)
    alike = [tensor for tensor in _all_tensors(network) if tensor.dtype == chosen.dtype]
    dtype, special = rng.choice(values.DTYPES), rng.integer(0, 7)
    for tensor in alike if rng.chance() else [chosen]:
        if special == 0:
            _retype(tensor, INT8)
            tensor.special_type = "int4"
            if tensor.data is not None:
                tensor.data = tensor.data >> 4
        elif special == 1:
            tensor.dtype, tensor.data = OPAQUE, None
            tensor.special_type = rng.choice(("resource", "string", "bfloat16", "type_99"))
        else:
            _retype(tensor, dtype)


def quantization(rng, network, graph):
    chosen = _tensor(rng, graph, lambda tensor: tensor.quantization or rng.chance(0.1))
    old = chosen.quantization or Quantization.of(1)
    new = Quantization(old.scales.copy(), old.zero_points.copy(), old.axis)
    match rng.integer(0, 9):
        case 0:
            new = None
        case 1:
            new.scales = np.resize(new.scales, rng.integer(1, len(old.scales) + 2))
        case 2:
            new.zero_points = np.resize(new.zero_points, rng.integer(1, len(old.scales) + 2))
            new.axis = values.integer(rng)
        case 3 | 4 | 5:
            new.zero_points[rng.integer(0, 1) * -1] = values.integer(
                rng, 0, rng.choice((9, 17, 64))
            )
        case _:
            new.scales[rng.integer(0, 1) * -1] = values.real(rng, float(old.scales[0]))
    # Many ops want their output quantized as their input is.
    alike = [t for t in graph.tensors if t.quantization and t.scale == chosen.scale]
    for tensor in [chosen, *alike] if rng.chance(0.4) else [chosen]:
        tensor.quantization = new


def constant_values(rng, network, graph):
    tensor = _tensor(rng, graph, lambda tensor: tensor.data is not None and tensor.size)
    if tensor.data is None or not tensor.size or tensor.special_type:
        return
    if rng.chance(0.3):
        tensor.data = values.array(rng, tensor.shape, tensor.dtype)
        return
    flat = tensor.data.flatten()
    for _ in range(rng.integer(1, 2)):
        at = rng.integer(0, rng.choice((min(flat.size, 24), flat.size)) - 1)
        flat[at] = values.element(rng, flat.dtype, flat[at] if flat.dtype.kind == "i" else 0)
    tensor.data = flat.reshape(tensor.shape)


def fed_constant(rng, network, graph):
    """Its old value stays in `data`, where the exercise finds a plausible input."""
    graph.inputs.append(_tensor(rng, graph, lambda tensor: tensor.data is not None))


def constant_inputs(rng, network, graph):
    for tensor in list(graph.inputs):
        if rng.chance(0.8) and tensor.size <= _MAX_CONSTANT_ITEMS and not tensor.special_type:
            graph.inputs.remove(tensor)
            tensor.data = values.array(rng, (tensor.size,), tensor.dtype)
            _reshape(tensor, tensor.shape)


def wiring(rng, network, graph):
    node = rng.choice(graph.nodes)
    tensors = rng.choice((node.inputs, node.inputs, node.outputs, graph.inputs, graph.outputs))
    at, other = (rng.integer(0, max(len(tensors) - 1, 0)) for _ in range(2))
    match rng.integer(0, 5) if tensors else 0:
        case 0:
            tensors.append(_tensor(rng, graph))
        case 1:
            del tensors[at]
        case 2:
            tensors[at], tensors[other] = tensors[other], tensors[at]
        case 3 if tensors is node.inputs:
            tensors[at] = None
        case _:
            like = tensors[at] if rng.chance(0.7) else None
            tensors[at] = _tensor(rng, graph, lambda t: not like or t.dtype == like.dtype)


def variable_flag(rng, network, graph):
    tensor = _tensor(rng, graph)
    tensor.is_variable = not tensor.is_variable


def node_order(rng, network, graph):
    node = graph.nodes.pop(rng.integer(0, len(graph.nodes) - 1))
    for _ in range(rng.integer(0, 2)):
        twin = dataclasses.replace(node, inputs=list(node.inputs), outputs=list(node.outputs))
        graph.nodes.insert(rng.integer(0, len(graph.nodes)), twin)


@functools.cache
def _all_ops():
    ops.register_all()
    ops.register_litert()
    return sorted(op for op in FUNCTIONS | LITERT_FUNCTIONS if not op[0].startswith("tk."))


def other_op(rng, network, graph):
    node = rng.choice(graph.nodes)
    node.op, node.is_custom = rng.choice(_all_ops())
    if not node.is_custom:
        table = schema.options_table(node.op)
        known = schema.fields(table.name) if table else ()
        node.options = {k: v for k, v in node.options.items() if k in known and type(v) is int}


_MUTATIONS = (
    *(option, quantization) * 4,
    *(one_shape, equal_lengths, constant_values, wiring) * 3,
    *(equal_shapes, empty_and_vast, dtypes, fed_constant) * 2,
    *(constant_inputs, variable_flag, node_order, other_op),
)
