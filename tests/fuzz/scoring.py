"""`evaluate` and `compare` on arrays and labelled logs, with any truth and any options."""

import functools
import io
import json

import numpy as np

import tinykernels as tk
from support import Rng, constant, f32, i8, node, tensor, to_bytes

from .inputs import edited, outcome_of
from .verdicts import REFUSED, Finding, notes

_OPTIONS = {
    "task": ["classes", "regression", "anomaly"],
    "hop": [1, 2, 5],
    "normalize": ["0/2", "1,2,3/4", "1,2/3", "0/1e-320", "1e308/1e-9"],
    "pool": ["none", "mean", "peak"],
    "reset": [True, False],
    "anomaly": ["1", "a,b", ""],
    "labels": ["a,b,c", "a,b"],
}


@functools.cache
def _model(width, has_softmax, is_quantized):
    def port(shape, scale, zero_point=0):
        return tensor(shape, i8, scale, zero_point) if is_quantized else tensor(shape, f32)

    weights, y = Rng(width).array((width, 6), i8), port((1, width), 0.1)
    weights = constant(weights, 1 / 128) if is_quantized else constant(f32(weights / 128))
    nodes = [node("FULLY_CONNECTED", [port((1, 2, 3), 0.05), weights, None], y)]
    nodes += [node("SOFTMAX", y, port(y.shape, 1 / 256, -128), beta=1.0)] * has_softmax
    return to_bytes(nodes)


def _truth(rng, count, width):
    numbers = rng.array(count, i8, 0, rng.choice([0, 1, 2]))
    return rng.choice(
        [
            numbers,
            numbers > 0,
            np.array(["a", "b", ""])[numbers],
            np.eye(3)[numbers],
            rng.array((count, width), f32),
            rng.array((count, width), f32) * np.float64(rng.choice([0, 1e300, np.nan])),
            numbers.reshape(count, 1, 1) - 1,
        ]
    )


def _file(rng, width):
    """Returns its name and content, and the column of its truth."""
    count = rng.integer(0, 12)
    if rng.chance(0.5):
        x = rng.array((count, *rng.choice([(2, 3), (2, 3), (6,), (3,), (2, 2, 3), (5,), ()])), f32)
        truth = _truth(rng, count + rng.chance(0.05), width)
        np.savez(file := io.BytesIO(), x=x.astype(rng.choice([f32, f32, i8])), y=truth)
        return "data.npz", file.getvalue(), None
    labels = np.sort(rng.array(count, i8, 0, 2)).tolist()
    names = rng.choice(["012", "abc", ["0.5", "1.25", "7"]])
    rows = [",".join([*map(str, rng.array(3, i8)), names[label]]) for label in labels]
    text = "\n".join(["x,y,z,label", *rows])
    return "log.csv", (edited(rng, text) if rng.chance(0.5) else text).encode(), "label"


def scored(rng):
    width, has_softmax = rng.choice([(3, True), (3, False), (1, False), (6, False)])
    name, content, column = _file(rng, width)
    options = {key: rng.choice(values) for key, values in _OPTIONS.items() if rng.chance(0.12)}
    models = [_model(width, has_softmax, is_quantized) for is_quantized in (False, True)]
    tool = functools.partial(
        *rng.choice([(tk.compare, *models), *((tk.evaluate, m) for m in models)])
    )
    notes.append(lambda: f"{tool.func.__name__} with {width=}, {has_softmax=} and {options}")

    def read(path):
        result = tool(path, truth_column=column, threads=1, **options)
        figures = json.dumps(
            result.as_json()["figures"] if tool.func is tk.compare else result.figures
        )
        if "nan" in figures.lower() or not str(result):
            raise Finding(f"the figures are {figures}")

    return outcome_of(name, content, read) is not REFUSED
