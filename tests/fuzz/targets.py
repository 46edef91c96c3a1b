"""The targets, and their shares of the trials."""

from . import adapting, boards, calls, files, inputs, models, scoring, values, verdicts

SHARES = {
    models.graph: 12,
    models.case: 3,
    models.layers: 2,
    models.passes: 2,
    models.input_shapes: 3,
    models.file_bytes: 3,
    models.custom_options: 1,
    models.resized: 1,
    boards.checked: 1,
    adapting.adapted: 1,
    boards.c_source: 1,
    boards.log: 3,
    calls.function_arguments: 2,
    calls.class_arguments: 1,
    calls.saved_state: 1,
    calls.pickled: 1,
    inputs.table: 2,
    inputs.truth_table: 1,
    inputs.image: 1,
    scoring.scored: 3,
    files.labels: 3,
    files.recording: 1,
}
ROTA = [target for target, share in SHARES.items() for _ in range(share)]


def try_once(target, number):
    with verdicts.strictly():
        return target(values.QuickRng(f"{target.__name__}:{number}"))
