"""Boards as users meet them: names, other boards, bits, flash, time and advice."""

import copy
import re
from pathlib import Path

import numpy as np
import pytest

import tinykernels as tk
from support import (
    Rng,
    constant,
    f32,
    i8,
    i32,
    network,
    node,
    oldest_oracle,
    one_op,
    tensor,
    to_bytes,
)
from support.command import command, save_model
from tinykernels._board.boards import BOARDS
from tinykernels._engine.lowering import advice

WAKE_WORDS = Path(pytest.importorskip("pymicro_wakeword").__file__).with_name("models")


def dense(scales, units=4, depth=8):
    rng = Rng(0)
    weights = constant(rng.array((units, depth), i8), scales)
    bias = constant(np.zeros(units, i32), np.float32(0.05) * np.asarray(scales, f32))
    operands = [tensor((1, depth), i8, 0.05, name="x"), weights, bias]
    return one_op("FULLY_CONNECTED", operands, tensor((1, units), i8, 0.3))


PER_CHANNEL, PER_TENSOR = to_bytes(dense([0.002, 0.004, 0.008, 0.016])), to_bytes(dense(0.01))


def float_dense(depth=64, units=32):
    rng = Rng(1)
    weights, bias = rng.array((units, depth), f32, -1, 1), rng.array(units, f32, -1, 1)
    operands = [tensor((1, depth), f32), constant(weights), constant(bias)]
    return to_bytes(one_op("FULLY_CONNECTED", operands, tensor((1, units), f32)))


@pytest.mark.parametrize(
    ("name", "board"),
    [
        ("nRF52840", "cortex-m4"),
        ("STM32F411CEU6", "cortex-m4"),
        ("RP2040", "pico"),
        ("ESP32_C3", "esp32"),
        ("Nano 33 BLE", "arduino"),
    ],
)
def test_a_chip_names_its_build(name, board):
    verdict = tk.check(PER_TENSOR, board=name)
    assert (verdict.board, verdict.version) == (board, BOARDS[board].version)
    assert f"is taken as {board}, which is {verdict.version}" in str(verdict)


def test_a_pass_tells_of_the_boards_that_fail_and_the_cure():
    verdict = tk.check(PER_CHANNEL)
    assert (verdict.ok, verdict.as_json()["fails_on"]) == (True, ["arduino"])
    assert re.search(r"fails on arduino: .*\n  remedy: .*disable_per_channel", str(verdict))
    assert tk.check(PER_TENSOR).fails_on == []


def test_an_old_wheel_gets_a_per_channel_dense_wrong():
    steps = [Rng(seed).array((1, 8), i8) for seed in range(8)]
    for content, is_right in (PER_TENSOR, True), (PER_CHANNEL, False):
        model, theirs = (
            tk.Model(content, legacy_multipliers=True),
            oldest_oracle.run(content, steps),
        )
        assert np.array_equal(theirs, [model(step) for step in steps]) == is_right
        assert tk.check(content, board="arduino").ok == is_right


def test_a_model_that_the_board_gets_wrong_is_refused(tmp_path):
    with pytest.raises(tk.ModelError, match=r"on the arduino board, node 0 .*disable_per_channel"):
        tk.Model(PER_CHANNEL, board="arduino")
    np.save(tmp_path / "x.npy", np.zeros((1, 8), i8))
    model = save_model(tmp_path / "m.tflite", PER_CHANNEL)
    assert (
        "Arduino's"
        in command("run", model, tmp_path / "x.npy", "--board", "arduino", status=2).output
    )
    with pytest.raises(ValueError, match="cannot go with the target litert"):
        tk.Model(PER_TENSOR, board="pico", target="litert")


def test_only_a_chip_with_such_an_fpu_fuses():
    content, x = float_dense(), Rng(2).array((1, 64), f32, -1, 1)
    plain, fused = (tk.Model(content, fused=choice)(x).tobytes() for choice in (False, True))
    assert plain != fused
    for board, expected in (
        ("esp32", fused),
        ("esp32-c3", plain),
        ("pico", plain),
        ("stm32f4", fused),
    ):
        model = tk.Model(content, board=board)
        assert model(x).tobytes() == copy.copy(model)(x).tobytes() == expected
    assert tk.Model(content, board="cortex-m4", fused=False)(x).tobytes() == plain


def test_a_manifest_is_checked_for_esphome_which_retries(tmp_path):
    for manifest in WAKE_WORDS.glob("*.json"):
        verdict = tk.check(manifest)
        assert (verdict.board, verdict.ok, verdict.problems) == ("esphome", True, ())
    least = verdict.arena_bytes
    assert [p.severity for p in tk.check(manifest, arena=least // 2 + 8).problems] == ["warning"]
    assert not tk.check(manifest, arena=least // 2 - 16).ok


def test_esphome_takes_only_its_ports_and_ops():
    x, y = tensor((1, 3, 40), i8, 0.1), tensor((1, 3, 40), f32)
    found = [
        p.message
        for p in tk.check(to_bytes(one_op("DEQUANTIZE", [x], y)), board="esphome").problems
    ]
    assert ["20 fixed ops" in found[0], "uint8[1, 1]" in found[1]] == [True, True]


def test_flash_is_checked_like_the_arena():
    model, code = tk.check(PER_TENSOR, board="cortex-m4").flash
    assert model == len(PER_TENSOR)
    assert tk.check(PER_TENSOR, board="cortex-m4", flash=model + code).ok
    assert not tk.check(PER_TENSOR, board="cortex-m4", flash=model + code - 1).ok
    elsewhere = tk.check(PER_TENSOR, board="esp32", flash="1k", mhz=240)
    assert elsewhere.as_json()["flash"] == {"model": model, "code": None}
    assert "only the model is counted" in str(elsewhere)
    assert (elsewhere.cycles, elsewhere.milliseconds) == (None, None)


def test_a_float_model_that_is_too_large_is_told_what_int8_needs():
    remedy = tk.check(float_dense(512, 512), flash="400k").problems[0].remedy
    assert re.search(r"int8 needs a quarter .* about 26\d,\d+ bytes, which fits", remedy)


# Each is the size of a real link, with the files that `export` wrote, less the model.
@pytest.mark.parametrize(
    ("board", "linked"),
    [("cortex-m4", 85_956), ("cortex-m55", 76_864), ("arduino", 64_808), ("pico", 104_516)],
)
def test_the_code_is_that_of_a_real_link(board, linked):
    assert tk.check(WAKE_WORDS / "alexa.tflite", board=board).flash.code == pytest.approx(
        linked, 0.03
    )


def test_a_streaming_model_has_a_share_of_real_time():
    verdict = tk.check(WAKE_WORDS / "alexa.json", board="cortex-m4", mhz=80)
    low, high = verdict.milliseconds
    assert low < verdict.cycles / 80_000 < high
    assert verdict.real_time_share == pytest.approx((low / 30, high / 30))  # three frames of 10 ms


def test_layers_add_up_to_the_model():
    found = tk.inspect(WAKE_WORDS / "alexa.tflite", board="pico", layers=True)
    assert sum(layer.macs for layer in found.layers) == found.macs
    cycles = sum(layer.cycles for layer in found.layers if not layer.subgraph)
    assert cycles == pytest.approx(found.verdict.cycles, 0.01)
    assert tk.inspect(PER_TENSOR, layers=True).layers[0][4:] == ((1, 4), 32 + 16, 32, None)
    assert "layers" not in tk.inspect(PER_TENSOR).as_json()


def test_a_resized_model_has_its_own_arena():
    def relu(length):
        return to_bytes(one_op("RELU", [tensor((1, length), f32)], tensor((1, length), f32)))

    resized = tk.inspect(relu(8), input_shape=(1, 4000)).verdict
    assert resized.arena_bytes == tk.check(relu(4000)).arena_bytes


def test_a_file_from_pytorch_gets_advice_in_its_terms():
    model = network([node("GELU", tensor(4, f32), tensor(4, f32))])
    assert "keras" in tk.check(to_bytes(model)).problems[0].remedy
    model.metadata["keep_stablehlo_constant"] = b"true"
    remedy = tk.check(to_bytes(model)).problems[0].remedy.partition("Or else: ")[2]
    assert "torch.sigmoid" in remedy
    with pytest.raises(tk.ModelError, match=re.escape(remedy)):
        tk.Model(to_bytes(model))
    pairs = [*vars(advice).values(), *advice.FOR_OP.values(), *advice.FOR_STORAGE.values()]
    for pair in pairs:
        words = (
            pair.torch if isinstance(pair, advice.Worded) else pair if isinstance(pair, str) else ""
        )
        assert not re.search(r"[Kk]eras|converter\.|\btf\.", words)


def test_dead_logits_get_one_remedy_everywhere():
    x = tensor((1, 2), i8, 8e-9, shape_signature=(-1, 2))
    content = to_bytes(one_op("SOFTMAX", [x], tensor((1, 2), i8, 1 / 256, -128), beta=1.0))
    remedy = tk.check(content).problems[0].remedy
    assert "untrained" in remedy
    with pytest.raises(tk.ModelError, match=re.escape(remedy)):
        tk.verify(content)


def hints(content, inputs, **dump):
    return " ".join(tk.verify(content, inputs, against=dump).inputs[0].warnings)


def test_verify_names_the_common_causes():
    x = Rng(3).array((6, 1, 8), i8)
    run, shifted = tk.Model(PER_TENSOR).run, (x.view(np.uint8) ^ 128).view(i8)
    assert "off by 128" in hints(PER_TENSOR, x, output_0=run(shifted))
    assert "off by 128" in hints(PER_TENSOR, x, input_0=shifted, output_0=run(shifted))
    assert "fill it again" in hints(PER_TENSOR, x[[0] * 6], output_0=run(x))
    assert "print it before" in hints(PER_TENSOR, x, input_0=x[::-1], output_0=run(x))
    assert re.search(
        "known on arduino: .*disable_per_channel", hints(PER_CHANNEL, x, output_0=run(x))
    )
    content, reals = float_dense(), Rng(4).array((6, 1, 64), f32, -1, 1)
    assert "fused=True" in hints(content, reals, output_0=tk.Model(content, fused=True).run(reals))


def test_export_has_constants_and_small_kernels(tmp_path):
    labels = ["yes", 'a "b" */', "é1", "??/"]
    tk.export(PER_TENSOR, output=tmp_path / "m.cc", board="pico", labels=labels)
    header = (tmp_path / "m.h").read_text("ascii")
    assert "m_input_0_scale = 5.00000007e-02f;" in header
    assert "m_output_0_zero_point = 0;" in header
    assert re.findall(r'^  "(.*)",', header, re.M) == [
        "yes",
        r"a \042b\042 */",
        r"\303\2511",
        r"\077\077/",
    ]
    assert (
        "AddFullyConnected(tflite::Register_FULLY_CONNECTED_INT8())"
        in (tmp_path / "m.cc").read_text()
    )
    tk.export(float_dense(), output=tmp_path / "m.cc", board="pico")
    assert "AddFullyConnected()" in (tmp_path / "m.cc").read_text()
