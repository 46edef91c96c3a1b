import array
import copy
import pickle
import tracemalloc

import numpy as np
import pytest

import tinykernels as tk
from support import Rng, assert_same, audio, oracle
from support.corpus import read_wav
from tinykernels._engine import settings as _settings
from tinykernels._engine.runtime import saved_state

SAMPLES = audio.varied_audio()
UNEXPORTABLE = {
    "window_ms=2-step_ms=1-num_channels=5": "more than 32 samples",
    "scale_shift=12-enable_pcan=False": "scale_shift must be at most 10",
}

needs_tflm = pytest.mark.skipif(not oracle.is_live(), reason="TFLM does not run here")


@pytest.fixture(params=tk.available_isas())
def each_isa(request):
    with _settings.override(isa=request.param):
        yield


@pytest.mark.usefixtures("each_isa")
class TestRecordedFeatures:
    def test_default_is_pymicro_features(self):
        assert audio.digest(tk.Frontend()(SAMPLES)) == audio.recorded_digest("pymicro-features")

    def test_micro_speech(self):
        features = tk.Frontend.micro_speech()(SAMPLES)
        assert audio.digest(features) == audio.recorded_digest("micro_speech")

    def test_tensorflow_differs_at_the_default_settings(self):
        found = audio.digest(tk.Frontend(variant="tensorflow")(SAMPLES))
        assert found == audio.recorded_digest("tensorflow")
        assert found != audio.recorded_digest("pymicro-features")

    def test_other_settings_are_tensorflow(self):
        for name, settings in audio.SETTINGS.items():
            features = tk.Frontend(**settings)(SAMPLES)
            assert len(np.unique(features)) > 8, name
            assert audio.digest(features) == audio.recorded_digest(name), name


@needs_tflm
@pytest.mark.parametrize("seed", range(1, 4))
def test_default_equals_pymicro_features(seed):
    samples = audio.varied_audio(seed=seed)
    assert_same(tk.Frontend()(samples), audio.pymicro_features(samples))


@needs_tflm
@pytest.mark.parametrize("gain", [1, 30])
def test_recordings_equal_pymicro_features(corpus, gain):
    paths = sorted(corpus.glob("data/pymicro-wakeword/*.wav"))
    clips = [
        np.clip(read_wav(path) * np.array([gain]), -32768, 32767).astype(np.int16) for path in paths
    ]
    assert clips
    for clip, features in zip(clips, tk.Frontend().run_many(clips), strict=True):
        assert_same(features, audio.pymicro_features(clip))


@needs_tflm
@pytest.mark.parametrize("word", ["yes", "no", "noise", "silence"])
def test_micro_speech_from_samples_to_scores(corpus, word):
    samples = read_wav(corpus / f"data/tflm/{word}_1000ms.wav")
    preprocessor = (corpus / "models/tflm/audio_preprocessor_int8.tflite").read_bytes()
    expected = audio.tflm_on_windows(preprocessor, samples, 480, 320)
    features = tk.quantize_features(tk.Frontend.micro_speech()(samples))
    assert_same(features, expected)

    classifier = (corpus / "models/tflm/micro_speech_quantized.tflite").read_bytes()
    ((scores,),) = oracle.run(classifier, [(expected.reshape(1, -1),)]).outputs
    assert_same(tk.Model(classifier)(features.reshape(1, -1)), scores)


@pytest.mark.usefixtures("each_isa")
@pytest.mark.parametrize("settings", [{}, {"window_ms": 25}, {"window_ms": 10}, {"step_ms": 0.5}])
def test_any_chunking_gives_the_same_features_and_state(settings):
    rng, samples = Rng(1), SAMPLES[:9000]
    whole, pieces = tk.Frontend(**settings), tk.Frontend(**settings)
    expected, features, start = whole(samples), [], 0
    while start < len(samples):
        size = rng.choice([0, 1, 159, 160, 161, 480, rng.integer(2, 2000)])
        features.append(pieces(samples[start : start + size]))
        start += size
        if rng.chance(0.2):
            pieces = rng.choice([copy.deepcopy, lambda k: pickle.loads(pickle.dumps(k))])(pieces)
    assert_same(np.concatenate(features), expected)
    assert pieces.get_state() == whole.get_state()


@pytest.mark.parametrize("before", [0, 1, 160, 399, 400, 1234])
def test_a_long_chunk_continues_the_stream(before):
    samples = np.tile(SAMPLES, 2)
    long, short = tk.Frontend(window_ms=25), tk.Frontend(window_ms=25)
    expected = np.concatenate([short(chunk) for chunk in np.array_split(samples, 7)])
    assert_same(np.concatenate([long(samples[:before]), long.run(samples[before:])]), expected)
    assert long.get_state() == short.get_state()


def test_working_memory_does_not_grow_with_the_clip():
    frontend, samples = tk.Frontend(), np.tile(SAMPLES, 20)
    frontend(samples[:100])
    tracemalloc.start()
    try:
        features = frontend(samples)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak - features.nbytes < 50_000


def test_the_callers_buffer_may_be_reused():
    frontend, buffer, features = tk.Frontend(), np.empty(100, np.int16), []
    for chunk in SAMPLES[:2000].reshape(-1, 100):
        buffer[:] = chunk
        features.append(frontend(buffer))
    assert_same(np.concatenate(features), tk.Frontend()(SAMPLES[:2000]))


def test_reset_and_run_many_start_afresh():
    frontend = tk.Frontend()
    clips = [SAMPLES[start : start + size] for start, size in enumerate([0, 479, 480, 640, 9001])]
    frontend(SAMPLES[:777])
    state = frontend.get_state()
    results = frontend.run_many(clips, threads=3)
    assert frontend.get_state() == state
    assert [len(features) for features in results] == [0, 0, 1, 2, 54]
    for clip, features in zip(clips, results, strict=True):
        frontend.reset()
        assert frontend.get_state() == tk.Frontend().get_state()
        assert_same(features, frontend(clip))


def test_takes_any_buffer_of_int16_and_fills_out():
    samples = SAMPLES[:1000]
    expected = tk.Frontend()(samples)
    for given in array.array("h", samples), samples.astype(">i2"), np.repeat(samples, 2)[::2]:
        assert_same(tk.Frontend()(given), expected)
    out = np.empty_like(expected)
    assert tk.Frontend()(samples, out=out) is out
    assert_same(out, expected)


@pytest.mark.parametrize(
    ("samples", "out", "error", "message"),
    [
        (np.zeros(500, np.float32), None, TypeError, r"found float32.*audio \* 32768"),
        (bytes(320), None, TypeError, r"np.frombuffer\(data, '<i2'\)"),
        (np.zeros(500, np.int32), None, TypeError, "must be int16, found int32"),
        ([1, 2], None, TypeError, "found list"),
        (np.zeros((500, 2), np.int16), None, ValueError, r"mono.*\[500, 2\]"),
        (SAMPLES[:500], np.zeros((2, 40), np.uint16), ValueError, r"shape \[1, 40\]"),
    ],
)
def test_bad_audio_changes_nothing(samples, out, error, message):
    frontend = tk.Frontend()
    frontend(SAMPLES[:100])
    state = frontend.get_state()
    with pytest.raises(error, match=message):
        frontend(samples, out=out)
    assert frontend.get_state() == state


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sample_rate": 8000}, "half the sample rate.*7500 and 4000 Hz"),
        ({"lower_band_limit": 7600}, "lower_band_limit < upper_band_limit"),
        ({"lower_band_limit": 1001, "upper_band_limit": 1002}, "no FFT bin"),
        ({"step_ms": 31}, "step_ms.*480, found 496"),
        ({"step_ms": 0}, "step_ms"),
        ({"window_ms": 3000}, "window_ms"),
        ({"num_channels": 0}, "num_channels"),
        ({"even_smoothing": float("nan")}, "even_smoothing"),
        ({"smoothing_bits": 2}, "smoothing_bits must be from 3"),
        ({"gain_bits": 14}, "gain_bits must be at least 15"),
        ({"variant": "litert"}, "variant must be one of"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        tk.Frontend(**settings)


def test_state_belongs_to_its_settings():
    frontend = tk.Frontend()
    frontend(SAMPLES[:1000])
    state = frontend.get_state()
    tk.Frontend(16000, 30.0, np.int8(10), upper_band_limit=7500.0, variant="tflm").set_state(state)
    with pytest.raises(ValueError, match="another model or kernel"):
        tk.Frontend(step_ms=20).set_state(state)
    too_many = [np.zeros(480, np.int16), np.zeros(40, np.uint32)]
    with pytest.raises(ValueError, match="do not fit a window"):
        frontend.set_state(saved_state.encode(frontend._fingerprint(), too_many))
    assert frontend.get_state() == state


@pytest.mark.parametrize("name", ["default", "micro_speech", *list(audio.SETTINGS)[:18]])
def test_an_export_gives_the_same_features(name):
    make = tk.Frontend.micro_speech if name == "micro_speech" else tk.Frontend
    frontend = make(**audio.SETTINGS.get(name, {}))
    if name in UNEXPORTABLE:
        with pytest.raises(ValueError, match=UNEXPORTABLE[name]):
            frontend.to_tflite()
        return
    model, samples = frontend.to_tflite(), SAMPLES[:30000]
    window, step = frontend.window_samples, frontend.step_samples
    expected = frontend(samples)
    windows = np.lib.stride_tricks.sliding_window_view(samples, window)[::step, None]
    np.testing.assert_array_equal(tk.Model(model).run(windows), expected)
    if oracle.is_live():
        np.testing.assert_array_equal(audio.tflm_on_windows(model, samples, window, step), expected)


def test_quantize_features():
    features = np.array([[0, 1, 2, 4], [333, 334, 664, 65535]], np.uint16)
    expected = {
        "firmware": [[-128, -128, -127, -126], [0, 0, 127, 127]],
        "round": [[-128, -128, -127, -126], [0, 0, 126, 127]],
        "truncate": [[-128, -127, -127, -126], [0, 0, 126, 127]],
    }
    for method, levels in expected.items():
        assert_same(tk.quantize_features(features, method), np.array(levels, np.int8))
    assert_same(tk.quantize_features(features), np.array(expected["firmware"], np.int8))
    scaled = tk.quantize_features(features[1], "round", scale=0.625, zero_point=3)
    assert scaled.tolist() == [24, 24, 44, 127]  # 664 is a tie, which goes to the even level
    as_details = {"scale": np.float32([0.625]), "zero_point": np.int32([3])}
    assert_same(tk.quantize_features(features[1], "round", **as_details), scaled)
    with pytest.raises(TypeError, match="scale must be a number"):
        tk.quantize_features(features, "round", scale=[0.5, 1.0])
    with pytest.raises(TypeError, match="zero_point must be an integer"):
        tk.quantize_features(features, "round", scale=0.625, zero_point=3.0)
    with pytest.raises(TypeError, match="must be uint16, found float32"):
        tk.quantize_features(np.zeros(3, np.float32))
    with pytest.raises(ValueError, match="method must be one of"):
        tk.quantize_features(features, "floor")
