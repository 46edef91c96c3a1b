"""What to change, in Keras or in the converter, so that TFLM can run a node."""

from __future__ import annotations

from functools import cached_property

from ..errors import Refusal
from ..graph import BOOL, FLOAT16, FLOAT32, INT8, INT16, INT64, UINT8, Network, Node, Tensor
from .op import NO_DYNAMIC_SHAPES

_FULL_INTEGER = (
    "full integer quantization to int8: converter.optimizations = [tf.lite.Optimize.DEFAULT] "
    "together with a converter.representative_dataset"
)
FIXED_BATCH = "Convert with a fixed batch size: keras.Input(shape, batch_size=1)"
FIXED_AXES = "Give every axis of the input a length, not None: keras.Input(shape, batch_size=1)"
FEWER_AXES = (
    "Keep to 4 axes: in place of TimeDistributed or ConvLSTM2D, fold the frames into the batch "
    "with keras.ops.reshape, or make them channels"
)
_EMBEDDING = (
    "In place of calling an Embedding layer, which also handles negative indices, call "
    "keras.layers.Lambda(lambda indices: tf.gather(table, indices)) with its weights as the table"
)
_FIXED_SHAPES = "Export the model with fixed shapes: no size may depend on the input's values"
_UNROLL = "Give each LSTM, GRU or SimpleRNN layer unroll=True"
_DENSE = "Convert without tf.lite.Optimize.EXPERIMENTAL_SPARSITY; TFLM needs dense weights"
_NO_3D = "TFLM has no 3D layers; use Conv2D and 2D pooling, with the frames as channels"

_BY_STORAGE = {
    "offset": "Convert without converter._experimental_use_buffer_offset, so that the weights "
    "stay inside the flatbuffer",
    "external": "Convert without external buffers, so that the weights are in the .tflite file",
    "sparse": _DENSE,
}
_BY_OP = {
    "edgetpu-custom-op": "The model was compiled for an Edge TPU; use the .tflite file from "
    "before edgetpu_compiler, whose name lacks _edgetpu",
    "ethos-u": "The model was compiled for an Ethos-U NPU; use the .tflite file from before Vela",
    "DENSIFY": _DENSE,
    "TILE": 'Use UpSampling2D(interpolation="bilinear"), or Resizing(height, width, '
    'interpolation="nearest") for the same values. Write other repeats with Concatenate',
    "GELU": 'Use another activation, such as "silu" or "relu", or write x * '
    "keras.ops.sigmoid(1.702 * x), which is within 0.021 of it; approximate=True does not help",
    "SELECT": "Write keras.ops.where(c, a, b) as b + (a - b) * keras.ops.cast(c, a.dtype), and "
    '"selu" as 1.0507 * (relu(x) + 1.6733 * elu(minimum(x, 0)))',
    "POW": "Write the power as a product, or as keras.ops.exp(y * keras.ops.log(x))",
    "RELU_N1_TO_1": "Write the clip as keras.ops.relu6(3 * x + 3) / 3 - 1",
    "RELU_0_TO_1": "Write the clip as keras.ops.relu6(6 * x) / 6",
    "ONE_HOT": "Pick rows of an identity matrix with tf.gather",
    "REDUCE_ANY": "Leave out Masking and mask_zero=True; a device sees one whole sequence anyway",
    "CONV_3D": _NO_3D,
    "CONV_3D_TRANSPOSE": _NO_3D,
    "MaxPool3D": _NO_3D,
    "AveragePool3D": _NO_3D,
    "AvgPool3D": _NO_3D,
    "FlexMaxPool3D": _NO_3D,
    "FlexAvgPool3D": _NO_3D,
}
_RECURRENT = (
    "LSTM",
    "RNN",
    "UNIDIRECTIONAL_SEQUENCE_RNN",
    "BIDIRECTIONAL_SEQUENCE_LSTM",
    "BIDIRECTIONAL_SEQUENCE_RNN",
)
_WITH_WEIGHTS = (
    "BATCH_MATMUL",
    "CONV_2D",
    "DEPTHWISE_CONV_2D",
    "FULLY_CONNECTED",
    "SVDF",
    "TRANSPOSE_CONV",
    "UNIDIRECTIONAL_SEQUENCE_LSTM",
)
_NARROW_TYPES = ("int2", "uint4", "float8_e4m3fn", "float8_e5m2", "bfloat16")


def leave_in_float(op: str) -> str:
    return (
        f"Use another layer, or leave {op} in float32: convert with "
        "tf.lite.experimental.QuantizationDebugger(converter=converter, debug_dataset=dataset, "
        f'debug_options=tf.lite.experimental.QuantizationDebugOptions(denylisted_ops=["{op}"]))'
        ".get_nondebug_quantized_model()"
    )


def is_hybrid(node: Node) -> bool:
    """Float activations with integer weights, as dynamic-range quantization gives."""
    dtypes = {tensor.dtype for tensor in node.inputs if tensor}
    return node.op in _WITH_WEIGHTS and FLOAT32 in dtypes and bool(dtypes & {INT8, UINT8})


def for_tensor(tensor: Tensor) -> str | None:
    """For one that is of no use to any kernel."""
    if tensor.special_type in _NARROW_TYPES:
        return f"TFLM has no {tensor.special_type}; quantize the weights to int8 or int4"
    if tensor.special_type == "variant":
        return _UNROLL
    if tensor.special_type == "string":
        return "TFLM has no strings; turn text into numbers before the model"
    return _BY_STORAGE.get(tensor.storage)


class Remedies:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._nodes = [node for graph in network.graphs for node in graph.nodes]

    def for_missing_op(self, node: Node) -> str:
        if node.op in _RECURRENT or node.op.startswith(("FlexTensorList", "TensorList")):
            return self._unroll
        if remedy := self._for_helpers(node):
            return remedy
        if node.op in _BY_OP:
            return _BY_OP[node.op]
        if node.op.startswith("Flex"):
            return (
                "Flex ops need all of TensorFlow. Take tf.lite.OpsSet.SELECT_TF_OPS out of "
                "converter.target_spec.supported_ops, and replace the layers that it then names"
            )
        if node.is_custom:
            return "Register a kernel for it with AddCustom, or convert without it"
        return "Replace the layer that it comes from, or move that step out of the model"

    def for_refusal(self, graph: int, node: Node, refusal: Refusal) -> str | None:
        tensors = _tensors(node)
        for tensor in tensors:
            if tensor.data is None and (remedy := for_tensor(tensor)):
                return remedy
        if refusal.wrong_type or is_hybrid(node):
            return self._for_helpers(node) or _for_types(node, tensors)
        if node.op == "STRIDED_SLICE" and tensors and tensors[0].rank > 4:
            return FEWER_AXES
        is_open = any(-1 in (tensor.shape_signature or ()) for tensor in tensors)
        return self.for_shapes(graph) if is_open or NO_DYNAMIC_SHAPES in refusal.reason else None

    def for_shapes(self, graph: int) -> str:
        """For shapes that the converter could not work out."""
        return self._unroll if graph in self._loops else self._for_open_axes or _FIXED_SHAPES

    @property
    def _unroll(self) -> str:
        return ". ".join(filter(None, [_UNROLL, self._for_open_axes]))

    def _for_helpers(self, node: Node) -> str | None:
        """For the nodes on indices and shapes that the converter adds by itself."""
        if not all(t.dtype.kind == "i" and not t.quantization for t in node.outputs):
            return None
        if node.op in ("SELECT", "SELECT_V2"):
            return _EMBEDDING if self._indices.intersection(node.outputs) else None
        return self._for_open_axes if self._shapes.intersection(node.outputs) else None

    @cached_property
    def _indices(self) -> set[Tensor | None]:
        return {t for node in self._nodes if node.op == "GATHER" for t in node.inputs[1:]}

    @cached_property
    def _shapes(self) -> set[Tensor]:
        """What is computed from a tensor's shape."""
        shapes: set[Tensor] = set()
        for node in self._nodes:
            if node.op == "SHAPE" or (node.inputs and node.inputs[0] in shapes):
                shapes.update(node.outputs)
        return shapes

    @cached_property
    def _for_open_axes(self) -> str | None:
        signatures = [tensor.shape_signature or () for tensor in self._network.graphs[0].inputs]
        if any(-1 in signature[1:] for signature in signatures):
            return FIXED_AXES
        return FIXED_BATCH if any(-1 in signature for signature in signatures) else None

    @cached_property
    def _loops(self) -> set[int]:
        return {
            node.options.get("body_subgraph_index", 0)
            for node in self._nodes
            if node.op == "WHILE" and not node.is_custom
        }


def _tensors(node: Node) -> list[Tensor]:
    return [tensor for tensor in (*node.inputs, *node.outputs) if tensor is not None]


def _for_types(node: Node, tensors: list[Tensor]) -> str | None:
    dtypes = {tensor.dtype for tensor in tensors}
    quantized = {tensor.dtype for tensor in tensors if tensor.quantization}
    if FLOAT16 in dtypes:
        return f"Take tf.float16 out of converter.target_spec.supported_types; use {_FULL_INTEGER}"
    if is_hybrid(node):
        return f"Convert without optimizations, or with {_FULL_INTEGER}"
    if UINT8 in quantized:
        return f"TFLM has no uint8 layers; quantize the model to int8. Use {_FULL_INTEGER}"
    if node.op in ("ARG_MAX", "ARG_MIN") and INT64 in dtypes:
        return "Give tf.argmax or tf.argmin output_type=tf.int32, or pick the class in firmware"
    if INT16 in quantized:
        return (
            "Quantize to int8 in place of 16x8: "
            "converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]"
        )
    if INT8 in quantized:
        return leave_in_float(node.op)
    if BOOL in dtypes and node.op in ("UNPACK", "PACK", "TRANSPOSE", "EXPAND_DIMS"):
        return _BY_OP["REDUCE_ANY"]
    if INT64 in dtypes:
        return 'Use int32 in place of int64, as in keras.Input(shape, dtype="int32")'
    return None
