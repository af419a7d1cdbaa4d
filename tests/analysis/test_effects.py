import pytest

import saturate
from saturate.analysis.effects import UNKNOWN, Effects
from saturate.ops.table import BUILTIN
from tests.sketches import call, function, if_region

WRITE_V, READ_V = "AssignVariableOp(%v, %x)", "%a = ReadVariableOp(%v)"
READ_W = "%b = ReadVariableOp(%w)"


def effects_of(body, arguments="%v %w %x %p %s", others="", name="@main"):
    """Of the ops of the first function, without its return."""
    module = saturate.parse(function(arguments, f"{body}; return", name) + others)
    effects = Effects(module, BUILTIN)
    return [effects.of(op) for op in module.op.body.ops[0].body.ops[:-1]]


def conflict(body, **where):
    *_, first, second = effects_of(body, **where)
    assert first.conflicts(second) == second.conflicts(first)
    return first.conflicts(second)


def handles(first, second):
    named = zip("vw", (first, second))
    return "".join(f'%{v} = VarHandleOp() {{shared_name = "{name}"}};' for v, name in named)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"{WRITE_V}; {READ_V}", True),
        (f"{WRITE_V}; {READ_W}", False),
        (f"{READ_V}; %b = ReadVariableOp(%v)", False),
        (f"%v2 = Identity(%v); AssignVariableOp(%v2, %x); {READ_V}", True),
        (f"%v2, %w2 = IdentityN(%v, %w); AssignVariableOp(%v2, %x); {READ_W}", False),
        (f"%v2 = Select(%p, %v, %w); AssignVariableOp(%v2, %x); {READ_W}", True),
        ("PrintV2(%s); PrintV2(%s)", True),
        (f"PrintV2(%s); {WRITE_V}", False),
        (f"Assert(%p, %x); {WRITE_V}", True),
        (f"Assert(%p, %x); {READ_V}", False),
        (f"my.Op(); {READ_V}", True),
        (f"{if_region('', '%p', f'{WRITE_V}; yield', 'yield')}; {READ_V}", True),
        (f"{if_region('', '%p', f'{WRITE_V}; yield', 'yield')}; {READ_W}", False),
    ],
)
def test_conflicts(body, expected):
    assert conflict(body) == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"), [("a", "a", True), ("a", "b", False), ("", "", True)]
)
def test_handles_of_one_name_alias_even_if_it_is_empty(first, second, expected):
    assert conflict(f"{handles(first, second)} {WRITE_V}; {READ_W}", arguments="%x") == expected


@pytest.mark.parametrize("visibility", ["private", "nested"])
def test_a_callees_arguments_may_alias(visibility):
    assert conflict(f"{WRITE_V}; {READ_W}", name=f"{visibility} @f")


def test_so_may_those_of_a_public_function_that_is_called():
    caller = function("%v %x", "func.call(%v, %v, %x) {callee = @main}; return", "@g")
    assert conflict(f"{WRITE_V}; {READ_W}", arguments="%v %w %x", others=caller)


def test_arguments_alias_where_their_ids_agree():
    text = function("%v %w %x", f"{WRITE_V}; {READ_W}; return")
    module = saturate.parse(text.replace(">>>,", ">>> {tf._resource_arg_unique_id = 0},", 2))
    write, read, _ = map(Effects(module, BUILTIN).of, module.functions["main"].body.ops)
    assert write.conflicts(read)


@pytest.mark.parametrize(("given", "expected"), [("%v", False), ("%w", True)])
def test_a_call_has_its_callees_effects_on_what_it_passes(given, expected):
    callee = function("%v %x", f"{WRITE_V}; return %x", "private @f")
    assert conflict(f"{call('%a', '@f', f'{given}, %x')}; {READ_W}", others=callee) == expected


def test_calls_are_pure_only_if_their_bodies_are_known_to_be():
    others = (
        function("%x", "%a = Neg(%x); return %a", "private @pure")
        + function("%x", f"{call('%a', '@again', '%x')}; return %a", "private @again")
        + "func.func private @declared(tensor<i32>) -> tensor<i32>"
    )
    calls = (call(f"%a_{name}", f"@{name}", "%x") for name in ("pure", "again", "declared"))
    assert effects_of(";".join(calls), others=others) == [
        None,
        *[UNKNOWN._replace(blocking=True)] * 2,
    ]


def test_calls_of_a_function_that_draws_keep_their_order():
    callee = function("%x", "%a = RandomUniformInt(%x, %x, %x); return %a", "private @f")
    assert conflict(f"{call('%a', '@f', '%x')}; {call('%b', '@f', '%x')}", others=callee)


@pytest.mark.parametrize(
    ("made", "is_alias"),
    [
        ("%a = Identity(%r)", True),
        ("%b = Identity(%r); %a = Reshape(%b, %x)", True),
        ("%a = Split(%x, %r)", True),
        ("%r2 = RefSelect(%x, %r_other, %r); %a = Identity(%r2)", True),
        ("%a = Neg(%r)", False),
        ("%a = Identity(%r_other)", False),
    ],
)
def test_the_users_of_a_refs_buffer_read_it(made, is_alias):
    body = f"{made}; %r3 = Assign(%r, %x); %d = Neg(%a)"
    *_, write, use = effects_of(body, "%r %r_other %x")
    assert bool(use and use.conflicts(write)) == is_alias


def test_flags():
    draw, check, receive, kept = effects_of("""
        %a = RandomUniformInt(%x, %x, %x); %b = CheckNumerics(%x); %d = Recv()
        %e = Neg(%x) {_saturate_keep}
    """)
    assert draw.unique and not draw.conflicts(draw)
    assert check.must_run and not check.blocking
    assert receive.blocking
    assert kept == UNKNOWN
