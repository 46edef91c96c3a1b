"""tinykernels.signal, and what the signal ops refuse. Their parity is in cases/signal.py."""

import math
import pickle

import numpy as np
import pytest

import tinykernels as tk
from support import (
    Rng,
    assert_both_refuse,
    assert_parity,
    assert_same,
    constant,
    f32,
    i16,
    i32,
    one_op,
    tensor,
    to_bytes,
    u32,
    u64,
)
from tinykernels import signal
from tinykernels._engine import settings
from tinykernels._engine.numerics.portable_math import cos_and_sin, log1p_f32

BAND = 16000, 40, 125, 7500


def test_batches_equal_single_frames():
    def chain(frames):
        windowed = signal.window(frames, signal.hann_window_weights(480, 12), 12)
        scaled, shifts = signal.fft_auto_scale(windowed)
        spectrum = signal.rfft(scaled, 512)
        energies = signal.energy(spectrum, *signal.calc_start_end_indices(512, *BAND))
        roots = signal.filter_bank_square_root(signal.filter_bank(energies, *BAND), shifts)
        channels, noise = signal.FilterBankSpectralSubtraction(40, 0.025, 0.06, 10, 0.05, False)(
            roots
        )
        features = signal.filter_bank_log(signal.pcan(channels, noise, 0.95, 80, 21, 10, 3), 64, 3)
        return features, signal.irfft(spectrum, 512)

    rng = Rng()
    frames = rng.array((2, 11, 480), i16) >> rng.array((2, 11, 1), i16, 0, 9)
    features, restored = chain(frames)
    for index in np.ndindex(2, 11):
        assert_same(features[index], chain(frames[index])[0])
        assert_same(restored[index], chain(frames[index])[1])
        assert_same(features[index], tk.Frontend.micro_speech()(frames[index])[0].astype(i16))
    assert chain(frames[:0])[0].shape == (0, 11, 40)


@pytest.mark.parametrize("dtype", [i16, f32])
@pytest.mark.parametrize(
    ("size", "step", "prefill"), [(10, 3, False), (10, 3, True), (2, 3, False)]
)
def test_framer_in_any_chunks(dtype, size, step, prefill):
    rng, framer = Rng(), signal.Framer(size, step, prefill)
    x = rng.array((2, 12 * step), dtype)
    waiting = 0 if prefill else (size - 1) // step
    padded = np.pad(x, [(0, 0), (size - step if prefill else waiting * step, 0)])
    expected = np.stack([padded[:, i * step : i * step + size] for i in range(12)], axis=1)
    expected[:, :waiting] = 0
    for first, end in [(0, 2), (2, 4), (4, 5), (5, 12)]:
        frames, valid = framer(x[:, first * step : end * step])
        assert_same(frames, expected[:, first:end])
        assert valid == (first >= waiting)
        framer = pickle.loads(pickle.dumps(framer))


def test_float_analysis_and_synthesis_restore_the_signal():
    x = Rng().array((2, 960), f32)
    weights = signal.square_root_hann_cwola_window_weights(120, 30, 0, f32)
    frames, _ = signal.Framer(120, 30, prefill=True)(x)
    assert_same(signal.window(frames, weights), frames * weights)
    spectra = signal.rfft(signal.window(frames, weights), 120)
    np.testing.assert_allclose(spectra.view(np.complex64), np.fft.rfft(frames * weights), atol=1e-4)
    frames, overlap_add = signal.window(signal.irfft(spectra, 120), weights), signal.OverlapAdd(30)
    y = np.concatenate([overlap_add(frames[:, :5]), overlap_add(frames[:, 5:])], axis=1)
    np.testing.assert_allclose(y[:, 90:], x[:, :-90], atol=1e-5)


def test_classes_pickle_under_their_public_names():
    assert b"tinykernels.signal" in pickle.dumps(signal.OverlapAdd(3))
    assert b"_streams" not in pickle.dumps(signal.OverlapAdd(3))
    assert (signal.Delay, signal.Stacker) == (tk.Delay, tk.Stacker)


def test_quirks():
    scaled, shift = signal.fft_auto_scale(np.array([100, -32768, 5], i16))
    assert (scaled.tolist(), shift) == ([16384, 0, 20480], 12)
    assert signal.rfft(np.full(512, 32767, i16), 512)[0] == 32750
    assert signal.energy(np.full(4, -32768, i16)).tolist() == [1 << 31] * 2
    roots = signal.filter_bank_square_root(np.array([(1 << 32) - 1, 1 << 32], u64), 0)
    assert roots.tolist() == [65535, 65536]
    assert signal.filter_bank_log(np.array([1 << 29], u32), 4096, 0) == 16799


def test_table_builders():
    phases = np.pi / 400 * (np.arange(400) + 0.5)
    assert_same(
        signal.hann_window_weights(400, 12), np.rint(4096 * np.sin(phases) ** 2).astype(i16)
    )
    assert_same(
        signal.square_root_hann_window_weights(400, 14), np.rint(16384 * np.sin(phases)).astype(i16)
    )
    assert signal.get_pow2_fft_length(480) == signal.get_pow2_fft_length(512) == (512, 9)
    assert signal.calc_start_end_indices(512, *BAND) == (5, 241)
    assert signal.wide_dynamic_func_lut(0.95, 80, 7, 21)[:4].tolist() == [32636, 32633, 32630, -6]

    energies = Rng().array(257, u32)
    inputs = [tensor(257, u32), *map(constant, signal.filter_bank_weights(512, *BAND))]
    model = one_op("SignalFilterBank", inputs, tensor(40, u64), num_channels=40)
    assert_same(signal.filter_bank(energies, *BAND), assert_parity(model, [energies])[0][0])


def test_portable_math_is_accurate():
    phases = Rng().array(5000, np.float64, -7, 7)
    for found, function in zip(cos_and_sin(phases), (math.cos, math.sin), strict=True):
        np.testing.assert_allclose(found, [function(x) for x in phases], rtol=5e-16)
    x = Rng().array(5000, f32, 0, 40)
    np.testing.assert_allclose(log1p_f32(x), np.log1p(x.astype(float)), rtol=1.2e-7)


@pytest.mark.parametrize("isa", tk.available_isas())
@pytest.mark.parametrize("op", ["SignalRfft", "SignalIrfft"])
def test_a_constant_transform_is_folded(isa, op):
    x, function = Rng().array((3, 10), f32), signal.rfft if op == "SignalRfft" else signal.irfft
    length = 16 if op == "SignalRfft" else 8
    expected = function(x, length)
    model = one_op(op, constant(x), tensor(expected.shape, f32), T=0, fft_length=length)
    with settings.override(isa=isa):
        assert_same(tk.Model(to_bytes(model))(), expected)


@pytest.mark.parametrize("length", [-4, 0, 2, 7, 14, 22, 448])
def test_bad_fft_lengths(length):
    with pytest.raises(ValueError, match=f"no prime factor above 5.*found {length}"):
        signal.rfft(np.zeros(2, i16), length)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: signal.rfft(np.zeros(8), 8), TypeError, "found float64"),
        (lambda: signal.rfft(np.zeros(9, i16), 8), ValueError, "1 to fft_length=8"),
        (lambda: signal.irfft(np.zeros(8, i16), 8), ValueError, "10 values, found 8"),
        (lambda: signal.window(np.zeros(8, i16), np.zeros(4, i16)), ValueError, r"shape \[8\]"),
        (lambda: signal.window(np.zeros(8, i16), np.zeros(8, i16), 32), ValueError, "shift"),
        (lambda: signal.energy(np.zeros(8, i16), 0, 5), ValueError, "end_index must be at most 4"),
        (lambda: signal.filter_bank(np.zeros(257, u32), 8000, 4, 0, 5000), ValueError, "half the"),
        (lambda: signal.filter_bank_square_root(np.zeros(2, u64), -1), ValueError, "scale_bits"),
        (lambda: signal.hann_window_weights(480, 15), ValueError, "beyond int16"),
        (lambda: signal.Framer(4, 5, prefill=True), ValueError, "at most frame_size 4"),
        (lambda: signal.Framer(4, 0), ValueError, "frame_step must be at least 1"),
        (lambda: signal.Framer(4, 2)(np.zeros(3, i16)), ValueError, "multiple of frame_step 2"),
        (lambda: signal.OverlapAdd(5)(np.zeros((1, 4), i16)), ValueError, "at most the frame size"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_models_that_tflm_refuses():
    x, y = tensor((2, 8), i16), tensor((2, 4), u32)
    assert_both_refuse(one_op("SignalEnergy", x, y, start_index=0, end_index=4), "1 axes")
    assert_both_refuse(
        one_op("SignalRfft", x, tensor((2, 10), i16), T=2, fft_length=8), "T must be 7"
    )
    outputs = [tensor(8, i16), tensor((), i16)]
    assert_both_refuse(one_op("SignalFftAutoScale", tensor(8, i16), outputs), "expected int32")


def _filter_bank(*tables):
    return to_bytes(
        one_op("SignalFilterBank", [tensor(4, u32), *tables], tensor(1, u64), num_channels=1)
    )


@pytest.mark.parametrize(
    ("bins", "weights", "message"),
    [
        ([0, 3], [0, 0], "outside the input"),
        ([0, -1], [0, 0], "negative"),
        ([0, 0], [0, 3], "weight tables"),
    ],
)
def test_filter_bank_tables_are_checked(bins, weights, message):
    tables = [np.array(table, i16) for table in ([1] * 4, [2] * 4, bins, weights, [2, 2])]
    with pytest.raises(tk.ModelError, match=message):
        tk.Model(_filter_bank(*map(constant, tables)))
    model = tk.Model(_filter_bank(*(tensor(table.shape, i16) for table in tables)))
    with pytest.raises(ValueError, match=message):
        model(np.ones(4, u32), *tables)


def test_zero_weights_may_reach_past_the_last_bin():
    tables = [1, 2, 3, 0], [5, 6, 7, 0], [0, 3], [0, 2], [2, 2]
    model = tk.Model(_filter_bank(*(constant(np.array(table, i16)) for table in tables)))
    rows = np.array([[1, 10, 100, 1000]] * 3, u32)
    assert model.run(rows).tolist() == [[5 + 60 + 3000]] * 3


class TestUpstreamVectors:
    @pytest.fixture(autouse=True, params=tk.available_isas())
    def _setting(self, request, corpus):
        self.folder = corpus / "data/tflm-signal"
        with settings.override(isa=request.param):
            yield

    def columns(self, name, *dtypes, header=True):
        """A file's first line, and an array for each of the kinds of line that then take turns."""
        lines = [line.split() for line in (self.folder / f"{name}.txt").read_text().splitlines()]
        rows = [np.array(line, np.int64) for line in lines[header:]]
        return lines[0], *(np.stack(rows[i :: len(dtypes)]).astype(t) for i, t in enumerate(dtypes))

    def test_framer(self):
        options, x, expected, valid = self.columns("framer_test1", i16, i16, bool)
        frames, found = signal.Framer(*map(int, options)).run(x)
        assert_same(frames[:, 0], expected)
        assert_same(found, valid[:, 0])

    def test_stacker(self):
        options, x, expected, ready = self.columns("stacker_test1", i16, i16, bool)
        stacked, found = signal.Stacker(*map(int, options)).run(x)
        assert_same(stacked[found], expected[found])
        assert_same(found, ready[:, 0])

    def test_window(self):
        _, x, expected = self.columns("window_test1", i16, i16)
        assert_same(signal.window(x, signal.hann_window_weights(x.shape[1], 12), 12), expected)

    def test_fft_auto_scale(self):
        _, x, expected, shifts = self.columns("fft_auto_scale_test1", i16, i16, i32, header=False)
        assert_same(signal.fft_auto_scale(x), (expected, shifts[:, 0]))

    def test_rfft(self):
        (length,), x, expected = self.columns("rfft_test1", i16, i16)
        assert_same(signal.rfft(x, int(length)), expected)

    def test_energy(self):
        options, x, expected = self.columns("energy_test1", i16, u32)
        start, end = map(int, options)
        assert_same(signal.energy(x, start, end)[:, start:end], expected[:, start:end])

    def test_filter_bank(self):
        options, x, expected = self.columns("filter_bank_test1", u32, u64)
        assert_same(signal.filter_bank(x, *map(int, options)), expected)

    @pytest.mark.parametrize("rate", ["8k", "16k", "44k"])
    def test_filter_bank_accumulation(self, rate):
        options, expected = self.columns(f"filter_bank_accumulation_{rate}", np.int64)
        bins, hertz, lower, upper, channels = (int(float(word)) for word in options[:5])
        found = signal.filter_bank(np.arange(bins, dtype=u32), hertz, channels, lower, upper)
        # These come from other tables; upstream's own test allows the same difference.
        assert np.abs(found.astype(np.int64) - expected[:, 0]).max() <= 144

    def test_square_root(self):
        _, x, shifts, expected = self.columns(
            "filter_bank_square_root_test1", u64, i32, u32, header=False
        )
        assert_same(signal.filter_bank_square_root(x, shifts[:, 0]), expected)

    def test_spectral_subtraction(self):
        options, x, *expected = self.columns(
            "filter_bank_spectral_subtraction_test1", u32, u32, u32
        )
        kinds = int, float, float, int, float, int
        arguments = (kind(word) for kind, word in zip(kinds, options, strict=True))
        assert_same(signal.FilterBankSpectralSubtraction(*arguments).run(x), tuple(expected))

    def test_pcan(self):
        options, x, noise, expected = self.columns("pcan_op_test1", u32, u32, u32)
        arguments = *map(float, options[:2]), *map(int, options[2:])
        assert_same(signal.pcan(x, noise, *arguments), expected)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.energy(np.zeros(5, np.int16)), ValueError, "pairs of values, found 5"),
        (lambda s: s.energy(np.int16(1)), ValueError, "at least one axis, found a scalar"),
        (lambda s: s.hann_window_weights(8, 12, np.int8), TypeError, "int16 or a float type"),
    ],
)
def test_an_array_of_the_wrong_form_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call(tk.signal)


def test_scaled_weights_need_their_shift():
    frames, weights = np.full((2, 16), 1000, i16), signal.hann_window_weights(16, 12)
    with pytest.raises(ValueError, match="pass the shift"):
        signal.window(frames, weights)
    assert signal.window(frames, weights, 12).max() == 1000 * int(weights.max()) >> 12
    assert signal.window(frames, weights, shift=0).max() == 32767
    assert signal.window(frames, np.ones(16, i16)).tolist() == frames.tolist()
