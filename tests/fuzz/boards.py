"""The targets of `check` and `verify`: damaged models, C source and logs."""

import tinykernels as tk
from support import f16, f32, i8, i16, i32, i64, tensor, u8
from tinykernels._board.boards import BOARDS
from tinykernels._engine.tflite import model_in, read
from tinykernels._tools.verify.log import read_log

from . import models, values
from .mutations import mutate
from .sources import valid_file, valid_network
from .verdicts import REFUSED, Finding, attempt, notes, outcome

_PIECES = [*"{}[],;=\"'\\\n#(-", "/*", "*/", "//", "0x", "999", "\0", "é", "extern char a["]
_LOG_PIECES = [
    *" ,:=.-e\n\r\0\x1b[]xé", "tk 1 output_0 ", "tk 0 input_0\n", "nan", "-inf", "1e999", "0x", "_",
    "9" * 30, "9" * 5000, "\x1b[0;32m", "\x1b]",
]  # fmt: skip
_LOG_FORMS = (
    lambda row: row.tobytes().hex(),
    lambda row: row.tobytes().hex(" "),
    lambda row: ", ".join(map(hex, row.tobytes())),
    lambda row: str((row * 1).tolist()),
)


def checked(rng):
    """What `check` passes, `Model` must load."""
    if rng.chance(0.2):
        data = values.damaged(rng, valid_file(rng).data)
    else:
        mutate(rng, network := valid_network(rng)[0])
        if rng.chance(0.6):
            models.declare_inferred_shapes(network)
        data = models.written(network)
    if not data:
        return False
    notes.append(lambda: models.describe(read(data)))
    verdict = attempt(tk.ModelError, tk.check, data, board=rng.choice(list(BOARDS)))
    if verdict is REFUSED or not verdict.ok:
        return False
    model = outcome(tk.ModelError, tk.Model, data)
    if isinstance(model, Exception) and "limit" not in str(model):
        raise Finding(f"check passes a model that is refused: {model}")
    return True


def c_source(rng):
    data = valid_file(rng, lambda file: len(file.data) < 2000).data
    if rng.chance(0.2):
        body = '"' + "".join(map("\\{:o}".format, data)) + '"'
    else:
        body = "{" + rng.choice((",", ", ", ",\n")).join(map(rng.choice((hex, str)), data)) + "}"
    text = f"// A model\nalignas(16) const unsigned char model[] = {body};\n"
    if model_in(text.encode()) != data:
        raise Finding("the source does not give its model")
    for _ in range(rng.integer(0, 3)):
        text = values.spliced(rng, text, _PIECES, rng.choice((80, None)))
    notes.append(lambda: text[:2000])
    return attempt(tk.ModelError, tk.check, text.encode()) is not REFUSED


def log(rng):
    """Whole, one of its readings must be what was printed."""
    dtype = rng.choice((i8, i8, u8, i16, i32, i64, f16, f32, bool))
    output = tensor(rng.integer(1, 5), dtype, *rng.quantization(dtype))
    rows, form = rng.array((rng.integer(1, 3), output.size), dtype), rng.choice(_LOG_FORMS)
    head = "Output: " if form is _LOG_FORMS[-1] and rng.chance() else "tk {} output_0 "
    text = "booting\n" + "".join(f"{head.format(k)}{form(row)}\n" for k, row in enumerate(rows))
    for _ in range(edits := rng.choice((0, 1, 1, 2, 5))):
        text = values.spliced(rng, text, _LOG_PIECES)
    notes.append(lambda: f"{output} from {text!r}")
    found = attempt(ValueError, read_log, text.encode(), lambda key: output)
    readings = [] if found is REFUSED else found.get("output_0", [])
    if not edits and rows.tobytes() not in [reading.data for reading in readings]:
        raise Finding(f"the log was read as {readings}")
    return bool(readings)
