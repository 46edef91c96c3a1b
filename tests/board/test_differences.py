"""What each board's library gets wrong, against what its build was seen to do."""

import numpy as np
import pytest

import tinykernels as tk
from support import SAME, Rng, constant, i8, i32, measured, node, registry, tensor, to_bytes
from support.board_models import compressed, convolution
from support.command import command, save_model
from tinykernels._board.boards import BOARDS
from tinykernels._board.findings import findings
from tinykernels._board.rules import Harm
from tinykernels._board.survey import survey


def harms(row, board):
    return {harm for harm, _ in findings(survey(row.network), BOARDS[board])}


@pytest.mark.parametrize("kind", ["own", "case", "corpus"])
def test_refusals_are_what_the_library_refuses(kind):
    for row in measured.rows(kind):
        for board, (least, _) in row.boards.items():
            assert (Harm.REFUSED in harms(row, board)) == (least is None), (
                row.name,
                board,
            )


@pytest.mark.parametrize("board", ["cortex-m4", "cortex-m55", "esp32"])
def test_every_difference_is_an_error_and_few_others_are(board):
    rows = [row for row in measured.rows("own") if board in row.boards]
    differing = {row.name for row in rows if row.boards[board].differs}
    loading = [row for row in rows if row.boards[board].least_bytes]
    failed = {row.name for row in loading if Harm.WRONG in harms(row, board)}
    assert len(differing) > 30
    assert differing <= failed
    assert len(failed) < 1.3 * len(differing)


def test_the_reference_kernels_differ_in_nothing():
    for row in measured.rows("own"):
        assert not harms(row, "generic") | harms(row, "wheel")


def case(name):
    groups = registry.groups(name.partition(".")[0])
    return next(group for group in groups if group.id == name).case(0).model


@pytest.mark.parametrize(
    ("name", "board", "words"),
    [
        ("svdf.integers-int8", "cortex-m55", "state is int8"),
        ("products.conv_2d_grouped-int8", "esp32", "ignores the groups"),
        ("depthwise.without_bias-int8", "esp32", "without a bias"),
    ],
)
def test_other_values_and_crashes_are_errors(name, board, words):
    assert tk.check(case(name)).ok
    verdict = tk.check(case(name), board=board)
    assert verdict.arena_bytes
    assert [(p.severity, p.node) for p in verdict.problems if words in p.message] == [("error", 0)]


def test_state_that_only_some_uses_need_is_a_warning():
    verdict = tk.check(case("lstm.sequences-int8-batch_major"), board="cortex-m4")
    assert verdict.ok
    assert "forgets the state" in verdict.problems[0].message


def layer(op, image, taps, stride, zero_point=-5):
    """An int8 layer with the padding "same"."""
    (height, width, depth), rng = image, Rng(0)
    x = tensor((1, *image), i8, 0.02, zero_point)
    size = [n * stride if op == "TRANSPOSE_CONV" else -(-n // stride) for n in (height, width)]
    y = tensor((1, *size, depth), i8, 0.5)
    filters = 1 if op == "DEPTHWISE_CONV_2D" else depth
    weights = constant(rng.array((filters, *taps, depth), i8), 0.01)
    bias = constant(np.zeros(depth, i32), 0.0002)
    options = {"padding": SAME, "stride_h": stride, "stride_w": stride}
    if op == "TRANSPOSE_CONV":
        return node(op, [constant(list(y.shape)), weights, x, bias], y, **options)
    options |= {"dilation_h_factor": 1, "dilation_w_factor": 1}
    options |= {"depth_multiplier": 1} if op == "DEPTHWISE_CONV_2D" else {}
    return node(op, [x, weights, bias], y, **options)


def dense_rows(rows, depth):
    operands = [tensor((rows, depth), i8, 0.02), constant(np.ones((4, depth), i8), 0.01), None]
    return node("FULLY_CONNECTED", operands, tensor((rows, 4), i8, 0.5), keep_num_dims=False)


# The S3's C code was run on each convolution, with plain loops in place of its assembly.
S3_LAYERS = [
    (layer("DEPTHWISE_CONV_2D", (9, 8, 16), (3, 3), 2), "pull request 37"),
    (layer("DEPTHWISE_CONV_2D", (9, 9, 16), (3, 3), 2), None),
    (layer("DEPTHWISE_CONV_2D", (9, 8, 24), (3, 3), 2), None),
    (layer("DEPTHWISE_CONV_2D", (56, 56, 16), (3, 3), 2), "1.1.2"),
    (layer("DEPTHWISE_CONV_2D", (48, 48, 16), (3, 3), 2), None),
    (layer("DEPTHWISE_CONV_2D", (40, 40, 16), (5, 5), 1), "1.1.2"),
    (layer("DEPTHWISE_CONV_2D", (40, 40, 16), (5, 5), 1, zero_point=0), None),
    (layer("CONV_2D", (8, 9, 8), (3, 3), 2), "issue 31"),
    (layer("CONV_2D", (1, 12, 8), (1, 4), 1), "issue 31"),
    (layer("CONV_2D", (8, 8, 8), (3, 3), 2), None),
    (layer("CONV_2D", (8, 9, 3), (3, 3), 2), None),
    (dense_rows(3, 12), "1.2.6"),
    (dense_rows(1, 12), None),
    (dense_rows(3, 24), None),
]


@pytest.mark.parametrize(("model", "cure"), S3_LAYERS)
def test_faults_of_the_s3_alone(model, cure):
    assert tk.check(to_bytes(model), board="esp32").ok
    verdict = tk.check(to_bytes(model), board="esp32-s3")
    assert verdict.ok == (cure is None)
    assert [cure in problem.remedy for problem in verdict.problems] == [True] * (not verdict.ok)


def test_a_fault_that_upstream_has_mended_says_to_update(tmp_path):
    model = save_model(tmp_path / "m.tflite", layer("TRANSPOSE_CONV", (5, 5, 4), (4, 4), 2))
    assert "Update CMSIS-NN" in command("check", model, "--board", "cortex-m4", status=1).output
    command("export", model, "-o", tmp_path / "m.cc", "--board", "cortex-m4", status=1)
    assert not (tmp_path / "m.cc").exists()


def test_a_model_that_the_library_refuses_has_no_arena():
    model = next(
        row.content
        for row in measured.rows("own")
        if row.name.startswith("dense") and row.boards["cortex-m4"].least_bytes is None
    )
    assert tk.check(model).ok
    verdict = tk.check(model, board="cortex-m4")
    assert (verdict.ok, verdict.arena_bytes) == (False, None)
    assert "per_channel" in verdict.problems[0].remedy


def test_the_libraries_do_not_expand_compressed_weights():
    def is_warned(model):
        problems = tk.check(to_bytes(model), board="cortex-m4").problems
        return any("without expanding" in problem.message for problem in problems)

    assert is_warned(compressed(Rng("compressed-0")))
    assert not is_warned(convolution(Rng(0)))
