"""Shows what a model holds, also if tinykernels cannot run it."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from .._board.board import Board
from .._board.resolver import resolver_lines, resolver_method
from .._board.survey import survey
from .._data.audio.frontends import infer_frontend
from .._data.errors import about
from .._data.notes import Notebook, caution
from .._data.options import ModelOptions, check_names, model_arguments
from .._data.setup import ModelFile, ModelSource
from .._engine.compiler import compile_model, unsupported_ops
from .._engine.errors import ModelError
from .._engine.graph import Network, Node
from .._engine.graph.signatures import entered_at, main_signature
from .._engine.program.listing import listing
from .._engine.runtime.input_shapes import resolve_input_shapes
from .._engine.targets import Target
from .._engine.tflite import read, write
from .._model import Model, read_file_or_bytes
from .check.budget import board_for, budget_for
from .check.verdict import SUMMARY_KEYS, Verdict, verdict_on
from .layers import LayerCost, layers_of, show_layers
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
    versions: list[int]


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
    layers: list[LayerCost] | None = field(default=None, repr=False)
    _unasked: tuple[str, ...] = field(default=(), repr=False)

    def _facts(self) -> dict[str, Any]:
        hidden = ("verdict", *self._unasked)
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
        if self.layers is not None:
            show_layers(page, self.layers)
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
            versions = ", ".join(map(str, op.versions))
            rows.append([op.op, versions, op.count, f"{op.macs:,}" if op.macs else "", note])
        styles = ["" if op.supported else "red" for op in self.ops]
        page.say()
        page.table(["op", ">version", ">nodes", ">multiply-adds", ""], rows, styles)


def inspect(
    model: ModelSource,
    *,
    steps: bool = False,
    layers: bool = False,
    **options: Unpack[ModelOptions],
) -> Inspection:
    """Describes a model's ports, ops and cost, and what firmware on `board` needs for it.

    `layers=True` adds what each node costs, and `steps=True` the kernel calls that it compiles to.
    """
    check_names(inspect, options, ModelOptions)
    arguments, notebook = model_arguments(options), Notebook()
    with notebook.collecting():
        file = ModelFile.of(model)
        if isinstance(model, Model):
            arguments = model._arguments() | arguments
        board = board_for(file, arguments.get("board"))
        with about(file.path):
            content = read_file_or_bytes(arguments.get("path_or_bytes", file.source))
            result = _describe(file, content, board, steps, layers, arguments)
    result._notebook = notebook
    return result


def _describe(
    file: ModelFile,
    content: bytes,
    board: Board,
    lists_steps: bool,
    lists_layers: bool,
    arguments: dict[str, Any],
) -> Inspection:
    whole, key = read(content), arguments.get("signature")
    network = whole if key is None else entered_at(whole, key)
    target, entry = Target.named(arguments.get("target", "tflm")), main_signature(network)
    missing, shapes = unsupported_ops(network, target), arguments.get("input_shapes")
    shapes = None if shapes is None else resolve_input_shapes(network, shapes)
    macs: Counter[Node] = Counter()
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
            if step.origin:
                macs[network.graphs[step.origin.graph].nodes[step.origin.node]] += step.macs
    # The verdict is for the file that `to_tflite` would give.
    is_resized = shapes is not None and problem is None
    verdict = _verdict(file, read(write(network)) if is_resized else whole, board)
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
        ops=_uses(network, None if problem else macs, missing),
        macs=None if problem else macs.total(),
        state_bytes=state_bytes,
        runs=problem is None,
        problem=problem,
        resolver=resolver_lines(network, board),
        verdict=verdict,
        steps=steps,
        layers=layers_of(network, None if problem else macs, board) if lists_layers else None,
        _unasked=tuple(
            k for k, asked in {"steps": lists_steps, "layers": lists_layers}.items() if not asked
        ),
    )


def _uses(network: Network, macs: Counter[Node] | None, missing: list[str]) -> list[OpUse]:
    kinds = defaultdict(list)
    for node in network.all_nodes():
        kinds[node.op, node.is_custom].append(node)
    return [
        OpUse(
            op,
            len(nodes),
            None if macs is None else sum(macs[node] for node in nodes),
            op not in missing,
            resolver_method(op, is_custom),
            sorted({node.version for node in nodes}),
        )
        for (op, is_custom), nodes in sorted(kinds.items())
    ]


def _verdict(file: ModelFile, network: Network, board: Board) -> Verdict | None:
    try:
        return verdict_on(file.path, survey(network), board, budget_for(file, network))
    except ValueError as error:
        caution(f"TFLM's verdict is unknown: {error}")
        return None
