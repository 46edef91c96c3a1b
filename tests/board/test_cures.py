"""What a board refuses or gets wrong is cured, and then gives the right bits on TFLM's wheel."""

import numpy as np
import pytest

import tinykernels as tk
from cases.products import TYPES, dense
from support import (
    SAME,
    TANH,
    Rng,
    constant,
    f32,
    i8,
    i32,
    node,
    oracle,
    registry,
    tensor,
    to_bytes,
)
from support.adapted import assert_same_on_the_wheel, is_repeatable, on_the_wheel, steps_for
from support.board_models import board_models
from support.compare import assert_same
from tinykernels._engine.graph import OPAQUE, Tensor


def count_cured(models, board, path):
    cured = 0
    for name, content in models:
        if tk.check(content, board=board).ok:
            continue
        try:
            tk.adapt(content, output=path, board=board)
        except tk.ModelError as error:
            if "please report" in str(error):
                raise
            continue
        adapted, cured = path.read_bytes(), cured + 1
        assert tk.check(adapted, board=board).ok, name
        if oracle.is_live() and is_repeatable(adapted, steps := steps_for(tk.Model(adapted), 2)):
            assert_same_on_the_wheel(content, adapted, steps)
    return cured


def first_cases(target):
    groups = (g for family in registry.families([target]) for g in registry.groups(family))
    return [(group.id, group.case(0).model) for group in groups]


@pytest.mark.parametrize("board", ["generic", "cortex-m4", "esp32-s3", "arduino"])
def test_each_path_of_a_library(board, tmp_path):
    models = [(name, to_bytes(model)) for name, model in board_models().items()]
    assert count_cured(models, board, tmp_path / "out.tflite") >= 9


@pytest.mark.parametrize(
    ("target", "board"), [("tflm", "cortex-m4"), ("tflm", "arduino"), ("litert", "generic")]
)
def test_the_parity_cases(target, board, tmp_path):
    assert count_cured(first_cases(target), board, tmp_path / "out.tflite") >= 30


def test_an_int32_negation_wraps_around(tmp_path):
    model = to_bytes(node("NEG", tensor(5, i32), tensor(5, i32)))
    tk.adapt(model, output=(path := tmp_path / "out.tflite"), board="cortex-m4")
    ((found,),) = on_the_wheel(path.read_bytes(), [i32([0, 1, -7, 2**31 - 1, -(2**31)])]).outputs
    assert found.tolist() == [0, -1, 7, 1 - 2**31, -(2**31)]


@pytest.mark.parametrize("seed", range(4))
def test_a_per_channel_int4_dense_counts_as_its_int8_twin(seed, tmp_path):
    model = dense(Rng(seed), TYPES["int8"], channels=9, int4=True, per_channel=True)
    model.graphs[0].nodes[0].options["fused_activation_function"] = seed
    packed = to_bytes(model)
    model.graphs[0].nodes[0].inputs[1].special_type = None
    steps = steps_for(litert := tk.Model(packed, target="litert"), 4)
    tk.adapt(packed, output=(path := tmp_path / "out.tflite"))
    adapted = on_the_wheel(path.read_bytes(), steps).outputs
    for step, (found,), (twin,) in zip(
        steps, adapted, oracle.run(model, steps).outputs, strict=True
    ):
        assert_same(found, twin)
        assert_same(litert(*step), twin)


def test_a_dense_layer_on_a_sequence_is_spared_a_wrong_assertion(tmp_path):
    x, y = tensor((1, 5, 8), i8, 0.1), tensor((1, 5, 6), i8, 0.3)
    content = to_bytes(node("FULLY_CONNECTED", [x, constant(WEIGHTS, 0.01)], y, keep_num_dims=True))
    (warning,) = tk.check(content, board="cortex-m4").problems
    assert "NDEBUG" in warning.message
    assert not tk.adapt(content, output=tmp_path / "out.tflite", board="cortex-m4").verdict.problems


def real(*shape):
    return tensor(shape, f32)


WEIGHTS = Rng().array((6, 8), i8, -127, 127)
VOLUME = {"padding": SAME, "stride_d": 2, "stride_h": 1, "stride_w": 1}
# The model, and how far its outputs may move, as a share of the largest.
APPROXIMATE = {
    "GELU": (node("GELU", real(500), real(500)), 2e-5),
    "GELU with tanh": (node("GELU", real(500), real(500), approximate=True), 2e-5),
    "a cube": (node("POW", [real(50), constant(3.0)], real(50)), 1e-6),
    "dynamic range": (
        node("FULLY_CONNECTED", [real(3, 8), constant(WEIGHTS, 0.01), None], real(3, 6)),
        0.02,
    ),
    "CONV_3D": (
        node(
            "CONV_3D",
            [real(1, 5, 4, 4, 2), constant(Rng().array((3, 3, 3, 2, 4), f32, -1, 1))],
            real(1, 3, 4, 4, 4),
            **VOLUME,
        ),
        1e-6,
    ),
}


@pytest.mark.parametrize("kind", APPROXIMATE)
def test_a_cure_that_changes_values_must_be_allowed(kind, tmp_path):
    (model, share), path = APPROXIMATE[kind], tmp_path / "out.tflite"
    with pytest.raises(tk.ModelError, match="approximate=True cures that"):
        tk.adapt(content := to_bytes(model), output=path)
    assert not path.exists()
    assert "--approximate` cures this, but changes values" in tk.check(content).problems[0].remedy

    result = tk.adapt(content, output=path, approximate=True)
    steps = steps_for(tk.Model(path), 1)
    ((found,),) = on_the_wheel(path.read_bytes(), steps).outputs
    ((meant,),) = oracle.run(content, steps, target="litert").outputs
    assert not result.exact
    assert np.abs(found - meant).max() <= share * np.abs(meant).max()
    assert result.largest_difference <= 4 * share * np.abs(meant).max()


def test_an_activation_that_no_runtime_applies(tmp_path):
    model = node("ADD", [real(3), constant(1.0)], real(3), fused_activation_function=TANH)
    tk.adapt(to_bytes(model), output=(path := tmp_path / "out.tflite"), approximate=True)
    ((found,),) = on_the_wheel(path.read_bytes(), [x := f32([-2, 0, 3])]).outputs
    np.testing.assert_allclose(found, np.tanh(x + 1), rtol=1e-6)


HARD_TO_JUDGE = {
    "weights beyond float32": node(
        "FULLY_CONNECTED", [real(1, 8), constant(WEIGHTS, 3e38), None], real(1, 6)
    ),
    "an index out of range": node(
        "GATHER_ND", [tensor(4, np.int16), constant([[9]])], tensor(1, np.int16)
    ),
    "a split along no axis": node(
        "SPLIT_V", [real(4), constant([2, 2]), constant([])],
        [Tensor((2,), OPAQUE, special_type="bfloat16"), real(2)], num_splits=2
    ),
    "a very wide window": node(
        "MAX_POOL_2D", real(1, 4, 4, 1), real(1, 4, 4, 1),
        padding=SAME, stride_h=1, stride_w=1, filter_height=2, filter_width=2**28,
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", HARD_TO_JUDGE)
@pytest.mark.filterwarnings("error")
def test_check_promises_no_cure_where_trying_one_fails(kind):
    verdict = tk.check(to_bytes(HARD_TO_JUDGE[kind]), board="cortex-m4")
    assert not any("cures this" in (problem.remedy or "") for problem in verdict.problems)
