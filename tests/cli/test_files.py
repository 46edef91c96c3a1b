"""Recordings, arrays and manifests, as people have them."""

import json
import struct
import sys

import numpy as np
import pytest
import soundfile

import tinykernels as tk
from support.builders import i8, i16, i32, node, tensor
from support.command import command, command_json, identity_model, save_model, save_wav
from tinykernels._data.manifest import read_manifest
from tinykernels._data.text import read_text

SAMPLES = np.random.default_rng(1).integers(-32768, 32768, 70000).astype(i16)


def features_of(path, *options):
    command("features", path, "-o", path.parent / "features.npy", *options)
    return np.load(path.parent / "features.npy")


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *(("WAV", subtype) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *(("WAVEX", "PCM_24"), ("WAVEX", "FLOAT"), ("RF64", "PCM_16")),
        *(("FLAC", "PCM_16"), ("FLAC", "PCM_24")),
    ],
)
def test_every_format_gives_the_same_features(tmp_path, container, subtype, channels):
    data = SAMPLES / 32768 if subtype in ("FLOAT", "DOUBLE") else SAMPLES
    path = tmp_path / "a.WAV"
    soundfile.write(path, np.stack([data] * channels, 1), 16000, subtype, format=container)
    assert np.array_equal(features_of(path), tk.Frontend()(SAMPLES))


@pytest.mark.parametrize(
    ("riff", "length"), [(0, 0), (36, 0), (2**32 - 1, 2**32 - 1), (2**31 + 36, 2**31), (None, None)]
)
def test_streamed_headers_and_extra_chunks(tmp_path, riff, length):
    plain = save_wav(tmp_path / "a.wav", SAMPLES).read_bytes()
    extra = b"junk\3\0\0\0abc\0"
    body = plain[8:36] + extra + b"data" + struct.pack("<I", 140000 if length is None else length)
    body += plain[44:] + (extra if length is None else b"")
    path = tmp_path / "no suffix [é].raw"
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body) if riff is None else riff) + body)
    assert np.array_equal(features_of(path), tk.Frontend()(SAMPLES))


def test_flac_of_unknown_length(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", SAMPLES, 16000)
    data = bytearray(path.read_bytes())
    data[22:26] = bytes(4)
    path.write_bytes(data)
    assert np.array_equal(features_of(path), tk.Frontend()(SAMPLES))


def test_settings_are_options(tmp_path):
    path = save_wav(tmp_path / "a.wav", SAMPLES, 8000)
    found = features_of(path, "--sample-rate=8000", "--upper-band-limit=3800", "--no-pcan")
    expected = tk.Frontend(8000, upper_band_limit=3800, enable_pcan=False)(SAMPLES)
    assert np.array_equal(found, expected)


def test_channels_that_differ_late(tmp_path):
    stereo = np.stack([SAMPLES, SAMPLES], 1)
    stereo[68000:, 1] = 0
    path = save_wav(tmp_path / "a.wav", stereo)
    said = command("features", path, "-o", tmp_path / "x.npy", status=2).output
    assert "2 channels differ, first at 4.250 s; pass --channel" in said
    assert list(tmp_path.iterdir()) == [path]
    assert np.array_equal(features_of(path, "--channel", 1), tk.Frontend()(stereo[:, 1]))
    mixed = np.rint(stereo.mean(axis=1)).astype(i16)
    assert np.array_equal(features_of(path, "--channel", "mix"), tk.Frontend()(mixed))


def test_another_rate(tmp_path, monkeypatch):
    soxr = pytest.importorskip("soxr")
    path = save_wav(tmp_path / "a.wav", SAMPLES // 2, 44100)
    arguments = "features", path, "-o", tmp_path / "x.npy"
    assert "44100 Hz, not 16000 Hz; pass --resample" in command(*arguments, status=2).output
    whole = np.rint(soxr.resample((SAMPLES // 2).astype(float), 44100, 16000)).astype(i16)
    assert np.array_equal(features_of(path, "--resample"), tk.Frontend()(whole))
    monkeypatch.setitem(sys.modules, "soxr", None)
    assert 'pip install ".[resample]"' in command(*arguments, "--resample", status=2).output


@pytest.mark.parametrize("peak", [np.nan, 20000.0])
def test_floats_that_are_not_audio(tmp_path, peak):
    soundfile.write(path := tmp_path / "a.wav", np.full(999, peak), 16000, "FLOAT")
    assert (
        "between -1 and 1" in command("features", path, "-o", tmp_path / "x.npy", status=2).output
    )


@pytest.mark.parametrize(
    ("shape", "steps"),
    [
        *(((1, 3, 4), 1), ((3, 4), 1), ((12,), 1), ((5, 1, 3, 4), 5), ((15, 4), 5), ((5, 12), 5)),
        *(
            ((60,), 5),
            ((4, 3), None),
            ((5, 4, 3), None),
            ((13,), None),
            ((12, 2), None),
            ((0, 3, 4), None),
        ),
    ],
)
@pytest.mark.parametrize("order", "CF")
def test_arrays_hold_one_step_or_many(tmp_path, shape, steps, order):
    model = save_model(tmp_path / "m.tflite", identity_model((1, 3, 4), i16))
    values = np.arange(np.prod(shape)).reshape(shape).astype(">i2", order=order)
    np.save(tmp_path / "x.npy", values)
    (entry,) = command_json("run", model, tmp_path / "x.npy", status=0 if steps else 1)["files"]
    if steps:
        assert entry["outputs"] == [values.reshape(steps, 12).tolist()]
    else:
        assert f"found int16{list(shape)}" in entry["error"]


def test_raw_npz_and_bad_arrays(tmp_path):
    model = save_model(tmp_path / "m.tflite", identity_model((1, 4), i8))
    values = np.arange(8, dtype=i8)
    values.tofile(tmp_path / "a.BIN")
    np.savez_compressed(tmp_path / "b.npz", anything=values)
    values[:7].tofile(tmp_path / "c.raw")
    np.save(tmp_path / "d.npy", values.astype(float))
    np.save(tmp_path / "e.npy", np.array([{}]))
    np.save(tmp_path / "f.npy", values)
    (tmp_path / "f.npy").write_bytes((tmp_path / "f.npy").read_bytes()[:-1])
    (tmp_path / "g.npz").write_bytes(b"PK\3\4 and no more")
    raw, npz, *bad = command_json("run", model, tmp_path, status=1)["files"]
    assert raw["outputs"] == npz["outputs"] == [[[0, 1, 2, 3], [4, 5, 6, 7]]]
    causes = "multiple of 4 bytes", "expected int8", "array of numbers", "cut short", "damaged"
    for entry, cause in zip(bad, causes, strict=True):
        assert cause in entry["error"]


def test_several_inputs(tmp_path):
    x, y = tensor(2, i16, name="x"), tensor((), i8, name="y")
    nodes = [node("CAST", x, tensor(2, i32)), node("CAST", y, tensor((), i32))]
    model = save_model(tmp_path / "m.tflite", nodes)
    np.savez(tmp_path / "a.npz", y=np.array([3, 6], i8), input_0=np.array([[1, 2], [4, 5]], i16))
    (tmp_path / "b.bin").write_bytes(struct.pack("<2hb2hb", 1, 2, 3, 4, 5, 6))
    files = command_json("run", model, tmp_path)["files"]
    assert [entry["outputs"] for entry in files] == [[[[1, 2], [4, 5]], [[3], [6]]]] * 2


def manifest_with(folder, micro, model="m.tflite", version=2):
    (folder / "m.tflite").touch()
    fields = {"wake_word": "Hé", "model": model, "version": version, "micro": micro}
    (folder / "m.json").write_text(json.dumps(fields, ensure_ascii=False), "utf-16")
    return read_manifest(folder / "m.json")


@pytest.mark.parametrize("model", ["./m.tflite", ".\\m.tflite", "https://example.org/m.tflite?a=1"])
def test_both_versions_of_manifests(tmp_path, model):
    old = {"probability_cutoff": 0.5, "sliding_window_average_size": 10}
    new = {"probability_cutoff": "0.97", "sliding_window_size": 5.0, "feature_step_size": 10}
    assert manifest_with(tmp_path, old, model, 1)[:5] == ("Hé", tmp_path / "m.tflite", 0.5, 10, 20)
    assert manifest_with(tmp_path, new, model)[:5] == ("Hé", tmp_path / "m.tflite", 0.97, 5, 10)


@pytest.mark.parametrize("cutoff", [97, "0,97", None, True, float("nan")])
def test_a_bad_cutoff_is_named(tmp_path, cutoff):
    with pytest.raises(ValueError, match='"probability_cutoff" must be a number from 0 to 1'):
        manifest_with(tmp_path, {"probability_cutoff": cutoff})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["0\tça\n1\tœuf", "±±±,§§,¤¤", "ü", "ab", ""])
def test_short_text_is_not_taken_for_another_encoding(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize("encoding", ["utf-32", "utf-16", "utf-16-le", "utf-8-sig", "cp1252"])
def test_text_in_any_encoding(tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes(("café\r\nthé\r" * 20 + "\x1a").encode(encoding))
    assert read_text(tmp_path / "a.txt") == "café\nthé\n" * 20


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(" " * (17 << 20), "at most 16 MB", id="huge"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
        ("TFL3\0\0\1", "found binary data"),
        (" \n", "the file is empty"),
        ('{\n"model": oops}', "not valid JSON at line 2, where 'oops}' starts"),
        ('{"model": "a", "model": "b"}', "\"model\" is given twice, as 'a' and 'b'"),
        ("[]", 'no "micro" object'),
        ('{"micro": {}}', '"model" must name the .tflite file, found None'),
        ('{"micro": {}, "model": "m.tflite"}', '"probability_cutoff" is missing'),
    ],
)
def test_a_bad_manifest_is_named(tmp_path, content, message):
    (tmp_path / "m.json").write_text(content)
    (tmp_path / "m.tflite").touch()
    with pytest.raises(ValueError, match=message):
        read_manifest(tmp_path / "m.json")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"input_0": (3, 2), "input_1": (4, 2)}, "equally many steps, found [3, 4]"),
        ({"input_0": (3, 2), "other": (3, 2)}, "expected an array named 'input_1'"),
    ],
)
def test_an_archive_that_does_not_fit(tmp_path, arrays, message):
    add = node("ADD", [tensor(2, i32), tensor(2, i32)], tensor(2, i32))
    np.savez(tmp_path / "x.npz", **{name: np.zeros(shape, i32) for name, shape in arrays.items()})
    said = command("run", save_model(tmp_path / "m.tflite", add), tmp_path / "x.npz", status=1)
    assert message in " ".join(said.output.split())


def test_recordings_that_give_no_features(tmp_path):
    def said(samples, *options, status=2):
        audio = save_wav(tmp_path / "a.wav", samples)
        result = command("features", audio, "-o", tmp_path / "f.npy", *options, status=status)
        return " ".join(result.output.split())

    assert "has no samples" in said(SAMPLES[:0])
    assert "there is no channel 2" in said(SAMPLES.reshape(-1, 2), "--channel", 2)
    assert "shorter than one window of 480 samples" in said(SAMPLES[:99], status=0)
