"""`adapt` shrinks the arena, and the wheel then gives the same bits in exactly that arena."""

import numpy as np
import pytest

import tinykernels as tk
from support import SAME, Rng, constant, f32, graph, i8, i32, network, node, tensor, to_bytes
from support.adapted import assert_same_on_the_wheel
from support.overlaps import planned
from tinykernels._board.arena import plan_arena
from tinykernels._board.boards import BOARDS


def layer(rng, op, x, channels, taps=3, stride=1):
    is_depthwise = op == "DEPTHWISE_CONV_2D"
    shape = (1, taps, taps, channels) if is_depthwise else (channels, taps, taps, x.shape[3])
    scales = [0.02 / np.sqrt(np.prod(shape) / channels)] * channels
    weights = constant(rng.array(shape, i8, -127, 127), scales, axis=3 * is_depthwise)
    bias = constant(rng.array(channels, i32, -99, 99), f32(scales) * f32(x.scale))
    y = tensor((1, x.shape[1] // stride, x.shape[2] // stride, channels), i8, 0.1, 3)
    options = {"padding": SAME, "stride_h": stride, "stride_w": stride}
    return node(
        op, [x, weights, bias], y, **options, **{"depth_multiplier": 1} if is_depthwise else {}
    )


def bottleneck():
    """Widens an image and narrows it again, as MobileNetV2 does."""
    rng, nodes, x = Rng(), [], tensor((1, 48, 48, 4), i8, 0.1, -5)
    for op, channels, taps, stride in (
        ("CONV_2D", 32, 1, 1),
        ("DEPTHWISE_CONV_2D", 32, 3, 2),
        ("CONV_2D", 8, 1, 1),
        ("CONV_2D", 8, 3, 2),
    ):
        nodes.append(layer(rng, op, x, channels, taps, stride))
        x = nodes[-1].outputs[0]
    return to_bytes(nodes)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.tflite"


@pytest.mark.parametrize("board", [None, "cortex-m4", "esp32", "esp32-s3"])
def test_the_least_arena(board, path):
    result = tk.adapt(content := bottleneck(), output=path, board=board, arena="least")
    assert any("bands of rows" in change for change in result.changes)
    assert result.after.arena_bytes < 0.5 * result.before.arena_bytes
    assert result.after.arena_bytes == tk.check(path, board=board).arena_bytes
    assert (result.after.cycles or 0) <= 1.25 * (result.before.cycles or 0)
    assert (result.exact, result.largest_difference) == (True, 0)
    assert_same_on_the_wheel(content, path.read_bytes())


def test_without_an_arena_it_costs_nothing_and_is_safe_everywhere(path):
    result = tk.adapt(content := bottleneck(), output=path, board="cortex-m4")
    assert result.after.cycles <= result.before.cycles
    assert result.after.arena_bytes <= result.before.arena_bytes
    assert tk.check(path).fails_on == tk.check(content).fails_on
    assert_same_on_the_wheel(content, path.read_bytes())


def test_a_larger_arena_costs_no_more_cycles(path):
    content, cycles = bottleneck(), []
    for limit in 36_000, 60_000, 90_000:
        result = tk.adapt(content, output=path, board="cortex-m4", arena=limit)
        assert tk.check(path, board="cortex-m4", arena=limit).ok
        assert_same_on_the_wheel(content, path.read_bytes())
        cycles.append(result.after.cycles)
    assert cycles == sorted(cycles, reverse=True)
    assert cycles[0] > cycles[-1] == result.before.cycles


def test_another_board_judges_the_plan_afresh(path):
    tk.adapt(bottleneck(), output=path, board="generic", arena="least")
    assert tk.check(path, board="generic").ok
    assert "overlap" in tk.check(path, board="esp32-s3").problems[0].message


def test_bytes_that_tensors_share_are_alive_only_once():
    x, y = tensor(100, f32), tensor(100, f32)
    in_place = planned(network(node("NEG", x, y)), {x: 0, y: 0})
    assert max(plan_arena(in_place, BOARDS["generic"]).live_bytes()) == 400


def test_an_arena_out_of_reach_says_how_near_it_came(path):
    with pytest.raises(tk.ModelError, match=r"reached is [\d,]+ bytes, and not 4,000"):
        tk.adapt(bottleneck(), output=path, board="cortex-m4", arena=4000)
    assert not list(path.parent.iterdir())


def test_check_says_how_low_adapt_can_go(path):
    least = tk.adapt(bottleneck(), output=path, board="cortex-m4", arena="least").after.arena_bytes
    (enough,) = tk.check(bottleneck(), board="cortex-m4", arena=60_000).problems
    assert f"--arena 60000` makes it fit, and can go as low as {least:,} bytes" in enough.remedy
    (hopeless,) = tk.check(bottleneck(), board="cortex-m4", arena=4000).problems
    assert "can go no lower than" in hopeless.remedy


def test_each_branch_is_finished_before_the_next(path):
    x, axis = tensor(1, f32), constant(0)
    wide = [
        node("MUL", [x, constant(Rng(k).array(2000, f32))], tensor(2000, f32)) for k in range(6)
    ]
    sums = [node("SUM", [each.outputs[0], axis], tensor(1, f32), keep_dims=True) for each in wide]
    result = tk.adapt(content := to_bytes(wide + sums), output=path)
    assert "reordered the nodes" in result.changes
    assert result.after.arena_bytes < 12_000 < 48_000 < result.before.arena_bytes
    assert_same_on_the_wheel(content, path.read_bytes())


def test_a_plan_that_overlaps_unsafely_is_replaced(path):
    x, y = tensor((8, 8), f32), tensor((8, 8), f32)
    turned = network(graph(node("TRANSPOSE", [x, constant([1, 0])], y)))
    content = to_bytes(planned(turned, {x: 0, y: 0}))
    assert not tk.check(content).ok
    tk.adapt(content, output=path)
    assert_same_on_the_wheel(content, path.read_bytes())
