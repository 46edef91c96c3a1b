"""The targets that load a model: new and mutated graphs, damaged bytes, and resized inputs."""

import functools

import tinykernels as tk
from tinykernels._engine.compiler import compile_network
from tinykernels._engine.errors import Refusal
from tinykernels._engine.runtime.program import Program
from tinykernels._engine.runtime.stateful import Stateful
from tinykernels._engine.settings import override
from tinykernels._engine.targets import LITERT, TFLM
from tinykernels._engine.tflite import read, write
from tinykernels._engine.tflite.flexbuffer import write_custom_options
from tinykernels.compat.litert import Interpreter

from . import values
from .agreement import exercise, require_agreement
from .entangling import FAMILIES, entangle
from .layers import stack_of_layers
from .mutations import mutate
from .sources import valid_file, valid_network
from .verdicts import REFUSED, attempt, notes

_TARGETS = {"tflm": TFLM, "litert": LITERT}


class _Compiled(Stateful):
    """A model without a file, which would take longer to write and read than all the rest."""

    def __init__(self, network, target, input_shapes, keep_tensors):
        options = {"keep_tensors": keep_tensors, "input_shapes": input_shapes}
        try:
            self._load(Program(compile_network(network, _TARGETS[target], **options)))
        except Refusal as refusal:
            raise refusal.for_model() from refusal.__cause__

    def _fingerprint(self):
        return bytes(16)


def _either(rng, target):
    return "litert" if rng.chance(0.2) else target


def _exercise_network(rng, network, target, input_shapes=None, usual=()):
    """An exception counts only if a file can cause it too."""
    seed = rng.integer(0, 1 << 60)

    def tried(network):
        notes.append(lambda: f"{target}, input_shapes={input_shapes}\n{describe(network)}")
        load = functools.partial(_Compiled, network, target, input_shapes)
        return exercise(values.QuickRng(seed), load, usual)

    try:
        return tried(network)
    except Exception:
        data = written(network)
    stored = attempt(tk.ModelError, read, data) if data else REFUSED
    return stored is not REFUSED and tried(stored)


def _exercise_file(rng, data, target):
    notes.append(lambda: f"{target}\n{describe(read(data))}")
    return exercise(rng, lambda keep: tk.Model(data, keep_tensors=keep, target=target))


def case(rng):
    """A parity case with a new seed."""
    network, target = valid_network(rng)
    return _exercise_network(rng, network, _either(rng, target))


def layers(rng):
    network, target = stack_of_layers(rng)
    if rng.chance(0.2):
        mutate(rng, network)
    return _exercise_network(rng, network, target)


def graph(rng):
    network, target = valid_network(rng)
    mutate(rng, network)
    target, usual = _either(rng, target), [tensor.data for tensor in network.graphs[0].inputs]
    if target == "tflm" and rng.chance(0.6):
        declare_inferred_shapes(network)
    return _exercise_network(rng, network, target, usual=usual)


def passes(rng):
    network, target = stack_of_layers(rng) if rng.chance(0.3) else valid_network(rng, FAMILIES)
    entangle(rng, network)
    return _exercise_network(rng, network, _either(rng, target))


def input_shapes(rng):
    network, target = stack_of_layers(rng) if rng.chance(0.1) else valid_network(rng)
    shapes = [tensor.shape for tensor in network.graphs[0].inputs]
    changed = _changed_shapes(rng, shapes)
    return _exercise_network(rng, network, _either(rng, target), [changed[s] for s in shapes])


def _changed_shapes(rng, shapes):
    """Often one length wherever it occurs, which tends to keep the model consistent."""
    if rng.chance(0.4) or not any(shapes):
        return {shape: values.shape(rng, shape) if rng.chance(0.8) else shape for shape in shapes}
    axis = rng.integer(0, len(chosen := rng.choice(list(filter(None, shapes)))) - 1)
    old, new = chosen[axis], values.length(rng, chosen[axis])
    return {s: tuple(new if at == (axis, old) else at[1] for at in enumerate(s)) for s in shapes}


def file_bytes(rng):
    data, target = valid_file(rng)
    return _exercise_file(rng, values.damaged(rng, data), _either(rng, target))


@functools.cache
def _flexbuffers(file):
    nodes = [node for node in read(file.data).graphs[0].nodes if node.is_custom and node.options]
    written = (write_custom_options(node.options) for node in nodes)
    return [(at - 4, at + len(each)) for each in written if (at := file.data.find(each)) >= 0]


def custom_options(rng):
    """Damages only the flexbuffer of a custom op."""
    file = valid_file(rng, _flexbuffers)
    data = values.damaged(rng, file.data, *rng.choice(_flexbuffers(file)))
    return _exercise_file(rng, data, file.target)


def written(network):
    try:
        return write(network)
    except (ValueError, TypeError, OverflowError, RuntimeError):  # no file can hold it
        return None


def declare_inferred_shapes(network):
    """Those that the ops work out, so that a mutation gets past their first check."""
    computed = {t for graph in network.graphs for node in graph.nodes for t in node.outputs}
    for tensor in computed:
        tensor.infer_shape = True
    try:
        kept = compile_network(network, keep_tensors=True).kept
    except Exception:  # the trial itself will judge it
        kept = {}
    for (number, index), value in kept.items():
        if (tensor := network.graphs[number].tensors[index]) in computed and tensor.data is None:
            tensor.shape = value.shape
    for tensor in computed:
        tensor.infer_shape = False


def resized(rng):
    data, errors = valid_file(rng).data, (ValueError, RuntimeError)
    inputs, changed, results = None, None, []
    for isa in ("scalar", rng.choice(tk.available_isas())):
        with override(isa=isa):
            interpreter = Interpreter(model_content=data)
            ports = interpreter.get_input_details()
            old = [tuple(port["shape"].tolist()) for port in ports]
            changed = changed or _changed_shapes(rng, old)
            notes.append(lambda changed=changed: f"{describe(read(data))}\nresized: {changed}")
            for port, shape in zip(ports, old, strict=True):
                attempt(errors, interpreter.resize_tensor_input, port["index"], changed[shape])
            if attempt(errors, interpreter.allocate_tensors) is REFUSED:
                return False
        ports = interpreter.get_input_details()
        inputs = inputs or [
            values.array(rng, tuple(p["shape"].tolist()), p["dtype"]) for p in ports
        ]
        for port, array in zip(ports, inputs, strict=True):
            interpreter.set_tensor(port["index"], array)
        results.append("failed")
        if attempt(errors, interpreter.invoke) is not REFUSED:
            outputs = interpreter.get_output_details()
            results[-1] = [interpreter.get_tensor(port["index"]) for port in outputs]
    require_agreement(results[1], results[0], isa, read(data))
    return True


def describe(network):
    def tensor(t):
        if t is None:
            return "None"
        q = t.quantization
        text = f"{t}{' variable' * t.is_variable}"
        text += f" q={q.scales[:3].tolist()},{q.zero_points[:3].tolist()}" if q else ""
        return text + ("" if t.data is None else f" ={t.data.ravel()[:8].tolist()}")

    return "\n".join(
        f"graph {number}: {node.op}({'; '.join(map(tensor, node.inputs))}) -> "
        f"{'; '.join(map(tensor, node.outputs))} {node.options or ''}"
        for number, graph in enumerate(network.graphs)
        for node in graph.nodes[:10]
    )
