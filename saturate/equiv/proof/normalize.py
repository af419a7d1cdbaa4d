"""Brings a program to the form in which calls and known branches no longer hide equalities."""

from __future__ import annotations

import time

from saturate.analysis.dataflow import ENTER, FETCH, ISLAND, MERGE, SWITCHES, TRIGGER
from saturate.analysis.shapes import infer_facts
from saturate.egraph.egraph import EGraph
from saturate.equiv.proof.attempt import start_saturation
from saturate.equiv.proof.conds import plain_conds
from saturate.equiv.proof.guess import Colours
from saturate.equiv.proof.laws import originals
from saturate.equiv.proof.side import Program, Racy, Setting, Side, check_time
from saturate.ir.core import Module, Value
from saturate.ops.table import OpTable
from saturate.ops.traits import BRANCHES, REGION_BRANCHES, REGION_FORMS
from saturate.optimize.limits import LimitReached
from saturate.optimize.round import Functions
from saturate.rewrite.ruleset import RuleSet
from saturate.transforms.control.regions import WHILE
from saturate.transforms.graphs import graphs_in, keeping_dependencies
from saturate.transforms.inline import inline_all
from saturate.transforms.restructure import reshape_control_flow, restructure
from saturate.transforms.route import dissolve_triggers
from saturate.transforms.symbols import remove_unused_functions

_BRANCHES = {*SWITCHES, *BRANCHES, *REGION_BRANCHES}
_RESHAPED = {*_BRANCHES, WHILE}
_ASSERT_TRUE = "assert_true"
_MAX_ROUNDS = 20
_ITERATIONS = 5
_MAX_GROWTH = 100_000


def with_entry(module: Module, entry: str) -> Module:
    """A module in which only the outside calls `entry`, so it may be given any arguments."""
    if len(module.functions) == 1:
        return module
    module = module.copy()
    function = module.functions[entry]
    function.attrs = function.attrs.without("sym_visibility")
    remove_unused_functions(module)
    return module


def inline_calls(module: Module, ops: OpTable, deadline: float) -> bool:
    """Inline every call that can be, whether or not that pays. Changes `module`."""

    def may_go_on(rounds: int, growth: int) -> bool:
        check_time(deadline)
        return rounds < _MAX_ROUNDS and growth <= _MAX_GROWTH

    check_time(deadline)
    if len(module.functions) == 1:
        return False
    for graph in graphs_in(module.op):
        if all(node.name in (ISLAND, TRIGGER, FETCH) for node in graph.body.ops):
            dissolve_triggers(graph)
    return inline_all(module, ops, may_go_on)


def has_known_branch(module: Module, ops: OpTable) -> bool:
    """Whether some predicate is constant even without rules."""
    branches = [op for op in module.op.walk() if op.name in _BRANCHES and op.operands]
    facts = infer_facts(module, ops) if branches else {}
    predicates = (op.operands[op.name in SWITCHES] for op in branches)
    return any(value in facts and facts[value].constant for value in predicates)


def resolve_branches(program: Program, entry: str, ruleset: RuleSet, deadline: float) -> set[str]:
    """Fold the branches that rules decide, and note equal predicates. Returns what that took."""
    check_time(deadline)
    if not any(op.name in _RESHAPED for op in program.module.op.walk()):
        return set()
    program.module = module = program.module.copy()
    used: set[str] = set()
    for _ in range(_MAX_ROUNDS):
        with keeping_dependencies(module.op):
            plain_conds(module, ruleset.ops)
        side = _saturate(program, entry, ruleset, deadline)
        asked, conds, loops = (
            {op: requests[node] for op, node in side.nodes.items() if node in requests}
            for requests in (
                side.egraph.restructures,
                *map(side.egraph.wishes.__getitem__, ("join", "unroll")),
            )
        )
        if asked and restructure(module, {op: c for op, (c, _) in asked.items()}, ruleset.ops):
            program.equal_predicates.clear()
            remove_unused_functions(module)
            inline_calls(module, ruleset.ops, deadline)
            used.update(rule for _, rule in asked.values())
        elif changed := reshape_control_flow(module, conds, loops, ruleset.ops):
            used.update((conds | loops)[op][1] for op in changed)
        elif _ASSERT_TRUE in ruleset.rules and _drop_true_assertions(module, side):
            used.add(_ASSERT_TRUE)
        elif not _note_equal_predicates(program, side):
            break
        used |= side.egraph.assumed
    return used


def _drop_true_assertions(module: Module, side: Side) -> bool:
    """One in a region would order the whole op against every write."""
    egraph, was_any = side.egraph, False
    for holder in [op for op in module.op.walk() if op.name in REGION_FORMS]:
        for block in (block for region in holder.regions for block in region):
            for op in [op for op in block.ops if op.name == "tf.Assert" and op in side.nodes]:
                fact = egraph.info[egraph.find(egraph.children[side.nodes[op]][1])].fact
                if fact and fact.constant and fact.constant.array.tolist() is True:
                    block.ops.remove(op)
                    was_any = True
    return was_any


def _saturate(program: Program, entry: str, ruleset: RuleSet, deadline: float) -> Side:
    """Under no hypothesis: each loop variable and frame is unlike any other."""
    loops = (op for op in program.module.op.walk() if op.name in (ENTER, MERGE))
    colours: Colours = {op: op for op in loops}
    for lifts in (True, False):
        egraph = EGraph(ruleset, Functions(program.module, ruleset.ops))
        setting = Setting(egraph, ruleset, deadline, colours, lifts)
        side = Side(setting, program, may_add_order=False)
        try:
            side.load(entry)
            side.views.unite()
            break
        except Racy:
            continue
    share = (deadline - time.monotonic()) / 4  # the comparison needs the rest
    saturation, limits = start_saturation(setting, time.monotonic() + share, _ITERATIONS)
    try:
        with limits:
            while not (saturation.is_done or egraph.restructures):
                saturation.step()
    except LimitReached:
        pass
    finally:
        saturation.close()
    return side


def _note_equal_predicates(program: Program, side: Side) -> bool:
    count = len(program.equal_predicates)
    for graph in side.graphs:
        # A value from outside the graph precedes all of its nodes.
        predicates = sorted(graph.liveness.predicates.all, key=lambda p: p.op in graph.flow.inputs)
        firsts: dict[int, Value] = {}
        for predicate in predicates:
            classes = originals(side.egraph, side.classes[predicate])
            if known := [firsts[each] for each in classes if each in firsts]:
                program.equal_predicates[predicate] = known[-1]
            else:
                firsts[classes[0]] = predicate
    return len(program.equal_predicates) > count
