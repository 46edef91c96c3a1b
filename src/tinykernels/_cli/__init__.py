"""The `tinykernels` command. Each subcommand returns its exit status."""

from __future__ import annotations

import contextlib
import errno
import importlib
import io
import os
import sys
import warnings
from typing import Any

import click

from .. import __version__
from .._data.errors import reason
from .._data.extras import MissingExtra
from .._data.notes import listening
from .._data.spelling import spelling
from .._tools.progress import watched_by
from .console import progress_bar, terminal
from .signals import Stopped, stopping_on_signals

_FAILED, _SIGNALLED, _INTERRUPTED, _PIPE_CLOSED = 2, 128, 130, 141


# Each is a function in the module of its name, which is imported only when it is needed.
_COMMANDS = {
    name: name
    for name in (
        "adapt",
        "run",
        "compare",
        "features",
        "inspect",
        "check",
        "export",
        "verify",
        "bench",
    )
} | {"eval": "evaluate"}
_ELSEWHERE = {
    "compat": "Run a script with: python -m tinykernels.compat SCRIPT",
    "chain": "It is a Python function: tinykernels.chain(frontend, model)",
}


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        name = _COMMANDS.get(cmd_name)
        return name and getattr(importlib.import_module(f"{__name__}.{name}"), name)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name = args[0]
        if name not in _COMMANDS and not name.startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"No such command {name!r}. {_advice(name)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Runs a command without a traceback, and never exits with 1 ("different") by accident."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        warnings.filterwarnings("ignore", module="PIL")  # what matters becomes an error of ours
        try:
            with (
                stopping_on_signals(),
                listening(lambda note: terminal(aside=True).notes([note])),
                spelling(as_flags=True),
                watched_by(progress_bar),
            ):
                status = super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Stopped as stop:
            status = _SIGNALLED + stop.signal
            with contextlib.suppress(OSError):  # after SIGHUP, the terminal may be gone
                terminal().complain(f"stopped by {stop.signal.name}; no unfinished file was kept")
        except KeyboardInterrupt:
            status = _INTERRUPTED
        except Exception as error:
            status = _status_after(error)
        ctx.exit(status)


def _advice(name: str) -> str:
    import difflib

    if name in _ELSEWHERE:
        return _ELSEWHERE[name]
    if close := difflib.get_close_matches(name.lower(), _COMMANDS, 1):
        return f"Did you mean {close[0]!r}?"
    return f"The commands are {', '.join(sorted(_COMMANDS))}."


def _status_after(error: Exception) -> int:
    # To Windows, a closed pipe is an invalid argument.
    is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    if isinstance(error, BrokenPipeError) or (os.name == "nt" and is_invalid):
        _drop_output()
        return _PIPE_CLOSED
    terminal().complain(_message(error))
    try:
        sys.stdout.flush()
    except OSError:
        _drop_output()
    return _FAILED


def _drop_output() -> None:
    """Closes a broken pipe, or Python's last flush would fail too."""
    with contextlib.suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno == errno.ENOSPC and not error.filename:
        return f"standard output: {reason(error)}"  # the errors of files have their names
    if isinstance(error, OSError):
        return f"{error.filename}: {reason(error)}" if error.filename else reason(error)
    if isinstance(error, ValueError | MissingExtra | MemoryError):
        return reason(error)
    return f"internal error in tinykernels ({type(error).__name__}: {error}); please report this"


@click.group(
    "tinykernels",
    cls=_Group,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="tinykernels")
def main() -> None:
    """Run .tflite models with TensorFlow Lite Micro's exact bits."""
