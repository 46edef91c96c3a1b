"""Valid models to start from: those of the parity cases, and small ones from the corpus."""

import copy
import functools
import os
from pathlib import Path
from typing import NamedTuple

import tinykernels as tk
from support import Rng, corpus, network, registry, to_bytes
from tinykernels._engine.graph import Network
from tinykernels._engine.tflite import read, schema

_MAX_CORPUS_BYTES = 20_000


class File(NamedTuple):
    data: bytes
    target: str = "tflm"


@functools.cache
def groups(families=None):
    """By function, so that one with many variants is not favoured."""
    functions = {}
    for family in families or registry.families(registry.BOTH_TARGETS):
        for group in registry.groups(family):
            functions.setdefault(group.function, []).append(group)
    return list(functions.values())


@functools.cache
def _other_files():
    paths = [Path(os.environ["TINYKERNELS_CORPUS"], "models", p) for p in corpus.model_paths()]
    files = [path.read_bytes() for path in paths if path.stat().st_size <= _MAX_CORPUS_BYTES]
    return [File(data) for data in (*files, tk.Frontend.micro_speech().to_tflite())]


@functools.cache
def _case_file(function, variant):
    group = groups()[function][variant]
    model = group.function(Rng(f"{group.name}/0"), **group.variant).model
    return File(to_bytes(model), registry.target_of(group.family))


def valid_file(rng, is_wanted=lambda file: True):
    """Writing takes longer than most trials do, so there is one file for each variant of a case."""
    while True:
        if rng.chance(0.03):
            file = rng.choice(_other_files())
        else:
            function = rng.integer(0, len(groups()) - 1)
            file = _case_file(function, rng.integer(0, len(groups()[function]) - 1))
        if is_wanted(file):
            return file


def valid_network(rng, families=None):
    """A new one, which the caller may edit, and its target."""
    if rng.chance(0.01):
        return read(rng.choice(_other_files()).data), "tflm"
    group = rng.choice(rng.choice(groups(families)))
    return as_if_read(group.function(rng, **group.variant).model), registry.target_of(group.family)


def as_if_read(model):
    """A network whose options tables have all their fields."""
    if isinstance(model, bytes):
        return read(model)
    model = model if isinstance(model, Network) else network(model)
    for node in (node for graph in model.graphs for node in graph.nodes):
        if node.is_custom:
            node.options = copy.deepcopy(dict(sorted(node.options.items())))
        elif node.options:
            node.options = _defaults(node.op) | node.options
    return model


@functools.cache
def _defaults(op):
    fields = schema.fields(schema.options_table(op).name)
    return {name: f.default for name, f in fields.items() if f.kind != schema.REFERENCE}
