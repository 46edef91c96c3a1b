"""tinykernels compare"""

import numpy as np
import pytest

import tinykernels as tk
from support.builders import constant, f32, i8, node, tensor, to_bytes
from support.command import command, command_json, echo_model, save_model

RNG = np.random.default_rng(0)
WIDE, NARROW = RNG.integers(-127, 128, (2, 4, 6)) / 64
X = f32(RNG.uniform(-1, 1, (300, 1, 6)))


def branches(is_quantized):
    """Two layers that differ only in their weights, in another order and under other names."""

    def port(name, size, scale):
        return tensor((1, size), i8, scale, name=name) if is_quantized else tensor((1, size), f32)

    def layer(weights, output):
        stored = constant(i8(weights * 64), 1 / 64) if is_quantized else constant(f32(weights))
        return node("FULLY_CONNECTED", [x, stored, None], output, keep_num_dims=False)

    x, wide, narrow = port("x", 6, 1 / 127), port("wide", 4, 0.05), port("narrow", 4, 0.01)
    layers = [layer(WIDE, wide), layer(NARROW, narrow)][:: -1 if is_quantized else 1]
    return [*layers, node("ADD", [wide, narrow], port("sum", 4, 0.1), fused_activation_function=0)]


@pytest.fixture
def models(tmp_path):
    np.save(tmp_path / "x.npy", X)
    return [save_model(tmp_path / f"{k}.tflite", branches(k)) for k in (0, 1)]


def test_each_layer_is_measured_against_its_own(models, tmp_path):
    found = command_json("compare", *models, tmp_path / "x.npy", "--task", "classes")
    layers = {layer["name"]: layer for layer in found["layers"]}
    assert list(layers) == ["narrow", "sum", "wide", "x"]
    stored = np.rint(X * 127)
    for name, weights, scale in ("wide", WIDE, 0.05), ("narrow", NARROW, 0.01):
        real = X @ weights.T
        noise = np.clip(np.rint(stored / 127 @ weights.T / scale), -128, 127) * scale - real
        expected = 10 * np.log10((real**2).sum() / (noise**2).sum())
        assert layers[name]["snr_db"] == pytest.approx(expected, abs=0.1)
        assert layers[name]["saturated"] == pytest.approx(
            (abs(real) > 128 * scale).mean(), abs=0.01
        )
    answers = tk.Model(models[1]).run(i8(stored)).argmax(-1), (X @ (WIDE + NARROW).T).argmax(-1)
    assert (found["agree"], found["total"]) == (np.equal(*answers).sum(), 300)
    assert 200 < found["agree"] < 300


def test_stored_values_and_bad_files(models, tmp_path):
    i8(np.rint(X * 127)).tofile(tmp_path / "x.bin")
    (tmp_path / "y.bin").write_bytes(b"\1")
    found = command_json("compare", *models, tmp_path / "x.bin", tmp_path / "y.bin", status=1)
    assert (found["total"], found["errors"][0]["path"]) == (301, str(tmp_path / "y.bin"))
    assert [layer["name"] for layer in found["layers"]] == ["narrow", "sum", "wide", "x"]
    assert float(found["layers"][-1]["snr_db"]) > 100


def test_the_table_and_the_plot(models, tmp_path):
    pytest.importorskip("matplotlib")
    said = command(
        "compare", *models, tmp_path, "--plot", tmp_path / "p.png", "--task=classes"
    ).output
    assert "of 300 answers agree" in said
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_the_float_model_gets_the_inferred_pixels(tmp_path):
    image = pytest.importorskip("PIL.Image").fromarray(RNG.integers(0, 256, (4, 4), np.uint8))
    image.save(tmp_path / "a.png")
    real = echo_model(tmp_path, (1, 4, 4, 1)).rename(tmp_path / "float.tflite")
    quantized = echo_model(tmp_path, (1, 4, 4, 1), i8, 1 / 255, -128)
    found = command_json("compare", real, quantized, tmp_path)
    assert (found["agree"], found["agreement"], found["differing"]) == (None, None, [])
    assert all(float(layer["snr_db"]) > 100 for layer in found["layers"])


def test_models_that_are_no_pair(models, tmp_path):
    assert (
        "give the float model first" in command("compare", *models[::-1], tmp_path, status=2).output
    )
    other = echo_model(tmp_path, (1, 5))
    assert (
        "do not fit each other" in command("compare", other, models[1], tmp_path, status=2).output
    )


@pytest.mark.parametrize("name", ["cnn", "heads", "transformer", "gru_unrolled"])
def test_converted_pairs_match_layer_for_layer(corpus, tmp_path, name):
    pair = [corpus / f"converted/{name}.{form}.tflite" for form in ("float", "int8")]
    np.save(
        tmp_path / "x.npy",
        RNG.uniform(-1, 1, (8, *tk.Model(pair[0], target="litert").inputs[0].shape)),
    )
    found = command_json("compare", *pair, tmp_path, "--target", "litert")
    assert found["unmatched"] == 0
    assert len(found["layers"]) > 5


def test_both_models_are_scored_against_a_truth(models, tmp_path):
    real = (X @ (WIDE + NARROW).T)[:, 0]
    np.save(truth := tmp_path / "y.npy", real)
    stored = i8(np.rint(X * 127))
    answers = tk.Model(models[1]).run(stored)[:, 0]
    found = command_json("compare", *models, tmp_path / "x.npy", "--truth", truth)
    assert found["task"] == "regression"
    assert found["figures"]["float"]["mae"] < 1e-6
    assert found["figures"]["quantized"]["mae"] == pytest.approx(abs(answers * 0.1 - real).mean())

    # Integers are the quantized model's input, and the float model gets what they stand for.
    classes = (stored @ (WIDE + NARROW).T).argmax(-1).ravel()
    result = tk.compare(*models, stored, truth=classes)
    expected = (answers.argmax(-1) == classes).mean()
    assert result.figures == {"float": {"accuracy": 1}, "quantized": {"accuracy": expected}}
    assert f"{expected:.4g}" in str(result)


def joined(scale):
    """It splits its input, and joins the halves again."""
    x, first, second, both = (
        tensor((1, size), i8, scale) if scale else tensor((1, size), f32) for size in (4, 2, 2, 4)
    )
    return [
        node("SPLIT", [constant(1), x], [first, second], num_splits=2),
        node("CONCATENATION", [first, second], both, axis=-1),
    ]


@pytest.mark.parametrize(("reach", "is_squeezed"), [(1, True), (40, False), (0, False)])
def test_a_part_that_is_squeezed_by_a_shared_scale(reach, is_squeezed):
    x = RNG.uniform(0, 1, (50, 4)) * [120, 120, reach, reach] + [0, 0, 20, 20]
    result = tk.compare(to_bytes(joined(None)), to_bytes(joined(1.0)), x)
    expected = [(None, 2, 3), (None, 3, 4), (1, 2, 4)] * is_squeezed
    assert [(part.node, part.start, part.stop) for part in result.squeezed] == expected
    assert any("node 1 (CONCATENATION)" in text for text in result.warnings) == is_squeezed


def test_the_scores_beside_boxes(corpus):
    folder = corpus / "cases/squeezed-scores"
    (part,) = tk.compare(
        *(folder / n for n in ("float.tflite", "int8.tflite", "data.npy"))
    ).squeezed
    assert (part.op, part.start, part.stop) == ("CONCATENATION", 4, 8)


@pytest.mark.parametrize("padding", [-np.inf, np.finfo(f32).min])
def test_infinite_padding_is_no_noise(padding):
    def padded(value, *scale):
        x, y = tensor((1, 6), value.dtype, *scale), tensor((1, 8), value.dtype, *scale)
        amounts = constant(np.int32([[0, 0], [1, 1]]))
        return to_bytes(node("PADV2", [x, amounts, constant(value, *scale)], y))

    source, result = tk.compare(padded(f32([padding])), padded(i8([-128]), 1 / 127), X).layers
    assert (result.snr_db, result.saturated) == (pytest.approx(source.snr_db, abs=0.01), 0)
