import pytest

from tests.equiv.proof.proofs import proof, proved
from tests.sketches import function, graph


def of_xy(body):
    return function("%x %y", f"{body}; return %a")


def test_islands_names_and_order_do_not_count():
    a = graph("%x %y", "%b, %c0 = Neg(%x); %d, %c1 = Abs(%y); %a, %c2 = Mul(%b, %d); fetch %a")
    found = proof(a, of_xy("%e = Abs(%y); %k = Neg(%x); %a = Mul(%e, %k)"))
    assert (found.proved, found.rules, found.steps) == (
        True,
        [],
        ["the programs are the same terms"],
    )


def test_the_explanation_cites_each_rule_that_is_needed():
    a = of_xy("%b = Neg(%x); %d = Identity(%b); %a = Neg(%d); %e = Sub(%y, %y)")
    found = proof(a, function("%x %y", "return %x"))
    assert len(found.rules) == len(found.steps) == 2
    assert found.steps[0].startswith(
        "tf.Identity(tf.Neg(arg0)) => tf.Neg(arg0)\n  by remove_identity ("
    )
    assert "identity.rules:" in found.steps[0]


def test_z3_closes_a_gap_below_ops_that_it_does_not_know():
    mixed = "%b = BitwiseAnd(%x, %y); %d = BitwiseOr(%x, %y); %e = {}(%b, %d); %a = Unheard(%e)"
    plain = of_xy("%e = AddV2(%x, %y); %a = Unheard(%e)")
    found = proof(of_xy(mixed.format("AddV2")), plain)
    assert found.proved
    assert found.steps[-1].endswith("by Z3")
    near = proof(of_xy(mixed.format("BitwiseXor")), plain)
    assert not near.proved
    assert near.closest[1] == "tf.AddV2(arg0, arg1)"


def test_an_assumption_is_needed_and_reported():
    a, b = (function("%f", f"%f1 = {x}; return %f1") for x in ("Sub(%f, %f)", "0.0"))
    assert not proved(a, b)
    assert "no_nan" in proof(a, b, "fast_math").assumptions


def test_draws_are_paired_one_to_one():
    draws = "%b = RandomUniformInt(%x, %x, %y); %d = RandomUniformInt(%x, %x, %y); %a = "
    two, one = of_xy(draws + "Mul(%b, %d)"), of_xy(draws + "Mul(%b, %b)")
    assert proved(two, of_xy(draws + "Mul(%d, %b)"))
    assert not proved(one, two)


def test_placeholders_go_by_their_names():
    def difference(first, second, operands):
        fed = f'%b = Placeholder() loc("{first}"); %d = Placeholder() loc("{second}")'
        return of_xy(f"{fed}; %a = Sub({operands})")

    assert proved(difference("m", "n", "%b, %d"), difference("n", "m", "%d, %b"))
    assert not proved(difference("m", "n", "%b, %d"), difference("n", "m", "%b, %d"))


BLOB = function("", "%a = Const() {value = dense_resource<k> : $I}; return %a")
BLOB += '{-# dialect_resources: {builtin: {k: "0x0400000001000000"}} #-}'
NESTED = function("%x", "%a = PartitionedCall(%x) {f = @m::@f}; return %a")
NESTED += f"module @m {{ {function('%x', '%a = Neg(%x); return %a', '@f')} }}"
GLOBAL = """
    "tf_saved_model.global_tensor"() {sym_name = "g", value = dense<1> : tensor<i32>} : () -> ()
""" + function("%v", "%a = ReadVariableOp(%v); return %a").replace(
    ">>>)", ">>> {tf_saved_model.bound_input = @g})", 1
)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [(BLOB, "0001", "0002"), (NESTED, "Neg", "Abs"), (GLOBAL, "<1>", "<2>")],
    ids=["resource", "nested module", "global"],
)
def test_what_lies_outside_the_function_counts(text, old, new):
    with_more = text.replace('"func.return"', '"tf.NoOp"() : () -> ()\n"func.return"', 1)
    assert proved(text, with_more)
    assert not proved(text, text.replace(old, new))


@pytest.mark.parametrize("maker", ["my.iota", "tf.Placeholder"])
def test_a_shape_that_only_the_result_type_gives_counts(maker):
    made = f'%b = "{maker}"() : () -> tensor<2xi32>; %a = "my.sum"(%b) : (tensor<2xi32>) -> $I'
    assert proved(of_xy(made), of_xy(f"%d = Neg(%x); {made}"))
    assert not proved(of_xy(made), of_xy(made.replace("<2x", "<3x")))


def test_the_unused_arguments_of_an_unknown_ops_region_count():
    text = of_xy('%a = "my.map"() ({; ^bb0(%i: $I):; my.yield(%x); }) : () -> $I')
    assert not proved(text, text.replace("%i: tensor<i32>", "%i: tensor<i32>, %j: tensor<i32>"))
