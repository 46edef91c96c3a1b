"""What a build must get right on any compiler and CPU: the choice of ISA, and float rounding."""

import os
import subprocess
import sys

import numpy as np
import pytest

import tinykernels
from support import VALID, assert_same, constant, f32, one_op, tensor, to_bytes
from tinykernels._engine.settings import override
from tinykernels._native import built_isas

EVERY_ISA = ["scalar", "avx2", "avx_vnni", "avx512bw", "avx512", "neon", "neon_dot", "neon_i8mm"]

_USE_A_KERNEL = """
import numpy, tinykernels
tinykernels.Delay(1)(numpy.zeros(4, numpy.int16))
print(tinykernels.isa())
"""


def force(isa):
    """In a process of its own, so that a SIGILL would be seen rather than end the tests."""
    environment = dict(os.environ, TINYKERNELS_ISA=isa)
    command = [sys.executable, "-c", _USE_A_KERNEL]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_available_isas_are_known_and_start_with_scalar():
    available = tinykernels.available_isas()
    assert available[0] == "scalar"
    assert list(available) == [isa for isa in EVERY_ISA if isa in available]


@pytest.mark.parametrize("isa", built_isas())
def test_forcing_a_built_isa_works_or_blames_the_cpu(isa):
    result = force(isa)
    if isa in tinykernels.available_isas():
        assert (result.returncode, result.stdout.strip()) == (0, isa), result.stderr
    else:
        assert result.returncode == 1
        assert f"ValueError: TINYKERNELS_ISA={isa}, but this CPU has no" in result.stderr


def test_forcing_an_isa_of_another_cpu_blames_the_build():
    isa = next(isa for isa in EVERY_ISA if isa not in built_isas())
    result = force(isa)
    assert result.returncode == 1
    assert f"ValueError: TINYKERNELS_ISA={isa}, but this build" in result.stderr
    assert f"choose from {', '.join(tinykernels.available_isas())}" in result.stderr


# Each model computes x[0] * w[0] + x[1] * w[1] for every one of its channels.


def fully_connected(x, w, channels):
    inputs = [tensor((1, 2), f32), constant(np.tile(w, (channels, 1))), None]
    return one_op("FULLY_CONNECTED", inputs, tensor((1, channels), f32)), x.reshape(1, 2)


def batch_matmul(x, w, channels):
    inputs = [tensor((1, 1, 2), f32), constant(np.tile(w[:, None], (1, 1, channels)))]
    return one_op("BATCH_MATMUL", inputs, tensor((1, 1, channels), f32)), x.reshape(1, 1, 2)


def _window_op(op, x, w, channels, **options):
    inputs = [tensor(x.shape, f32), constant(w), constant(np.zeros(channels, f32))]
    output = tensor((1, 1, 1, channels), f32)
    return one_op(op, inputs, output, padding=VALID, stride_w=1, stride_h=1, **options), x


def conv(x, w, channels):
    return _window_op("CONV_2D", x.reshape(1, 1, 1, 2), np.tile(w, (channels, 1, 1, 1)), channels)


def depthwise_conv(x, w, channels):
    x, w = (np.tile(pair[:, None], (1, 1, 1, channels)) for pair in (x, w))
    return _window_op("DEPTHWISE_CONV_2D", x, w, channels, depth_multiplier=1)


def assert_sums_of_products(build, isa, x, w, expected):
    for channels in (1, 67):  # a tail alone, and whole vectors too
        network, inputs = build(np.array(x, f32), np.array(w, f32), channels)
        with override(isa=isa):
            model = tinykernels.Model(to_bytes(network))
        for outputs in (model(inputs), model.run(np.stack([inputs] * 19))):
            assert_same(outputs, np.full(outputs.shape, expected, f32))


@pytest.mark.parametrize("isa", tinykernels.available_isas())
@pytest.mark.parametrize("build", [fully_connected, batch_matmul, conv, depthwise_conv])
class TestFloatRounding:
    def test_multiply_and_add_are_not_fused(self, build, isa):
        # Rounding a * a drops its last term, 2**-24. A fused or wider product leaves that over.
        a = 1 + 2**-12
        assert_sums_of_products(build, isa, [a, a], [a, -a], expected=0)

    def test_denormals_are_not_flushed(self, build, isa):
        assert_sums_of_products(build, isa, [2**-140, 2**-70], [1, 2**-71], expected=3 * 2**-141)
