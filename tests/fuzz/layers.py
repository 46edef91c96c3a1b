"""Random stacks of layers, deep and wide enough for the tuned kernels and the passes on them."""

import math

import numpy as np

from cases.graphs import Composer
from support import SAME, VALID, f32, graph, i8, u8
from tinykernels._engine.graph import Quantization

from .sources import as_if_read

_CHANNELS = 1, 2, 3, 4, 8, 8, 12, 16, 16, 17, 24, 32, 33, 48, 70, 130
_MAX_MACS = 400_000
_WEIGHTED = "CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"


class _Stacker(Composer):
    def __init__(self, rng, dtype, image=None):
        super().__init__(rng, dtype)
        depth = rng.choice(_CHANNELS)
        size = (1, 1) if rng.chance(0.15) else rng.shape(2, high=4 + 48 // (depth + 2))
        if rng.chance(0.25):  # where Winograd's transform pays
            depth, size = (
                rng.choice((16, 16, 19, 24)),
                (rng.choice((4, 7, 8)), rng.choice((8, 11, 15))),
            )
        self.inputs = [self.new(image or (rng.choice((1, 1, 1, 2, 3)), *size, depth))]
        self.tensors = list(self.inputs)

    def _channels(self, x, taps=1):
        """Often as many as before, so that a residual can follow."""
        wanted = x.shape[3] if self.rng.chance(0.6) else self.rng.choice(_CHANNELS)
        return max(min(wanted, _MAX_MACS // (x.size * taps)), 1)

    def _layer(self, op, x, weights, channels, **options):
        stride = self.rng.choice((1, 1, 1, 2))
        taps, sizes = weights.shape[1:3], x.shape[1:3]
        padding = VALID if min(np.subtract(sizes, taps)) >= 0 and self.rng.chance(0.2) else SAME
        if padding == VALID:
            sizes = [size - count + 1 for size, count in zip(sizes, taps, strict=True)]
        shape = x.shape[0], *(-(-size // stride) for size in sizes), channels
        options |= {"padding": padding, "stride_h": stride, "stride_w": stride}
        options["fused_activation_function"] = self.rng.choice((0, 0, 1, 3))
        return self.add(op, [x, weights, self.bias(channels, weights)], shape, **options)

    def convolve(self, x):
        taps = self.rng.choice(((1, 1), *[(3, 3)] * 3, self.rng.shape(2, high=4)))
        channels = self._channels(x, math.prod(taps))
        weights = self.weights((channels, *taps, x.shape[3]), math.prod(taps) * x.shape[3])
        return self._layer("CONV_2D", x, weights, channels)

    def depthwise(self, x):
        taps = (3, 3) if self.rng.chance(0.8) else self.rng.shape(2, high=5)
        weights = self.weights((1, *taps, x.shape[3]), math.prod(taps))
        return self._layer("DEPTHWISE_CONV_2D", x, weights, x.shape[3], depth_multiplier=1)

    def dense(self, x):
        weights = self.weights((self._channels(x), x.shape[3]), x.shape[3])
        inputs = [x, weights, self.bias(weights.shape[0], weights)]
        shape = *x.shape[:3], weights.shape[0]
        return self.add("FULLY_CONNECTED", inputs, shape, keep_num_dims=True)

    def residual(self, x):
        y = self.rng.choice((self.convolve, self.dense))(x)
        self.tensors.append(y)
        other = x if x.shape == y.shape else self.pick(lambda z: z.shape == y.shape)
        return self.add("ADD", self.rng.shuffled([y, other]), y.shape)

    def grow(self):
        moves = [self.convolve, self.depthwise, self.residual] * 3 + [self.dense]
        moves += [self.unary, self.binary, self.pad, self.pool, self.slice]
        self.tensors.append(
            self.rng.choice(moves)(self.tensors[-1] if self.rng.chance(0.8) else self.pick())
        )


def _make_unsigned(rng, main):
    for tensor in (tensor for tensor in main.tensors if tensor.dtype == i8):
        zero_point = tensor.zero_point + 128
        if tensor.data is not None:
            tensor.data, zero_point = tensor.data.view(u8) ^ u8(128), rng.integer(110, 146)
        tensor.dtype, tensor.quantization = np.dtype(u8), Quantization.of(tensor.scale, zero_point)


def _make_hybrid(rng, main):
    for node in (node for node in main.nodes if node.op in _WEIGHTED):
        weights, axis = node.inputs[1], 3 * (node.op == "DEPTHWISE_CONV_2D")
        scales = rng.scales(rng.choice((1, weights.shape[axis])), 1 / 4096, 1 / 512)
        weights.dtype, weights.data = np.dtype(i8), rng.array(weights.shape, i8, -127, 127)
        weights.quantization = Quantization.of(scales, 0, axis)
        if node.op == "FULLY_CONNECTED":
            node.options["asymmetric_quantize_inputs"] = rng.chance()


def stack_of_layers(rng, image=None, most_layers=3):
    """A network and its target."""
    dtype, convert = rng.choice(
        [*[(i8, None)] * 3, (f32, None), (i8, _make_unsigned), (f32, _make_hybrid)]
    )
    stacker = _Stacker(rng, dtype, image)
    for _ in range(rng.integer(1, most_layers)):
        stacker.grow()
    outputs = [stacker.tensors[-1], *[rng.choice(stacker.tensors)] * rng.chance(0.2)]
    main = graph(stacker.nodes, stacker.inputs, outputs)
    if convert:
        convert(rng, main)
    return as_if_read(main), "litert" if convert else "tflm"
