"""The options that all tools share, for models and for input files."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from .._engine.runtime.input_shapes import InputShapes
from .._engine.targets import TargetName
from .._stages.audio.frontend import Frontend
from .._stages.audio.mfcc import MFCC
from .._stages.audio.quantize import Method
from .images.resizing import Interpolation


class InputOptions(TypedDict, total=False):
    """Says how files become a model's input. docs/inputs.md explains each option."""

    frontend: str | Frontend | MFCC | None
    quantize: Method
    hop: int | None
    sample_rate: int
    resample: bool
    channel: int | Literal["mix"] | None
    pcm: bool
    pixels: str | None
    resize: bool
    crop: bool
    interpolation: Interpolation | None
    normalize: str | Sequence[Any] | None
    columns: str | Sequence[str | int] | None
    decimal: Literal["point", "comma"] | None


class ModelOptions(TypedDict, total=False):
    """Says how a model is loaded, as the arguments of `Model` do.

    `input_shape` resizes the first input, and `input_shapes` any of them.
    """

    signature: str | None
    target: TargetName | None
    input_shape: Sequence[int] | None
    input_shapes: InputShapes | None
    board: str | None
    legacy_multipliers: bool | None
    fused: bool | None


class ToolOptions(InputOptions, ModelOptions, total=False):
    """Holds the options for both input files and models."""


def check_names(function: Callable[..., Any], options: Mapping[str, Any], kind: type) -> None:
    """Raises TypeError for a keyword that is not in the TypedDict `kind`."""
    for name in options.keys() - kind.__annotations__.keys():
        known = [*kind.__annotations__, *(function.__kwdefaults__ or ())]
        advice = "".join(
            f"; did you mean {k!r}?" for k in difflib.get_close_matches(name, known, 1)
        )
        raise TypeError(
            f"{function.__name__}() got an unexpected keyword argument {name!r}{advice}"
        )


def model_arguments(options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the arguments of `Model` that these options change."""
    arguments = {
        key: options[key] for key in ModelOptions.__annotations__ if options.get(key) is not None
    }
    if "input_shape" in arguments:
        if "input_shapes" in arguments:
            raise TypeError("give input_shape or input_shapes, but not both")
        arguments["input_shapes"] = {0: arguments.pop("input_shape")}
    return arguments
