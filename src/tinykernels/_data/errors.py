"""What a bad file raises, and how to say which file it was."""

import contextlib
from collections.abc import Iterator

from .._engine.errors import ModelError
from .notes import prefixed

FILE_ERRORS = (OSError, ValueError, MemoryError)


def reason(error: BaseException) -> str:
    """Returns the cause without the file's name, which the caller knows."""
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


@contextlib.contextmanager
def about(subject: object, caught: tuple[type[Exception], ...] = FILE_ERRORS) -> Iterator[None]:
    """Names the file or option that an error or a note is about.

    An error that is `caught` becomes a ValueError. A ModelError is one already, and stays one.
    """
    try:
        with prefixed(subject):
            yield
    except BrokenPipeError:
        raise
    except caught as error:
        kind = type(error) if isinstance(error, ModelError) else ValueError
        raise kind(f"{subject}: {reason(error)}") from None
