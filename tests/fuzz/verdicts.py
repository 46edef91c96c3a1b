"""What the product may do with bad input: give a result, or a refusal that names the cause."""

import contextlib
import traceback
import warnings
from pathlib import Path

from tinykernels._engine.limits import Limits
from tinykernels._engine.settings import override

# Small limits keep trials quick, and so whatever escapes the accounts stands out.
LIMITS = Limits(
    memory_bytes=4 << 20, state_bytes=1 << 20, call_work=1 << 22, uninterrupted_work=1 << 22
)
REFUSED = object()

_CATCH_ALL = "internal error in tinykernels"


class _Notes:
    """What the current trial has tried, as functions that describe it."""

    def __init__(self):
        self.entries = []
        self.are_printed = False  # at once, since the process may not live to show them

    def append(self, describe):
        self.entries.append(describe)
        if self.are_printed:
            print(self.last(), end="\n\n", flush=True)

    def last(self):
        try:
            return self.entries[-1]() if self.entries else ""
        except ValueError as error:
            return str(error)


notes = _Notes()


class Finding(AssertionError):
    pass


@contextlib.contextmanager
def strictly():
    notes.entries.clear()
    with warnings.catch_warnings(), override(limits=LIMITS):
        warnings.simplefilter("error")
        yield


def attempt(allowed, function, *arguments, **keywords):
    """The function's result, or REFUSED if it raises one of the `allowed` exceptions."""
    result = outcome(allowed, function, *arguments, **keywords)
    return REFUSED if isinstance(result, Exception) else result


def outcome(allowed, function, *arguments, **keywords):
    """The function's result, or its exception if that is allowed."""
    try:
        return function(*arguments, **keywords)
    except allowed as error:
        if _CATCH_ALL in str(error):
            raise Finding(f"an op did not name the cause: {error}") from error
        return error


def signature(error):
    """The same for findings of one kind: the first exception, and where in the product it arose."""
    while error.__cause__:
        error = error.__cause__
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((f for f in reversed(frames) if "tinykernels" in Path(f.filename).parts), None)
    place = f"{Path(frame.filename).name}:{frame.lineno}" if frame else getattr(error, "place", "")
    return f"{type(error).__name__} in {place or frames[-1].name}"
