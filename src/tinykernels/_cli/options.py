"""The arguments and options that several commands share."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from .._board import builds
from .._data.audio.frontends import FRONTENDS, SAMPLES
from .._data.images.resizing import Interpolation
from .._data.tables.numerals import MARKS
from .._engine.graph import Shape
from .._engine.targets import TARGET_NAMES
from .._stages.audio.quantize import Method
from .._tools.answers.heads import Task
from .._tools.evaluate.marking import Pool

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)


def _together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _channel(context: click.Context, option: click.Parameter, value: str | None) -> Any:
    if value is None or value == "mix":
        return value
    if not value.isdecimal():
        raise click.BadParameter(f"expected a number from 0, or mix, found {value!r}")
    return int(value)


def _input_shapes(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    shapes: dict[int | str, Shape] = {}
    for position, value in enumerate(values):
        name, _, text = value.rpartition("=")
        lengths = re.split(r"\s*[,xX]\s*|\s+", text.strip("[](), "))
        if not all(re.fullmatch("[0-9]{1,10}", length) for length in lengths):
            raise click.BadParameter(f"expected lengths such as 1,96,96,3, found {value!r}")
        key = int(name) if re.fullmatch("[0-9]{1,10}", name) else name or position
        if key in shapes:
            raise click.BadParameter(f"input {key!r} is given two shapes")
        shapes[key] = tuple(map(int, lengths))
    return shapes or None


model_argument = click.argument("model", metavar="MODEL", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
signature_option = click.option(
    "--signature", metavar="KEY", help="The signature to run.  [default: the first, as in TFLM]"
)
legacy_option = click.option(
    "--legacy-multipliers/--no-legacy-multipliers",
    default=None,
    help="Compute as TFLM did before October 2026.  [default: as the board]",
)
target_option = click.option(
    "--target",
    type=click.Choice(TARGET_NAMES, case_sensitive=False),
    default="tflm",
    show_default=True,
    help="litert adds LiteRT's ops, types and shape rules to TFLM's.",
)
target_options = _together(
    target_option,
    click.option(
        "--input-shape",
        "input_shapes",
        metavar="[INPUT=]N,N...",
        multiple=True,
        callback=_input_shapes,
        help="Resize an input. Repeat it for each input in order, or give a name or position.",
    ),
)
conversion_options = _together(
    click.option("--resample", is_flag=True, help="Convert audio that has another sample rate."),
    click.option(
        "--channel",
        metavar="N|mix",
        callback=_channel,
        help="Where channels differ, take this one (from 0) or their mean.",
    ),
)
_audio_options = _together(
    click.option(
        "--frontend",
        metavar="NAME[,KEY=VALUE...]",
        help=f"What audio goes through: {', '.join(FRONTENDS)}, or {SAMPLES} for a model that "
        "takes samples. Keys are settings of tinykernels.Frontend or MFCC.  [default: inferred]",
    ),
    click.option(
        "--quantize",
        type=click.Choice(get_args(Method)),
        default="firmware",
        show_default=True,
        help="How features become int8.",
    ),
    click.option(
        "--hop",
        type=click.IntRange(1, 1 << 30),
        metavar="N",
        help="Frames, samples or rows from one step to the next.  [default: inferred]",
    ),
    click.option(
        "--sample-rate",
        type=click.IntRange(1, 1 << 24),
        metavar="HZ",
        default=16000,
        help="The rate that the model expects.  [default: 16000]",
    ),
    conversion_options,
    click.option("--pcm", is_flag=True, help="Read raw files as 16-bit mono audio."),
)
input_options = _together(
    _audio_options,
    click.option(
        "--pixels",
        metavar="LOW:HIGH|MEAN/STD",
        help="The values that the model was trained on, such as 0:255, 0:1, -1:1, 0.5/0.25 or "
        "imagenet.  [default: inferred]",
    ),
    click.option("--resize", is_flag=True, help="Stretch images to the model's size."),
    click.option(
        "--crop", is_flag=True, help="Resize the middle that has the model's proportions."
    ),
    click.option(
        "--interpolation",
        type=click.Choice(get_args(Interpolation), case_sensitive=False),
        help="Resize as Pillow and torchvision do, or with one of TensorFlow's and Keras's "
        "filters.  [default: antialias]",
    ),
    click.option(
        "--normalize",
        metavar="MEAN/DEVIATION",
        help="Give (x - MEAN) / DEVIATION for tables and arrays. Each is one number, or one for "
        "each column.",
    ),
    click.option(
        "--columns", metavar="A,B,...", help="A table's columns: headings, or numbers from 0."
    ),
    click.option(
        "--decimal",
        type=click.Choice(list(MARKS)),
        help="The decimal mark in tables.  [default: inferred]",
    ),
)
labels_option = click.option("--labels", metavar="FILE|A,B,...", help="The names of the classes.")
answer_options = _together(
    click.option(
        "--head",
        metavar="NAME",
        help="The output that is the answer: its name or number.  [default: the softmax]",
    ),
    click.option(
        "--task",
        type=click.Choice(get_args(Task), case_sensitive=False),
        help="What that output holds: scores of classes, values, or a reconstruction.  "
        "[default: inferred]",
    ),
    click.option(
        "--reset/--no-reset",
        default=None,
        help="Start each step from fresh state.  [default: with a truth, unless the model is a "
        "stream]",
    ),
)
truth_options = _together(
    click.option(
        "--truth",
        type=PATH,
        help="The right answers: an .npy or text file for samples, or a table for files.",
    ),
    click.option(
        "--truth-column",
        metavar="NAME",
        help="Their column in that table, or else in DATA: a heading, or a number from 0.",
    ),
    labels_option,
    click.option(
        "--anomaly", metavar="A,B,...", help="The labels that are anomalies.  [default: 1]"
    ),
    click.option(
        "--pool",
        type=click.Choice(get_args(Pool)),
        help="How the steps of one file give one answer.  [default: inferred]",
    ),
)
threads_option = click.option(
    "--threads", type=click.IntRange(1), metavar="N", help="Files at a time.  [default: all CPUs]"
)


def board_option(purpose: str, default: str) -> Callable[[Command], Command]:
    names = f"{', '.join(builds.NAMES)}, or a chip such as nrf52840, stm32f4, nano33ble or esp32-c3"
    return click.option(
        "--board", metavar="NAME", help=f"{purpose}: {names}.  [default: {default}]"
    )


judged_board_option = board_option(
    "The build of TFLM", f"{builds.DEFAULT_BOARD}, or {builds.MANIFEST_BOARD} for a manifest"
)
arithmetic_options = _together(
    board_option("Compute as this build of TFLM does", "wheel"),
    legacy_option,
    click.option(
        "--fused/--no-fused",
        default=None,
        help="Round each float multiply-add of a layer once, as most FPUs do.  [default: as the "
        "board]",
    ),
)
