"""The calls, functional control flow and regions of generated programs. `b` is their builder."""

from dataclasses import replace

from tests.programs import mlir
from tests.tensor_ops import INTEGER, Tensor, names, types

CALL_ATTRS = 'config = "", config_proto = "", executor_type = ""'
IS_POSITIVE = mlir(
    '%zero = "tf.Const"() {value = dense<0> : $I} : () -> $I '
    '%go = "tf.Greater"(%n, %zero) : ($I, $I) -> $B'
)
DECREMENT = mlir(
    '%one = "tf.Const"() {value = dense<1> : $I} : () -> $I '
    '%less = "tf.Sub"(%n, %one) : ($I, $I) -> $I'
)


def call(b, size):
    handle, kind = b.rng.choice(b.handles), b.rng.choice(["call", "If", "Case"])
    operands, first = [b.integer(), b.integer(), handle], b.callee(size)
    if kind == "call":
        name, attrs = "StatefulPartitionedCall", f"f = {first}, {CALL_ATTRS}"
    elif kind == "If":
        name, operands = "If", [b.predicate(), *operands]
        attrs = f"then_branch = {first}, else_branch = {b.callee(size)}, is_stateless = false"
    else:
        index = b.const(b.rng.randint(-1, 2)) if b.chance(0.5) else b.integer()
        name, operands = "Case", [b.typed(index), *operands]
        attrs = f"branches = [{first}, {b.callee(size)}], is_stateless = false"
    for _ in range(1 + b.chance(0.2)):
        b.effect(name, operands, [INTEGER], b.resources(), True, attrs)


def functional_loop(b, size):
    """A While whose counter goes down, around a call."""
    state = [INTEGER, INTEGER, handle := b.rng.choice(b.handles)]
    header, step = (
        f"(%n: {INTEGER.type}, %x: {INTEGER.type}, %v: {handle.type})",
        b.callee(size),
    )
    test, body = (f"@f{len(b.functions) + offset}" for offset in (0, 1))
    call = f'"tf.StatefulPartitionedCall"(%x, %n, %v) {{f = {step}, {CALL_ATTRS}}}'
    b.functions += [
        f"func.func private {test}{header} -> tensor<i1> {{\n"
        f"  {IS_POSITIVE}\n  func.return %go : tensor<i1>\n}}\n",
        f"func.func private {body}{header} -> ({types(state)}) {{\n"
        f"  {DECREMENT}\n  %y = {call} : ({types(state)}) -> {INTEGER.type}\n"
        f"  func.return %less, %y, %v : {types(state)}\n}}\n",
    ]
    operands = [b.trips(), b.typed(b.integer()), handle]
    attrs = f"cond = {test}, body = {body}, is_stateless = false"
    b.effect("While", operands, state, b.resources(), True, attrs)


def block(b, values, handle):
    """The text of straight-line code over integers and a variable, and its last value."""
    lines, values = [], list(values)
    for _ in range(b.rng.randint(0, 4)):
        b.count += 1
        x, y = b.rng.choices(values, k=2)
        name = b.rng.choice(["AddV2", "Sub", "Mul", "Identity", "Read", "Assign", "AssignAdd"])
        operands = {"Identity": [x], "Read": [handle]}.get(name, [x, y])
        if name.startswith("Assign"):
            lines.append(
                f'"tf.{name}VariableOp"({names([handle, x])}) : ({types([handle, x])}) -> ()'
            )
            continue
        values.append(replace(INTEGER, name=f"%r{b.count}"))
        call = f'"tf.{name.replace("Read", "ReadVariableOp")}"({names(operands)})'
        lines.append(f"{values[-1].name} = {call} : ({types(operands)}) -> {INTEGER.type}")
    return " ".join(lines), values[-1].name


def with_regions(b, size):
    """An IfRegion or a WhileRegion, whose blocks capture values."""
    handle, scalar = b.use(b.rng.choice(b.handles)), INTEGER.type
    captured = [b.typed(b.integer()) for _ in range(2)]
    if b.chance(0.6):
        blocks = (block(b, captured, handle) for _ in range(2))
        bodies = [f'{text} "tf.Yield"({last}) : ({scalar}) -> ()' for text, last in blocks]
        name, likes = "IfRegion", [INTEGER]
        operands = [b.anchored(b.predicate(), like=Tensor.of("i1", ()))]
    else:
        header = f"^entry(%n: {scalar}, %x: {scalar}):"
        text, last = block(b, [*captured, replace(INTEGER, name="%x")], handle)
        bodies = [
            f'{header} {IS_POSITIVE} "tf.Yield"(%go) : (tensor<i1>) -> ()',
            f'{header} {DECREMENT} {text} "tf.Yield"(%less, {last}) : ({types(captured)}) -> ()',
        ]
        name, likes, operands = "WhileRegion", [INTEGER] * 2, [b.trips(), captured[0]]
    regions = f"({{{bodies[0]}}}, {{{bodies[1]}}}) "
    b.effect(name, operands, likes, b.resources(), True, "is_stateless = false", regions)
