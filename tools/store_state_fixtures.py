"""Stores state and pickles that every later release must open: `store_state_fixtures.py FOLDER`.

It puts in a folder of tests/saved/ what no folder of the current format has yet.
"""

import json
import pickle
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np

from support import saved
from tinykernels._engine.runtime.saved_state import VERSION


def is_stored(name):
    return any(saved.DIRECTORY.glob(f"format-{VERSION}*/{name}.pickle"))


folder = saved.DIRECTORY / sys.argv[1]
folder.mkdir(exist_ok=True)
for name, (subject, ports) in saved.examples().items():
    if is_stored(name):
        continue
    for inputs in saved.stream(name, ports)[: saved.ROWS_SEEN]:
        subject(*inputs)
    (folder / f"{name}.state").write_bytes(subject.get_state())
    (folder / f"{name}.pickle").write_bytes(pickle.dumps(subject, protocol=4))
    described = [[list(shape), np.dtype(dtype).name] for shape, dtype in ports]
    (folder / f"{name}.json").write_text(json.dumps(described) + "\n")
for name, subject in saved.stateless_examples().items():
    if not is_stored(name):
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(subject, protocol=4))
