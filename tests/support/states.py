"""States that no run would reach, as a user may restore them."""

import numpy as np

from tinykernels._engine.program.state import RESOURCE_VARIABLES


def scramble_variables(rng, first, *others):
    """Gives equal models the same random variables, with floats off any quantization's grid."""
    pieces = first._read_state()
    for index, (key, piece) in enumerate(first._program.state.items()):
        if key[0] == RESOURCE_VARIABLES:
            count, rest = divmod(piece.initial.nbytes, 4)
            floats = rng.array(count, np.float32, -9, 9).view(np.uint8)
            pieces[index] = np.concatenate([floats, rng.array(rest, np.uint8)])
    first._write_state(pieces)
    for model in others:
        model.set_state(first.get_state())


def variables_of(model):
    """What is saved of each resource variable: as floats if it may be, so that NaNs are alike."""
    pieces = zip(model._program.state, model._read_state(), strict=True)
    variables = (piece for key, piece in pieces if key[0] == RESOURCE_VARIABLES)
    return [piece if piece.size % 4 else piece.view(np.float32) for piece in variables]
