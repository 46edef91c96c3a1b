"""What the reference kernels ask for. Follows Init and Prepare in tensorflow/lite/micro/kernels."""

from __future__ import annotations

from collections.abc import Iterable

from ..._engine.graph import FLOAT32, INT8, INT16, Tensor
from ..geometry import dimension, scale_count
from .requests import Kernels, Requests

KERNELS = Kernels()
OLDER_KERNELS = Kernels()  # where trees from before 2025 differ

_LOOKUP_TABLE_BYTES = 513 * 2
_BATCH_MATMUL_QUANTIZATION = 28
_DECODER_POINTERS = {0: 9, 1: 7, 2: 10}  # of a table, Huffman and pruning decoder, by its type
_PRUNED = 2


def _array_bytes(tensor: Tensor) -> int:
    """Returns the size of a TfLiteIntArray that holds its shape."""
    return 4 + 4 * tensor.rank


def _expand_compressed(ask: Requests, indices: Iterable[int]) -> None:
    ask.scratch += [t.nbytes for t in ask.inputs(indices) if t and t.storage == "compressed"]


def unpack_weights(ask: Requests) -> None:
    if ask.input(1).special_type == "int4":
        ask.scratch.append(ask.input(1).size)


@KERNELS.of("TANH")
def _tanh(ask: Requests) -> None:
    ask.opened.append(ask.input(0))


@KERNELS.of("ASSIGN_VARIABLE")
def _assign_variable(ask: Requests) -> None:
    ask.opened = ask.inputs([1])
    _expand_compressed(ask, [1])


@KERNELS.of("CONCATENATION")
def _concatenation(ask: Requests) -> None:
    ask.opened.append(ask.input(0))
    _expand_compressed(ask, range(len(ask.node.inputs)))


def prepare_convolution(ask: Requests) -> None:
    # All libraries open its operands twice.
    ask.opened += [ask.input(0), ask.input(1), ask.output]
    ask.keep_multipliers(dimension(ask.input(1), 0 if ask.node.op == "CONV_2D" else 3))


@KERNELS.of("CONV_2D DEPTHWISE_CONV_2D")
def _convolution(ask: Requests) -> None:
    prepare_convolution(ask)
    unpack_weights(ask)
    _expand_compressed(ask, [1, 2])


def prepare_fully_connected(ask: Requests) -> None:
    if ask.input(0).dtype != FLOAT32 and (scales := scale_count(ask.input(1))) > 1:
        ask.keep_multipliers(scales)


@KERNELS.of("FULLY_CONNECTED")
def _fully_connected(ask: Requests) -> None:
    prepare_fully_connected(ask)
    unpack_weights(ask)
    _expand_compressed(ask, [1, 2])


def prepare_transpose_conv(ask: Requests) -> None:
    """Asks for all but the sums of an int8 node, and for nothing that compression needs."""
    image, bias = ask.input(2), ask.input(3)
    ask.opened = [image, ask.input(1), ask.output]
    ask.keep_multipliers(dimension(ask.input(1), 0))
    if image.dtype != FLOAT32:
        ask.opened = 2 * ask.opened + ask.inputs([3])
    if image.dtype == INT16:
        ask.scratch.append(8 * ask.output.size)
        if bias.dtype == INT16:
            ask.scratch.append(8 * bias.size)


@KERNELS.of("TRANSPOSE_CONV")
def _transpose_conv(ask: Requests) -> None:
    prepare_transpose_conv(ask)
    if ask.input(2).dtype == INT8:
        ask.scratch.append(4 * ask.output.size)
    _expand_compressed(ask, [1, 3])


@KERNELS.of("BATCH_MATMUL")
def batch_matmul(ask: Requests) -> None:
    # Transposed copies of the operands last as long as the interpreter.
    options = ask.node.options
    if ask.input(0).dtype != FLOAT32:
        ask.keep(_BATCH_MATMUL_QUANTIZATION)
    for index, is_copied in enumerate([options.get("adj_x"), not options.get("adj_y")]):
        if is_copied:
            tensor = ask.input(index)
            ask.kept_by_prepare += [ask.structs.eval_tensor, _array_bytes(tensor), tensor.nbytes]
    ask.keep(_array_bytes(ask.output))


@KERNELS.of("SVDF")
def svdf(ask: Requests) -> None:
    batches, filters = dimension(ask.input(0), 0), dimension(ask.input(1), 0)
    ask.scratch.append(4 * batches * filters)
    if ask.input(0).dtype == INT8:
        ask.scratch.append(4 * batches * (filters // max(ask.option("rank"), 1)))


@KERNELS.of("UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(ask: Requests) -> None:
    batches = dimension(ask.input(0), 1 if ask.node.options.get("time_major") else 0)
    ask.scratch += 4 * [batches * dimension(ask.input(18), 1) * ask.input(19).dtype.itemsize]


@KERNELS.of("SOFTMAX")
def softmax(ask: Requests) -> None:
    if ask.input(0).dtype == INT16:
        ask.keep(_LOOKUP_TABLE_BYTES, times=2)


@KERNELS.of("CUMSUM LOG_SOFTMAX")
def _keeps_data_if_quantized(ask: Requests) -> None:
    if ask.input(0).dtype == INT8:
        ask.keep(36 if ask.node.op == "CUMSUM" else 24 + 2 * ask.structs.pointer)


@KERNELS.of("ADD_N")
def _add_n(ask: Requests) -> None:
    if ask.output.dtype == INT8:
        ask.keep(40)
    ask.scratch.append(ask.structs.pointer * len(ask.node.inputs))


@KERNELS.of("MEAN SUM REDUCE_ALL REDUCE_MAX REDUCE_MIN")
def _reduce(ask: Requests) -> None:
    values, axes = ask.input(0), ask.input(1)
    ask.opened += [values, axes, ask.output] if values.dtype == INT8 else [values, axes]
    if ask.node.op in ("MEAN", "SUM") and values.dtype in (INT8, INT16):
        ask.scratch.append(4 * ask.output.size)
    ask.scratch += [4 * values.rank, 4 * axes.size]


@OLDER_KERNELS.of("MEAN SUM")
def _reduce_with_axes_on_the_stack(ask: Requests) -> None:
    _reduce(ask)
    del ask.scratch[-2:]


@KERNELS.of("MIRROR_PAD")
def _mirror_pad(ask: Requests) -> None:
    ask.scratch += 2 * [4 * ask.input(0).rank]


@KERNELS.of("DEPTH_TO_SPACE GATHER GATHER_ND L2_POOL_2D SPACE_TO_DEPTH")
def _copies_shape(ask: Requests) -> None:
    ask.keep(_array_bytes(ask.output))


@KERNELS.of("EMBEDDING_LOOKUP")
def _embedding_lookup(ask: Requests) -> None:
    ask.kept_by_prepare += [_array_bytes(ask.output), 2 * ask.structs.pointer]


@KERNELS.of("TFLite_Detection_PostProcess")
def _detection(ask: Requests) -> None:
    boxes, most = dimension(ask.input(0), 1), ask.option("max_detections")
    scores = dimension(ask.input(1), 1) * dimension(ask.input(1), 2)
    per_box = [1, 1, most, most, 1, most, max(ask.option("num_classes"), most), min(boxes, most)]
    ask.opened = ask.inputs(range(3))
    ask.scratch += [boxes, 16 * boxes, 4 * scores, *(4 * boxes * count for count in per_box)]


@KERNELS.of("TFLM_DECODE")
def _decode(ask: Requests) -> None:
    ask.keep(ask.structs.pointer * len(ask.node.outputs))
    for index, output in enumerate(ask.node.outputs):
        header = ask.input(2 * index + 1).data
        kind = header.flat[:1].tobytes()[0] if header is not None and header.size else _PRUNED
        ask.keep(ask.structs.pointer * _DECODER_POINTERS.get(kind, 0))
        quantization = output.quantization
        is_offset = quantization is not None and quantization.zero_points.any()
        if kind == _PRUNED and is_offset and scale_count(output) > 1:
            ask.keep(scale_count(output))
