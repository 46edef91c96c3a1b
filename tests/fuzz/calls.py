"""The targets on the public classes and functions: their arguments, saved state and pickles."""

import functools
import inspect
import math
import pickle
import zlib

import numpy as np

import tinykernels as tk
from support import Rng, assert_same
from tinykernels import signal
from tinykernels._engine.runtime import saved_state as state_format
from tinykernels._engine.settings import override

from . import values
from .sources import valid_file
from .verdicts import REFUSED, attempt, notes

_ERRORS = ValueError, TypeError
_MAX_ITEMS = 1 << 14
_MAX_LENGTH = 1 << 17
_STRANGERS = (
    None, "", "same", "relu", "tanh", "signal", b"ab", (), (1, 2), [2, 2, 2], [[1]], {}, True, 1.5,
    1j, math.nan, math.inf, 2**64, -(2**64), 10**400, np.float16(2), np.uint8(3), np.array(2),
    np.array([1, 2]), np.array(["a"]), np.array([None]), np.float32, object(),
)  # fmt: skip


@functools.cache
def _examples():
    """A function and valid arguments, or a class, valid arguments and an input."""
    rng = Rng()

    def of(dtype, *shape):
        return rng.array(shape, dtype)

    band = 16000, 8, 125.0, 7500.0
    scales = dict.fromkeys(("input", "weights_feature", "weights_time", "state", "output"), 0.1)
    functions = [
        (tk.roll, of("i2", 3, 4), [1, 2], [0, 1]),
        (tk.average_pool, of("i1", 1, 6, 6, 3), 2, 1, "same", "relu", (0.1, 3)),
        (tk.max_pool, of("i2", 2, 3, 4, 4, 17), (1, 2, 2), 2, "valid", "tanh", (0.1, 0)),
        (tk.l2_pool, of("f4", 1, 5, 5, 9), (3, 2), (1, 2), "same", "sigmoid"),
        (signal.window, of("i2", 2, 20), of("i2", 20), 12),
        (signal.fft_auto_scale, of("i2", 2, 20)),
        (signal.rfft, of("i2", 3, 20), 32),
        (signal.irfft, of("f4", 3, 34), 32),
        (signal.energy, of("i2", 2, 34), 1, 9),
        (signal.filter_bank, of("u4", 2, 129), *band),
        (signal.filter_bank_square_root, of("u8", 2, 8), 3),
        (signal.pcan, of("u4", 2, 8), of("u4", 2, 8), 0.95, 80.0, 21, 10, 3),
        (signal.filter_bank_log, of("u4", 2, 8), 64, 3),
        (signal.hann_window_weights, 20, 12, np.int16),
        (signal.square_root_hann_cwola_window_weights, 20, 10, 12, np.float32),
        (signal.get_pow2_fft_length, 400),
        (signal.calc_start_end_indices, 256, *band),
        (signal.filter_bank_weights, 256, *band),
        (signal.wide_dynamic_func_lut, 0.95, 80.0, 7, 21),
        (_mfcc, of("i2", 300), 8000, 16, 8, 5, 9, 20.0, 3000.0, False, "signal"),
    ]
    classes = [
        (of("i2", 2, 7), tk.Delay, 5),
        (of("f4", 4), tk.Stacker, 4, 2, 1, 2),
        (of("f4", 2, 5), tk.SVDF, of("f4", 4, 5), of("f4", 4, 3), of("f4", 2), 2, "relu"),
        (of("f2", 5), tk.SVDF, of("f2", 4, 5), of("f2", 4, 3)),
        (of("i1", 5), tk.SVDF, of("i1", 4, 5), of("i2", 4, 3), of("i4", 4), 1, None, scales),
        (of("i2", 2, 6), signal.Framer, 8, 3, False),
        (of("i2", 2, 2, 8), signal.OverlapAdd, 3),
        (of("u4", 6), signal.FilterBankSpectralSubtraction, 6, 0.025, 0.06, 10, 0.05, False, 14),
        *[(of("i2", 1100), tk.Frontend)] * 4,
    ]
    return [_named(*example) for example in functions], [(x, *_named(*c)) for x, *c in classes]


def _mfcc(samples, rate, window_ms, step_ms, count, channels, low, high, normalize, variant):
    limits = {"lower_band_limit": low, "upper_band_limit": high}
    options = {"num_channels": channels, "normalize": normalize, "variant": variant}
    return tk.MFCC(rate, window_ms, step_ms, count, **limits, **options)(samples)


def _named(function, *given):
    parameters = inspect.signature(function).parameters
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    return function, defaults | dict(zip(parameters, given, strict=False))


def _changed(rng, value):
    if rng.chance(0.2):
        return rng.choice(_STRANGERS)
    if isinstance(value, np.ndarray):
        shape = values.shape(rng, value.shape) if rng.chance(0.7) else value.shape
        shape = shape if math.prod(filter(None, shape)) <= _MAX_ITEMS else value.shape
        array = values.array(rng, shape, rng.choice((value.dtype,) * 40 + (*values.DTYPES,)))
        return rng.choice((array, array, array.T, array.view(array.dtype.newbyteorder())))
    if isinstance(value, dict) and value:
        key = rng.choice(list(value))
        return value | {key: _changed(rng, rng.choice((value[key], (value[key], 0))))}
    if isinstance(value, tuple | list) and value:
        return [_changed(rng, item) if rng.chance() else item for item in value]
    if isinstance(value, float) or rng.chance(0.1):
        return rng.choice((values.real(rng), rng.uniform(), 1e300))
    if isinstance(value, int):
        number = values.integer(rng, value, rng.choice((16, 32, 64)))
        # In between, a caller gets the large table or output that they ask for.
        return number % _MAX_LENGTH if _MAX_LENGTH < number < 1 << 30 else number
    return rng.choice(_STRANGERS)


def _some_changed(rng, arguments):
    names = [rng.choice(list(arguments)) for _ in range(rng.choice((1, 1, 2, 3)))]
    return arguments | {name: _changed(rng, arguments[name]) for name in names}


def _on_two_isas(rng, function):
    results = []
    for isa in ("scalar", rng.choice(tk.available_isas())):
        with override(isa=isa):
            results.append(attempt(_ERRORS, function))
    if any(result is REFUSED for result in results):
        return False
    if np.asarray(results[0][0] if isinstance(results[0], tuple) else 0).dtype != object:
        assert_same(*(_comparable(result) for result in results))
    return True


def _comparable(result):
    if isinstance(result, tuple | list):
        return [_comparable(item) for item in result]
    return 0 if result is REFUSED or np.asarray(result).dtype == object else result


def function_arguments(rng):
    function, arguments = rng.choice(_examples()[0])
    arguments = _some_changed(rng, arguments)
    notes.append(lambda: f"{function.__name__} {arguments}")
    return _on_two_isas(rng, lambda: [function(**arguments)])


def class_arguments(rng):
    x, kind, arguments = rng.choice(_examples()[1])
    arguments = _some_changed(rng, arguments) if rng.chance(0.8) else arguments
    inputs = [_changed(rng, x) if rng.chance() else x for _ in range(3)]
    out = _changed(rng, x)
    notes.append(lambda: f"{kind.__name__} {arguments} on {inputs}, out={out!r}")

    def use():
        made = kind(**arguments)
        results = [attempt(_ERRORS, method, x) for x in inputs for method in (made, made.run)]
        attempt(_ERRORS, made, x, out=np.copy(out) if isinstance(out, np.ndarray) else out)
        attempt(_ERRORS, made.run_many, inputs, threads=1)
        attempt((), pickle.loads, attempt((), pickle.dumps, made))
        return results

    return _on_two_isas(rng, use)


@functools.cache
def _has_state(file):
    model = attempt(tk.ModelError, tk.Model, file.data, target=file.target)
    return model is not REFUSED and bool(model._program.state)


def _used_object(rng):
    """Something with state that has seen a few calls, and inputs for another."""
    if rng.chance():
        x, kind, arguments = rng.choice(_examples()[1])
        made, inputs = kind(**arguments), [x]
    else:
        data, target = valid_file(rng, _has_state)
        made = tk.Model(data, target=target, threads=rng.integer(1, 2))
        inputs = [values.array(rng, port.shape, port.dtype) for port in made.inputs]
    for _ in range(rng.integer(1, 4)):
        attempt(ValueError, made, *inputs)
    notes.append(lambda: repr(made))
    return made, inputs


def _damaged_state(rng, made):
    """Mostly with a right checksum, so that the pieces are reached."""
    state = made.get_state()
    if rng.chance(0.3):
        body = values.damaged(rng, state[:-4])
        return body + zlib.crc32(body).to_bytes(4, "little")
    pieces = state_format.decode(state, made._fingerprint(), "")
    at = rng.integer(0, max(len(pieces) - 1, 0))
    match rng.integer(0, 9) if pieces else 0:
        case 0:
            pieces.insert(at, values.array(rng, (rng.integer(0, 40),), np.uint8))
        case 1:
            del pieces[at]
        case 2:
            pieces[at] = np.resize(pieces[at], values.length(rng, len(pieces[at])) % _MAX_ITEMS)
        case 3:
            pieces[at] = values.array(rng, pieces[at].shape, np.uint8)
        case _:
            pieces[at] = np.frombuffer(values.damaged(rng, pieces[at].tobytes()), np.uint8)
    notes.append(lambda: str([piece[:40].tolist() for piece in pieces]))
    return state_format.encode(made._fingerprint(), pieces)


def _keep_using(made, inputs):
    for _ in range(3):
        attempt(_ERRORS, made, *inputs)
    attempt(_ERRORS, made.run, *(np.stack([x] * 3) for x in inputs))
    made.set_state(made.get_state())


def saved_state(rng):
    with override(isa=rng.choice(tk.available_isas())):
        made, inputs = _used_object(rng)
    before = made.get_state()
    is_accepted = attempt(ValueError, made.set_state, _damaged_state(rng, made)) is not REFUSED
    assert is_accepted or made.get_state() == before, "a refusal changed the state"
    _keep_using(made, inputs)
    return is_accepted


def pickled(rng):
    """Changes what a pickle hands to us. Its other bytes are a program, and Python's to read."""
    made, inputs = _used_object(rng)
    new, classes, parts = made.__reduce__()
    parts = list(parts)
    match rng.integer(0, 3):
        case 0:
            at = rng.integer(0, len(parts) - 1)
            parts[at] = rng.choice(_STRANGERS)
        case 1:
            parts = rng.choice((parts[: rng.integer(0, 3)], [*parts, 0]))
        case 2 if not isinstance(made, tk.Model):  # there a string would name a file
            parts[1] = _some_changed(rng, parts[1])
        case _:
            parts[2] = _damaged_state(rng, made)
    notes.append(lambda: f"{parts!s:.600}")
    copy = new(*classes)
    if attempt(_ERRORS, copy.__setstate__, tuple(parts)) is REFUSED:
        return False
    _keep_using(copy, inputs)
    return True
