"""What may be shared, dropped and forwarded, and what may not."""

import pytest

import saturate
from tests.sketches import call, function, if_region, names, ops_named, optimized

WRITE, READ = "AssignVariableOp", "ReadVariableOp"
NARROWING = '%k = "tf.Identity"(%u) : (tensor<?xi32>) -> tensor<2xi32>'


def left_of(body, others="", **options):
    return names(optimized(function("%v %w %x %y %p %r", body) + others, **options))


@pytest.mark.parametrize(
    "identity",
    [
        "Identity(%r)",
        'Identity(%x) {device = "/GPU:0"}',
        'Identity(%x) {_XlaSharding = "a"}',
        'Identity(%x) {_gradient_op_type = "Mine"}',
        "Identity(%x) {_saturate_keep}",
    ],
)
def test_identities_that_stay(identity):
    assert left_of(f"%a = {identity}; return %a") == ["Identity"]


def test_an_identity_on_its_operands_device_goes():
    on_gpu = '{device = "/GPU:0"}'
    assert left_of(f"%a = Neg(%x) {on_gpu}; %b = Identity(%a) {on_gpu}; return %b") == ["Neg"]


@pytest.mark.parametrize(
    ("op", "copies"),
    [
        ("Neg(%x)", 1),
        (f"{READ}(%v)", 1),
        ("RandomUniformInt(%x, %x, %y)", 2),
        ("Placeholder()", 2),
        ("PlaceholderWithDefault(%x)", 2),
        ("IteratorGetNext(%v)", 2),
        ("Unheard(%x)", 2),
    ],
)
def test_sharing(op, copies):
    assert len(left_of(f"%a = {op}; %b = {op}; return %a, %b")) == copies


def test_only_unused_ops_without_effects_go():
    body = f"%a = Neg(%x); %b = {READ}(%v); %d = Unheard(%x); Assert(%p, %x); return"
    assert left_of(body) == ["Unheard", "Assert"]


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        (f"{WRITE}(%w, %y)", [WRITE, WRITE]),
        ("Unheard()", [WRITE, "Unheard", READ]),
        ("AssignAddVariableOp(%v, %y)", [WRITE, "AssignAddVariableOp", READ]),
    ],
)
def test_reads_after_writes(between, expected):
    assert left_of(f"{WRITE}(%v, %x); {between}; %a = {READ}(%v); return %a") == expected


def test_a_write_that_a_failed_assert_would_leave_stays():
    body = f"{WRITE}(%v, %x); Assert(%p, %x); {WRITE}(%v, %y); return"
    assert left_of(body) == [WRITE, "Assert", WRITE]


def test_a_read_stays_before_a_write_that_it_preceded():
    body = f"%a = {READ}(%v); {WRITE}(%v, %x); %b = Neg(%a); return %b"
    assert left_of(body) == [READ, WRITE, "Neg"]


def test_a_callee_allows_for_arguments_that_alias():
    body = f"{WRITE}(%v, %x); {WRITE}(%w, %y); %a = {READ}(%v); return %a"
    callee = function("%v %w %x %y", body, "private @f", "attributes {tf._noinline = true}")
    assert READ in left_of(f"{call('%a', '@f', '%v, %v, %x, %y')}; return %a", callee)


def test_uses_of_a_refs_buffer_are_not_shared_across_a_write():
    body = "%a = Identity(%r); %b = Neg(%a); %r2 = Assign(%r, %x); %d = Neg(%a); return %b, %d"
    assert left_of(body) == ["Identity", "Neg", "Assign", "Neg"]


@pytest.mark.parametrize(
    "body",
    [
        if_region("%a", "%p", "%b = Identity(%x); yield %b", "yield %y"),
        """%a = "tf_device.cluster"() ({; %b = Identity(%x); tf_device.return(%b); }) : () -> $I""",
        """%a = "my.op"() ({; %b = Identity(%x); my.yield(%b); }) : () -> $I""",
        "%b = Identity(%x); cf.br ^next(%b : $I); ^next(%d: $I):; %a = Identity(%d)",
    ],
    ids=["IfRegion", "tf_device", "unknown op", "blocks"],
)
def test_rules_fire_in_every_block(body):
    assert "Identity" not in left_of(f"{body}; return %a")


def test_rules_fire_in_nested_modules():
    inner = function("%x", "%a = Identity(%x); return %a", "private @f")
    module = optimized(f"module {{ module @inner {{ {inner} }} }}")
    assert len(ops_named(module, "func")) == 1
    assert not names(module)


@pytest.mark.parametrize(("maker", "expected"), [("Identity", "Cast"), ("Neg", "Neg")])
def test_the_signature_stays(maker, expected):
    module = optimized(f"""
        func.func @main(%x: tensor<2xi32>) -> tensor<*xi32> {{
          %a = "tf.{maker}"(%x) : (tensor<2xi32>) -> tensor<2xi32>
          %b = "tf.Identity"(%a) : (tensor<2xi32>) -> tensor<*xi32>
          return %b : tensor<*xi32>
        }}
    """)
    assert names(module) == [expected]
    assert "(%arg0: tensor<2xi32>) -> tensor<*xi32> {" in str(module)


def test_a_shape_that_holds_in_a_branch_stays_there():
    then = f'{NARROWING}; "tf.Yield"(%k) : (tensor<2xi32>) -> ()'
    body = f"%u, %u1 = Unique(%u0); {if_region('%u2', '%p', then, 'yield %u0')}; return %u2"
    (unique,) = ops_named(optimized(function("%u0 %p", body)), "Unique")
    assert unique.results[0].type.shape == (None,)


def test_a_stated_shape_does_not_prove_the_assert_that_establishes_it():
    body = f"""%n = Size(%u); %m = 2; %p = Equal(%n, %m); Assert(%p, %n)
        {NARROWING}; %a = "tf.Size"(%k) : (tensor<2xi32>) -> $I; return %a"""
    text = function("%u", body)
    module = optimized(text)
    assert "Assert" in names(module)
    assert saturate.equivalent(text, module).status == "equivalent"


def test_a_users_rule_may_drop_an_effect_that_it_names(tmp_path):
    rules = tmp_path / "mine.rules"
    rules.write_text("rule quiet:\n  tf.Assert(_...) {..} => nothing\n  drops tf.Assert\n")
    body = f"{WRITE}(%v, %x); Assert(%p, %x); %a = {READ}(%v); {WRITE}(%w, %a); return"
    assert left_of(body, rules=[rules]) == [WRITE, READ, WRITE]


@pytest.mark.parametrize(
    ("between", "fires"), [(f"{WRITE}(%w, %y)", True), (f"{WRITE}(%v, %y)", False)]
)
def test_a_users_rule_absorbs_a_read_only_while_it_is_current(tmp_path, between, fires):
    rules = tmp_path / "mine.rules"
    pattern = f"tf.{WRITE}(v, tf.AddV2(tf.{READ}(v), x))"
    rules.write_text(f"rule fuse:\n  {pattern} => tf.AssignAddVariableOp(v, x)\n")
    body = f"%a = {READ}(%v); {between}; %b = AddV2(%a, %x); {WRITE}(%v, %b); return"
    assert ("AssignAddVariableOp" in left_of(body, rules=[rules])) == fires
