from collections.abc import Callable, Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

CONSTANTS: int
STATE: int
ARENA: int
FIRST_PORT: int
SKIP_ROW: int
BUSY: str
READ_SLACK: int

def built_isas() -> tuple[str, ...]: ...
def cpu_supports(isa: str, /) -> bool: ...
def kernel_names() -> list[str]: ...
def describe_kernel(
    index: int, isa: int
) -> tuple[int, bool, bool, int, list[tuple[str, str, str, str, int]]]:
    """The function's address (or 0), is_tuned, can_fail, the struct's size, and its fields."""

def enter_default_float_mode() -> int:
    """Returns the mode that it found: see csrc/runtime/float_mode.h."""

def restore_float_mode(mode: int, /) -> None: ...
def call_kernel(function: int, args: bytes, pointers: list[tuple[int, NDArray[Any]]]) -> str | None:
    """Calls the kernel on a copy of the struct, with the arrays' addresses. Returns its error."""

def with_slack(array: NDArray[Any], /) -> NDArray[Any]:
    """A flat copy of numbers in native byte order, which a tuned kernel may read past."""

def is_ready(array: object, /) -> bool:
    """Whether it is a plain array: contiguous, aligned and in native byte order."""

def fresh_copy(array: NDArray[Any], /) -> Any:
    """A NumPy scalar for an array without axes, as the interpreters of LiteRT and TFLM give."""

def add_noise(
    totals: NDArray[np.float64], stored: Any, real: Any, given: NDArray[np.float32]
) -> None:
    """Adds the squares of signal and noise, and the count of saturated values, to three totals.

    `given` has the scale, the zero point, and the bounds beyond which a real value saturates.
    """

def roll(
    x: NDArray[Any], shifts: Sequence[int], axes: Sequence[int], out: NDArray[Any] | None
) -> NDArray[Any]:
    """`x` is contiguous and holds no objects; `out` has its shape and dtype. No axis is negative.

    Returns `out`, or a new array if C cannot write there directly.
    """

@final
class Executable:
    """A tk_program. Its Program fills `constants` and `initial_state`; then it is immutable."""

    constants: NDArray[np.uint8]
    initial_state: NDArray[np.uint8]
    def __init__(self, plan: Any, kernels: list[Any], max_loop_iterations: int) -> None: ...
    def row_counts(self, clips: list[tuple[Any, ...]], /) -> list[int]:
        """Negative for a clip that C cannot use as it is."""

class Guard:
    """`with guard:` raises RuntimeError if another thread is inside already."""

    def __enter__(self) -> Self: ...
    def __exit__(self, *_: object) -> None: ...
    def copy_in(self, target: object, source: object) -> bool:
        """Copies, if both are plain contiguous arrays of one dtype and shape, and says so."""

    def copy_out(self, array: NDArray[Any], /) -> Any:
        """`fresh_copy`. Both methods hold the guard while they copy."""

@final
class Instance(Guard):
    """State and working memory for an Executable, for one thread at a time.

    The methods that take arrays return NotImplemented unless C can use them as they are. One that
    fails or is interrupted puts the state back.
    """

    executable: Executable
    state: NDArray[np.uint8]
    arena: NDArray[np.uint8]
    last_row: int  # where the last row lies within its block
    skipped: bool  # whether a CIRCULAR_BUFFER ended the last row early
    can_share: bool
    def __init__(self, executable: Executable) -> None: ...
    def share(self, sharing: Any, threads: int) -> None:
        """Takes a Sharing, and the threads for calls and for runs that name no number."""
    def lend_to_c(self) -> int:
        """The address of the tk_machine, which from now on never calls Python."""
    def reset(self) -> None: ...
    def call(self, inputs: tuple[Any, ...], out: Any = None) -> Any: ...
    def run(self, inputs: tuple[Any, ...], out: Any = None, threads: int | None = None) -> Any: ...
    def profile(self, inputs: tuple[Any, ...], timed: bool) -> NDArray[np.uint64]:
        """Calls or runs, and returns the nanoseconds of each step."""
    def run_clips(self, clips: list[tuple[Any, ...]], check: Callable[[], None] | None) -> Any:
        """Runs each clip from fresh state. `check` is called now and then, and may raise."""

@final
class BoundCall:
    """A call on the same arrays each time, as interpreters make it. They are checked only once."""

    copies: tuple[tuple[NDArray[Any], NDArray[Any]], ...]  # made first: to, from, alike in size
    def __init__(
        self, instance: Instance, inputs: tuple[Any, ...], outputs: tuple[Any, ...], copies: Any
    ) -> None: ...
    def invoke(self) -> None:
        """Raises RuntimeError where `Instance.call` raises ValueError."""

class Caller:
    """The per-frame call, and a run. Both fall back on the subclass's `_execute`."""

    _instance: Instance | None
    def __call__(self, *inputs: Any, out: Any = None) -> Any: ...
    def _run(self, inputs: tuple[Any, ...], out: Any) -> Any: ...

class DelayCaller(Caller):
    """Takes chunks of any length on the instance that the first one made."""

@final
class Converter:
    """Takes the addresses of tk_store_reals and of the three dequantizing kernels.

    The methods return NotImplemented for all but plain arrays, usual types and a usual scale.
    """

    def __init__(self, store: int, load_i8: int, load_u8: int, load_i16: int) -> None: ...
    def quantize(self, real: Any, dtype: np.dtype[Any], scale: float, zero_point: Any) -> Any: ...
    def dequantize(self, stored: Any, scale: float, zero_point: Any) -> Any: ...
