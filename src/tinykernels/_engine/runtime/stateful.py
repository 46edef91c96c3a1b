"""The protocol that everything with state follows: call, run, reset, save, pickle."""

from __future__ import annotations

import copyreg
from collections.abc import Iterable, Sequence
from typing import Any

from ..._native import Caller, Instance
from ..graph import Array
from . import parallel, saved_state
from .arguments import checked_inputs, execute_checked
from .program import Program
from .sharing import thread_count

_PICKLE_VERSION = 1


class Stateful(Caller):
    """`k(*inputs, out=None)` is one invocation: a new array, or a tuple for several outputs."""

    _program: Program

    def _load(self, program: Program, threads: int = 1) -> None:
        self._program = program
        self._instance = program.instantiate(threads)

    def run(self, *inputs: Any, out: Any = None) -> Any:
        """Equals a call for each row of the inputs' leading axis, with the results stacked."""
        return self._run(inputs, out)

    def run_many(self, clips: Iterable[Any], threads: int | None = None) -> list[Any]:
        """Returns one `run` result per clip, each from fresh state.

        This object's state is untouched.

        A clip for several inputs is a tuple. `threads` defaults to the number of CPUs.
        """
        return parallel.run_clips(clips, self._job, thread_count(threads))

    def reset(self) -> None:
        """Makes this object the same as a new one."""
        self._running().reset()

    def get_state(self) -> bytes:
        """Returns the state, in a form that any platform and any later release can restore."""
        return saved_state.encode(self._fingerprint(), self._read_state())

    def set_state(self, data: bytes) -> None:
        """Restores `get_state()` of an equal object. On an error, nothing changes."""
        self._write_state(saved_state.decode(data, self._fingerprint(), type(self).__name__))

    def __reduce__(self) -> tuple[Any, ...]:
        new = copyreg.__newobj__  # type: ignore[attr-defined]
        pickled = _PICKLE_VERSION, self._arguments(), self.get_state(), self._subclass_attributes()
        return new, (type(self),), pickled

    def __setstate__(self, pickled: tuple[Any, ...]) -> None:
        if not (isinstance(pickled, tuple) and pickled and isinstance(pickled[0], int)):
            raise ValueError("this pickle is damaged: it has no version")
        if pickled[0] > _PICKLE_VERSION:
            raise ValueError("this pickle is from a newer release; upgrade tinykernels")
        _, arguments, state, attributes = pickled
        self._public_class().__init__(self, **arguments)
        self.set_state(state)
        vars(self).update(attributes)

    @classmethod
    def _public_class(cls) -> Any:
        """Returns our own class, which a user may have subclassed with another constructor."""
        return next(c for c in cls.__mro__ if c.__module__.partition(".")[0] == "tinykernels")

    def _subclass_attributes(self) -> dict[str, Any]:
        if type(self) is self._public_class():
            return {}
        ours = {"_program", *vars(self._public_class()(**self._arguments()))}
        return {name: value for name, value in vars(self).items() if name not in ours}

    def _arguments(self) -> dict[str, Any]:
        """Returns the constructor's keyword arguments, as plain values and arrays.

        Pickles hold them.
        """
        raise NotImplementedError

    def _fingerprint(self) -> bytes:
        raise NotImplementedError

    def _running(self) -> Instance:
        if self._instance is None:
            raise RuntimeError(f"this {type(self).__name__} has not been initialized")
        return self._instance

    def _execute(self, inputs: tuple[Any, ...], out: Any, timed: bool) -> Any:
        """Returns the call or run for arguments that C cannot use as they are."""
        return execute(self._program, self._running(), inputs, out, timed)

    def _job(self, clip: tuple[Any, ...]) -> tuple[Program, parallel.Clip]:
        return self._program, checked_inputs(clip, self._program.inputs, True)

    def _read_state(self) -> list[Array]:
        with self._running() as instance:
            return self._program.read_state(instance)

    def _write_state(self, pieces: Sequence[Array]) -> None:
        self._program.write_state(self._running(), pieces)


def program_of(stateful: Stateful) -> Program:
    return stateful._program


def execute(
    program: Program, instance: Instance, inputs: Sequence[Any], out: Any, timed: bool
) -> Any:
    arrays = checked_inputs(inputs, program.inputs, timed)
    method = instance.run if timed else instance.call
    return execute_checked(method, arrays, out, program.outputs, timed)
