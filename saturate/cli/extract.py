from __future__ import annotations

import json
import math
import time

import click

from saturate.errors import SaturateError
from saturate.extract import extract
from saturate.extract.choices import chosen_nodes
from saturate.files import write_atomically
from saturate.formats.paths import check_outputs
from saturate.lab.egraph_json import read_egraph
from saturate.lab.plugins import resolve


@click.command()
@click.argument("egraph", metavar="FILE.json")
@click.option(
    "--extractor",
    default="greedy",
    show_default=True,
    metavar="NAME",
    help="greedy, ilp, or your own as FILE.py:FUNCTION.",
)
@click.option(
    "--time-limit",
    type=click.FloatRange(min=0),
    default=60.0,
    show_default=True,
    metavar="SECONDS",
    help="For the solver of ilp.",
)
@click.option("-o", "--output", metavar="OUT.json", help="Write here instead of standard output.")
def command(egraph: str, extractor: str, time_limit: float, output: str | None) -> None:
    """Run an extractor on an e-graph in egraph-serialize JSON.

    Prints JSON with the cost, a lower bound if one is known, and the node chosen for each class.
    """
    check_outputs({"-o": output}, [egraph])
    problem, node_ids, class_ids = read_egraph(egraph)
    method = resolve(extractor)
    started = time.perf_counter()
    extraction = extract(problem, method, time_limit)
    seconds = time.perf_counter() - started
    nodes = chosen_nodes(problem, extraction.choice)
    if illegal := [node for node in nodes if problem.node_cost[node] == math.inf]:
        raise SaturateError(f"the illegal node {node_ids[illegal[0]]!r} could not be avoided")

    answer = {
        "extractor": extractor,
        "cost": extraction.cost,
        "bound": extraction.bound,
        "seconds": round(seconds, 4),
        "choices": {class_ids[problem.node_class[node]]: node_ids[node] for node in nodes},
    }
    text = json.dumps(answer, indent=2) + "\n"
    if output is None or output == "-":
        click.echo(text, nl=False)
    else:
        write_atomically(output, text)
    summary = f"{extractor}: cost {extraction.cost:.6g}, {len(nodes):,} nodes, {seconds:.2f} s"
    if extraction.gap is not None:
        summary += f"; gap to the bound {extraction.gap:.2%}" if extraction.gap else "; optimal"
    click.echo(summary, err=True)
