"""Our coarsening beside TensorFlow's."""

import re

import numpy as np

from saturate.analysis.dataflow import ISLAND
from saturate.interpreter import run
from saturate.ir.reader import parse_module
from saturate.passes import run_pipeline
from tests.corpus import ROOT, SHARED, needs_corpus

COARSEN = "func.func(tf-executor-island-coarsening)"


def both_results(tf, text):
    theirs = parse_module(tf.mlir.experimental.run_pass_pipeline(text, COARSEN))
    return run_pipeline(parse_module(text), COARSEN), theirs


def islands(function):
    return sum(op.name == ISLAND for op in function.walk())


@needs_corpus
def test_no_more_islands_than_tensorflow(tf):
    text = (SHARED / "tf-tests" / "executor_island_coarsening.mlir").read_text()
    ours, theirs = (module.functions for module in both_results(tf, text))
    assert ours.keys() == theirs.keys()
    assert [name for name in ours if islands(ours[name]) > islands(theirs[name])] == []


def test_the_documented_merge_that_changes_liveness(tf):
    text = re.search(r"```mlir\n(.*?)```", (ROOT / "docs" / "tf-opt.md").read_text(), re.S)[1]
    ours, theirs = both_results(tf, text)
    inputs = [np.nan, False]
    assert run(parse_module(text), inputs).error
    assert run(ours, inputs).error
    assert not run(theirs, inputs).error
