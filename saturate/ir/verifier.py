"""Checks that a module is well formed: SSA here, and each dialect's rules in `invariants`."""

from __future__ import annotations

from saturate.ir.core import MAX_REGION_DEPTH, TERMINATORS, Block, Module, Op, Region, Value
from saturate.ir.dominance import dominator_tree
from saturate.ir.invariants import CHECKS
from saturate.ir.invariants.executor import GRAPH, plainly_wrapped
from saturate.ir.invariants.shared import Context, Invalid
from saturate.ir.registered import registered_ops


def verify(module: Module) -> None:
    """Raise an error that points at the first faulty op, if there is one."""
    outside = Op("")
    try:
        _Verifier(outside).ops([module.op], outside, 0)
    except Invalid as fault:
        raise module.error(fault.op, f"'{fault.op.name}' op {fault.message}") from None


class _Verifier:
    def __init__(self, outside: Op) -> None:
        self.visible: dict[Value, None] = {}  # in order of definition, so that scopes can be popped
        self.context = Context(outside, {})

    def ops(self, ops: list[Op], parent: Op, depth: int) -> None:
        visible, context = self.visible, self.context
        in_graph = parent.name == GRAPH
        for op in ops:
            for value in op.operands:
                if value not in visible:
                    raise _undominated(op, value)
            if in_graph and (inner := plainly_wrapped(op)):
                for value in inner.operands:
                    if value not in visible:
                        raise _undominated(inner, value)
                if check := CHECKS.get(inner.name):
                    context.parent = op
                    check(inner, context)
            else:
                if (op.name in TERMINATORS or op.successors) and op is not ops[-1]:
                    raise Invalid(op, "must be the last operation in the parent block")
                if check := CHECKS.get(op.name):
                    context.parent = parent
                    check(op, context)
                elif op.name.startswith("tf_executor."):
                    raise Invalid(op, "is not an op of the tf_executor dialect")
                if op.regions:
                    self.regions(op, depth + 1)
            for value in op.results:
                visible[value] = None

    def regions(self, op: Op, depth: int) -> None:
        if depth > MAX_REGION_DEPTH + 1:  # the outermost module may be implicit
            raise Invalid(op, f"has regions that nest more than {MAX_REGION_DEPTH} deep")
        visible, context = self.visible, self.context
        if op.name in ("builtin.module", "func.func"):
            self.visible = {}
            if op.name == "builtin.module":
                self.context = Context(op, _symbols(op))
        for region in op.regions:
            outside = len(self.visible)
            if len(region) == 1:
                block = region[0]
                if op.name == "builtin.module" or op.name not in registered_ops():
                    self.reveal(region)  # MLIR imposes no order on such a region
                for value in block.args:
                    self.visible[value] = None
                if block.ops and block.ops[-1].successors:
                    _check_successors(region)
                self.ops(block.ops, op, depth)
            elif region:
                self.branching(op, region, depth)
            if self.visible is visible:
                self.forget(outside)
        self.visible, self.context = visible, context

    def branching(self, op: Op, region: Region, depth: int) -> None:
        for block in region:
            if not block.ops:
                raise Invalid(op, "has an empty block")
        _check_successors(region)
        children = dominator_tree(region)
        pending: list[tuple[Block, int]] = [(region[0], len(self.visible))]
        while pending:
            block, dominating = pending.pop()
            self.forget(dominating)
            self.visible.update(dict.fromkeys(block.args))
            self.ops(block.ops, op, depth)
            pending += [(child, len(self.visible)) for child in children[block]]
        self.reveal(region)
        for block in region:
            if block not in children:  # unreachable, so that everything dominates it
                self.ops(block.ops, op, depth)

    def reveal(self, region: Region) -> None:
        for block in region:
            self.visible.update(dict.fromkeys(block.args))
            for op in block.ops:
                self.visible.update(dict.fromkeys(op.results))

    def forget(self, keep: int) -> None:
        visible = self.visible
        for _ in range(len(visible) - keep):
            visible.popitem()


def _undominated(op: Op, value: Value) -> Invalid:
    return Invalid(op, f"operand #{op.operands.index(value)} does not dominate this use")


def _check_successors(region: Region) -> None:
    targets = set(region[1:])
    for block in region:
        if not targets.issuperset(block.ops[-1].successors):
            raise Invalid(block.ops[-1], "branches to the entry block, or out of its region")


def _symbols(module: Op) -> dict[str, Op]:
    symbols: dict[str, Op] = {}
    for op in module.body.ops:
        name = op.attrs.value("sym_name")
        if isinstance(name, str) and symbols.setdefault(name, op) is not op:
            raise Invalid(op, f"is a redefinition of symbol named '{name}'")
    return symbols
