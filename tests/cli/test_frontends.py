"""Front ends on the command line: which is chosen, and files of saved features."""

import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import tinykernels as tk
from support import Rng, constant, f32, i8, i16, like, node, tensor
from support.builders import VALID
from support.command import bursts, command, command_json, loudness_model, save_model, save_wav

AUDIO = (Rng(1).array(70000, i16) * np.linspace(0.01, 1, 70000)).astype(i16)


def passing(folder, *port):
    x = tensor(*port)
    return save_model(
        folder / "m.tflite", node("RESHAPE", [x, constant([x.size])], like(x, x.size))
    )


def said(*arguments, status=0):
    return " ".join(command(*arguments, status=status).output.split())


def outputs(*arguments):
    return command_json("run", *arguments)["files"][0]["outputs"][0]


@pytest.mark.parametrize(
    ("port", "name", "mfcc"),
    [
        (((1, 49, 10, 1), i8, 0.5847, 83), "mlperf_tiny", tk.MFCC.mlperf_tiny()),
        (((1, 49, 10, 1), i8, 1.08, 101), "arm_ml_zoo", tk.MFCC.arm_ml_zoo()),
        (((1, 490), i16, 0.00754), "arm_ml_zoo", tk.MFCC.arm_ml_zoo()),
        (((1, 250), i8, 1.08, 101), "arm_ml_zoo,step_ms=40", tk.MFCC.arm_ml_zoo(step_ms=40)),
        (((1, 1960), i8, 1.08, 101), "speech_commands,step_ms=20", tk.MFCC(step_ms=20)),
        (((1, 3920), i8, 1.08, 101), "speech_commands", tk.MFCC()),
    ],
)
def test_each_step_gets_the_coefficients_of_its_window(tmp_path, port, name, mfcc):
    model, audio = passing(tmp_path, *port), save_wav(tmp_path / "a.wav", AUDIO)
    found = command_json("run", model, audio, "--hop", 30)
    assert (found["frontend"]["name"], found["frontend"]["quantize"]) == (name, None)
    frames = np.prod(port[0]) // mfcc.num_coefficients
    length = mfcc.window_samples + (frames - 1) * mfcc.step_samples
    clips = sliding_window_view(AUDIO, length)[:: 30 * mfcc.step_samples]
    expected = tk.Model(model).inputs[0].quantize([mfcc(clip).ravel() for clip in clips])
    assert found["files"][0]["outputs"] == [expected.tolist()]


def test_a_model_that_does_not_tell_needs_the_option(tmp_path):
    model, audio = passing(tmp_path, (1, 49, 10, 1), f32), save_wav(tmp_path / "a.wav", AUDIO[:999])
    assert "name it with --frontend" in said("run", model, audio, status=1)
    expected = tk.MFCC.mlperf_tiny()(np.pad(AUDIO[:999], (0, 15001)))
    assert outputs(model, audio, "--frontend", "MLPerf-Tiny") == [expected.ravel().tolist()]
    assert "not exact" in said("run", model, audio, "--frontend", "arm_ml_zoo")
    assert "no setting 'gain_bits'" in said(
        "run", model, audio, "--frontend", "mlperf_tiny,gain_bits=3", status=2
    )


@pytest.mark.parametrize("name", ["mlperf_tiny", "arm_ml_zoo"])
def test_saved_coefficients(tmp_path, name):
    audio, saved = save_wav(tmp_path / "a.wav", AUDIO), tmp_path / "f.npy"
    command("features", audio, "-o", saved, "--frontend", name)
    assert np.array_equal(np.load(saved), getattr(tk.MFCC, name)()(AUDIO))
    model = passing(tmp_path, (1, 490), i8, 0.6, 80)
    assert ("warning" in said("run", model, saved, "--frontend", name)) == (name == "mlperf_tiny")
    command("features", save_wav(audio, AUDIO[15999::-1]), "-o", saved, "--frontend", name)
    assert outputs(model, saved, "--frontend", name) == outputs(model, audio, "--frontend", name)


def test_features_of_another_front_end_are_refused(tmp_path):
    model = passing(tmp_path, (1, 1960), i8, 0.1017, -128)
    audio, saved = save_wav(tmp_path / "a.wav", AUDIO[:17000]), tmp_path / "f.npy"

    def after(*options, status=0):
        command("features", audio, "-o", saved, *options)
        return said("run", model, saved, status=status)

    message = after(status=1)
    assert "made with step_ms=10,variant=tflm, but the front end micro_speech has" in message
    assert "`features --frontend micro_speech`" in message
    assert outputs(model, saved, "--frontend", "micro_speech,step_ms=10,variant=tflm")
    assert "from MFCC, not Frontend" in after("--frontend", "speech_commands", status=1)
    assert "warning" in after("--step-ms", 20)
    assert "made with enable_pcan=False" in after("--frontend", "micro_speech", "--no-pcan")
    assert "warning" not in after("--frontend", "micro_speech")
    assert outputs(model, saved) == outputs(model, audio)
    assert np.array_equal(np.load(saved, mmap_mode="r"), tk.Frontend.micro_speech()(AUDIO[:17000]))
    said("run", model, saved, "--frontend", "micro_speech,enable_pcan=false", status=1)


def test_features_without_their_settings_still_run(tmp_path):
    model, audio = save_model(tmp_path / "m.tflite", loudness_model()), tmp_path / "a.wav"
    np.save(saved := tmp_path / "f.npy", tk.Frontend()(AUDIO))
    assert outputs(model, saved) == outputs(model, save_wav(audio, AUDIO))
    assert "does not say how its features were made" in said("run", model, saved)


def test_a_chain_takes_samples(tmp_path):
    chained = tk.chain(tk.Frontend(), tk.Model(save_model(tmp_path / "m.tflite", loudness_model())))
    path = save_model(tmp_path / "c.tflite", chained.to_tflite())
    expected = chained.run(AUDIO[:4800].reshape(-1, 480))
    assert outputs(path, save_wav(tmp_path / "a.wav", AUDIO[:4800])) == expected[:, 0].tolist()


def one_convolution(shape, taps):
    x, signal = tensor((1, math.prod(shape)), f32), tensor((1, *shape, 1), f32)
    y = tensor((1, shape[0] - taps[0] + 1, shape[1] - taps[1] + 1, 1), f32)
    operands = [signal, constant(np.ones((1, *taps, 1), f32)), constant([0.0])]
    steps = dict.fromkeys(["stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor"], 1)
    return [
        node("RESHAPE", [x, constant(list(signal.shape))], signal),
        node("CONV_2D", operands, y, padding=VALID, **steps),
    ]


def flattening(shape, dtype, *quantization):
    x = tensor(shape, dtype, *quantization)
    return node("RESHAPE", [x, constant([x.size])], like(x, x.size))


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (flattening((1, 49, 40), i8, 0.1017, -128), "micro_speech"),
        (flattening((1, 49, 40), i8, 0.063, 65), None),
        (flattening((1, 49, 40), i8, 0.05, -128), None),
        (flattening((1, 1960), f32), None),
        (flattening((1, 640), f32), None),
        (flattening((1, 16000), f32), None),
        (flattening((1, 96), np.int16, 0.0006), None),
        (flattening((1, 320), np.int16), "none"),
        (one_convolution((1, 320), (1, 64)), "none"),
        (one_convolution((1, 257), (1, 3)), None),
        (one_convolution((98, 40), (20, 8)), None),
    ],
)
def test_a_front_end_is_inferred_only_on_evidence(tmp_path, model, name):
    path, audio = (
        save_model(tmp_path / "m.tflite", model),
        save_wav(tmp_path / "a.wav", bursts(1, 0)),
    )
    found = command_json("run", path, audio, status=int(name is None))
    assert (found["frontend"] or {}).get("name") == name
    assert name or "--frontend" in found["files"][0]["error"]


def test_in_compare_the_float_model_follows_the_quantized_one(tmp_path):
    real = save_model(tmp_path / "f.tflite", flattening((1, 49, 40), f32))
    quantized = save_model(tmp_path / "q.tflite", flattening((1, 49, 40), i8, 26 / 255, -128))
    found = command_json("compare", real, quantized, save_wav(tmp_path / "a.wav", bursts(1, 0.2)))
    assert all(layer["snr_db"] > 30 for layer in found["layers"])


def test_eval_asks_once_and_gives_no_figure(tmp_path):
    model = save_model(tmp_path / "m.tflite", flattening((1, 2), f32))
    for label in "ab":
        (tmp_path / label).mkdir()
        save_wav(tmp_path / label / "x.wav", bursts(1))
    said = command("eval", model, tmp_path, status=2).output
    assert (said.count("--frontend"), "accuracy" in said) == (1, False)
