"""What `saturate discover` finds for logic and arithmetic, as a Markdown table.

    python benchmarks/discovery.py [logic] [integers] [floats] [--keep FOLDER]

"Smallest" counts the random terms of up to 4 ops that `opt`, with only the rules found, makes as
small as any term with the same values, which are enumerated apart from the e-graph.
"Found again" counts the shipped rules on these ops whose tests the rules found pass too.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

from measure import print_header, print_row

import saturate
from saturate.authoring.discover.enumerating import Enumeration, makers_of
from saturate.authoring.discover.terms import VARIABLE, Term
from saturate.authoring.testing import tests_in
from saturate.rewrite.library import load_rules
from saturate.rewrite.rule import ASSUMPTIONS

DOMAINS = {
    "logic": ("LogicalAnd,LogicalOr,LogicalNot", "i1"),
    "integers": ("AddV2,Sub,Mul,Neg", "i32"),
    "floats": ("AddV2,Sub,Mul,Neg", "f32"),
}
TERMS, MOST_OPS = 200, 4


def random_term(rng, makers, dtype, size):
    if not size:
        return Term(VARIABLE, dtype, name=rng.choice("xyz"))
    maker = rng.choice(makers)
    first = rng.randrange(size) if maker.arity == 2 else size - 1
    sizes = [first, size - 1 - first][: maker.arity]
    return Term(maker.op, dtype, tuple(random_term(rng, makers, dtype, n) for n in sizes))


def program(term):
    type, lines, names = f"tensor<4x{term.dtype}>", [], {}
    for each in reversed(list(term.walk())):
        if each.args and each not in names:
            operands = ", ".join(names.get(arg, f"%{arg.name}") for arg in each.args)
            names[each], types = f"%{len(names)}", ", ".join([type] * len(each.args))
            lines.append(f'{names[each]} = "{each.op}"({operands}) : ({types}) -> {type}')
    head = f"func.func @main(%x: {type}, %y: {type}, %z: {type}) -> {type} {{"
    return "\n".join([head, *lines, f"return {names[term]} : {type} }}"])


def computed(module):
    return [op for op in module.op.walk() if op.name.startswith("tf.") and op.name != "tf.Const"]


def ops_left(source, found):
    how = {"assume": ["fast_math", "no_gradients"], "iteration_limit": 10, "node_limit": 5000}
    return len(computed(saturate.optimize(source, rules=[found], **how).module))


def smallest(makers, dtype, found):
    enumeration, rng = Enumeration(makers, dtype, seed=1), random.Random(0)
    for _ in range(MOST_OPS - 1):
        list(enumeration.next_size())
    terms = [random_term(rng, makers, dtype, rng.randint(1, MOST_OPS)) for _ in range(TERMS)]
    return sum(ops_left(program(term), found) <= enumeration.smallest(term).size for term in terms)


def found_again(makers, dtype, found):
    """Of the shipped rules with a test that saves an op, and has only these ops and this dtype."""
    ops, outcomes = {maker.op for maker in makers}, []
    for rule in load_rules(assume=ASSUMPTIONS).rules.values():
        for given, expected in filter(None, (test.sides() for test in tests_in(rule))):
            before, after = computed(given), computed(expected)
            is_ours = all(op.name in ops for op in before + after)
            if is_ours and before[len(after) :] and before[0].results[0].type.dtype == dtype:
                outcomes.append(ops_left(given, found) <= len(after))
                break
    return f"{sum(outcomes)} of {len(outcomes)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("domains", nargs="*", help=f"default: {', '.join(DOMAINS)}")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the rule files there")
    arguments = parser.parse_args()
    print_header(["Ops", "Dtype", "Rules", "Seconds", "Refuted", "Smallest", "Found again"])
    for name in arguments.domains or DOMAINS:
        ops, dtype = DOMAINS[name]
        with tempfile.TemporaryDirectory() as folder:
            found, started = Path(arguments.keep or folder, f"{name}.rules"), time.monotonic()
            rules = saturate.discover(ops, dtype=dtype, output=found).rules
            seconds = round(time.monotonic() - started)
            refuted = sum(report.status == "refuted" for report in saturate.verify(found, seed=1))
            makers = makers_of(ops.split(","))
            figures = (each(makers, dtype, found) for each in (smallest, found_again))
            print_row([ops.replace(",", ", "), dtype, len(rules), seconds, refuted, *figures])


if __name__ == "__main__":
    main()
