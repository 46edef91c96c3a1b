"""Parity cases, and the functions in `tests/cases/` that make them."""

import importlib
import itertools
import pkgutil
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from tinykernels._engine.tflite import read

from .builders import to_bytes
from .oracle import as_inputs
from .rng import Rng

BOTH_TARGETS = "tflm", "litert"
_ABORTED = 15  # the status with which CIRCULAR_BUFFER ends an invocation early


@dataclass
class Case:
    """A model and its inputs. `tests/cases/__init__.py` explains the fields."""

    model: Any
    inputs: Any = None
    _: KW_ONLY
    steps: int = 6
    specials: bool = False
    libm: bool = False
    legacy_multipliers: bool = False
    mask: Callable | None = None
    constant_output: bool = False
    target: str = "tflm"
    bound: float = 0
    resolver: str = "BUILTIN_REF"

    def completed(self, rng):
        """The same case with `model` as bytes and `inputs` as a list of tuples of arrays."""
        data = to_bytes(self.model)
        if self.inputs is None:
            fed = read(data).graphs[0].inputs
            steps = [[self._draw(rng, t, step) for t in fed] for step in range(self.steps)]
        elif callable(self.inputs):
            steps = [self.inputs() for _ in range(self.steps)]
        else:
            steps = self.inputs
        return replace(self, model=data, inputs=[as_inputs(step) for step in steps])

    def _draw(self, rng, tensor, step):
        # Specials come late, so that a NaN in the state cannot drown every step.
        specials = 2 * step >= self.steps and (self.specials or tensor.dtype.kind != "f")
        return rng.array(tensor.shape, tensor.dtype, vary_loudness=step % 2 == 1, specials=specials)


def unless_ready(outputs, status):
    """A mask for Stacker and Framer, whose last output says whether the others were written."""
    if not outputs[-1].all():
        for output in outputs[:-1]:
            output[...] = 0


def skipped_cycles(outputs, status):
    """A mask for models with a CIRCULAR_BUFFER."""
    if status == _ABORTED:
        for output in outputs:
            output[...] = 0


@dataclass
class Group:
    """One variant of a case function, with all its seeds: one test, and one recorded line."""

    family: str
    name: str
    function: Callable
    variant: dict
    seeds: int

    @property
    def id(self):
        return f"{self.family}.{self.name}"

    def case(self, seed):
        rng = Rng(f"{self.name}/{seed}")
        case = self.function(rng, **self.variant).completed(rng)
        return replace(case, target=target_of(self.family))


def _label(parameter, value):
    if isinstance(value, type | np.dtype):
        return np.dtype(value).name
    if isinstance(value, bool):
        return parameter if value else f"no_{parameter}"
    if isinstance(value, str):
        return value
    if callable(value):
        return value.__name__
    if isinstance(value, tuple | list):
        return "_".join(_label("", item) for item in value)
    if value is None or isinstance(value, int | float):
        return f"{parameter}{value}"
    raise TypeError(f"name the values of {parameter!r} by giving them as a dict")


def _labelled(parameter, values):
    if isinstance(values, dict):
        return list(values.items())
    return [(_label(parameter, value), value) for value in values]


def cases(seeds=8, **variants):
    """Marks a function `(rng, **variant) -> Case`, to be run on every combination of variants."""

    def mark(function):
        function.groups = getattr(function, "groups", [])  # the decorator may be stacked
        family = function.__module__.rpartition(".")[2]
        for combination in itertools.product(*itertools.starmap(_labelled, variants.items())):
            name = "-".join([function.__name__, *(str(label) for label, _ in combination)])
            variant = dict(zip(variants, (value for _, value in combination), strict=True))
            function.groups.append(
                Group(family, re.sub(r"\s", "_", name), function, variant, seeds)
            )
        return function

    return mark


def target_of(family):
    return "litert" if family.startswith("litert_") else "tflm"


def families(targets=("tflm",)):
    modules = pkgutil.iter_modules(importlib.import_module("cases").__path__)
    names = sorted(module.name for module in modules if not module.name.startswith("_"))
    return [name for name in names if target_of(name) in targets]


def groups(family):
    members = vars(importlib.import_module(f"cases.{family}")).values()
    marked = [member for member in members if callable(member) and hasattr(member, "groups")]
    found = [group for function in marked for group in function.groups if group.family == family]
    names = [group.name for group in found]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise ValueError(f"{family} has several variants called {sorted(repeated)}")
    return found
