import pytest

from tests.equiv.proof.proofs import is_optimized_provably, proof, proved
from tests.sketches import function, graph, if_region

ARGUMENTS = "%v %w %x %y %p %s"
X, Y, W = "AssignVariableOp(%v, %x)", "AssignVariableOp(%v, %y)", "AssignVariableOp(%w, %x)"
READ, PASSES = "%a = ReadVariableOp(%v)", "%q = true; Assert(%q, %x)"
COND = "%no, %yes, %c_s = x.Switch(%x, %p); %m, %i, %c_m = x.Merge(%no, %yes)"


def sequence(body):
    return function(ARGUMENTS, body if "return" in body else f"{body}; return")


def unlifted(nodes):
    """The Switch keeps it from being taken as a sequence."""
    return graph(ARGUMENTS, f"{COND}; {nodes}".replace("fetch ", "fetch %m, "))


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (f"{X}; {W}", f"{W}; {X}", True),
        (f"{X}; {Y}", Y, True),
        (f"{X}; {Y}", f"{Y}; {X}", False),
        (f"{X}; {READ}; return %a", f"{X}; return %x", True),
        (f"{X}; {READ}; return %a", f"{READ}; {X}; return %a", False),
        (f"{X}; Assert(%p, %x)", f"Assert(%p, %x); {X}", False),
        ("PrintV2(%s); PrintV2(%s)", "PrintV2(%s)", False),
        (f"{X}; {PASSES}; PrintV2(%s); {Y}", f"PrintV2(%s); {Y}", True),
        (f"{X}; {PASSES}; {Y}", f"{Y}; {PASSES}; {X}", False),
    ],
)
def test_sequences(a, b, expected):
    assert proved(sequence(a), sequence(b)) == proved(sequence(b), sequence(a)) == expected


@pytest.mark.parametrize(("device", "expected"), [("/CPU:0", True), ("/CPU:1", False)])
def test_each_device_has_its_own_variables(device, expected):
    handle = 'VarHandleOp() {{shared_name = "v", device = "{}"}}'.format
    body = f"%v = {handle('/CPU:0')}; %w = {handle(device)}; {W}; {READ}; return "
    assert proved(function("%x", body + "%a"), function("%x", body + "%x")) == expected


@pytest.mark.parametrize(
    "form", [lambda nodes: graph(ARGUMENTS, nodes), unlifted], ids=["islands", "cond"]
)
def test_order_may_be_added_but_not_lost(form):
    race = form(f"%c0 = {X}; %c1 = {Y}; fetch %c0, %c1")
    for first, second in ((X, Y), (Y, X)):
        ordered = form(f"%c0 = {first}; %c1 = {second[:-1]}, %c0); fetch %c1")
        found = proof(race, ordered)
        assert found.proved and found.adds_order
        assert not proved(ordered, race)


def test_order_that_cannot_be_seen_is_not_reported():
    free = unlifted(f"%c0 = {X}; %c1 = {W}; fetch %c0, %c1")
    found = proof(free, unlifted(f"%c0 = {X}; %c1 = {W[:-1]}, %c0); fetch %c1"))
    assert found.proved and not found.adds_order


def test_a_lost_edge_is_named():
    a, b = (
        unlifted(f"%c0 = {X}; %a, %c1 = ReadVariableOp(%v{c}); fetch %a, %c0")
        for c in (", %c0", "")
    )
    found = proof(a, b)
    assert found.reason == "A runs tf.ReadVariableOp (line 6) after a write, and B may not"


def test_a_write_must_stay_in_its_branch():
    a, b = (
        unlifted(f"%k, %c0 = Identity(%{way}); %c1 = {X[:-1]}, %c0); fetch %c1")
        for way in ("no", "yes")
    )
    assert not proved(a, b)


def test_the_regions_of_a_write_count_although_nothing_uses_it():
    def writing(write):
        branch = if_region("", "%p", f"{write}; yield", "yield")
        return unlifted(f"%c0 = x.island {{; {branch}; x.yield; }}; fetch %c0")

    assert proved(writing(X), writing("%k = Identity(%x); AssignVariableOp(%v, %k)"))
    assert not proved(writing(X), writing(Y))


def test_order_between_blocking_ops_may_deadlock():
    a, b = (unlifted(f"%a, %c0 = Recv(); %c1 = Send(%x{c}); fetch %a, %c1") for c in ("", ", %c0"))
    assert "deadlock" in proof(a, b).reason


def test_an_unfetched_check_is_not_a_fetched_one():
    a, b = (graph("%x", f"%a, %c = CheckNumerics(%x); fetch %x{c}") for c in ("", ", %c"))
    assert not proved(a, b)


@pytest.mark.parametrize(
    "nodes",
    [
        f"%c0 = {X}; %c1 = x.ControlTrigger(%c0); %a, %c2 = ReadVariableOp(%v, %c1); fetch %a",
        f"%c0 = {X}; %c1 = {Y}; %a, %c2 = ReadVariableOp(%v); fetch %a, %c0, %c1",
        f"""{COND}; %c0 = AssignVariableOp(%v, %no); %c1 = x.ControlTrigger(%c0)
        %a, %c2 = ReadVariableOp(%v, %c1); %b, %c3 = Identity(%a); fetch %b""",
        """%r, %c0 = VariableV2(); %r1, %c1 = Assign(%r, %x); %a, %c2 = Identity(%r1)
        %b, %c3 = Neg(%a); %r2, %c4 = AssignAdd(%r, %x, %c3); %d, %c5 = Neg(%a, %c4)
        fetch %b, %d""",
    ],
    ids=["an idle trigger", "a race", "a trigger after a branch", "a ref"],
)
def test_our_own_output(nodes):
    assert is_optimized_provably(graph(ARGUMENTS, nodes))
