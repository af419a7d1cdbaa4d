"""Random programs do the same in every form, and after every pass that is an equivalence."""

from itertools import permutations

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from saturate.analysis.dataflow import ISLAND
from saturate.interpreter import first_difference, run
from saturate.ir.count import count_islands
from saturate.ir.reader import parse_module
from saturate.ops.table import BUILTIN
from saturate.options import FORMS
from saturate.passes import run_pipeline
from saturate.transforms.forms import split_islands
from saturate.transforms.graphs import wrapped_op
from tests.generators import executor_graphs, inputs_for

COARSEN = "tf-executor-island-coarsening"
programs = executor_graphs(tensors=False, max_size=16).map(parse_module)
seeds = st.integers(0, 1000)


def examples(count):
    """A program grows from a seed, and a smaller seed does not make a smaller one."""
    return settings(max_examples=count, phases=[Phase.generate])


def assert_same_behaviour(before, after, seed):
    """The programs are race-free, so a race shows a lost edge whichever order a run takes."""
    after = parse_module(str(after))
    for index in (seed, seed + 1, seed + 2):
        inputs = inputs_for(index, tensors=False)
        expected, found = run(before, inputs, "main"), run(after, inputs, "main", schedule=index)
        assert first_difference(expected, found) is None
        assert expected.races or not found.races


def has_one_op_per_island(module):
    return all(wrapped_op(op) for op in module.op.walk() if op.name == ISLAND)


@pytest.mark.parametrize(
    ("there", "back"), list(permutations([form for form in FORMS if form != "functional"], 2))
)
@examples(5)
@given(programs, seeds)
def test_to_a_form_and_back(there, back, program, seed):
    converted = program
    for form in (back, there, back):
        converted = run_pipeline(converted, f"saturate{{rules=islands form={form}}}")
        assert_same_behaviour(program, converted, seed)
        assert form != "per-op" or has_one_op_per_island(converted)


@examples(30)
@given(programs, seeds)
def test_coarsening_and_breaking_up(program, seed):
    coarse = run_pipeline(program, COARSEN)
    assert_same_behaviour(program, coarse, seed)
    broken = run_pipeline(coarse, "tf-executor-break-up-islands")
    assert has_one_op_per_island(broken)
    assert_same_behaviour(program, broken, seed)

    split_islands(coarse, BUILTIN)
    assert has_one_op_per_island(coarse)
    assert_same_behaviour(program, coarse, seed)


@examples(15)
@given(programs.filter(lambda program: "Switch" not in program.source), seeds)
def test_lifting_and_lowering_for_export(program, seed):
    lifted = run_pipeline(program, "tf-standard-pipeline")
    if count_islands(lifted) == 0:
        lowering = """tf-functional-to-executor-conversion, tf-executor-split-into-island-per-op,
            tf-executor-update-control-dependencies"""
        lowered = run_pipeline(lifted, lowering)
        assert_same_behaviour(program, lowered, seed)
        lifted = run_pipeline(lowered, "tf-executor-to-functional-conversion")
    assert_same_behaviour(program, lifted, seed)


@pytest.mark.parametrize(
    "name",
    [
        "canonicalize",
        "cse",
        "inline",
        "tf-executor-graph-pruning",
        "tf-guarantee-all-funcs-one-use",
        "tf-shape-inference",
        "tf-standard-pipeline{enable-inliner}",
    ],
)
@examples(5)
@given(programs, seeds)
def test_other_passes(name, program, seed):
    assert_same_behaviour(program, run_pipeline(program, name), seed)
