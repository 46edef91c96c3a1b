"""What `target` and `input_shapes` promise. The ops themselves are in tests/cases/litert_*.py."""

import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

import tinykernels as tk
from cases.litert_loops import dilated_convolution, recurrent_layer
from support import (
    Rng,
    assert_same,
    constant,
    f32,
    i8,
    i32,
    like,
    node,
    oracle,
    registry,
    tensor,
    to_bytes,
)
from support.command import command, command_json, save_model
from tinykernels._engine.runtime.stateful import program_of

TILE = to_bytes(
    node("TILE", [tensor((1, 3), f32, name="x"), constant([1, 2])], tensor((1, 6), f32))
)
HINT = r'target="litert" \(--target litert\)'


def test_the_default_refusal_names_the_other_target_only_if_that_helps():
    with pytest.raises(tk.UnsupportedOpError, match=f"unsupported ops: TILE.*{HINT}"):
        tk.Model(TILE)
    with pytest.raises(tk.ModelError, match=f"SPACE_TO_BATCH_ND.*{HINT}"):
        tk.Model(to_bytes(dilated_convolution(Rng())))
    with pytest.raises(tk.ModelError) as refusal:
        tk.Model(to_bytes(node("Mystery", tensor(1, f32), tensor(1, f32))))
    assert "litert" not in str(refusal.value)
    with pytest.raises(ValueError, match="target must be one of"):
        tk.Model(TILE, target="tflite")


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (node("FlexErf", tensor(2, f32), tensor(2, f32)), "FlexErf. Flex ops need all of"),
        (node("WHERE", tensor(2, bool), tensor(2, i32)), "WHERE gives depends on the data"),
        (
            node("TILE", [tensor(2, f32), tensor(1, i32, name="n")], tensor(2, f32)),
            r"\(TILE\): 'n'.* depend on the data",
        ),
        (
            node(
                "SLICE",
                [tensor(4, f32), constant([0]), tensor(1, i32)],
                tensor(1, f32, shape_signature=(-1,)),
            ),
            r"\(SLICE\): the output's shape depends on the data",
        ),
    ],
)
def test_what_cannot_run_is_refused_by_name(model, cause):
    with pytest.raises(tk.ModelError, match=cause):
        tk.Model(to_bytes(model), target="litert")


@pytest.mark.parametrize("shapes", [[(4, 3)], (4, 3), {0: [4, 3]}, {"x": np.array([4, 3])}])
def test_input_shapes_and_target_survive_pickling(shapes):
    model = pickle.loads(pickle.dumps(tk.Model(TILE, target="litert", input_shapes=shapes)))
    x = Rng().array((4, 3), f32)
    assert (model.inputs[0].shape, model.outputs[0].shape) == ((4, 3), (4, 6))
    assert_same(model(x), np.tile(x, (1, 2)))


@pytest.mark.parametrize("target", ["tflm", "litert"])
def test_a_resized_model_gives_what_litert_gives(target):
    content, x = to_bytes(dilated_convolution(Rng())), Rng().array((3, 8, 1, 3), f32)
    model = tk.Model(content, target=target, input_shapes=[x.shape])
    assert_same([model(x)], oracle.run(content, [x], target="litert").outputs[0])


def test_asking_for_the_declared_shapes_resolves_the_others_too():
    content = to_bytes(dilated_convolution(Rng()))
    assert tk.Model(content, input_shapes=[(1, 8, 1, 3)]).outputs[0].shape == (2, 6)


@pytest.mark.parametrize(
    ("shapes", "error", "cause"),
    [
        ([(1, 3), (1, 3)], ValueError, "a shape for each of 1 inputs, found 2"),
        ({"y": (1, 3)}, ValueError, r"named \['x'\], so no input 'y'"),
        ({"x": (1, 3), 0: (2, 3)}, ValueError, "one input twice"),
        ([(-1, 3)], ValueError, "negative length"),
        ([(1 << 40, 3)], ValueError, "memory limit"),
        ([(1.5, 3)], TypeError, "a shape's length"),
        ("1,3", TypeError, "list or dict"),
        ([(2, 3, 1)], tk.ModelError, "TILE"),
    ],
)
def test_bad_input_shapes(shapes, error, cause):
    with pytest.raises(error, match=cause):
        tk.Model(TILE, target="litert", input_shapes=shapes)


@pytest.mark.parametrize("shape", ["4,3", "4x3", "[4, 3]", "x=4,3", "0=4,3"])
def test_the_command_line_takes_both(shape, tmp_path):
    path = save_model(tmp_path / "tile.tflite", TILE)
    facts = command_json("inspect", path, "--target", "litert", "--input-shape", shape)
    assert facts["outputs"][0]["shape"] == [4, 6]


def test_run_takes_both(tmp_path):
    path, x = save_model(tmp_path / "tile.tflite", TILE), Rng().array((2, 3), f32)
    np.save(tmp_path / "x.npy", x)
    arguments = "run", path, tmp_path / "x.npy", "--input-shape", "2,3"
    assert "litert" in command(*arguments, status=2).output
    command(*arguments, "--target", "litert", "-o", tmp_path / "y.npz")
    assert_same(np.load(tmp_path / "y.npz")["output_0"][0], np.tile(x, (1, 2)))


def test_a_loop_stores_each_step_in_place():
    def work(steps):
        model = tk.Model(to_bytes(recurrent_layer(Rng(), steps, 1, 8)), target="litert")
        copies = [step for step in program_of(model).plan.steps if step.kernel == "copy"]
        return sum(
            place.extent
            for step in copies
            if step.origin and step.origin.graph
            for place in step.operands
        )

    assert work(5000) == work(50)


def test_quantized_comparisons_hold_at_any_scale():
    a, b = tensor(3, i8, 4.0, 1), tensor(3, i8, 1.5, 0)
    model = tk.Model(to_bytes(node("LESS", [a, b], tensor(3, bool))), target="litert")
    assert model(np.array([4, 4, -9], i8), np.array([8, 9, -27], i8)).tolist() == [
        False,
        True,
        False,
    ]


# Here TFLM computes something else than the op means. The litert_ cases have the right results.
WRONG_IN_TFLM = re.compile(
    "greater_int16|per_box[25]|RELU6-int|SPACE_TO_BATCH_ND-int8|not_dilated-zero_point"
)


@pytest.mark.parametrize("family", registry.families())
def test_what_tflm_computes_rightly_keeps_its_bits(family):
    for group in registry.groups(family):
        if not WRONG_IN_TFLM.search(group.name):
            case = group.case(0)
            plain, extended = (tk.Model(case.model, target=name) for name in ("tflm", "litert"))
            for inputs in case.inputs[:3]:
                assert_same(_flat(extended(*inputs)), _flat(plain(*inputs)), group.id)


def _flat(result):
    return [y.ravel() for y in (result if isinstance(result, tuple) else [result])]


def test_the_default_target_does_not_import_the_other(tmp_path):
    x = tensor(1, f32)
    (path := tmp_path / "neg.tflite").write_bytes(to_bytes(node("NEG", x, like(x))))
    script = "import sys, tinykernels; tinykernels.Model(sys.argv[1]); print(*sys.modules)"
    assert "litert" not in subprocess.check_output([sys.executable, "-c", script, path], text=True)
