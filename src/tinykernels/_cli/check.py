"""tinykernels check"""

from __future__ import annotations

import math
import re
from pathlib import Path

import click

from .._board.boards import BOARDS, DEFAULT_BOARD, board_named
from .._board.verdict import Verdict, arena_of, describe_verdict, headline, problem_lines
from .._data.errors import about
from .._data.setup import find_model
from .._tools.check import check as check_model
from . import options
from .arena import describe_arena, plot_arena, show_arena
from .console import print_json, say

_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20}
_STYLES = {"error": "red", "warning": "yellow", "remedy": ""}


def _bytes(context: click.Context, option: click.Parameter, value: str | None) -> int | None:
    """As in firmware: 10240, 10*1024 or 10k."""
    if value is None:
        return None
    text = re.sub(r"[\s_]|,(?=\d{3}\b)", "", value.lower())
    if not (match := re.fullmatch(r"(\d{1,12}(?:\*\d{1,12}){0,3})(?:([km])i?)?b?", text)):
        raise click.BadParameter(f"expected bytes, as 10240, 10*1024 or 10k, found {value!r}")
    return math.prod(map(int, match[1].split("*"))) * _UNITS[match[2] or ""]


def _board(context: click.Context, option: click.Parameter, value: str) -> str:
    try:
        return board_named(value).name
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


board_option = click.option(
    "--board",
    metavar=f"[{'|'.join(BOARDS)}]",
    callback=_board,
    default=DEFAULT_BOARD,
    show_default=True,
    help="The build of TFLM. For another chip, take the one with its kernel library.",
)


@click.command()
@options.model_argument
@board_option
@click.option(
    "--arena",
    metavar="BYTES",
    callback=_bytes,
    help="The arena that it must fit in.  [default: a manifest's tensor_arena_size]",
)
@click.option("--plot", type=options.PATH, metavar="FILE.png", help="Draw the arena's memory map.")
@options.json_option
def check(model_path: Path, board: str, arena: int | None, plot: Path | None, as_json: bool) -> int:
    """Tell whether TFLM runs a model on a board, and in how much memory.

    Exits with 0 if it loads, computes rightly and fits, 1 if not, and 2 if it could not be checked.
    """
    path, _ = find_model(model_path)
    if plot:
        options.check_plot_path(plot, [model_path, path])
    with about(model_path):
        verdict = check_model(model_path, board=board, arena=arena)
    plan = arena_of(verdict)
    if plot:
        plot_arena(plot, path.name, verdict)
    if as_json:
        parts = {"arena": plan and describe_arena(plan, BOARDS[board])}
        print_json({"model": str(path)} | describe_verdict(verdict) | parts)
    else:
        show_verdict(verdict, f"{path.name}: ")
        if plan:
            show_arena(plan, BOARDS[board])
    return 0 if verdict.ok else 1


def show_verdict(verdict: Verdict, prefix: str = "", *, stderr: bool = False) -> None:
    say(prefix + headline(verdict), "bold green" if verdict.ok else "bold red", stderr=stderr)
    for kind, line in problem_lines(verdict):
        say(line, _STYLES[kind], stderr=stderr)
