"""Each board's verdict, arena, bits and cycles, against what its emulated build did."""

import re
from dataclasses import replace

import numpy as np
import pytest

import tinykernels as tk
from support import emulated
from tinykernels._board import verdict
from tinykernels._board.boards import BOARDS
from tinykernels._board.builds.esphome import LIBRARY_RULES
from tinykernels._board.cycles import count_cycles
from tinykernels._board.survey import survey
from tinykernels._engine import settings
from tinykernels._engine.runtime.arguments import as_tuple

# ESPHome's TFLM was built for ARM, with all its ops and without fusing.
BUILDS = BOARDS | {
    "esphome": replace(
        BOARDS["esphome"], rules=LIBRARY_RULES, network_rules=(), lacks=BOARDS["pico"].lacks
    )
}
# These rest on overflow, on extreme scales or on unset memory, of which no verdict can tell.
BEYOND_A_VERDICT = re.compile(
    "extreme_scales|_beyond_31|every_int8_quotient|DIV-int8|cast-float32|quantize-int16|"
    "fed_operands.*16x8|int16-260_260|int16-depth1|column_past_the_edge|depth34000|keeps_nan|"
    "misdeclared|previous_input-int8-late|handles_that_are_numbers|lstm.zero_points|batch_matmul.broadcasts"
)
# In float, these call libm or may be fused in ways that tinykernels does not follow.
INEXACT = re.compile(
    "BATCH_MATMUL|BILINEAR|COS|Detection|ELU|EXP$|FLOOR_MOD|HARD_SWISH|L2_|LOG|LSTM|SIN|SOFTMAX|SVDF|TANH|Signal"
)

each_build = pytest.mark.parametrize("board", emulated.BOARDS)
each_kind = pytest.mark.parametrize("kind", ["own", "case", "corpus"])


def our_digest(row, board):
    model = tk.Model(row.content, board=board, fused=False if board == "esphome" else None)
    outputs = [as_tuple(model(*step)) for step in row.steps]
    # The sign of a NaN depends on the core, and a digest cannot overlook it.
    has_nan = any((y != y).any() for step in outputs for y in step)
    return None if has_nan else emulated.digest(outputs)


def is_exact(network):
    nodes = [node for graph in network.graphs for node in graph.nodes]
    in_float = (n for n in nodes if any(t and t.dtype == np.float32 for t in n.inputs))
    return not any(INEXACT.search(node.op) for node in in_float)


@each_kind
@each_build
def test_a_model_that_passes_gives_the_builds_bits(kind, board, monkeypatch):
    monkeypatch.setattr(verdict, "require_computable", lambda *arguments: None)
    wrong, needless, failed = [], [], 0
    for row in emulated.rows(kind):
        (least, digest, _), judged = (
            row.boards[board],
            verdict.judge(survey(row.network), BUILDS[board]),
        )
        if BEYOND_A_VERDICT.search(row.name) or digest == "?":
            continue
        works = least and digest != "!"
        if judged.errors:
            failed += 1
            needless += [row.name] if works and digest == our_digest(row, board) else []
        elif not works or (
            is_exact(row.network)
            and not judged.problems
            and our_digest(row, board) not in (digest, None)
        ):
            wrong.append(row.name)
    assert not wrong
    # A fault need not show on the few inputs that were tried.
    assert len(needless) <= max(0.2 * failed, 2), needless


@pytest.mark.parametrize("isa", tk.available_isas())
def test_fused_layers_give_a_cortex_m4s_bits_on_every_isa(isa):
    layers = {"CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"}
    changed = set()
    for row in emulated.rows("case") + emulated.rows("corpus"):
        graph = row.network.graphs[0]
        ops = layers.intersection(
            n.op for n in graph.nodes if n.outputs and n.outputs[0].dtype == np.float32
        )
        if ops and is_exact(row.network) and not tk.check(row.content, board="cortex-m4").problems:
            with settings.override(isa=isa):
                assert our_digest(row, "cortex-m4") in (row.boards["cortex-m4"].digest, None), (
                    row.name
                )
            changed |= ops if our_digest(row, "wheel") != row.boards["cortex-m4"].digest else set()
    assert changed == layers


@each_kind
@each_build
def test_the_arena_is_never_too_small_and_hardly_too_large(kind, board):
    wrong = []
    for row in emulated.rows(kind):
        least, judged = (
            row.boards[board].least_bytes,
            verdict.judge(survey(row.network), BUILDS[board]),
        )
        excess = judged.arena.least_bytes - least if least and not judged.errors else 0
        if not 0 <= excess <= max(0.03 * (least or 0), 256):
            wrong.append((row.name, least, excess))
    assert not wrong


@pytest.mark.parametrize("board", ["cortex-m4", "arduino", "pico"])
def test_cycles_are_near_the_emulators_count(board):
    """The costs were fitted to random single nodes, and to none of these models."""
    errors = []
    for row in emulated.rows("corpus") + emulated.rows("own"):
        ours = count_cycles(survey(row.network).prepared, BOARDS[board]).total
        if ours and (counted := row.boards[board].cycles):
            errors.append(abs(ours / counted - 1))
    assert len(errors) > 50
    assert np.mean(np.array(errors) <= 0.1) >= 0.9
    assert max(errors) <= 0.3
