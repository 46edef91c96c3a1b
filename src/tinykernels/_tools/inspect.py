"""Shows what a model holds, also if tinykernels cannot run it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from .._board.boards import DEFAULT_BOARD, Board, board_named
from .._board.resolver import resolver_lines, resolver_method
from .._data.audio.frontends import infer_frontend
from .._data.errors import about
from .._data.manifest import arena_size
from .._data.notes import Notebook, caution
from .._data.options import ModelOptions, check_names, model_arguments
from .._data.setup import ModelFile, ModelSource
from .._engine.compiler import compile_model, unsupported_ops
from .._engine.errors import ModelError
from .._engine.graph import Network
from .._engine.graph.signatures import entered_at, main_signature
from .._engine.program.listing import listing
from .._engine.runtime.input_shapes import resolve_input_shapes
from .._engine.targets import Target
from .._engine.tflite import read
from .._model import Model, read_file_or_bytes
from .check.verdict import SUMMARY_KEYS, Verdict, verdict_on
from .result import Port, Result
from .wording import counted

if TYPE_CHECKING:
    from .page import Page


class OpUse(NamedTuple):
    """Says how much a model uses one op, and whether tinykernels and TFLM have it."""

    op: str
    count: int  # type: ignore[assignment]
    macs: int | None
    supported: bool
    resolver_method: str | None


@dataclass(kw_only=True)
class Inspection(Result):
    """Describes a model. Where tinykernels cannot run it, `problem` says why."""

    file_bytes: int
    subgraphs: int
    signature: str | None
    signatures: list[str]
    inputs: list[Port]
    outputs: list[Port]
    frontend: str | None
    ops: list[OpUse] = field(repr=False)
    macs: int | None
    state_bytes: int | None
    runs: bool
    problem: str | None
    resolver: list[str] = field(repr=False)
    verdict: Verdict | None = field(repr=False)  # None for a model that is past a limit
    steps: list[str] | None = field(default=None, repr=False)
    _lists_steps: bool = field(default=False, repr=False)

    def _facts(self) -> dict[str, Any]:
        hidden = ("verdict",) if self._lists_steps else ("verdict", "steps")
        names = [each.name for each in fields(self) if not each.name.startswith("_")]
        own = {name: getattr(self, name) for name in names if name not in hidden}
        return own | {key: getattr(self.verdict, key, None) for key in SUMMARY_KEYS}

    def _show(self, page: Page) -> None:
        nodes = counted(sum(op.count for op in self.ops), "node")
        size, graphs = counted(self.file_bytes, "byte"), counted(self.subgraphs, "subgraph")
        page.say(f"{Path(self.model).name}: {size}, {nodes} in {graphs}", "bold")
        if self.macs is None or self.state_bytes is None:
            page.say(f"tinykernels cannot run it: {self.problem}", "red")
        else:
            state = counted(self.state_bytes, "byte")
            page.say(f"{counted(self.macs, 'multiply-add')} per step, {state} of state")
        if self.frontend:
            page.say(f"front end for audio: {self.frontend}")
        if len(self.signatures) > 1:
            page.say(f"signature: {self.signature}, of {', '.join(self.signatures)}")
        if self.verdict is not None:
            self.verdict._show_summary(page)
        self._show_ports(page)
        self._show_ops(page)
        for lines in self.resolver, self.steps or []:
            for number, line in enumerate(lines):
                page.say(line, gap=number == 0)

    def _show_ports(self, page: Page) -> None:
        rows: list[list[object]] = []
        for kind, ports in ("input", self.inputs), ("output", self.outputs):
            for position, port in enumerate(ports):
                quantization = (f"{port.scale:.9g}", port.zero_point) if port.scale else ("-", "-")
                name = port.signature_name or port.name
                rows.append([f"{kind} {position}", name, port.dtype, [*port.shape], *quantization])
                if name != port.name:
                    rows.append(["", port.name, "", "", "", ""])
        styles = ["" if row[0] else "dim" for row in rows]
        page.say()
        page.table([">", "name", ">type", ">shape", ">scale", ">zero point"], rows, styles)

    def _show_ops(self, page: Page) -> None:
        rows = []
        for op in self.ops:
            note = "" if op.resolver_method else "not in TFLM"
            if not op.supported:
                note = f"unsupported, and {note}" if note else "unsupported"
            rows.append([op.op, op.count, f"{op.macs:,}" if op.macs else "", note])
        styles = ["" if op.supported else "red" for op in self.ops]
        page.say()
        page.table(["op", ">nodes", ">multiply-adds", ""], rows, styles)


def inspect(
    model: ModelSource,
    *,
    board: str = DEFAULT_BOARD,
    steps: bool = False,
    **options: Unpack[ModelOptions],
) -> Inspection:
    """Describes a model's ports, ops and cost, and what firmware needs for it.

    `steps=True` adds the kernel calls that it compiles to.
    """
    check_names(inspect, options, ModelOptions)
    chosen, arguments, notebook = board_named(board), model_arguments(options), Notebook()
    with notebook.collecting():
        file = ModelFile.of(model)
        if isinstance(model, Model):
            arguments = model._arguments() | arguments
        with about(file.path):
            content = read_file_or_bytes(arguments.get("path_or_bytes", file.source))
            result = _describe(file, content, chosen, steps, arguments)
    result._notebook = notebook
    return result


def _describe(
    file: ModelFile, content: bytes, board: Board, lists_steps: bool, arguments: dict[str, Any]
) -> Inspection:
    whole, key = read(content), arguments.get("signature")
    network = whole if key is None else entered_at(whole, key)
    target, entry = Target.named(arguments.get("target", "tflm")), main_signature(network)
    counts = Counter((node.op, node.is_custom) for g in network.graphs for node in g.nodes)
    missing, shapes = unsupported_ops(network, target), arguments.get("input_shapes")
    shapes = None if shapes is None else resolve_input_shapes(network, shapes)
    macs: Counter[str] = Counter()
    state_bytes = problem = steps = None
    try:
        plan = compile_model(network, target, True, shapes)  # with all tensors kept, none is fused
    except ModelError as error:
        problem = str(error)
    else:
        if lists_steps:
            steps = list(listing(compile_model(network, target, False, shapes)))
        network = network.with_shapes(plan.shapes)
        state_bytes = sum(piece.initial.nbytes for piece in plan.state.values())
        for step in plan.steps:
            macs[step.origin.op if step.origin else ""] += step.macs
    main = network.graphs[0]
    return Inspection(
        model=str(file.path),
        file_bytes=len(content),
        subgraphs=len(network.graphs),
        signature=entry.key if entry else None,
        signatures=[each.key for each in whole.signatures],
        inputs=list(map(Port.of, main.inputs)),
        outputs=list(map(Port.of, main.outputs)),
        frontend=infer_frontend(main),
        ops=[
            OpUse(op, n, None if problem else macs[op], op not in missing, resolver_method(op, own))
            for (op, own), n in sorted(counts.items())
        ],
        macs=None if problem else macs.total(),
        state_bytes=state_bytes,
        runs=problem is None,
        problem=problem,
        resolver=resolver_lines(sorted(counts)),
        verdict=_verdict(file, whole, board),
        steps=steps,
        _lists_steps=lists_steps,
    )


def _verdict(file: ModelFile, network: Network, board: Board) -> Verdict | None:
    try:
        limit = arena_size(file.manifest) if file.manifest else None
        return verdict_on(file.path, network, board, limit)
    except ValueError as error:
        caution(f"TFLM's verdict is unknown: {error}")
        return None
