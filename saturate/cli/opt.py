"""`saturate opt`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from saturate.cli.program_options import freeze_option, program_options
from saturate.cli.rule_options import rule_options
from saturate.egraph.process import warm_up
from saturate.errors import SaturateError, describe
from saturate.files import write_atomically
from saturate.options import FORMS, Options

if TYPE_CHECKING:
    from saturate.formats import Loaded
    from saturate.results import Result

_COUNT, _SECONDS = click.IntRange(min=0), click.FloatRange(min=0)


@click.command(context_settings={"show_default": True})
@click.argument("program", metavar="IN")
@click.option("-o", "--output", metavar="OUT", default="-", help="Its name gives the format.")
@rule_options
@click.option("--schedule", metavar="NAME", help="A declared schedule, or sets with ';' between.")
@click.option(
    "--cost", default="ops", metavar="MODEL", help="ops, flops, bytes, latency or FILE.py:NAME."
)
@click.option("--illegal", metavar="OP", multiple=True, help="Forbid ops, such as 'tf.*'.")
@click.option("--extractor", default="greedy", metavar="NAME", help="greedy, ilp or FILE.py:NAME.")
@click.option("--form", type=click.Choice(FORMS), default="minimal", help="The output's form.")
@click.option("--target", type=click.Choice(["stablehlo"]), help="Lower to this dialect.")
@click.option("--time-limit", type=_SECONDS, metavar="SECONDS", default=Options.time_limit)
@click.option("--node-limit", type=_COUNT, metavar="N", show_default="100,000 + 10 × the input's")
@click.option("--iteration-limit", type=_COUNT, metavar="N", default=Options.iteration_limit)
@click.option("--memory-limit", type=_COUNT, metavar="MB", default=Options.memory_limit)
@click.option(
    "--backoff", type=_COUNT, metavar="NODES", help="Pause a rule that adds more; 0: never."
)
@click.option("--backoff-wait", type=_COUNT, metavar="ITERATIONS", default=Options.backoff_wait)
@click.option("--check", is_flag=True, help="Check the output; write nothing if it differs.")
@click.option("--tensorflow", is_flag=True, help="Check, and also run both in TensorFlow.")
@click.option("--trace", is_flag=True, help="List the rewrites behind the output.")
@click.option("--stats", metavar="FILE.json", help="Write statistics.")
@click.option("--report", metavar="FILE.html", help="Write a report, with the graphs drawn.")
@click.option("--dump-egraph", metavar="FILE.json", help="Write the e-graph as egraph-serialize.")
@click.option("--dump-egglog", metavar="FILE.egg", help="Write the run as a program for egglog.")
@click.option("--split-input-file", is_flag=True, help="Treat parts between '// -----' as files.")
@click.option("-q", "--quiet", is_flag=True, help="Print no summary.")
@program_options
@freeze_option
def command(program: str, output: str, split_input_file: bool, **flags: Any) -> None:
    """Optimize IN, which is MLIR, a GraphDef or a SavedModel; - is standard input.

    The result goes to standard output, and a summary to standard error. Reaching a limit is no
    error. Exits with 1 if --check finds a difference, and with 2 for bad input.
    """
    warm_up()  # before the slow imports below
    options = _options(flags)
    _check_outputs(program, output, options, flags)
    flags["check"] |= flags["tensorflow"]
    if options.expanded().lowers_to_stablehlo and (flags["check"] or options.form != "minimal"):
        raise click.UsageError("--check and --form are for TensorFlow programs, not StableHLO")
    if flags["tensorflow"]:
        from saturate.api import start_tensorflow

        start_tensorflow()
    if split_input_file:
        if flags["report"] or flags["dump_egraph"] or flags["dump_egglog"]:
            raise click.UsageError("--report, --dump-egraph and --dump-egglog need one program")
        _optimize_chunks(program, output, options, flags)
        return
    with _optimizing(program, output, options, flags) as (loaded, result):
        _write_json(flags["stats"], result.stats.to_json())
    for note in loaded.notes(output):
        click.echo(f"note: {note}", err=True)


def _options(flags: dict[str, Any]) -> Options:
    given = {name: flags[name] for name in Options.__dataclass_fields__ if name in flags}
    for name in ("cost", "extractor"):
        if ":" in given[name]:
            from saturate.lab.plugins import resolve

            given[name] = resolve(given[name])
    return Options(**given)


def _check_outputs(program: str, output: str, options: Options, flags: dict[str, Any]) -> None:
    """MLIR may be optimized in place. No other output may fall on a file that is used."""
    from saturate.api import files_of
    from saturate.formats.paths import check_outputs

    plugins = (flags[name].rpartition(":")[0] for name in ("cost", "extractor"))
    used = [*files_of(options), *(name for name in plugins if name.endswith(".py"))]
    written = "stats", "report", "dump_egraph", "dump_egglog"
    others = {f"--{name.replace('_', '-')}": flags[name] for name in written}
    check_outputs(others, [program, *used])
    check_outputs({"-o": output, **others}, used)


@contextmanager
def _optimizing(
    program: object, output: str | None, options: Options, flags: dict[str, Any]
) -> Iterator[tuple[Loaded, Result]]:
    """The output is written when the block ends."""
    from saturate.api import delivering, open_session, result_of
    from saturate.cli import summary
    from saturate.equiv.verdict import OutputDiffers

    selection = flags["inputs"], flags["outputs"], flags["fixed"]
    loaded, session = open_session(
        program, options, *selection, output, flags["shape"], flags["freeze"]
    )
    with session, summary.timing_progress(session):
        summary.warn_of_input(loaded.module, session.ruleset)
        summary.run_with_progress(session)
        result = result_of(loaded, session, flags["trace"] or bool(flags["report"]))
    if flags["trace"]:
        summary.print_trace(result, loaded.module.path)
    if not flags["quiet"]:
        summary.print_summary(result, session.ruleset, loaded.module.path)
    try:
        checks = flags["check"], flags["tensorflow"]
        with delivering(loaded, result, session.options, output, *checks) as result:
            if result.verdict is not None:
                click.echo(f"check: {result.verdict}", err=True)
            if flags["dump_egraph"]:
                from saturate.lab.egraph_json import dump_egraph

                write_atomically(flags["dump_egraph"], dump_egraph(session.problem()))
            if flags["dump_egglog"]:
                session.dump_egglog(flags["dump_egglog"])
            if flags["report"]:
                from saturate.lab.report import write_run_report

                write_run_report(flags["report"], loaded.module, result, flags["cost"])
            yield loaded, result
    except OutputDiffers as error:
        click.echo(f"check: {error.verdict}\nnothing was written", err=True)
        raise click.exceptions.Exit(1) from None


def _optimize_chunks(program: str, output: str, options: Options, flags: dict[str, Any]) -> None:
    """A faulty chunk leaves its part of standard output empty, and no output file."""
    from saturate.formats.mlir import read_source
    from saturate.ir.printer import print_module
    from saturate.ir.reader import SPLIT_MARKER, parse_module, split_chunks

    text, path = read_source(program)
    parts, stats, failed = [], [], False
    for chunk in split_chunks(text):
        try:
            with _optimizing(parse_module(chunk, path), None, options, flags) as (_, result):
                parts.append(print_module(result.module, locations=True))
                stats.append(result.stats.to_json())
        except SaturateError as error:
            click.echo(describe(error), err=True)
            parts.append("")
            failed = True
    joined = f"\n{SPLIT_MARKER}\n".join(parts)
    if output == "-":
        click.echo(joined.encode(), nl=False)
    if failed:
        raise click.exceptions.Exit(2)
    if output != "-":
        write_atomically(output, joined)
    _write_json(flags["stats"], stats)


def _write_json(path: str | None, content: object) -> None:
    if path:
        write_atomically(path, json.dumps(content, indent=2) + "\n")
