"""Times each node of a model, and races the peers that are installed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from .._data.arrays.reader import Block
from .._data.errors import about
from .._data.notes import Notebook
from .._data.options import ToolOptions
from .._data.setup import ModelSource, PathLike, Setup
from .._engine.settings import isa
from .peers.calls import PACKAGES, TITLES
from .peers.race import race, sample_block, time_steps
from .progress import progress
from .result import Result

if TYPE_CHECKING:
    from .page import Page


class NodeTimes(NamedTuple):
    subgraph: int
    node: int
    op: str
    macs: int
    call_seconds: float
    run_seconds: float


@dataclass(kw_only=True)
class Timing(Result):
    """Holds the seconds per step, in a call and in `run`."""

    isa: str
    call_seconds: float
    run_seconds: float
    nodes: list[NodeTimes]
    peers: list[dict[str, Any]]

    def _facts(self) -> dict[str, Any]:
        return {
            k: getattr(self, k) for k in ("isa", "call_seconds", "run_seconds", "nodes", "peers")
        }

    def _show(self, page: Page) -> None:
        page.say(
            f"{Path(self.model).name} on {self.isa}, one thread, microseconds per step", "bold"
        )
        rows, total = [], sum(node.call_seconds for node in self.nodes) or 1
        for subgraph, node, op, macs, call, run in self.nodes:
            number, times = f"{subgraph}/{node}" if subgraph else node, map(_micro, (call, run))
            rows.append([number, op, f"{macs:,}" if macs else "", *times, f"{call / total:.0%}"])
        page.table([">node", "op", ">multiply-adds", ">call", ">run", ">share"], rows)
        ours = f"{_micro(self.call_seconds)} us in a call, {_micro(self.run_seconds)} us in run"
        page.say(f"tinykernels: {ours}", gap=True)
        for peer in self.peers:
            _show_peer(page, peer)


def _micro(seconds: float) -> str:
    return f"{seconds * 1e6:,.2f}"


def _show_peer(page: Page, peer: dict[str, Any]) -> None:
    title = TITLES[peer["peer"]]
    if peer["error"]:
        page.say(f"{title}: {peer['error'].removeprefix(f'{title} ')}", "dim")
    else:
        ratios = (
            f"{ratio:.2f}x our {way} ({_micro(peer['seconds'] / ratio)} us)"
            for way, ratio in (("call", peer["call_ratio"]), ("run", peer["run_ratio"]))
        )
        page.say(f"{title}: {_micro(peer['seconds'])} us, {' and '.join(ratios)}")


def bench(
    source: ModelSource, steps: PathLike | None, *, seconds: float, **options: Unpack[ToolOptions]
) -> Timing:
    """Times the first steps of the file `steps`, or else seeded ones."""
    notebook = Notebook()
    with notebook.collecting():
        setup = Setup.load(source, options)
        block, model = _first_block(setup, steps), setup.model
    with about(setup.path), progress("timing"):
        in_call = model.profile(*(array[0, ...] for array in block))
        in_run = {node[:2]: node.seconds for node in model.profile(*block, repeats=5)}
        times = time_steps(model, block, seconds)
        peers = [race(model, block, peer, seconds) for peer in PACKAGES]
    return Timing(
        model=str(setup.path),
        isa=isa(),
        call_seconds=times["call"],
        run_seconds=times["run"],
        nodes=[NodeTimes(*node[:3], node.macs, node.seconds, in_run[node[:2]]) for node in in_call],
        peers=peers,
        _notebook=notebook,
    )


def _first_block(setup: Setup, steps: PathLike | None) -> Block:
    files = setup.find([steps] if steps else [])[:1]
    setup.announce(files)
    if not files:
        return sample_block(setup.model)
    with about(files[0].location):
        return next(iter(setup.stream(files[0])))
