import re

import pytest

from tests.equiv.proof.proofs import is_optimized_provably, proof, proved
from tests.sketches import call, counting_loop, function, graph, if_region

LOOP = counting_loop()
HELPERS = function("%x", "%a = Neg(%x); return %a", "private @f")
HELPERS += function("%x", "%a = Invert(%x); return %a", "private @g")
IF = "%a = If(%p, %x) {then_branch = @f, else_branch = @g, is_stateless = true}; return %a"


def looping(nodes, fetched="%out"):
    return graph("%x %n %v", f"{nodes}; fetch {fetched}")


def cond(predicate="%p", merged="%a, %yes", fetched="%m", before=""):
    nodes = f"""{before}; %no, %yes, %c0 = x.Switch(%x, {predicate}); %a, %c1 = Neg(%no)
        %m, %i, %c2 = x.Merge({merged}); fetch {fetched}"""
    return graph("%x %p %q", nodes)


def test_branches_meet_only_on_equal_predicates():
    twice = "%p1, %c3 = LogicalNot(%p); %p2, %c4 = LogicalNot(%p1)"
    assert proved(cond(), cond("%p2", before=twice))
    assert not proved(cond(), cond("%p1", before=twice))
    assert not proved(cond(), cond("%q"))


def test_the_order_of_a_merges_inputs_decides_only_its_index():
    assert proved(cond(), cond(merged="%yes, %a"))
    assert not proved(cond(fetched="%i"), cond(merged="%yes, %a", fetched="%i"))


def test_a_value_that_may_be_dead_is_not_one_that_is_always_live():
    assert not proved(cond(fetched="%yes"), cond(fetched="%x"))


def test_two_switches_whose_predicates_rules_find_equal():
    nodes = """%p1, %c0 = LogicalNot(%p); %p2, %c1 = LogicalNot(%p1)
        %a, %b, %c2 = x.Switch(%x, %p); %d, %e, %c3 = x.Switch(%y, %p2)
        %m, %i, %c4 = x.Merge(%a, %e); %n, %c5 = Neg(%m); fetch %n"""
    assert is_optimized_provably(graph("%x %y %p", nodes))


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (counting_loop("%acc, %c_acc = AddV2(%i_copy, %acc_in)", frame="other"), True),
        (counting_loop("%k, %c_k = Neg(%i_in); %acc, %c_acc = Sub(%acc_in, %k)"), True),
        (counting_loop("%acc, %c_acc = AddV2(%acc_in, %i_next)"), False),
        (LOOP.replace("Less", "LessEqual"), False),
        (LOOP.replace("%c_zero = 0", "%c_zero = 1"), False),
        (LOOP.replace("Exit(%acc_end)", "Exit(%i_end)"), False),
    ],
    ids=["renamed", "rewritten", "body", "condition", "start", "result"],
)
def test_loops(other, expected):
    assert proved(looping(LOOP), looping(other)) == expected


def test_loop_variables_that_start_equal_need_not_stay_so():
    same_start = LOOP.replace("Enter(%x)", "Enter(%zero)")
    both = f"{same_start}; %last, %c_last = x.Exit(%i_end)"
    assert not proved(looping(both, "%out, %last"), looping(both, "%last, %out"))


def test_two_loops_in_either_order():
    second = re.sub(r"%(?![nx]\b)(\w+)", r"%\1_2", counting_loop(frame="second"))
    second = second.replace("AddV2(%acc", "Mul(%acc")
    a = looping(LOOP + second, "%out, %out_2")
    assert proved(a, looping((second + LOOP).replace('"loop"', '"other"'), "%out, %out_2"))
    assert not proved(a, looping(LOOP + second, "%out_2, %out"))


def test_a_read_after_a_loop_must_wait_for_its_writes():
    loop = counting_loop("""
        %v_in, %c_v = x.Enter(%v) {frame_name = "loop", is_constant = true}
        %c_w = AssignAddVariableOp(%v_in, %i_in); %acc, %c_acc = Identity(%acc_in, %c_w)
    """)
    a, b = (
        looping(f"{loop}; %a, %c = ReadVariableOp(%v{c})", "%a, %out") for c in (", %c_out", "")
    )
    assert is_optimized_provably(a)
    assert not proved(a, b)


def test_a_branch_after_a_loop_does_not_race_with_it():
    loop = counting_loop("""
        %v_in, %c_v = x.Enter(%v) {frame_name = "loop", is_constant = true}
        %c_w = AssignAddVariableOp(%v_in, %i_in); %acc, %c_acc = Identity(%acc_in, %c_w)
    """)
    branch = if_region("%b", "%p", "%a = ReadVariableOp(%v); yield %a", "yield %out")
    after = f"%p, %c_p = Less(%out, %x); %d, %c_d = x.island {{; {branch}; x.yield %b : $I; }}"
    assert is_optimized_provably(looping(f"{loop}; {after}", "%d"))


def test_odd_loops_are_proved_only_equal_to_themselves():
    odd = '%a, %c0 = x.Enter(%x) {frame_name = "f"}; %out, %c1 = x.Exit(%a)'
    assert proved(looping(odd), looping(odd))
    assert "loops are not of the form" in proof(looping(odd), looping("", "%x")).reason


def test_a_call_is_its_body():
    a = function("%x", f"{call('%a', '@f', '%x')}; return %a") + HELPERS
    assert proof(a, function("%x", "%a = Neg(%x); return %a")).rules == ["inline_call"]
    assert not proved(a, a.replace("{f = @f}", "{f = @g}"))


def test_so_is_one_whose_body_has_a_trigger():
    nodes = "%a, %c0 = Neg(%x); %c1 = x.ControlTrigger(%c0); %b, %c2 = Abs(%a, %c1); fetch %b"
    caller = function("%x", f"{call('%a', '@f', '%x')}; return %a")
    assert is_optimized_provably(caller + graph("%x", nodes, "private @f", ""))


def test_functions_go_by_their_bodies():
    a = function("%p %x", IF) + HELPERS
    assert proved(a, a.replace("@f", "@other").replace("true", "false"))
    assert not proved(a, a.replace("Invert", "Abs"))
    assert not proved(a, a.replace("then_branch = @f, else", "else_branch = @f, then"))


def test_a_known_branch_is_taken():
    a = function("%x", f"%p = true; {IF}") + HELPERS
    assert proved(a, function("%x", "%a = Neg(%x); return %a"))
    assert not proved(a, function("%x", "%a = Invert(%x); return %a"))


def test_regions():
    def choosing(then, otherwise):
        return function("%p %x %y", f"{if_region('%a', '%p', then, otherwise)}; return %a")

    a = choosing("%b = Identity(%x); yield %b", "yield %y")
    assert proved(a, choosing("yield %x", "yield %y"))
    assert not proved(a, choosing("yield %y", "yield %x"))


def test_a_branch_with_functions_is_one_with_regions():
    def choosing(then, otherwise):
        regions = (f"%b = {op}(%x); yield %b" for op in (then, otherwise))
        return function("%p %x", f"{if_region('%a', '%p', *regions)}; return %a")

    a = function("%p %x", IF) + HELPERS
    assert proved(a, choosing("Neg", "Invert"))
    assert not proved(a, choosing("Invert", "Neg"))


def test_so_is_a_loop_as_tensorflow_converts_it(tf):
    loop = "%a, %b = While(%x, %n) {cond = @less, body = @step, is_stateless = true}; return %a"
    a = function("%x %n", loop)
    a += function("%x %n", "%p = Less(%x, %n); return %p", "private @less")
    a += function("%x %n", "%a = AddV2(%x, %x); return %a, %n", "private @step")
    b = tf.mlir.experimental.run_pass_pipeline(a, "tf-functional-control-flow-to-regions")
    assert "WhileRegion" in b
    assert proved(a, b)
    assert not proved(a, b.replace("AddV2", "Mul"))


def test_the_arguments_of_a_loops_regions_are_not_its_operands():
    def doubling(step):
        regions = f"""{{; ^bb0(%i: $I):; %p = Less(%i, %n); yield %p; }},
            {{; ^bb0(%j: $I):; %k = Identity(%j); %b = AddV2({step}); yield %b; }}"""
        loop = f'%a = "tf.WhileRegion"(%x) ({regions}) {{is_stateless = true}} : ($I) -> $I'
        return function("%x %n", f"{loop}; return %a")

    assert proved(doubling("%j, %k"), doubling("%j, %j"))
    assert not proved(doubling("%j, %k"), doubling("%j, %x"))


def test_recursion():
    a = (
        function("%x", "%b = Identity(%x); %p = Less(%b, %x);" + IF.replace("@f", "@main"))
        + HELPERS
    )
    assert is_optimized_provably(a, rules="identity")
    assert not proved(a, a.replace("Invert", "Abs"))


def test_blocks():
    def branching(targets):
        body = f"cf.cond_br %p, {targets}; ^a:; %b = Identity(%x); return %b; ^b:; return %y"
        return function("%p %x %y", body).replace("tensor<i1>", "i1")

    assert is_optimized_provably(branching("^a, ^b"))
    assert not proved(branching("^a, ^b"), branching("^b, ^a"))
