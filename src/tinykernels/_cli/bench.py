"""tinykernels bench"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from .._data.arrays.reader import Block
from .._data.errors import about
from .._data.setup import Setup
from .._engine.settings import isa
from .._tools.peers.calls import PACKAGES, TITLES
from .._tools.peers.race import race, sample_block, time_steps
from . import options
from .console import print_json, progress, say, show_rows


@click.command()
@options.model_argument
@click.argument("source", metavar="[INPUT]", required=False, type=options.PATH)
@click.option(
    "--seconds",
    type=click.FloatRange(0, 300),
    default=1.0,
    metavar="S",
    help="How long to time each runtime.  [default: 1]",
)
@options.signature_option
@options.target_options
@options.json_option
@options.input_options
def bench(
    model_path: Path, source: Path | None, seconds: float, as_json: bool, **loading: Any
) -> int:
    """Time each node, and race TFLM and LiteRT where they are installed.

    INPUT is as for run, and its first steps are timed. Without one, the inputs are seeded.
    """
    setup = Setup.load(model_path, **loading)
    path, model = setup.path, setup.model
    options.say_signature(model, as_json)
    block = _first_block(setup, source, as_json) if source else sample_block(model)
    with about(path), progress("timing", None):
        in_call = model.profile(*(array[0, ...] for array in block))
        in_run = {node[:2]: node.seconds for node in model.profile(*block, repeats=5)}
        times = time_steps(model, block, seconds)
        peers = [race(model, block, peer, seconds) for peer in PACKAGES]
    nodes = [
        {
            "subgraph": node.subgraph,
            "node": node.node,
            "op": node.op,
            "macs": node.macs,
            "call_seconds": node.seconds,
            "run_seconds": in_run[node[:2]],
        }
        for node in in_call
    ]
    if as_json:
        totals = {f"{way}_seconds": value for way, value in times.items()}
        print_json({"model": str(path), "isa": isa(), **totals, "nodes": nodes, "peers": peers})
        return 0

    say(f"{path.name} on {isa()}, one thread, microseconds per step", "bold")
    _show_nodes(nodes)
    say()
    say(f"tinykernels: {_micro(times['call'])} us in a call, {_micro(times['run'])} us in run")
    for peer in peers:
        _show_peer(peer)
    return 0


def _first_block(setup: Setup, source: Path, as_json: bool) -> Block:
    first = setup.find([source])[0]
    options.say_feed(setup, [first], as_json)
    with about(first.location):
        return next(iter(setup.stream(first.location)))


def _show_nodes(nodes: list[dict[str, Any]]) -> None:
    rows, total = [], sum(node["call_seconds"] for node in nodes) or 1
    for node in nodes:
        number = f"{node['subgraph']}/{node['node']}" if node["subgraph"] else node["node"]
        macs = f"{node['macs']:,}" if node["macs"] else ""
        times = _micro(node["call_seconds"]), _micro(node["run_seconds"])
        rows.append([number, node["op"], macs, *times, f"{node['call_seconds'] / total:.0%}"])
    show_rows([">node", "op", ">multiply-adds", ">call", ">run", ">share"], rows)


def _micro(seconds: float) -> str:
    return f"{seconds * 1e6:,.2f}"


def _show_peer(peer: dict[str, Any]) -> None:
    title = TITLES[peer["peer"]]
    if peer["error"]:
        say(f"{title}: {peer['error'].removeprefix(f'{title} ')}", "dim")
    else:
        ratios = (
            f"{ratio:.2f}x our {way} ({_micro(peer['seconds'] / ratio)} us)"
            for way, ratio in (("call", peer["call_ratio"]), ("run", peer["run_ratio"]))
        )
        say(f"{title}: {_micro(peer['seconds'])} us, {' and '.join(ratios)}")
