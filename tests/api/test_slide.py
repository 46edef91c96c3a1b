"""`Model.slide` equals `run` on windows that NumPy has cut, whether or not they share work."""

import numpy as np
import pytest

import tinykernels as tk
from fuzz.layers import stack_of_layers
from support import SAME, VALID, Rng, constant, f32, i16, node, oracle, tensor, to_bytes
from support.command import entry_of, save_model
from support.compare import assert_same
from tinykernels._engine.compiler.sliding import split
from tinykernels._engine.runtime import sliding
from tinykernels._engine.runtime.arguments import as_tuple


@pytest.fixture(autouse=True)
def shared_runs(monkeypatch):
    """Lets even a small model share its rows, and lists the windows of each run that does."""
    counts, run = [], sliding._Halves.run
    monkeypatch.setattr(sliding, "_COST_OF_COMPILING", 0)
    monkeypatch.setattr(sliding, "_MOST_COST", np.inf)
    monkeypatch.setattr(
        sliding._Halves, "run", lambda *given: counts.append(len(given[1])) or run(*given)
    )
    return counts


def cut(samples, rows, hop, shape):
    starts = range(0, len(samples) - rows + 1, hop)
    return np.array([samples[start : start + rows].reshape(shape) for start in starts])


def assert_slides(model, rows, hop, count, rng):
    (port,) = model.inputs
    shape = (count - 1) * hop + rows + rng.integer(0, hop - 1), np.prod(port.shape) // rows
    samples = rng.array(shape, port.dtype)
    found = as_tuple(model.slide(samples, hop=hop))
    model.reset()
    for ours, meant in zip(
        found, as_tuple(model.run(cut(samples, rows, hop, port.shape))), strict=True
    ):
        assert_same(ours, meant)


def convolution(x, taps, channels, rng, **options):
    weights = constant(rng.array((channels, *taps, x.shape[3]), f32))
    options = {"padding": SAME, "stride_h": 1, "stride_w": 1} | options
    return node("CONV_2D", [x, weights], tensor((*x.shape[:3], channels), f32), **options)


def sensor_model():
    """As Keras converts a Conv1D: with time along an image's width."""
    rng, x, image = Rng(), tensor((1, 48, 3), f32), tensor((1, 1, 48, 3), f32)
    layer, pooled = convolution(image, (1, 5), 8, rng), tensor((1, 1, 16, 8), f32)
    window = {"filter_height": 1, "filter_width": 3, "stride_h": 1, "stride_w": 3}
    return [
        node("EXPAND_DIMS", [x, constant(1)], image),
        layer,
        node("MAX_POOL_2D", layer.outputs, pooled, padding=VALID, **window),
        node("FULLY_CONNECTED", [pooled, constant(rng.array((4, 128), f32))], tensor((1, 4), f32)),
    ]


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_random_stacks_of_layers(first, shared_runs):
    for seed in range(first, first + 100):
        rng = Rng(seed)
        rows, width = rng.integer(6, 40), rng.choice((1, 1, 2, 5))
        image = (1, rows, width) if rng.chance(0.7) else (1, 1, rows)
        network, target = stack_of_layers(rng, (*image, rng.choice((1, 3, 8))), most_layers=6)
        model = tk.Model(to_bytes(network), target=target)
        assert_slides(model, rows, rng.choice((1, 1, 2, 3, 4)), rng.integer(8, 70), rng)
    assert len(shared_runs) >= 90


@pytest.mark.parametrize("hop", [1, 2, 3, 7])
def test_it_gives_tflms_bits(hop, shared_runs):
    content, samples = to_bytes(sensor_model()), Rng().array((200, 3), f32)
    expected = oracle.run(content, list(cut(samples, 48, hop, (1, 48, 3)))).outputs
    assert_same(tk.Model(content).slide(samples, hop=hop), np.array(expected)[:, 0])
    assert shared_runs == [len(expected)]


def test_the_head_computes_each_row_once():
    model = tk.Model(to_bytes(sensor_model()))
    model.slide(np.zeros((1000, 3), f32), hop=3)
    ((hop, windows), halves), *_ = model._slider._idle.items()
    head, _ = split(model._program.network, hop, windows)
    rows = [np.prod(n.outputs[0].shape[:3]) for n in head.graphs[0].nodes if n.op == "CONV_2D"]
    # Each window adds three rows, and has two at each end that see padding.
    assert halves
    assert sorted(rows) == [2 * windows, 2 * windows, 3 * (windows - 1) + 44]


def test_a_model_with_state_goes_on_from_it(shared_runs):
    model = tk.Model(to_bytes(node("SignalDelay", tensor(4, i16), tensor(4, i16), delay_length=3)))
    assert_slides(model, 4, 1, 30, Rng())
    assert not shared_runs


def test_rows_as_a_table_gives_them():
    planar = tk.Model(to_bytes(node("NEG", tensor((1, 2, 3), f32), tensor((1, 2, 3), f32))))
    samples = f32([[1, 10], [2, 20], [3, 30], [4, 40]])
    assert (-planar.slide(samples)[:, 0]).tolist() == [
        [[1, 2, 3], [10, 20, 30]],
        [[2, 3, 4], [20, 30, 40]],
    ]
    assert planar.slide(samples[:2]).shape == (0, 1, 2, 3)
    assert planar.slide(samples, hop=10**15).shape == (1, 1, 2, 3)
    assert planar.slide(samples.ravel(), hop=2).shape == (2, 1, 2, 3)


@pytest.mark.parametrize(
    ("samples", "hop", "error", "words"),
    [
        (np.zeros((99, 3)), 1, TypeError, "must be float32"),
        (np.zeros((99, 4), f32), 1, ValueError, "do not make up"),
        (np.zeros((99, 0), f32), 1, ValueError, "do not make up"),
        (f32(1), 1, ValueError, "do not make up"),
        (np.zeros((99, 3), f32), 0, ValueError, "hop must be from 1"),
        (np.zeros((99, 3), f32), 1.5, TypeError, "hop must be an integer"),
    ],
)
def test_bad_arguments(samples, hop, error, words):
    with pytest.raises(error, match=words):
        tk.Model(to_bytes(sensor_model())).slide(samples, hop=hop)


def test_the_command_slides_over_a_table(tmp_path, shared_runs):
    model, samples = save_model(tmp_path / "m.tflite", sensor_model()), Rng().array((100, 3), f32)
    np.savetxt(tmp_path / "log.csv", samples, delimiter=",")
    found = entry_of(model, tmp_path / "log.csv", "--hop", 2)["outputs"][0]
    expected = tk.Model(model).run(cut(samples, 48, 2, (1, 48, 3)))
    assert_same(f32(found).reshape(expected.shape), expected)
    assert shared_runs == [27]
