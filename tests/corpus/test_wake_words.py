"""From recordings to scores, against pymicro-features and TFLM."""

import functools

import numpy as np
import pytest

import tinykernels as tk
from support import assert_same, oracle
from support.command import command_json
from support.corpus import model_paths, read_wav
from tinykernels._engine.settings import override

WAKE_WORD_MODELS = [p for p in model_paths() if p.startswith(("esphome-mww/", "linux-voice"))]


@functools.cache
def recordings(corpus):
    """By name: the samples, and the model input that the firmware's code makes of them."""
    reference = pytest.importorskip("pymicro_features")
    found = {}
    for path in sorted((corpus / "data/pymicro-wakeword").glob("*.wav")):
        samples, frontend = read_wav(path), reference.MicroFrontend()
        chunks = samples[: len(samples) // 160 * 160].reshape(-1, 160)
        frames = [frontend.process_samples(chunk.tobytes()).features for chunk in chunks]
        features = (np.array([frame for frame in frames if frame]) / 0.0390625).astype(np.int64)
        found[path.stem] = samples, np.clip((features * 256 + 333) // 666 - 128, -128, 127)
    return found


def steps(features, model):
    shape = model.inputs[0].shape
    return features[: len(features) // shape[1] * shape[1]].astype(np.int8).reshape(-1, *shape)


def scores(model, corpus):
    clips = tk.Frontend().run_many(samples for samples, _ in recordings(corpus).values())
    results = model.run_many(steps(tk.quantize_features(clip), model) for clip in clips)
    return dict(zip(recordings(corpus), results, strict=True))


@pytest.mark.parametrize("path", WAKE_WORD_MODELS)
def test_every_step_of_every_recording(corpus, path):
    content = (corpus / "models" / path).read_bytes()
    ours = []
    for isa in tk.available_isas():
        with override(isa=isa):
            ours.append(scores(model := tk.Model(content), corpus))
    for name, (_, features) in recordings(corpus).items():
        expected = np.stack([y for (y,) in oracle.run(content, steps(features, model)).outputs])
        assert_same([found[name] for found in ours], [expected] * len(ours), name)


def test_okay_nabu_hears_its_name(corpus):
    model = tk.Model(corpus / "models/esphome-mww/v2_okay_nabu.tflite")
    peaks = {name: int(score.max()) for name, score in scores(model, corpus).items()}
    assert [peaks[f"okay_nabu_{take}"] for take in (1, 2, 3)] == [253, 255, 255]
    assert max(peak for name, peak in peaks.items() if name.startswith("hey_")) <= 5


@pytest.mark.parametrize(("name", "label"), [("silence", 0), ("noise", 0), ("yes", 2), ("no", 3)])
def test_micro_speech_from_wav_to_scores(corpus, name, label):
    preprocessor, classifier = (
        (corpus / f"models/tflm/{model}.tflite").read_bytes()
        for model in ("audio_preprocessor_int8", "micro_speech_quantized")
    )
    samples = read_wav(corpus / f"data/tflm/{name}_1000ms.wav")
    windows = [samples[None, at : at + 480] for at in range(0, 49 * 320, 320)]
    spectrogram = np.reshape(oracle.run(preprocessor, windows).outputs, (1, 1960))
    ((expected,),) = oracle.run(classifier, [spectrogram]).outputs

    features = tk.quantize_features(tk.Frontend.micro_speech()(samples))
    found = tk.Model(classifier)(features.reshape(1, 1960))
    assert_same(found, expected)
    assert found.argmax() == label


@pytest.mark.parametrize(
    ("path", "frontend", "yes", "silence"),
    [
        ("mlperf-tiny/kws_ref_model", tk.MFCC.mlperf_tiny(), 9, 10),
        ("arm-ml-zoo/ds_cnn_s_int16", tk.MFCC.arm_ml_zoo(), 2, 0),
        ("arm-ml-examples/dnn_s_quantized", tk.MFCC.arm_ml_zoo(step_ms=40), 2, 0),
        ("tflm/micro_speech_quantized", tk.Frontend.micro_speech(), 2, 0),
    ],
)
def test_keyword_models_tell_yes_from_silence(corpus, path, frontend, yes, silence):
    model = corpus / f"models/{path}.tflite"
    for word, label in ("yes", yes), ("silence", silence):
        audio = corpus / f"data/tflm/{word}_1000ms.wav"
        assert command_json("run", model, audio)["files"][0]["top"]["index"] == label
        scores = chained_scores(frontend, model, read_wav(audio))
        assert scores[-1].argmax() == label


def test_okay_nabu_in_a_chain(corpus):
    samples = read_wav(corpus / "data/pymicro-wakeword/okay_nabu_2.wav")
    path = corpus / "models/esphome-mww/v2_okay_nabu.tflite"
    assert chained_scores(tk.Frontend(), path, samples).max() == 255


def chained_scores(frontend, path, samples):
    chained = tk.chain(frontend, tk.Model(path))
    (size,) = chained.inputs[0].shape
    hops = samples[: len(samples) // size * size].reshape(-1, size)
    found = chained.run(hops)
    assert_same(
        found, np.stack([y for (y,) in oracle.run(chained.to_tflite(), list(hops)).outputs])
    )
    return found
