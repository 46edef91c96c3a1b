"""Terse ways to build models. They check nothing, so they also build bad ones."""

import numpy as np

from tinykernels._engine.graph import OPAQUE, Blocks, Graph, Network, Node, Quantization, Tensor
from tinykernels._engine.tflite import schema, write
from tinykernels._engine.tflite.writer import _Writer

i8, i16, i32, i64 = np.int8, np.int16, np.int32, np.int64
u8, u16, u32, u64 = np.uint8, np.uint16, np.uint32, np.uint64
f16, f32 = np.float16, np.float32

NONE, RELU, RELU_N1_TO_1, RELU6, TANH, SIGN_BIT = range(6)  # fused_activation_function
SAME, VALID = range(2)  # padding


def tensor(shape, dtype, scale=None, zero_point=0, axis=0, **fields):
    """A tensor that is fed or computed. `scale` is a number, or one per channel along `axis`."""
    shape = tuple(int(size) for size in np.atleast_1d(shape))
    quantization = None if scale is None else Quantization.of(scale, zero_point, axis)
    return Tensor(shape, np.dtype(dtype), quantization, **fields)


def like(other, shape=None):
    """A new tensor with another's type and quantization, and by default its shape."""
    new = tensor(other.shape if shape is None else shape, other.dtype)
    new.quantization = other.quantization
    return new


def constant(values, scale=None, zero_point=0, axis=0, *, int4=False, **fields):
    """Python ints become int32 and Python floats float32. Arrays keep their dtype."""
    data = np.asarray(values)
    if not isinstance(values, np.ndarray | np.generic) and data.dtype != bool:
        data = data.astype(f32 if data.dtype.kind == "f" and data.size else i32)
    fields |= {"data": data, "special_type": "int4" if int4 else None}
    return tensor(data.shape, data.dtype, scale, zero_point, axis, **fields)


def blockwise(values, scales):
    """int4 weights, each of whose rows has as many blocks as scales."""
    blocks = Blocks(values.shape[1] // scales.shape[1], constant(scales.astype(f16)))
    return constant(values, int4=True, blocks=blocks, scheme="BlockwiseQuantization")


def variable(shape, dtype, scale=None, zero_point=0, **fields):
    """State that an op updates in place."""
    return tensor(shape, dtype, scale, zero_point, is_variable=True, **fields)


def resource():
    """The output of a VAR_HANDLE."""
    return Tensor((), OPAQUE, special_type="resource")


def type_code(dtype):
    """The schema's number for a dtype, as options such as `T` and `output_type` want it."""
    return schema.tensor_type_code(np.dtype(dtype).name)


def _listed(items):
    return list(items) if isinstance(items, list | tuple) else [items]


def node(op, inputs, outputs, /, **options):
    """A builtin if the schema has `op`, else a custom op. A lone tensor needs no list."""
    is_custom = op not in schema.ENUMS["BuiltinOperator"]
    return Node(op, _listed(inputs), _listed(outputs), options, is_custom)


def graph(nodes, inputs=None, outputs=None):
    """By default, the inputs are what no node writes and the outputs what no node reads."""
    nodes = _listed(nodes)
    read = dict.fromkeys(t for n in nodes for t in n.inputs if t)
    written = dict.fromkeys(t for n in nodes for t in n.outputs)
    if inputs is None:
        inputs = [t for t in read if t not in written and t.data is None and not t.is_variable]
    if outputs is None:
        outputs = [t for t in written if t not in read]
    return Graph(nodes, _listed(inputs), _listed(outputs))


def network(*graphs):
    """The first graph is the main one. A list of nodes stands for `graph(nodes)`."""
    return Network([g if isinstance(g, Graph) else graph(g) for g in graphs])


def one_op(op, inputs, outputs, /, **options):
    return network(node(op, inputs, outputs, **options))


def to_bytes(model):
    """A .tflite file from a network, a graph, a list of nodes, a node or a file's bytes."""
    if isinstance(model, bytes):
        return model
    return write(model if isinstance(model, Network) else network(model))


def altered(table, change, model):
    """A file in which `change(writer, fields)` has replaced fields of every table of one kind."""

    class Writer(_Writer):
        def _table(self, name, /, **fields):
            changes = change(self, fields) if name == table else {}
            return super()._table(name, **fields | changes)

    return Writer().model(model)
