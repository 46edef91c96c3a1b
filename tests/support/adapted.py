"""Holds an adapted model against its original, on TFLM's wheel, which follows a memory plan."""

import tinykernels as tk
from tinykernels._data.seeded import SeededSteps
from tinykernels._engine.runtime.arguments import as_tuple
from tinykernels._engine.tflite import read
from tinykernels._tools.trace import each_step

from . import oracle
from .compare import assert_same

# On some calls, or in part. Those values then are what the arena held.
_LEAVING_OUTPUTS_UNWRITTEN = (
    "CIRCULAR_BUFFER SignalEnergy SignalFramer SignalStacker TFLite_Detection_PostProcess"
)


def steps_for(model, count):
    return list(each_step(SeededSteps(model, count, seed=7))) if model.inputs else [()] * count


def is_repeatable(content, steps):
    """Whether the steps are valid, and give no NaN, whose sign is the compiler's choice."""
    nodes = (node for graph in read(content).graphs for node in graph.nodes)
    if any(node.op in _LEAVING_OUTPUTS_UNWRITTEN.split() for node in nodes):
        return False
    if any(problem.op == "SOFTMAX" for problem in tk.check(content).problems):  # it may abort
        return False
    model = tk.Model(content)
    try:
        outputs = [as_tuple(model(*step)) for step in steps]
    except ValueError:
        return False
    return all((y == y).all() for step in outputs for y in step)


def on_the_wheel(content, steps):
    """In exactly the arena that `check` names."""
    return oracle.run(content, steps, arena_bytes=tk.check(content, board="wheel").arena_bytes)


def meant_outputs(content, steps):
    """TFLM's where it computes the model rightly, and otherwise the LiteRT target's."""
    if tk.check(content, board="wheel").ok:
        return oracle.run(content, steps).outputs
    model = tk.Model(content, target="litert")
    return [as_tuple(model(*step)) for step in steps]


def assert_same_on_the_wheel(original, adapted, steps=None):
    steps = steps or steps_for(tk.Model(adapted), 3)
    found, expected = on_the_wheel(adapted, steps).outputs, meant_outputs(original, steps)
    for given, wanted in zip(found, expected, strict=True):
        for y, meant in zip(given, wanted, strict=True):
            assert_same(y, meant.reshape(y.shape))
