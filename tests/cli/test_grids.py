"""What `run` lists and draws for a grid and for a log, and how it letters a plot."""

import warnings

import numpy as np
import pytest
from PIL import Image

import tinykernels as tk
from support import f32, like, node, tensor, to_bytes
from support.command import command, command_json, identity_model, save_model
from tinykernels._tools.plots import lettering
from tinykernels._tools.plots.figures import drawing

pytest.importorskip("matplotlib")


def test_the_cells_that_are_not_background(tmp_path):
    """A pixel's red, green and blue are the logits of its cell."""
    x = tensor((1, 2, 4, 3), f32)
    model = save_model(tmp_path / "m.tflite", node("SOFTMAX", x, like(x), beta=1.0))
    pixels = np.tile(np.uint8([9, 0, 0]), (2, 4, 1))
    pixels[0, 3], pixels[1, 1] = (0, 9, 0), (0, 0, 9)
    Image.fromarray(pixels).save(image := tmp_path / "a.png")
    options = "--pixels", "0:255", "--labels", "background,cup,pen"
    (entry,) = command_json("run", model, image, *options, "--plot", tmp_path / "plot.png")["files"]
    found = [(cell["row"], cell["column"], cell["label"]) for cell in entry["cells"]]
    assert found == [(0, 3, "cup"), (1, 1, "pen")]
    assert entry["cells"][0]["score"] == pytest.approx(1 / (1 + 2 * np.exp(-9)))
    assert "(0,3)" in command("run", model, image, *options).output

    # The picture is nearly black, so only the shades of the two classes have these colours.
    red, green, blue = np.moveaxis(
        np.asarray(Image.open(tmp_path / "plot.png"), int)[..., :3], 2, 0
    )
    cup = np.argwhere((abs(red - 153) < 9) & (abs(green - 78) < 9) & (blue < 20))
    pen = np.argwhere((abs(red - 26) < 9) & (abs(green - 96) < 9) & (blue < 40))
    assert min(len(cup), len(pen)) > 1000
    assert ((cup.mean(axis=0) - pen.mean(axis=0)) * [-1, 1] > 50).all()


def test_a_log_is_drawn_by_its_channels(tmp_path, monkeypatch):
    from matplotlib.figure import Figure

    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    rows = np.arange(60).reshape(20, 3) * [1, -1, 2]
    np.savetxt(log := tmp_path / "a.csv", rows, delimiter=",", header="ax,ay,az", comments="")
    model = to_bytes(identity_model((1, 2, 3), f32))
    tk.run(model, log, hop=3, normalize="0/10", plot=tmp_path / "plot.png")
    upper, lower = figures[0].axes
    assert [text.get_text().strip() for text in upper.get_legend().texts] == ["ax", "ay", "az"]
    assert (upper.dataLim.y0, upper.dataLim.y1) == (rows.min(), rows.max())
    assert lower.lines[0].get_xdata().tolist() == [1, 4, 7, 10, 13, 16, 19]


@pytest.mark.parametrize("label", ["ходьба", "静止", "चलना", "\U000f0000"])
def test_a_label_is_drawn_or_else_numbered(tmp_path, label):
    with drawing(tmp_path / "plot.png", (2, 2)) as figure, warnings.catch_warnings():
        warnings.simplefilter("error")  # as matplotlib warns of each letter that it draws as a box
        shown = lettering.legible(label, "class 3")
        figure.text(0, 0, f"{shown} {lettering.legible(label)}")
        figure.draw_without_rendering()
    assert shown == label or (shown == "class 3" and label != "ходьба") or not label.isprintable()
