"""The list of a model's tensors, and their real and stored values."""

import pickle

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, assert_same, constant, f32, i8, i16, i64, like, node, tensor, to_bytes, u8
from tinykernels._engine import settings


def info_of(port):
    return tk.Model(to_bytes(node("RESHAPE", [port, constant([-1])], like(port)))).inputs[0]


@pytest.mark.parametrize(("dtype", "scale", "zero"), [(i8, 0.1, -7), (i8, 0.25, 0), (i16, 3e-4, 0)])
def test_they_give_the_bits_of_the_ops(dtype, scale, zero):
    """The parity cases hold those ops to TFLM's."""
    real, stored = f32(np.arange(-600, 600) * 0.5 * scale), tensor(1200, dtype, scale, zero)
    nodes = [
        node("QUANTIZE", tensor(1200, f32), stored),
        node("DEQUANTIZE", stored, tensor(1200, f32)),
    ]
    model = tk.Model(to_bytes(nodes), keep_tensors=True)
    back = model(real)
    assert_same(model.tensors[1].quantize(real), model.tensor(1))
    assert_same(model.tensors[1].dequantize(model.tensor(1)), back)


def test_rounding_and_saturation():
    port = info_of(tensor(1, u8, 0.5, 10))
    assert_same(port.quantize([0.25, -0.25, 0.24, 1e300, -np.inf]), u8([11, 9, 10, 255, 0]))
    assert_same(port.dequantize([0, 255]), f32([-5, 122.5]))
    assert port.quantize(1).shape == ()
    with pytest.raises(ValueError, match="NaN cannot be stored as uint8"):
        port.quantize([np.nan])
    with pytest.raises(TypeError, match="expected real numbers"):
        port.quantize(["1"])
    with pytest.raises(TypeError, match="which are uint8, found float64"):
        port.dequantize([0.5])


def test_without_quantization_only_the_type_changes():
    assert_same(info_of(tensor(1, f32)).quantize([0.1]), f32([0.1]))
    assert_same(info_of(tensor(1, f32)).dequantize([0.1]), f32([0.1]))
    assert_same(info_of(tensor(1, i64)).quantize([2.5, -1e30]), i64([3, -(2**63)]))
    assert info_of(tensor(1, i64)).quantize(1e30) > 0


def test_each_channel_has_its_own_scale():
    weights = constant(i8([[1, 2, 3], [4, 5, 6]]), [0.5, 2], name="w")
    layer = node("FULLY_CONNECTED", [tensor((1, 3), i8, 1), weights, None], tensor((1, 2), i8, 1))
    model = tk.Model(to_bytes(layer), keep_tensors=True)
    (info,) = (pickle.loads(pickle.dumps(info)) for info in model.tensors if info.name == "w")
    assert info == ("w", (2, 3), i8, 0.5, 0)
    assert_same(info.dequantize(model.tensor("w")), f32([[0.5, 1, 1.5], [8, 10, 12]]))
    assert_same(info.quantize(np.full((2, 3), 4)), i8([[8] * 3, [2] * 3]))


@pytest.mark.parametrize("isa", tk.available_isas())
@pytest.mark.parametrize(("dtype", "zero"), [(i8, -7), (u8, 200), (i16, 0)])
@pytest.mark.parametrize("size", [1, 7, 63, 1024, 2081])
def test_any_size_follows_the_formula(isa, dtype, zero, size):
    rng, scale, limits = Rng(size), f32(0.1), np.iinfo(dtype)
    real = rng.array(size, i16, -600, 600) * (scale / 2)  # every other one is a tie
    real[::5] = rng.array(real[::5].shape, f32, -4000, 4000)
    real[3::97], real[4::97] = np.inf, -1e30
    steps = np.float64(real / scale)
    rounded = np.trunc(steps + np.copysign(0.5, steps))
    expected = np.clip(rounded + zero, limits.min, limits.max).astype(dtype)
    with settings.override(isa=isa):
        port = info_of(tensor(1, dtype, scale, zero))
        for values in real, np.float64(real), np.repeat(real, 2)[::2]:
            assert_same(port.quantize(values), expected)
        assert_same(port.dequantize(expected), f32(np.float64(scale) * (i64(expected) - zero)))
        real[-1] = np.nan
        with pytest.raises(ValueError, match="NaN cannot be stored"):
            port.quantize(real)
