"""A process of its own for other runtimes, which crash on many models."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import Any, Self

from ...compat._install import INSTALLED

_PATIENCE_SECONDS = 600  # for one call
_EXIT_SECONDS = 1
_LOG_LINES = 4


class ChildError(RuntimeError):
    """The other runtime raised, crashed or hung."""


class Child:
    """Calls module-level functions in a process that starts on demand, and again after a crash."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._process: Any = None
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, *exception: object) -> None:
        if kind is None and self._process is not None:
            self._process.terminate()  # unlike a kill, it lets a coverage tool save its counts
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
        self._stop()
        self._log.close()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self._process = self._process or self._start()
        process = self._process
        self._log.seek(0)  # on Windows, the child writes where this file stands
        self._log.truncate()
        watchdog = threading.Timer(_PATIENCE_SECONDS, process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            pickle.dump((function, arguments), process.stdin)
            process.stdin.flush()
            failure, result = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            how = _describe_exit(process.wait())
            self._stop()
            if watchdog.finished.is_set():
                how = f"gave no answer in {_PATIENCE_SECONDS} s"
            raise ChildError(f"{self._name} {how}{self._last_words()}") from None
        finally:
            watchdog.cancel()
        if failure:
            raise ChildError(f"{self._name} failed: {failure}{self._last_words()}")
        return result

    def _start(self) -> Any:
        path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)
        # Under the drop-in too, the peer is the original, or we would compare with ourselves.
        changes = {"PYTHONPATH": path, INSTALLED: "", "OPENBLAS_NUM_THREADS": "1"}
        return subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | changes,
        )

    def _stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            for stream in (self._process.stdin, self._process.stdout):
                with contextlib.suppress(OSError):
                    stream.close()
            self._process = None

    def _last_words(self) -> str:
        self._log.seek(0)
        lines = map(str.strip, self._log.read().decode(errors="replace").splitlines())
        said = [line for line in lines if line and not line.startswith("INFO:")]
        return f" (it printed: {' | '.join(said[-_LOG_LINES:])})" if said else ""


def _describe_exit(status: int) -> str:
    names = {-number: number.name for number in signal.Signals}
    return f"crashed with {names.get(status, f'exit status {status}')}"


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends us
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a runtime prints must not mix with the replies
    while True:
        try:
            function, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            reply: tuple[str | None, Any] = None, function(*arguments)
        except Exception as error:
            reply = " ".join(str(error).split()) or type(error).__name__, None
        pickle.dump(reply, replies)
        replies.flush()
