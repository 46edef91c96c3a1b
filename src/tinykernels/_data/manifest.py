"""The JSON manifests of microWakeWord."""

import math
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from .text import parse_json, read_text

_MAX_WINDOW = 1 << 16


class Manifest(NamedTuple):
    wake_word: str
    model: Path
    cutoff: float
    window: int  # in steps
    step_ms: float
    tensor_arena_size: Any = None  # as the file has it, since only `arena_size` needs it


def read_manifest(path: Path) -> Manifest:
    fields = parse_json(read_text(path))
    if not isinstance(fields, dict) or not isinstance(micro := fields.get("micro"), dict):
        raise ValueError('not a microWakeWord manifest: it has no "micro" object')
    if not isinstance(model := fields.get("model"), str) or not model.strip():
        raise ValueError(f'"model" must name the .tflite file, found {model!r}')

    old_key = "sliding_window_average_size"
    window_key = old_key if old_key in micro else "sliding_window_size"
    version = _number({"version": 1 if old_key in micro else 2} | fields, "version", 1, 2)
    if version == 1:
        micro = {"feature_step_size": 20} | micro
    return Manifest(
        str(fields.get("wake_word") or path.stem).strip(),
        _find_model(path.parent, model.strip()),
        _number(micro, "probability_cutoff", 0, 1, whole=False),
        int(_number(micro, window_key, 1, _MAX_WINDOW)),
        int(_number(micro, "feature_step_size", 1, 30)),
        micro.get("tensor_arena_size"),
    )


def arena_size(manifest: Manifest) -> int | None:
    if manifest.tensor_arena_size is None:
        return None
    return int(_number(manifest._asdict(), "tensor_arena_size", 0, 1 << 31))


def _number(fields: dict[str, Any], key: str, low: int, high: int, whole: bool = True) -> float:
    if key not in fields:
        raise ValueError(f'"{key}" is missing')
    try:
        number = math.nan if isinstance(fields[key], bool) else float(fields[key])
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not low <= number <= high or (whole and not number.is_integer()):
        kind = "a whole number" if whole else "a number"
        raise ValueError(f'"{key}" must be {kind} from {low} to {high}, found {fields[key]!r}')
    return number


def _find_model(folder: Path, name: str) -> Path:
    # A URL, or a path on another computer, stands for the file of that name in `folder`.
    beside = folder / PureWindowsPath(name.partition("?")[0]).name
    for path in (folder / name, folder / name.replace("\\", "/"), beside):
        if path.is_file():
            return path
    raise ValueError(f"its model {name!r} was not found; put it at {beside}")
