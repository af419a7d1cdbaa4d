"""`saturate tf-opt`."""

from __future__ import annotations

import warnings
from typing import Any

import click

from saturate.cli.colors import echo_diagnostics
from saturate.errors import describe
from saturate.files import write_atomically
from saturate.formats.mlir import read_source
from saturate.formats.paths import check_outputs
from saturate.passes.driver import Driver, split_reproducer
from saturate.passes.pipeline import option_defaults, top_level
from saturate.passes.registry import PASSES
from saturate.passes.syntax import parse_pipeline

# They choose nothing here: any op is accepted, aliases are never printed, and so on.
_WITHOUT_EFFECT = (
    "allow-unregistered-dialect",
    "mlir-disable-threading",
    "mlir-print-ir-module-scope",
    "mlir-print-local-scope",
    "verify-each",
)


class _LlvmStyleCommand(click.Command):
    """Any option takes one dash or two, and those that the command does not know name passes."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {
            spelling.lstrip("-"): (spelling, option)
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
            for spelling in option.opts
        }
        words: list[str] = []
        pending = iter(args)
        for arg in pending:
            name, equals, value = arg.lstrip("-").partition("=")
            if arg == "--":
                words += [arg, *pending]
            elif not arg.startswith("-") or arg == "-":
                words.append(arg)
            elif name in options:
                spelling, option = options[name]
                if not option.is_flag:
                    given = value if equals else next(pending, None)
                    words += [spelling] if given is None else [spelling, given]
                elif not equals or click.BOOL.convert(value, option, ctx):
                    words.append(spelling)
            elif name not in _WITHOUT_EFFECT:
                words += ["--pass", f"{name}{{{value}}}" if equals else name]
        return super().parse_args(ctx, words)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = []
        for name, found in sorted(PASSES.items()):
            options = ", ".join(option_defaults(found))
            rows.append((f"--{name}", found.summary + (f" Options: {options}." if options else "")))
        with formatter.section("Passes"):
            formatter.write_dl(rows)


@click.command(cls=_LlvmStyleCommand)
@click.argument("file", default="-")
@click.option("-o", "output", default="-", metavar="FILE", help="Where to write the result.")
@click.option("--pass", "passes", multiple=True, hidden=True)
@click.option(
    "-p",
    "--pass-pipeline",
    metavar="TEXT",
    help="Passes as text, like 'builtin.module(func.func(cse),symbol-dce)'.",
)
@click.option("--split-input-file", is_flag=True, help="Treat parts between '// -----' as files.")
@click.option("--verify-diagnostics", is_flag=True, help="Check 'expected-error' comments.")
@click.option("--mlir-print-op-generic", "generic", is_flag=True, help="Print the generic form.")
@click.option("--mlir-print-debuginfo", "locations", is_flag=True, help="Print locations.")
@click.option(
    "--mlir-print-ir-before-all", "print_before", is_flag=True, help="Log the IR before each pass."
)
@click.option(
    "--mlir-print-ir-after-all", "print_after", is_flag=True, help="Log the IR after each pass."
)
@click.option("--mlir-timing", "timing", is_flag=True, help="Log the time of each pass.")
@click.option(
    "--mlir-pass-pipeline-crash-reproducer",
    "reproducer",
    metavar="FILE",
    help="If a pass fails, write the input and the pipeline here.",
)
@click.option("--run-reproducer", is_flag=True, help="Run the pipeline that the input names.")
def command(file: str, output: str, timing: bool, run_reproducer: bool, **settings: Any) -> None:
    """Run TensorFlow's passes on FILE, or on standard input, by tf-opt's names and flags.

    Flags take one dash or two. Passes run in the order given, with options as in
    -tf-executor-graph-pruning=ops-to-preserve=tf.Save.
    """
    passes, pass_pipeline = settings.pop("passes"), settings.pop("pass_pipeline")
    if bool(passes) + (pass_pipeline is not None) + run_reproducer > 1:
        raise click.UsageError("give only one of pass flags, -pass-pipeline and -run-reproducer")
    check_outputs({"the crash reproducer": settings["reproducer"]}, [file])
    if run_reproducer:
        text, path = read_source(file)
        text, pass_pipeline = split_reproducer(text, path)
    if pass_pipeline is None:
        pipeline = tuple(element for flag in passes for element in parse_pipeline(flag))
    else:
        pipeline = top_level(parse_pipeline(pass_pipeline))
    driver = Driver(pipeline, _log, **settings)
    if not run_reproducer:  # only now, so that a mistyped pass does not wait for input
        text, path = read_source(file)

    with warnings.catch_warnings(record=True) as caught:
        result, errors = driver.run(text, path)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        echo_diagnostics(message if message.startswith("warning") else f"warning: {message}")
    if output == "-":
        click.echo(result.encode(), nl=False)
    elif not errors:
        write_atomically(output, result)
    if timing:
        _log(driver.time_report())
    for error in errors:
        echo_diagnostics(describe(error))
    if errors:
        raise SystemExit(1 if driver.verify_diagnostics else 2)


def _log(text: str) -> None:
    click.echo(text, err=True)
