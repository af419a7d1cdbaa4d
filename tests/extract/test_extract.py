import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saturate.errors import SaturateError
from saturate.extract import EXTRACTORS, extract
from saturate.extract.choices import chosen_nodes, evaluate
from saturate.extract.landmarks import Landmarks
from saturate.extract.part import Part
from saturate.extract.problem import Extraction
from saturate.extract.split import Split
from saturate.lab.egraph_json import read_egraph
from tests.corpus import corpus
from tests.extract.problems import brute_force, problem_of, random_problem

both = pytest.mark.parametrize("extractor", EXTRACTORS)
small_problems = st.builds(random_problem, st.randoms(use_true_random=True), st.integers(1, 9))


def labels(problem, extraction):
    return sorted(problem.node_label[node] for node in chosen_nodes(problem, extraction.choice))


@settings(max_examples=300)
@given(small_problems)
def test_ilp_equals_brute_force(problem):
    extraction, optimum = extract(problem, "ilp"), brute_force(problem)
    assert extraction.cost == evaluate(problem, extraction.choice).cost == optimum
    assert extraction.bound == (optimum if optimum < math.inf else None)


@settings(max_examples=300)
@given(small_problems)
def test_greedy_is_valid_and_no_costlier_than_the_input(problem):
    extraction = extract(problem)
    assert extraction.cost == evaluate(problem, extraction.choice).cost
    if problem.initial is not None:
        assert extraction.cost <= evaluate(problem, problem.initial).cost


@settings(max_examples=200)
@given(small_problems)
def test_landmarks_never_bound_a_part_above_its_optimum(problem):
    for part in Split(problem).parts:
        alone = {
            eclass: [("op", cost, *children) for cost, children in options]
            for eclass, options in enumerate(part.options)
        }
        assert Landmarks(part, math.inf).bound <= brute_force(problem_of(alone, part.roots))


def test_landmarks_see_through_free_cycles():
    part = Part(
        (((5.0, ()), (0.0, (1,))), ((7.0, ()), (0.0, (2,))), ((9.0, ()), (0.0, (0,)))), (1,)
    )
    assert Landmarks(part, math.inf).bound == 5


@both
def test_a_shared_node_goes_when_all_its_users_switch(extractor):
    classes = {"x": [("x", 0)], "y": [("y", 0)], "reshaped": [("Reshape", 1, "x")]}
    for user in range(20):  # each alone loses a little by switching
        classes[user] = [("Mul", 1, "y", "reshaped"), ("Broadcasting", 1 + 1 / 64, "y", "x")]
    problem = problem_of(classes, range(20))
    assert labels(problem, extract(problem, extractor)) == ["Broadcasting"] * 20 + ["x", "y"]


@both
def test_a_new_node_comes_when_it_pays_only_if_shared(extractor):
    classes = {"merged": [("MatMul", 15)], "parts": [("Split", 1, "merged")]}
    classes |= {user: [("MatMul", 10), ("result", 0, "parts")] for user in "qkv"}
    assert extract(problem_of(classes, "qkv"), extractor).cost == 16


@both
def test_transposes_cancel_across_a_long_chain(extractor):
    classes = {"z0": [("x", 0)], "y0": [("Transpose", 1, "z0")]}
    for i in range(1, 301):
        classes[f"y{i}"] = [("Relu", 1, f"y{i - 1}"), ("Transpose", 1, f"z{i}")]
        classes[f"z{i}"] = [("Transpose", 1, f"y{i}"), ("Relu", 1, f"z{i - 1}")]
    assert extract(problem_of(classes, ["z300"]), extractor).cost == 300


@both
def test_a_tie_keeps_the_input(extractor):
    classes = {"a": [("a", 1)], "b": [("b", 1)], "r": [("input", 1, "a"), ("other", 1, "b")]}
    problem = problem_of(classes, "r")
    assert labels(problem, extract(problem, extractor)) == ["a", "input"]


@both
def test_a_cheap_cycle_is_not_chosen(extractor):
    classes = {"a": [("a", 5), ("f", 0, "b")], "b": [("b", 7), ("g", 0, "c")]}
    classes["c"] = [("c", 9), ("h", 0, "a")]
    assert extract(problem_of(classes, "abc"), extractor).cost == 5


@both
def test_illegal_nodes_are_avoided_at_any_price(extractor):
    classes = {"dear": [("dear", 1e15)], "r": [("illegal", math.inf), ("legal", 1, "dear")]}
    assert extract(problem_of(classes, "r"), extractor).cost == 1e15 + 1


@both
def test_as_few_illegal_nodes_as_possible_remain(extractor):
    classes = {"a": [("a", math.inf)], "b": [("b", math.inf)], "c": [("c", math.inf)]}
    classes["r"] = [("two", 1, "a", "b"), ("one", 100, "c")]
    problem = problem_of(classes, "r")
    extraction = extract(problem, extractor)
    assert (extraction.cost, labels(problem, extraction)) == (math.inf, ["c", "one"])


def test_repeated_layers_are_solved_once_at_any_depth():
    classes = {0: [("x", 0)]}
    for i in range(1, 5001):
        classes[f"slow{i}"] = [("slow", 2, i - 1)]
        classes[f"fast{i}"] = [("fast", 1, i - 1)]
        classes[i] = [("add", 1, f"slow{i}", f"slow{i}"), ("mul", 1, f"fast{i}")]
    problem = problem_of(classes, [5000])
    assert [len(copies) for copies in Split(problem).parts.values()] == [5000]
    assert extract(problem).cost == 10000


def test_the_search_still_improves_where_the_whole_program_could_form_a_cycle():
    depth = 1000
    classes = {"p": [("p", 1)], "k": [("k", 1)], "zero": [("0", 1, "p"), ("mul", 1, depth, "k")]}
    classes[0] = [("x", 1, "zero")]
    for i in range(1, depth + 1):
        classes[-i] = [("g", 1, i - 1)]
        classes[i] = [("f", 1, -i), ("h", 1.5, i - 1, "k")]
    assert extract(problem_of(classes, [depth])).cost == 4 + 1.5 * depth


def test_ilp_without_time_gives_the_greedy_result_and_a_true_bound():
    classes = {"x": [("x", 4)], "a": [("a", 2)], "b": [("b", 1)]}
    classes["r"] = [("f", 1, "a", "x"), ("g", 1, "b", "x")]
    extraction = extract(problem_of(classes, "r"), "ilp", time_limit=0)
    assert (extraction.cost, extraction.bound, extraction.gap) == (6, 4, pytest.approx(1 / 3))


def test_a_root_without_a_finite_term_is_an_error():
    problem = problem_of({"a": [("f", 1, "b")], "b": [("g", 1, "a")]}, "a", with_initial=False)
    with pytest.raises(SaturateError, match="cycle"):
        extract(problem)


@both
@pytest.mark.parametrize("path", corpus("egraphs/*.json"))
def test_real_egraphs_give_acyclic_results(path, extractor):
    problem = read_egraph(path).problem
    extraction = extract(problem, extractor, time_limit=0.3)
    assert (extraction.bound or 0) <= extraction.cost == evaluate(problem, extraction.choice).cost
    assert extraction.cost < 4.86


CUSTOM = problem_of(
    {"a": [("a", 2), ("f", 0, "b"), ("dear", 9)], "b": [("g", 1, "a"), ("b", 1)]}, "a"
)


def test_a_custom_extractor_is_priced_by_us():
    assert extract(CUSTOM, lambda _: Extraction([1, 4], cost=0)).cost == 1


def test_a_custom_extractor_cannot_do_worse_than_the_input():
    assert extract(CUSTOM, lambda _: Extraction([2, 4], cost=0)).cost == 2
    assert extract(replace(CUSTOM, initial=None), lambda _: Extraction([2, 4], cost=0)).cost == 9


@pytest.mark.parametrize(
    ("extractor", "message"),
    [
        (lambda _: Extraction([1, 3], 0), "a cycle"),
        (lambda _: Extraction([3, 3], 0), "node 3, not in class 0"),
        (lambda _: Extraction([None, 3], 0), "node None, not in class 0"),
        (lambda _: Extraction([0], 0), "chose for 1 classes"),
        (lambda _: [0, 3], "must return an Extraction"),
        ("best", "choose from greedy, ilp"),
    ],
)
def test_a_faulty_extractor_is_refused(extractor, message):
    with pytest.raises(SaturateError, match=message):
        extract(CUSTOM, extractor)
