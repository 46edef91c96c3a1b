"""Recordings that libsndfile alone would cut short."""

import io
import struct

import numpy as np
import pytest
import soundfile

from support.command import command
from tinykernels._data.audio.reader import Conversion, read_blocks

SAMPLES = np.random.default_rng(1).integers(-20000, 20000, 48000).astype(np.int16)
FADING = np.concatenate([SAMPLES[:8000], SAMPLES[8000:] // 4000])  # so the bit rate falls
LIST = b"LIST\x10\0\0\0INFOISFT\4\0\0\0abc\0"
ID3 = b"ID3\4\0\0\0\0\0\x20" + b"\xff\xf3\x88\xc4" * 8


def encoded(samples, container, subtype=None, rate=16000, **options):
    if container not in soundfile.available_formats():
        pytest.skip(f"this libsndfile has no {container}")
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format=container, **options)
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(data, **conversion):
        (tmp_path / "a").write_bytes(data)
        with (tmp_path / "a").open("rb", buffering=0) as file:
            return np.concatenate(list(read_blocks(file, 16000, Conversion(**conversion))))

    return read


@pytest.mark.parametrize("tail", [b"", LIST])
@pytest.mark.parametrize(
    ("container", "subtype", "endian"),
    [
        *(("WAV", subtype, None) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "FLOAT", "ULAW")),
        *((container, "PCM_16", None) for container in ("WAVEX", "RF64", "AIFF", "AU", "CAF")),
        ("WAV", "PCM_16", "BIG"),
        ("AIFF", "PCM_16", "LITTLE"),
    ],
)
def test_a_header_that_gives_too_small_a_length(read, container, subtype, endian, tail):
    stereo = np.stack([SAMPLES, SAMPLES], 1) / 32768
    whole, short = (encoded(stereo[:n], container, subtype, endian=endian) for n in (None, 1000))
    stale = short + whole[len(short) :]
    with pytest.warns(UserWarning, match=r"header gives 0\.06. s, but all 3\.000 s were read"):
        assert np.array_equal(read(stale + tail), read(whole))
    assert len(read(whole + tail)) == len(SAMPLES)


@pytest.mark.parametrize("tail", [LIST, ID3, b"TAG" + b"x" * 125, bytes(300), b"cue \4\0\0\0abcd"])
def test_metadata_is_not_taken_for_samples(read, tail):
    assert np.array_equal(read(encoded(SAMPLES, "WAV") + tail), SAMPLES)


def test_samples_that_go_on_after_silence(read):
    data = encoded(SAMPLES[:100], "WAV") + bytes(9000) + SAMPLES.astype("<i2").tobytes()
    with pytest.warns(UserWarning, match="were read"):
        assert np.array_equal(read(data)[4600:], SAMPLES)


@pytest.mark.parametrize(
    ("container", "subtype"), [("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", None), ("WAV", None)]
)
def test_files_joined_end_to_end(read, container, subtype):
    files = [encoded(piece, container, subtype) for piece in (FADING[:20000], SAMPLES[:9000])]
    files.append(ID3 * (container == "MP3") + files[0])
    assert np.array_equal(read(b"".join(files)), np.concatenate(list(map(read, files))))


@pytest.mark.parametrize("container", ["OGG", "MP3"])
def test_a_rate_that_changes(read, container):
    pytest.importorskip("soxr")
    data = encoded(SAMPLES[:16000], container) + encoded(SAMPLES, container, rate=48000)
    with pytest.raises(ValueError, match=r"from 1\.000 s on is 48000 Hz"):
        read(data)
    assert len(read(data, resample=True)) == 32000


@pytest.mark.parametrize("rate", [16000, 44100])
@pytest.mark.parametrize("tag", [b"", ID3])
def test_a_variable_bit_rate_without_its_count_of_frames(read, tag, rate):
    pytest.importorskip("soxr")
    data = encoded(FADING, "MP3", rate=rate)
    whole, count = read(data, resample=True), data.index(b"Xing") + 8
    bare = data[data.index(data[:2], count + 150) :]
    assert soundfile.info(io.BytesIO(bare)).frames < len(FADING)
    assert 0 <= len(read(tag + bare, resample=True)) - len(whole) < 3000
    miscounted = data[:count] + struct.pack(">I", 9) + data[count + 4 :]
    assert np.array_equal(read(tag + miscounted, resample=True), whole)


@pytest.mark.parametrize("container", ["OGG", "FLAC"])
def test_a_hole_is_reported(read, container):
    data = encoded(np.tile(SAMPLES, 3), container)
    with pytest.raises(ValueError, match=r"damaged|cannot be read"):
        read(data[: len(data) // 2] + data[len(data) // 2 + 6000 :])


@pytest.mark.parametrize(("container", "subtype"), [("FLAC", None), ("WAV", "IMA_ADPCM")])
def test_what_cannot_be_read_is_mentioned(tmp_path, container, subtype):
    def said(data):
        (tmp_path / "a").write_bytes(data)
        result = command("features", tmp_path / "a", "-o", tmp_path / "f.npy")
        return " ".join(result.output.split())

    whole, short = (encoded(SAMPLES[:n], container, subtype) for n in (None, 4096))
    assert "warning" not in said(whole)
    assert "more bytes follow" in said(short[:60] + whole[60:])
