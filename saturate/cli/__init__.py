"""The `saturate` command. Each subcommand is a module here, imported only when it is used."""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import signal
import sys

import click

from saturate import __version__
from saturate.cli.colors import echo_diagnostics
from saturate.cli.streams import Unwritable, checked
from saturate.errors import SaturateError, describe

COMMANDS = {
    "opt": "Optimize a program with rules.",
    "equiv": "Prove two programs equivalent, or find an input that tells them apart.",
    "run": "Run a program on the reference interpreter.",
    "convert": "Convert between MLIR, GraphDef and SavedModel.",
    "fmt": "Verify and reprint a program, or format rule files.",
    "tf-opt": "Run TensorFlow's passes, by tf-opt's names and flags.",
    "rules": "List rules and rule sets.",
    "test": "Run the tests inside rule files.",
    "verify": "Check that rules are sound.",
    "discover": "Find new rules, by enumeration or in real programs.",
    "why-not": "Explain why a rule does not fire on a program.",
    "compile": "Print the egglog that rules compile to.",
    "sweep": "Run an experiment plan and write a report.",
    "show": "Draw a program or its e-graph.",
    "extract": "Run an extractor on an e-graph in egraph-serialize JSON.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"saturate.cli.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SaturateError as error:
            echo_diagnostics(describe(error))
            ctx.exit(2)
        except OSError as error:  # such as a full disk, or too many open files
            place = f"{error.filename}: " if error.filename else ""
            echo_diagnostics(f"error: {place}{error.strerror or error}")
            ctx.exit(2)
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="saturate")
def cli() -> None:
    """Optimize TensorFlow programs, and check them for equivalence, with rules and e-graphs."""


def main() -> None:
    # Programs are millions of long-lived objects, which the collector would scan again and again.
    gc.set_threshold(5_000_000, 50, 100)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that cleanup runs
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # or importing TensorFlow prints a banner
    if "TF_ENABLE_ONEDNN_OPTS" not in os.environ:  # it has one too; `--cost latency` undoes this
        os.environ.update(TF_ENABLE_ONEDNN_OPTS="0", SATURATE_SILENCED_ONEDNN="1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads only slow NumPy's import
    sys.stdout = checked(sys.stdout, "standard output")
    sys.stderr = sys.stderr and checked(sys.stderr, "standard error")
    try:
        try:
            cli(prog_name="saturate")
        finally:
            sys.stdout.flush()
    except Unwritable as error:
        with contextlib.suppress(Unwritable):
            echo_diagnostics(f"error: {error}")
        sys.exit(2)
    finally:
        gc.freeze()  # taking a large program apart, only to exit, costs up to a second
