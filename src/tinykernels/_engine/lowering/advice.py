"""What to tell people to change, in the words of the framework that made their model."""

from __future__ import annotations

from typing import NamedTuple

from ..graph import Network


class Worded(NamedTuple):
    """Holds one piece of advice for each framework."""

    keras: str
    torch: str


Advice = str | Worded  # plain text suits both


def is_from_pytorch(network: Network) -> bool:
    """Tells whether litert-torch made the file, which names tensors after Python's modules."""
    if "keep_stablehlo_constant" in network.metadata:
        return True
    return any("torch.nn." in tensor.name for tensor in network.graphs[0].tensors)


def leave_in_float(op: str) -> Worded:
    return Worded(
        f"Use another layer, or leave {op} in float32: convert with "
        "tf.lite.experimental.QuantizationDebugger(converter=converter, debug_dataset=dataset, "
        f'debug_options=tf.lite.experimental.QuantizationDebugOptions(denylisted_ops=["{op}"]))'
        ".get_nondebug_quantized_model()",
        f"Use another layer, or leave {op} in float32: "
        f'quantizer.update_quantization_recipe(".*", "{op}", algorithm_key="no_quantize")',
    )


FULL_INTEGER = Worded(
    "full integer quantization to int8: converter.optimizations = [tf.lite.Optimize.DEFAULT] "
    "together with a converter.representative_dataset",
    "full integer quantization to int8: ai-edge-quantizer's recipe.static_wi8_ai8(), calibrated",
)


def to_int8(start: str) -> Worded:
    """Returns advice that begins with these words, and then says how to quantize."""
    return Worded(*(f"{start} {way}" for way in FULL_INTEGER))


PER_TENSOR = Worded(
    "Set converter._experimental_disable_per_channel_quantization_for_dense_layers = True",
    'Give Linear layers one scale: quantizer.add_static_config(".*", "FULLY_CONNECTED", 8, 8, '
    'weight_granularity="TENSORWISE"), with the bits that you use',
)
_NO_OPEN_AXES = "Convert without dynamic_shapes"
FIXED_BATCH = Worded(
    "Convert with a fixed batch size: keras.Input(shape, batch_size=1)", _NO_OPEN_AXES
)
FIXED_AXES = Worded(
    "Give every axis of the input a length, not None: keras.Input(shape, batch_size=1)",
    _NO_OPEN_AXES,
)
FEWER_AXES = Worded(
    "Keep to 4 axes: in place of TimeDistributed or ConvLSTM2D, fold the frames into the batch "
    "with keras.ops.reshape, or make them channels",
    "Keep to 4 axes: fold the frames into the batch with torch.reshape, or make them channels",
)
UNROLL = Worded(
    "Give each LSTM, GRU or SimpleRNN layer unroll=True. That repeats the layer's nodes for every "
    "time step, so the file and the arena grow with the sequence, often several times over. "
    "Keras 2 "
    "(tf_keras) converts an LSTM to TFLM's own op instead, which does not grow",
    "Use nn.LSTM or nn.GRU on a fixed length, or a Python loop. The converter repeats their nodes "
    "for every time step, so the file and the arena grow with the sequence",
)
EMBEDDING = Worded(
    "In place of calling an Embedding layer, which also handles negative indices, call "
    "keras.layers.Lambda(lambda indices: tf.gather(table, indices)) with its weights as the table",
    "In place of indexing by a tensor, which also handles negative indices, pick rows with "
    "torch.nn.functional.embedding(indices, table)",
)
NO_MASKS = Worded(
    "Leave out Masking and mask_zero=True; a device sees one whole sequence anyway",
    "Leave out the masks; a device sees one whole sequence anyway",
)
DENSE = Worded(
    "Convert without tf.lite.Optimize.EXPERIMENTAL_SPARSITY; TFLM needs dense weights",
    "Convert with dense weights",
)
_NO_3D = "TFLM has no 3D layers; use 2D convolutions and pooling, with the frames as channels"
_SPECTRUM = (
    "Take the spectrum out of the model, and compute it with TFLM's signal ops: "
    "tinykernels.chain(tinykernels.Frontend(...), model) gives one file with both"
)

FOR_OP: dict[str, Advice] = {
    "edgetpu-custom-op": "The model was compiled for an Edge TPU; use the .tflite file from "
    "before edgetpu_compiler, whose name lacks _edgetpu",
    "ethos-u": "The model was compiled for an Ethos-U NPU; use the .tflite file from before Vela",
    "DENSIFY": DENSE,
    "TILE": Worded(
        'Use UpSampling2D(interpolation="bilinear"), or Resizing(height, width, '
        'interpolation="nearest") for the same values. Write other repeats with Concatenate',
        "Write the repeat with torch.cat",
    ),
    "GELU": Worded(
        'Use another activation, such as "silu" or "relu", or write x * '
        "keras.ops.sigmoid(1.702 * x), which is within 0.021 of it; approximate=True does not help",
        "Use another activation, such as nn.SiLU or nn.ReLU, or write x * torch.sigmoid(1.702 * "
        "x), "
        "which is within 0.021 of it",
    ),
    "SELECT": Worded(
        "Write keras.ops.where(c, a, b) as b + (a - b) * keras.ops.cast(c, a.dtype), and "
        '"selu" as 1.0507 * (relu(x) + 1.6733 * elu(minimum(x, 0)))',
        "Write torch.where(c, a, b) as b + (a - b) * c.float(), and nn.ELU as "
        "torch.relu(x) + torch.exp(-torch.relu(-x)) - 1",
    ),
    "POW": Worded(
        "Write the power as a product, or as keras.ops.exp(y * keras.ops.log(x))",
        "Write the power as a product, or as torch.exp(y * torch.log(x))",
    ),
    "RELU_N1_TO_1": "Write the clip as relu6(3 * x + 3) / 3 - 1",
    "RELU_0_TO_1": "Write the clip as relu6(6 * x) / 6",
    "ONE_HOT": Worded(
        "Pick rows of an identity matrix with tf.gather",
        "Pick rows of an identity matrix with torch.nn.functional.embedding",
    ),
    "REDUCE_ANY": NO_MASKS,
    **dict.fromkeys(("RFFT2D", "COMPLEX_ABS", "AudioSpectrogram", "Mfcc"), _SPECTRUM),
    **dict.fromkeys(("CONV_3D", "CONV_3D_TRANSPOSE", "MaxPool3D", "AveragePool3D"), _NO_3D),
    **dict.fromkeys(("AvgPool3D", "FlexMaxPool3D", "FlexAvgPool3D"), _NO_3D),
}
FOR_STORAGE: dict[str, Advice] = {
    "offset": Worded(
        "Convert without converter._experimental_use_buffer_offset, so that the weights stay "
        "inside "
        "the flatbuffer",
        "Save the model with its weights inside the flatbuffer",
    ),
    "external": "Convert without external buffers, so that the weights are in the .tflite file",
    "sparse": DENSE,
}
