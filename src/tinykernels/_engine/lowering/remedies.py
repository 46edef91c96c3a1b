"""Chooses the advice for a node that TFLM cannot run."""

from __future__ import annotations

from functools import cached_property

from ..errors import Refusal
from ..graph import BOOL, FLOAT16, FLOAT32, INT8, INT16, INT64, UINT8, Network, Node, Tensor
from . import advice
from .advice import Advice, Worded
from .op import NO_DYNAMIC_SHAPES

_FIXED_SHAPES = "Export the model with fixed shapes: no size may depend on the input's values"
_DEAD_LOGITS = (
    "The logits were near zero in calibration: the network is untrained, or the calibration data "
    "are wrong. Train it, or calibrate on real inputs"
)
_QUANTIZE_AGAIN = Worded(
    "Quantize with TensorFlow's own converter, whose scales follow the int8 scheme",
    "Quantize with ai-edge-quantizer's recipe.static_wi8_ai8(), whose scales follow the int8 "
    "scheme",
)
_LEAST_LOGIT_SCALE = 2**-26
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


def is_hybrid(node: Node) -> bool:
    """Tells whether it has float activations and integer weights, as dynamic-range layers do."""
    dtypes = {tensor.dtype for tensor in node.inputs if tensor}
    return node.op in _WITH_WEIGHTS and FLOAT32 in dtypes and bool(dtypes & {INT8, UINT8})


def for_tensor(tensor: Tensor) -> Advice | None:
    """Returns the advice for a tensor that is of no use to any kernel."""
    if tensor.special_type in _NARROW_TYPES:
        return f"TFLM has no {tensor.special_type}; quantize the weights to int8 or int4"
    if tensor.special_type == "variant":
        return advice.UNROLL
    if tensor.special_type == "string":
        return "TFLM has no strings; turn text into numbers before the model"
    return advice.FOR_STORAGE.get(tensor.storage)


class Remedies:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._nodes = list(network.all_nodes())

    def worded(self, remedy: Advice | None) -> str | None:
        """Returns the advice in the terms of the framework that the model came from."""
        if not isinstance(remedy, Worded):
            return remedy
        return remedy.torch if self._is_from_pytorch else remedy.keras

    def for_missing_op(self, node: Node) -> Advice:
        if node.op in _RECURRENT or node.op.startswith(("FlexTensorList", "TensorList")):
            return self._unroll
        if remedy := self._for_helpers(node):
            return remedy
        if node.op in advice.FOR_OP:
            return advice.FOR_OP[node.op]
        if node.op.startswith("Flex"):
            return Worded(
                "Flex ops need all of TensorFlow. Take tf.lite.OpsSet.SELECT_TF_OPS out of "
                "converter.target_spec.supported_ops, and replace the layers that it then names",
                "Replace the layer that it comes from, since TFLM has no Flex ops",
            )
        if node.is_custom:
            return "Register a kernel for it with AddCustom, or convert without it"
        return "Replace the layer that it comes from, or move that step out of the model"

    def for_refusal(
        self, graph: int, node: Node, refusal: Refusal, is_about_quantization: bool
    ) -> Advice | None:
        tensors = _tensors(node)
        for tensor in tensors:
            if tensor.data is None and (remedy := for_tensor(tensor)):
                return remedy
        if node.op == "SOFTMAX" and tensors and 0 < tensors[0].scale <= _LEAST_LOGIT_SCALE:
            return _DEAD_LOGITS
        if node.op == "FULLY_CONNECTED" and _has_int4_by_channel(tensors):
            return advice.PER_TENSOR
        if refusal.wrong_type or is_hybrid(node):
            return self._for_helpers(node) or _for_types(node, tensors)
        if node.op == "STRIDED_SLICE" and tensors and tensors[0].rank > 4:
            return advice.FEWER_AXES
        if is_about_quantization:
            return _QUANTIZE_AGAIN
        is_open = any(-1 in (tensor.shape_signature or ()) for tensor in tensors)
        return self.for_shapes(graph) if is_open or NO_DYNAMIC_SHAPES in refusal.reason else None

    def for_shapes(self, graph: int) -> Advice:
        """Returns the advice for shapes that the converter could not work out."""
        return self._unroll if graph in self._loops else self._for_open_axes or _FIXED_SHAPES

    @property
    def _unroll(self) -> str:
        return ". ".join(filter(None, map(self.worded, [advice.UNROLL, self._for_open_axes])))

    def _for_helpers(self, node: Node) -> Advice | None:
        """Returns the advice for nodes on indices and shapes, which the converter adds itself."""
        if not all(t.dtype.kind == "i" and not t.quantization for t in node.outputs):
            return None
        if node.op in ("SELECT", "SELECT_V2"):
            is_index = self._is_from_pytorch or self._indices.intersection(node.outputs)
            return advice.EMBEDDING if is_index else None
        return self._for_open_axes if self._shapes.intersection(node.outputs) else None

    @cached_property
    def _is_from_pytorch(self) -> bool:
        return advice.is_from_pytorch(self._network)

    @cached_property
    def _indices(self) -> set[Tensor | None]:
        return {t for node in self._nodes if node.op == "GATHER" for t in node.inputs[1:]}

    @cached_property
    def _shapes(self) -> set[Tensor]:
        """Returns what is computed from a tensor's shape."""
        shapes: set[Tensor] = set()
        for node in self._nodes:
            if node.op == "SHAPE" or (node.inputs and node.inputs[0] in shapes):
                shapes.update(node.outputs)
        return shapes

    @cached_property
    def _for_open_axes(self) -> Advice | None:
        signatures = [tensor.shape_signature or () for tensor in self._network.graphs[0].inputs]
        if any(-1 in signature[1:] for signature in signatures):
            return advice.FIXED_AXES
        return advice.FIXED_BATCH if any(-1 in signature for signature in signatures) else None

    @cached_property
    def _loops(self) -> set[int]:
        return {
            node.options.get("body_subgraph_index", 0)
            for node in self._nodes
            if node.op == "WHILE" and not node.is_custom
        }


def _tensors(node: Node) -> list[Tensor]:
    return [tensor for tensor in (*node.inputs, *node.outputs) if tensor is not None]


def _has_int4_by_channel(tensors: list[Tensor]) -> bool:
    return any(
        t.special_type == "int4" and t.quantization and t.quantization.scales.size > 1
        for t in tensors
    )


def _for_types(node: Node, tensors: list[Tensor]) -> Advice | None:
    dtypes = {tensor.dtype for tensor in tensors}
    quantized = {tensor.dtype for tensor in tensors if tensor.quantization}
    if FLOAT16 in dtypes:
        return Worded(
            advice.to_int8(
                "Take tf.float16 out of converter.target_spec.supported_types; use"
            ).keras,
            advice.to_int8("Keep the weights in float32, or use").torch,
        )
    if is_hybrid(node):
        return advice.to_int8("Convert without optimizations, or with")
    if UINT8 in quantized:
        return advice.to_int8("TFLM has no uint8 layers; quantize the model to int8. Use")
    if node.op in ("ARG_MAX", "ARG_MIN") and INT64 in dtypes:
        return Worded(
            "Give tf.argmax or tf.argmin output_type=tf.int32, or pick the class in firmware",
            "Pick the class in firmware",
        )
    if INT16 in quantized:
        return Worded(
            "Quantize to int8 in place of 16x8: "
            "converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]",
            advice.to_int8("In place of 16x8, use").torch,
        )
    if INT8 in quantized:
        return advice.leave_in_float(node.op)
    if BOOL in dtypes and node.op in ("UNPACK", "PACK", "TRANSPOSE", "EXPAND_DIMS"):
        return advice.NO_MASKS
    if INT64 in dtypes:
        return Worded(
            'Use int32 in place of int64, as in keras.Input(shape, dtype="int32")',
            "Use torch.int32 in place of torch.int64",
        )
    return None
