"""One object of every kind that has state, and the stream that its stored fixtures have seen."""

from pathlib import Path

import tinykernels as tk
from tinykernels._engine.graph import Network, Signature

from . import registry
from .builders import (
    constant,
    f16,
    f32,
    graph,
    i8,
    i16,
    i32,
    node,
    resource,
    tensor,
    to_bytes,
    u32,
    variable,
)
from .rng import Rng

DIRECTORY = Path(__file__).parents[1] / "saved"
ROWS_SEEN, ROWS = 7, 16

_MODELS = [
    "control.streaming_layers-keep_last",
    "control.histories-drop_first-float32",
    "control.previous_input-int16-computed",
    "control.circular_buffers_in_series-given",
    "control.state_in_a_branch",
    "lstm.sequences-int8-batch_major",
    "svdf.integers-int8",
    "histories.spellings-rounded_window-frames",
    "histories.spellings-rounded_past-flat",
    "histories.spellings-unrounded-channels_first",
    "histories.spellings-rescaled-newest_first",
    "histories.readers-several",
    "histories.computed_start-rounded_window",
    "histories.circular_buffers",
]


def _svdf(dtype):
    rng = Rng("weights")
    if dtype is not i8:
        return tk.SVDF(
            *(rng.array(s, dtype) for s in [(6, 5), (6, 4), 3]), rank=2, activation="relu"
        )
    names = "input", "weights_feature", "weights_time", "state", "output"
    quantization = dict(zip(names, [(0.5, 3), 0.25, 1 / 512, 0.5, (200.0, -7)], strict=True))
    weights = rng.array((6, 5), i8), rng.array((6, 4), i16, -999, 999), rng.array(6, i32, -99, 99)
    return tk.SVDF(*weights, quantization=quantization)


def _model(name):
    (group,) = (g for g in registry.groups(name.partition(".")[0]) if g.id == name)
    return _with_ports(tk.Model(group.case(0).model))


def _with_ports(model):
    return model, [(port.shape, port.dtype) for port in model.inputs]


def _running_sum(shape, last_op="NEG"):
    """A graph whose variable takes the shape of its input."""
    x, past, total, y = (tensor(shape, f32) for _ in range(4))
    stored = resource()
    nodes = [
        node("VAR_HANDLE", [], stored, shared_name=last_op),
        node("READ_VARIABLE", stored, past),
        node("ADD", [x, past], total),
        node("ASSIGN_VARIABLE", [stored, total], []),
        node(last_op, total, y),
    ]
    return graph(nodes, x, y)


def _models_with_options():
    entries = [Signature(key, k, {"x": 0}, {}) for k, key in enumerate(("first", "second"))]
    both = Network([_running_sum(3), _running_sum(4, "ABS")], entries)
    x, weights, state = tensor((1, 5), f32), Rng("weights"), variable((1, 12), f32)
    filters = (constant(weights.array(shape, f32)) for shape in ((4, 5), (4, 3)))
    svdf = node("SVDF", [x, *filters, None, state], tensor((1, 4), f32), rank=1)
    wide, y = tensor((1, 2), f32), tensor((1, 2), f32)
    remembering = graph([svdf, node("ABS", wide, y)], [x, wide], [*svdf.outputs, y])
    hybrid = [tensor((1, 3), f32), constant(weights.array((6, 3), i8), 0.01), None]
    summed = _running_sum((1, 6))
    dense = node("FULLY_CONNECTED", hybrid, summed.inputs[0], asymmetric_quantize_inputs=True)
    return {
        "signature": tk.Model(to_bytes(both), signature="second"),
        "threads": tk.Model(to_bytes(_running_sum(3)), threads=2),
        "all-threads": tk.Model(to_bytes(_running_sum(3)), threads=None),
        "input-shapes": tk.Model(to_bytes(remembering), input_shapes={1: (3, 7)}),
        "litert": tk.Model(to_bytes([dense, *summed.nodes]), target="litert"),
    }


def _chains():
    frontend = tk.Frontend(8000, 25, 10, 5, upper_band_limit=3800)
    return {
        "frontend": tk.chain(frontend, tk.Stacker(5, 2, 0, 1)),
        "kernels": tk.chain(tk.Delay(3), tk.signal.Framer(6, 2)),
    }


def examples():
    """By name: a new object, and the shape and dtype of each of its inputs."""
    subtraction = tk.signal.FilterBankSpectralSubtraction(4, 0.025, 0.06, 10, 0.05, False)
    return {
        "delay-int16": (tk.Delay(5), [((2, 3), i16)]),
        "delay-float32": (tk.Delay(2), [((3,), f32)]),
        "stacker": (tk.Stacker(3, 2, 1, 3), [((3,), i16)]),
        "svdf-float32": (_svdf(f32), [((2, 5), f32)]),
        "svdf-float16": (_svdf(f16), [((5,), f16)]),
        "svdf-integer": (_svdf(i8), [((1, 5), i8)]),
        "framer": (tk.signal.Framer(20, 2), [((2,), i16)]),
        "overlap-add": (tk.signal.OverlapAdd(2), [((1, 5), i16)]),
        "spectral-subtraction": (subtraction, [((4,), u32)]),
        "frontend": (tk.Frontend(), [((333,), i16)]),
        "frontend-micro-speech": (tk.Frontend.micro_speech(), [((333,), i16)]),
        "frontend-8k": (tk.Frontend(8000, 25, 5, 13, upper_band_limit=3800), [((77,), i16)]),
        **{f"model-{name}": _model(name) for name in _MODELS},
        **{f"model-{name}": _with_ports(m) for name, m in _models_with_options().items()},
        **{f"chain-{name}": _with_ports(m) for name, m in _chains().items()},
    }


def stateless_examples():
    return {
        "mfcc": tk.MFCC(),
        "mfcc-signal": tk.MFCC(
            8000,
            25,
            20,
            7,
            num_channels=12,
            upper_band_limit=3800,
            normalize=True,
            variant="signal",
        ),
    }


def stream(name, ports):
    rng = Rng(name)
    return [tuple(rng.array(*port) for port in ports) for _ in range(ROWS)]
