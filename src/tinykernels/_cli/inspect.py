"""tinykernels inspect"""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Any

import click

from .._board.boards import BOARDS
from .._board.resolver import resolver_lines, resolver_method
from .._board.verdict import Verdict, describe_verdict, judge
from .._data.audio.frontends import infer_frontend
from .._data.errors import about
from .._data.manifest import Manifest, arena_size
from .._data.setup import find_model
from .._engine.compiler import compile_model, unsupported_ops
from .._engine.errors import ModelError
from .._engine.graph import Network
from .._engine.graph.signatures import entered_at, main_signature
from .._engine.program.listing import listing
from .._engine.runtime.input_shapes import InputShapes, resolve_input_shapes
from .._engine.runtime.stateful import program_of
from .._engine.targets import Target, TargetName
from .._engine.tflite import read
from .._model import Model, read_file_or_bytes
from . import options
from .check import board_option, show_verdict
from .console import counted, print_json, say, show_rows, warn

_VERDICT_KEYS = "ok", "board", "arena_bytes", "arena_limit", "problems"


@click.command()
@options.model_argument
@board_option
@options.signature_option
@options.target_options
@options.json_option
@click.option("--steps", is_flag=True, help="List the kernel calls that the model compiles to.")
def inspect(model_path: Path, board: str, as_json: bool, steps: bool, **loading: Any) -> int:
    """Show what a model holds, and what firmware needs for it.

    Also works on a model that tinykernels cannot run, and says why not.
    """
    path, manifest = find_model(model_path)
    with about(path):
        network = read(content := read_file_or_bytes(path))
        verdict = _verdict(network, board, manifest)
        facts: dict[str, Any] = {"file_bytes": len(content)} | _describe(network, **loading)
        facts |= dict.fromkeys(_VERDICT_KEYS) if verdict is None else describe_verdict(verdict)
        if steps:
            facts["steps"] = (
                list(listing(program_of(Model(path, **loading)).plan)) if facts["runs"] else None
            )
    if as_json:
        print_json({"model": str(path)} | facts)
    else:
        _show(path, facts, verdict)
    return 0


def _show(path: Path, facts: dict[str, Any], verdict: Verdict | None) -> None:

    nodes = counted(sum(op["count"] for op in facts["ops"]), "node")
    size, graphs = counted(facts["file_bytes"], "byte"), counted(facts["subgraphs"], "subgraph")
    say(f"{path.name}: {size}, {nodes} in {graphs}", "bold")
    if facts["runs"]:
        state = counted(facts["state_bytes"], "byte")
        say(f"{counted(facts['macs'], 'multiply-add')} per step, {state} of state")
    else:
        say(f"tinykernels cannot run it: {facts['problem']}", "red")
    if facts["frontend"]:
        say(f"front end for audio: {facts['frontend']}")
    if len(keys := facts["signatures"]) > 1:
        say(f"signature: {facts['signature']}, of {', '.join(keys)}")
    if verdict is not None:
        show_verdict(verdict)
    say()
    _show_ports(facts)
    say()
    _show_ops(facts["ops"])
    say()
    for line in facts["resolver"]:
        say(line)
    if facts.get("steps"):
        say()
        for line in facts["steps"]:
            say(line)


def _verdict(network: Network, board: str, manifest: Manifest | None) -> Verdict | None:
    try:
        return judge(network, BOARDS[board], arena_size(manifest) if manifest else None)
    except ValueError as error:
        warn(f"TFLM's verdict is unknown: {error}")
        return None


def _describe(
    network: Network,
    signature: str | None = None,
    target: TargetName = "tflm",
    input_shapes: InputShapes | None = None,
) -> dict[str, Any]:
    """As `inspect --json` prints it."""
    keys = [each.key for each in network.signatures]
    network = network if signature is None else entered_at(network, signature)
    entry = main_signature(network)
    counts = Counter((node.op, node.is_custom) for g in network.graphs for node in g.nodes)
    missing = unsupported_ops(network, Target(name=target))
    shapes = None if input_shapes is None else resolve_input_shapes(network, input_shapes)
    macs: Counter[str] = Counter()
    state_bytes = problem = None
    try:
        # With all tensors kept, no node is fused away.
        plan = compile_model(network, Target(name=target), True, shapes)
    except ModelError as error:
        problem = str(error)
    else:
        network = network.with_shapes(plan.shapes)
        state_bytes = sum(piece.initial.nbytes for piece in plan.state.values())
        for step in plan.steps:
            macs[step.origin.op if step.origin else ""] += step.macs
    main = network.graphs[0]
    ops = [
        {
            "op": op,
            "count": count,
            "macs": None if problem else macs[op],
            "supported": op not in missing,
            "resolver_method": resolver_method(op, is_custom),
        }
        for (op, is_custom), count in sorted(counts.items())
    ]
    return {
        "subgraphs": len(network.graphs),
        "signature": entry.key if entry else None,
        "signatures": keys,
        "inputs": [options.describe_tensor(tensor) for tensor in main.inputs],
        "outputs": [options.describe_tensor(tensor) for tensor in main.outputs],
        "frontend": infer_frontend(main),
        "ops": ops,
        "macs": None if problem else macs.total(),
        "state_bytes": state_bytes,
        "runs": problem is None,
        "problem": problem,
        "resolver": resolver_lines(sorted(counts)),
    }


def _show_ports(facts: dict[str, Any]) -> None:
    rows: list[list[object]] = []
    for kind in ("input", "output"):
        for position, port in enumerate(facts[f"{kind}s"]):
            quantization = (f"{port['scale']:.9g}", port["zero_point"]) if port["scale"] else "--"
            name = port["signature_name"] or port["name"]
            rows.append([f"{kind} {position}", name, port["dtype"], port["shape"], *quantization])
            if name != port["name"]:
                rows.append(["", port["name"], "", "", "", ""])
    styles = ["" if row[0] else "dim" for row in rows]
    show_rows([">", "name", ">type", ">shape", ">scale", ">zero point"], rows, styles)


def _show_ops(ops: list[dict[str, Any]]) -> None:
    rows = []
    for op in ops:
        note = "" if op["resolver_method"] else "not in TFLM"
        if not op["supported"]:
            note = f"unsupported, and {note}" if note else "unsupported"
        rows.append([op["op"], op["count"], f"{op['macs']:,}" if op["macs"] else "", note])
    styles = ["" if op["supported"] else "red" for op in ops]
    show_rows(["op", ">nodes", ">multiply-adds", ""], rows, styles)
