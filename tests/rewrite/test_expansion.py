import pytest

from saturate.rewrite.fitting import MAX_SLOTS
from saturate.rewrite.library import load_rules
from saturate.rewrite.query import Signature

NEG = Signature("tf.Neg", 1, 1)
ANYWHERE = "tf.AddN(left..., tf.Neg(x), right...) => tf.Sub(tf.AddN(left..., right...), x)"


@pytest.fixture
def queries(tmp_path):
    def queries(rule, *present):
        (tmp_path / "a.rules").write_text(f"rule r: {rule}")
        return load_rules([tmp_path / "a.rules"]).queries(present)

    return queries


def sums(*arities):
    return [Signature("tf.AddN", count, 1) for count in arities]


def test_a_commutative_op_has_a_query_for_each_order_that_differs(queries):
    mul = Signature("tf.Mul", 2, 1)
    assert len(queries("tf.Mul(tf.Neg(x), _) => x", mul, NEG)) == 2
    assert len(queries("tf.Mul(x, _) => x", mul)) == 1


def test_runs_are_expanded_for_every_position_of_every_arity(queries):
    assert len(queries(ANYWHERE, NEG, *sums(*range(1, 31)))) == sum(range(1, 31))


def test_guards_on_lengths_prune_queries(queries):
    rule = f"{ANYWHERE} where is_int(x) and len(left + right) < 3"
    assert len(queries(rule, NEG, *sums(2, 3, 4, 50))) == 2 + 3


def test_a_very_wide_op_has_few_queries(queries):
    found = queries(ANYWHERE, NEG, *sums(3000))
    assert 0 < sum(query.slots for query in found) < 2 * MAX_SLOTS
    assert len(queries("tf.AddN(xs...) => xs[0]", *sums(9000, 10000))) == 2


def test_an_op_that_reads_a_ref_is_not_matched(queries):
    assert queries("tf.Neg(x) => x", NEG._replace(effect="read")) == []
