from __future__ import annotations

from typing import Any

import click

from saturate.cli.program_options import SELECTION, program_options
from saturate.formats import load
from saturate.formats.paths import check_outputs
from saturate.lab.drawing import DEFAULT_VERTICES, MAX_VERTICES
from saturate.lab.plugins import resolve
from saturate.lab.show import is_egraph_file, show


@click.command()
@click.argument("program")
@click.option(
    "-o", "--output", metavar="FILE", help="A .svg, .png, .pdf or .dot. Default: SVG on stdout."
)
@click.option("--egraph", is_flag=True, help="Draw the e-graph, with the extracted nodes marked.")
@click.option("--function", metavar="NAME", help="Draw only this function.")
@click.option("--around", metavar="OP_OR_LINE", help="The middle of the part of a large graph.")
@click.option(
    "--max-nodes", type=click.IntRange(1, MAX_VERTICES), default=DEFAULT_VERTICES, show_default=True
)
@program_options
@click.option("--rules", metavar="SET_OR_FILE", multiple=True, help="As for opt.")
@click.option("--disable", metavar="RULE", multiple=True, help="As for opt.")
@click.option("--assume", metavar="NAME", multiple=True, help="As for opt.")
@click.option("--cost", metavar="NAME", help="As for opt.")
@click.option("--extractor", metavar="NAME", help="As for opt.")
@click.option("--iteration-limit", type=int, metavar="N", help="As for opt.")
@click.option("--time-limit", type=float, metavar="SECONDS", help="As for opt.")
def command(program: str, output: str | None, **flags: Any) -> None:
    """Draw a program, its e-graph, or an e-graph in egraph-serialize JSON."""
    check_outputs({"-o": output}, [program, *flags["rules"]])
    selection = [flags.pop(name) for name in SELECTION]
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    given |= {name: resolve(given[name]) for name in ("cost", "extractor") if name in given}
    source = program if is_egraph_file(program) else load(program, *selection).module
    drawing = show(source, **given)
    if output is None or output == "-":
        click.echo(drawing.render(), nl=False)
    else:
        drawing.save(output)
    if drawing.omitted:
        shown = len(drawing.vertices)
        hint = "--around and --max-nodes choose which"
        click.echo(f"drew {shown} of {shown + drawing.omitted:,} nodes; {hint}", err=True)
