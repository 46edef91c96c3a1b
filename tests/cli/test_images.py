"""Images in every form, and the values that a model gets from them."""

import struct
import zlib

import numpy as np
import pytest

import tinykernels as tk
from support.builders import f32, i8, i16, node, tensor, u8
from support.command import (
    command,
    command_json,
    echo_model,
    entry_of,
    error_of,
    loudness_model,
    save_model,
    steps_of,
)

Image = pytest.importorskip("PIL.Image")

RGB = np.random.default_rng(0).integers(0, 256, (4, 6, 3), u8)
GREY = RGB[..., 0]


def saved(folder, pixels=RGB, name="a.png", **options):
    image = Image.fromarray(pixels) if isinstance(pixels, np.ndarray) else pixels
    image.save(folder / name, **options)
    return folder / name


def bytes_model(folder, shape=(1, 4, 6, 3)):
    return echo_model(folder, shape, u8, 1)


def flat(pixels):
    return [np.ravel(pixels).tolist()]


@pytest.mark.parametrize("name", ["a.PNG", "a.bmp", "a.tiff", "a.ppm", "a.tga", "a.gif"])
def test_every_format_gives_the_same_values(tmp_path, name):
    model, path = bytes_model(tmp_path), saved(tmp_path, name=name)
    assert steps_of(model, path) == flat(RGB)
    if name != "a.tga":  # which has no signature
        assert steps_of(model, path.rename(tmp_path / "photo")) == flat(RGB)


def test_grey_palette_alpha_and_16_bits(tmp_path):
    model, thrice = bytes_model(tmp_path), np.dstack([GREY] * 3)
    for pixels in GREY, np.dstack([GREY, GREY]), GREY.astype(np.uint16) * 257:
        assert steps_of(model, saved(tmp_path, pixels)) == flat(thrice)
    palette = Image.frombytes("P", (6, 4), bytes(range(24)))
    palette.putpalette(RGB.tobytes())
    assert steps_of(model, saved(tmp_path, palette, transparency=bytes(range(24)))) == flat(RGB)
    entry = entry_of(model, path := saved(tmp_path, rgba := np.dstack([RGB, GREY])))
    assert (entry["outputs"], entry["notes"][-1]) == ([flat(RGB)], "its transparency is ignored")
    assert steps_of(bytes_model(tmp_path, (1, 4, 6, 4)), path) == flat(rgba)

    (grey,) = steps_of(bytes_model(tmp_path, (1, 4, 6, 1)), saved(tmp_path))
    assert grey == pytest.approx((RGB @ [0.299, 0.587, 0.114]).ravel(), abs=0.51)
    fine = np.arange(24, dtype=np.uint16).reshape(4, 6)
    (real,) = steps_of(echo_model(tmp_path, (1, 4, 6)), saved(tmp_path, fine), "--pixels", "0:1")
    assert real == pytest.approx(fine.ravel() / 65535)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tiff"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation(tmp_path, name, orientation, turns):
    exif, ramp = Image.Exif(), np.arange(24, dtype=u8).reshape(4, 6) * 10
    exif[0x0112] = orientation
    options = {"quality": 100} if name == "a.jpg" else {}
    path = saved(tmp_path, np.rot90(ramp, turns), name, exif=exif, **options)
    (found,) = steps_of(bytes_model(tmp_path, (1, 4, 6, 1)), path)
    assert found == pytest.approx(ramp.ravel(), abs=2)


def test_channels_first_and_flat_inputs(tmp_path):
    path = saved(tmp_path)
    assert steps_of(bytes_model(tmp_path, (1, 3, 4, 6)), path) == flat(RGB.transpose(2, 0, 1))
    assert steps_of(bytes_model(tmp_path, (1, 72)), path) == flat(RGB)
    said = command("run", bytes_model(tmp_path, (1, 5, 6, 7)), path, status=2).output
    assert "a.png: an image does not fit" in said


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [
        ("0:255", RGB),
        ("0:1", RGB / 255),
        ("-1:1", RGB / 127.5 - 1),
        ("127.5/64", (RGB - 127.5) / 64),
        ("mean=[0.5, 0.25, 0], std=0.5", (RGB / 255 - [0.5, 0.25, 0]) / 0.5),
        ("imagenet", (RGB / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]),
    ],
)
def test_pixels(tmp_path, pixels, expected):
    (found,) = steps_of(echo_model(tmp_path, (1, 4, 6, 3)), saved(tmp_path), "--pixels", pixels)
    assert found == pytest.approx(expected.ravel(), abs=1e-6)


@pytest.mark.parametrize(
    ("quantization", "choice"),
    [
        ((i8, 1, -128), "0:255"),
        ((i8, 1 / 255, -128), "0:1"),
        ((i8, 2 / 255, -1), "-1:1"),
        ((u8, 1 / 128, 128), "-1:1"),
        ((i16, 255 / 32767, 0), "0:255"),
        ((i16, 1 / 32767, 0), None),
        ((i8, 1, 0), None),
        ((i8, 0.0186, -14), None),
        ((f32,), None),
    ],
)
def test_pixels_are_inferred_or_asked_for(tmp_path, quantization, choice):
    model = echo_model(tmp_path, (1, 4, 6, 3), *quantization)
    said = command("run", model, saved(tmp_path), status=0 if choice else 2).output
    assert (f"pixels {choice} (inferred" if choice else "pass --pixels") in said
    assert "warning" not in said


def test_pixels_are_inferred_behind_a_quantize(tmp_path):
    first = node("QUANTIZE", tensor((1, 4, 6, 3), f32), tensor((1, 4, 6, 3), i8, 1 / 255, -128))
    model = save_model(tmp_path / "m.tflite", first)
    assert steps_of(model, saved(tmp_path)) == flat(RGB.astype(int) - 128)
    assert "expected 0:255" in command("run", model, tmp_path, "--pixels", "1", status=2).output


@pytest.mark.parametrize(
    ("scale", "pixels", "doubt"), [(1 / 255, "0:255", "saturate"), (1, "0:1", "few shades")]
)
def test_the_wrong_pixels_get_a_warning(tmp_path, scale, pixels, doubt):
    model = echo_model(tmp_path, (1, 4, 6, 3), i8, scale, -128)
    assert doubt in entry_of(model, saved(tmp_path), "--pixels", pixels)["warnings"][0]


def test_another_size(tmp_path):
    model = bytes_model(tmp_path, (1, 2, 2, 1))
    path = saved(tmp_path, np.repeat(u8([[0, 100, 100, 100, 100, 200]]), 2, axis=0))
    assert "is 6 x 2, but the model takes 2 x 2 grey; pass --resize" in error_of(model, path)
    assert steps_of(model, path, "--crop") == [[100] * 4]
    assert steps_of(model, path, "--resize") == [[75, 125] * 2]  # weights 2, 3, 2 and 1 of 8


@pytest.mark.parametrize("side", [9000, 60000])
def test_a_huge_image_is_refused_by_its_header(tmp_path, side):
    data = bytearray(saved(tmp_path).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    error = error_of(bytes_model(tmp_path), tmp_path / "a.png", "--resize")
    assert "past the limit of 80,000,000 pixels" in error


def test_files_that_share_a_header_and_damaged_ones(tmp_path):
    clips = np.random.default_rng(1).integers(0, 256, (6, 4, 6, 3), u8)
    paths = [saved(tmp_path, clip, f"{k}.jpg", quality=60 + k // 4) for k, clip in enumerate(clips)]
    expected = [[flat(Image.open(path))] for path in paths]
    (tmp_path / "0a.jpg").write_bytes(paths[0].read_bytes()[:-20])
    (tmp_path / "x.png").write_text("not an image")
    files = command_json("run", bytes_model(tmp_path), tmp_path, status=1)["files"]
    assert [entry["outputs"] for entry in files if not entry["error"]] == expected
    assert "truncated" in files[1]["error"]
    assert "cannot be read as an image" in files[-1]["error"]


def test_a_wake_word_says_that_it_wants_audio(tmp_path):
    model = save_model(tmp_path / "m.tflite", loudness_model())
    assert "made for audio" in command("run", model, saved(tmp_path), status=2).output


def test_a_jpeg_that_is_only_a_header(tmp_path):
    path = saved(tmp_path, name="a.jpg")
    path.write_bytes(path.read_bytes().partition(b"\xff\xda")[0])
    assert "truncated" in error_of(bytes_model(tmp_path), path)


def test_a_plot_shows_the_image(tmp_path):
    pytest.importorskip("matplotlib")
    path = saved(tmp_path, np.full_like(RGB, (201, 17, 99)))
    command("run", bytes_model(tmp_path), path, "--plot", tmp_path / "p.png")
    with Image.open(tmp_path / "p.png") as plot:
        assert (np.asarray(plot)[..., :3] == (201, 17, 99)).all(axis=2).sum() > 10_000


def test_verify_and_bench_take_images(tmp_path):
    model, path = echo_model(tmp_path, (1, 2, 3, 3)), saved(tmp_path)
    options = "--resize", "--pixels", "0:1"
    command("run", model, path, *options, "-o", tmp_path / "y.npy")
    said = command("verify", model, path, *options, "--against", tmp_path / "y.npy").output
    assert "pixels 0:1, resized" in said
    assert "pass --resize" in command("bench", model, path, *options[1:], status=2).output


def test_32_bits_are_not_taken_for_16(tmp_path):
    model, white = echo_model(tmp_path, (1, 2, 2, 1)), Image.new("I", (2, 2), 65535)
    white.save(tmp_path / "a.pgm")
    white.save(tmp_path / "a.tif")
    assert steps_of(model, tmp_path / "a.pgm", "--pixels", "0:1") == [[1] * 4]
    assert "no known range" in error_of(model, tmp_path / "a.tif", "--pixels", "0:1")


@pytest.mark.parametrize(
    ("dtype", "scale", "zero_point"),
    [(i8, 2 / 255, -1), (i8, 1 / 128, 0), (i8, 0.99 / 255, -128), (u8, 1 / 128, 128)],
)
def test_eight_bits_get_what_firmware_feeds(tmp_path, dtype, scale, zero_point):
    shades = np.arange(256, dtype=u8).reshape(16, 16)
    Image.fromarray(shades).save(path := tmp_path / "a.png")
    model = echo_model(tmp_path, (1, 16, 16, 1), dtype, scale, zero_point)
    assert steps_of(model, path) == [list(range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1))]


@pytest.mark.parametrize(
    ("interpolation", "crop", "expected"),
    [  # from tf.image.resize and Keras's smart_resize, in TensorFlow 2.22
        ("bilinear", False, [[26.916666, 113.25, 199.58333], [34.416664, 120.75, 207.08333]]),
        ("bilinear", True, [[84.25, 139.75], [89.25, 144.75], [94.25, 149.75]]),
        ("nearest", False, [[40, 114, 188], [46, 120, 194]]),
        ("nearest", True, [[74, 148], [80, 154], [86, 160]]),
    ],
)
def test_resizing_as_tensorflow_does(tmp_path, interpolation, crop, expected):
    Image.fromarray(np.uint8(np.arange(35).reshape(5, 7) * 37 % 256)).save(tmp_path / "a.png")
    model = echo_model(tmp_path, (1, *np.shape(expected), 1))
    (file,) = tk.run(
        model, tmp_path / "a.png", pixels="0:255", interpolation=interpolation, crop=crop
    )
    assert file.outputs[0].ravel().tolist() == f32(expected).ravel().tolist()
    assert f"({interpolation}, as TensorFlow and Keras do)" in file.notes[0]
