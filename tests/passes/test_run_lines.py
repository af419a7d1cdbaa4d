"""MLIR files that carry their own RUN and CHECK lines: ours in `cases/`, and TensorFlow's."""

import re
import shlex
from pathlib import Path

import pytest
from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options

from tests.corpus import SHARED, needs_corpus

OURS = sorted((Path(__file__).parent / "cases").glob("*.mlir"))
TENSORFLOWS = """
    breakup-islands canonicalize_compile_and_replicate_attributes executor_canonicalize
    graph_pruning graph_pruning_preserve_ops guarantee-all-funcs-one-use
    parallel_execute_to_islands parallel_execute_to_islands_legacy replicate_to_island
    replicate_to_island_legacy split_into_island_per_op tf-executor-to-functional
    tf-functional-to-executor tf_saved_model_remove_vars_in_session_initializer
""".split()  # noqa: SIM905


@pytest.fixture
def check_run_lines(command, tmp_path):
    def check(path):
        runs = re.findall(r"^// RUN: tf-opt (.*) \|.* FileCheck (.*)$", path.read_text(), re.M)
        assert runs
        for run in runs:
            flags, check_flags = ([w.replace("%s", str(path)) for w in shlex.split(r)] for r in run)
            output = tmp_path / "output.mlir"
            result = command("tf-opt", *flags, "-o", output)
            assert result.exit_code == 0, result.stderr
            options = parse_argv_options(["filecheck", *check_flags, "--input-file", str(output)])
            assert Matcher.from_opts(options).run() == 0

    return check


@pytest.mark.parametrize("path", OURS, ids=lambda path: path.stem)
def test_our_cases(check_run_lines, path):
    check_run_lines(path)


@needs_corpus
@pytest.mark.parametrize("name", TENSORFLOWS)
def test_tensorflows_cases(check_run_lines, name):
    check_run_lines(SHARED / "tf-tests" / f"{name}.mlir")
