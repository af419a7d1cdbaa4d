"""Calls that TensorFlow dissolves, ops that block, shared buffers, and ops that hide something."""

import pytest

import saturate
from saturate.equiv.prove import prove
from saturate.interpreter import run
from saturate.interpreter.schedule import Seeded
from saturate.rewrite.library import load_rules
from tests.equiv.proof.proofs import is_optimized_provably, proof, proved
from tests.sketches import call, counting_loop, function, graph, names, ops_named, optimized

PAIR = function("%a %x", "%b = Neg(%a); %y = Square(%x); return %b, %y", "private @pair",
                "attributes {tf._noinline = true}")  # fmt: skip
TEST = function("%a %x", "%p = Less(%a, %a); return %p", "private @test")
FUNCTIONAL = {
    "call": "%b, %y, %c_op = StatefulPartitionedCall(%a, %x) {f = @pair}",
    "if": "%b, %y, %c_op = If(%p, %a, %x) {then_branch = @pair, else_branch = @pair}",
    "case": "%b, %y, %c_op = Case(%x, %a, %x) {branches = [@pair]}",
    "while": "%y, %b, %c_op = While(%x, %a) {cond = @test, body = @pair}",
}


def read_then_write(op, edge, name="@main"):
    nodes = f"""
        %a, %c_read = ReadVariableOp(%v)
        {FUNCTIONAL[op]}
        %c_write = AssignVariableOp(%v, %y{", %c_read" * edge})
        fetch %b, %c_write
    """
    return graph("%v %x %p", nodes, name, "") + PAIR + TEST


@pytest.mark.parametrize("op", FUNCTIONAL)
def test_data_through_a_functional_op_does_not_stand_for_a_control_edge(op):
    ordered, unordered = read_then_write(op, True), read_then_write(op, False)
    assert not proved(ordered, unordered)
    assert proved(unordered, ordered)
    assert is_optimized_provably(ordered, form="per-op")

    def results(text):
        module = saturate.parse(text)
        runs = (run(module, [7, 3, True], schedule=Seeded(seed)) for seed in range(12))
        return {int(each.results[0]) for each in runs}

    assert len(results(ordered)) == 1
    assert len(results(unordered)) == 2


def test_inlining_does_not_hide_a_race_from_the_prover():
    def program(edge):
        nodes = f"""%a, %c_read = ReadVariableOp(%v)
            %c_write = AssignVariableOp(%v, %x{edge}); fetch %a, %c_write"""
        main = function("%v %x", f"{call('%a', '@inner', '%v, %x')}; return %a")
        return main + graph("%v %x", nodes, "private @inner", "")

    assert not proved(program(", %c_read"), program(""))


@pytest.mark.parametrize("rules", [["default"], []])
def test_a_call_in_a_loop_gets_its_frame_from_a_control_edge(rules):
    body = "%acc, %other, %c_acc = StatefulPartitionedCall(%acc_in, %i_in, %c_in) {f = @pair}"
    text = graph("%x %n", f"{counting_loop(body)}; fetch %out") + PAIR
    islands = ops_named(optimized(text, form="per-op", rules=rules), "island")
    (holder,) = (op for op in islands if op.body.ops[0].attrs.symbols)
    assert holder.operands


@pytest.mark.parametrize("op", ["PyFunc", "IteratorGetNext", "NoOneKnowsThis"])
def test_no_order_is_added_between_ops_that_may_wait_for_each_other(op):
    def program(edge):
        return graph("%x", f"%a, %c_a = {op}(%x); %b, %c_b = {op}(%x{edge}); fetch %a, %b")

    assert not proved(program(""), program(", %c_a"))
    for form in ("minimal", "per-op"):
        islands = ops_named(optimized(program(""), form=form), "island")
        assert [island.operands for island in islands] == [[], []]


def test_a_loop_with_a_blocking_op_is_still_proved():
    body = "%same, %c_same = Identity(%acc_in); %acc, %c_acc = PyFunc(%same)"
    assert is_optimized_provably(graph("%x %n", f"{counting_loop(body)}; fetch %out"))


def test_an_unused_op_that_must_execute_stays():
    text = function("%x", "%s = TPUCompilationResult(); return %x")
    assert names(optimized(text)) == ["TPUCompilationResult"]
    assert not proved(text, function("%x", "return %x"))


def test_a_buffer_that_is_written_in_place_is_not_shared():
    def program(second):
        lines = f"%a = Neg(%x); %b = Neg(%x); %y = InplaceAdd(%a, %x, %x); %z = Abs({second})"
        return function("%x", f"{lines}; return %z")

    assert names(optimized(program("%b"))).count("Neg") == 2
    assert not proved(program("%b"), program("%a"))


@pytest.mark.parametrize("op", ["Mul(%x, %one)", "Mul(%one, %one)", "StatefulPartitionedCall(%x)"])
def test_an_op_with_its_own_gradient_stays(op):
    def program(attribute):
        attrs = ", ".join(filter(None, [attribute, "f = @same" * op.startswith("State")]))
        twice = f"%a = {op} {{{attrs}}}; %b = {op} {{{attrs}}}"
        main = function("%x", f"%one = 1; {twice}; return %a, %b")
        return main + function("%x", "return %x", "private @same")

    marked, name = program('_gradient_op_type = "Mine"'), op.partition("(")[0]
    assert names(optimized(marked)).count(name) == 2
    assert names(optimized(marked, assume=["no_gradients"])).count(name) < 2
    assert not proved(marked, program(""))
    if name == "Mul":
        assert proof(marked, program(""), "no_gradients").assumptions == ["no_gradients"]


def test_a_function_is_also_its_gradient():
    def program(slope):
        attributes = "attributes {tf.gradient = @slope}"
        return (
            function("%x", f"{call('%a', '@f', '%x')}; return %a")
            + function("%x", "%a = Abs(%x); return %a", "private @f", attributes)
            + function("%x %d", f"%a = {slope}(%x, %d); return %a", "private @slope")
        )

    assert not proved(program("Mul"), program("Sub"))
    assert proof(program("Mul"), program("Sub"), "no_gradients").proved


@pytest.mark.parametrize(
    "data", ["dense_resource<__elided__>", 'opaque<"elided_large_const", "0xDEADBEEF">']
)
def test_each_elided_constant_equals_only_itself(data):
    def program(operands):
        constants = "".join(f"%{name} = Const() {{value = {data} : $I}};" for name in "ab")
        return function("", f"{constants} %d = Sub({operands}); %e = Identity(%d); return %e")

    text = program("%a, %b")
    assert names(optimized(text)) == ["Const", "Const", "Sub"]
    assert is_optimized_provably(text)
    assert not proved(text, program("%b, %a"))
    assert not proved(text, f"// another model\n{text}")


def test_a_prover_without_time_does_not_load_the_programs():
    a, b = (saturate.parse(function("%x", f"%a = {op}(%x); return %a")) for op in ("Neg", "Abs"))
    assert "time limit" in prove(a, b, "main", load_rules(["default"]), 0).reason
