"""Hold `saturate equiv` and `saturate run` to known answers, as Markdown tables.

    python benchmarks/equivalence.py CORPUS [pairs] [control-flow] [models] [mutants] [agreement]

Exits with 1 if any verdict or result is wrong. An "unknown" is counted, and is not wrong.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from measure import measure, print_header, print_row

import saturate
from saturate.equiv.ill_typed import new_type_error
from saturate.equiv.prove import prove
from saturate.equiv.search import Search
from saturate.formats import load_runnable
from saturate.interpreter import first_difference, random_inputs, run
from saturate.interpreter.inputs import function_name
from saturate.interpreter.pairs import Pair
from saturate.ir.attributes import Attr
from saturate.ir.core import Value
from saturate.ir.count import count_ops
from saturate.ir.types import function_type
from saturate.lab.baselines import optimize_with_tensorflow
from saturate.rewrite.library import load_rules
from tests.mutants import EDITS, mutant
from tests.oracle import run_in_tensorflow
from tests.recorded import control_flow_case, gives_recorded, pair_case

STATUSES = ("equivalent", "different", "unknown")
MUTANTS = 200
MUTATED_MODEL_OPS = 5000
SECONDS = 120
PATIENCE = 4
"""A mutant gets this many times as long as it takes to prove the original equal to itself."""
COMPARED_MODELS = ("resnet50", "efficientnetb0", "transformer2")
LAYERS = ("tf.Conv2D", "tf.DepthwiseConv2dNative", "tf.MatMul", "tf.BatchMatMulV2", "tf.Einsum")
TOLERANCE = 1e-3

wrong = []


def expect(holds, complaint):
    if not holds:
        wrong.append(complaint)
        print(f"wrong: {complaint}", file=sys.stderr, flush=True)
    return holds


def judged(name, a, b, truth):
    verdict = saturate.equivalent(a, b)
    expect(verdict.status in (truth, "unknown"), f"{name} is called {verdict.status}")
    if verdict.status == "unknown":
        print(f"unknown: {name}: {verdict.reason}", file=sys.stderr, flush=True)
    return verdict.status


def print_verdicts(rows):
    print_header(["Compared", "Cases", *STATUSES])
    for label, counts in rows.items():
        print_row([label, counts.total(), *(counts[status] for status in STATUSES)])


def pairs(corpus):
    rows, kept = defaultdict(Counter), []
    for folder in sorted(corpus.glob("pairs/*")):
        a, b, truth, recorded = pair_case(folder)
        rows[f"Pairs that are {truth}"][judged(folder.name, a, b, truth)] += 1
        if recorded:
            output = saturate.optimize(a).module
            kept.append(expect(gives_recorded(output, recorded), f"opt changes {folder.name}"))
    print_verdicts(rows)
    print(f"\nAfter opt, {sum(kept)} of {len(kept)} programs give their recorded results.")


def control_flow(corpus):
    rows, kept = defaultdict(Counter), []
    for path in sorted(corpus.glob("control-flow/*.mlir")):
        module, recorded, is_broken = control_flow_case(path)
        theirs, _ = optimize_with_tensorflow(module, "tf-standard-pipeline")
        label = f"TensorFlow's output, where it is {'wrong' if is_broken else 'right'}"
        truth = "different" if is_broken else "equivalent"
        rows[label][judged(f"TensorFlow's {path.name}", module, theirs, truth)] += 1
        ours = saturate.optimize(module).module
        rows["Our output"][judged(f"our {path.name}", module, ours, "equivalent")] += 1
        kept.append(expect(gives_recorded(ours, recorded), f"opt changes {path.name}"))
    print_verdicts(rows)
    print(f"\nAfter opt, {sum(kept)} of {len(kept)} graphs give their recorded results.")


def models(corpus):
    print_header(["Model", "Verdict", "`opt`, CPU s", "`equiv`, CPU s", "Ratio"])
    for path in sorted(corpus.glob("models/*.mlir")):
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, "out.mlir")
            opt = measure("-m", "saturate", "opt", path, "-o", output).cpu_seconds
            try:
                equiv = measure("-m", "saturate", "equiv", path, output).cpu_seconds
            except SystemExit as failure:
                status = str(failure).splitlines()[1].partition(":")[0]
                expect(status == "unknown", f"{path.stem}: {failure}")
                print_row([path.stem, status, opt, "", ""])
            else:
                print_row([path.stem, "equivalent", opt, equiv, equiv / opt])


def mutants(corpus):
    """The prover and the search work alone here, so that neither covers for the other."""
    graphs = [load_runnable(path) for path in sorted(corpus.glob("control-flow/*.mlir"))]
    networks = map(load_runnable, sorted(corpus.glob("models/*.mlir")))
    groups = {"graphs": graphs, "models": [m for m in networks if count_ops(m) < MUTATED_MODEL_OPS]}
    ruleset, rows = load_rules(("default", "proofs")), defaultdict(Counter)

    @cache
    def patience(module):
        """The prover may spend all its time on a goal that does not hold."""
        started = time.monotonic()
        prove(module, module, function_name(module), ruleset, SECONDS)
        return PATIENCE * (time.monotonic() - started)

    for seed in range(MUTANTS):
        rng, group, edit = random.Random(seed), list(groups)[seed % 2], EDITS[seed % len(EDITS)]
        made = None
        while made is None:
            made = mutant(module := rng.choice(groups[group]), edit, rng)
        changed, op, change = made
        name = f"mutant {seed} ({Path(module.path).name}:{module.line_of(op)}: {op.name}: {change})"
        function, counts = function_name(module), rows[group, edit.__name__.replace("_", " ")]
        proved = not new_type_error(module, changed) and (
            prove(module, changed, function, ruleset, patience(module)).proved
        )
        counts.update(mutants=1, proved=proved)
        if proved or group == "graphs":  # an unproved model is slow to run, and tells us nothing
            search = Search(Pair(module, changed, function))
            inputs = (100 if proved else 16) if search.is_cheap else 1
            refuted = search.try_inputs(inputs, time.monotonic() + SECONDS)
            untested = proved and not refuted and not search.passed
            counts.update(refuted=bool(refuted), both=proved and bool(refuted), untested=untested)
            expect(not (proved and refuted), f"{name} is both proved and refuted")
            if untested:
                print(f"proved, and cannot be run: {name}", file=sys.stderr, flush=True)
    print_header(["Edit", "Mutants", "Proved", "Of those, refuted", "Or not run", "Refuted"])
    for (group, edit), counts in sorted(rows.items()):
        cells = [counts[key] for key in ("mutants", "proved", "both", "untested")]
        print_row([f"{group}: {edit}", *cells, counts["refuted"] if group == "graphs" else ""])


def under_square_roots(module):
    """The positions of the variables that must not be negative, such as Adam's second moments."""
    for op in module.op.walk():
        island = op.operands[0].op if op.name == "tf.Sqrt" else None
        if island and (read := island.body.ops[0]).name == "tf.ReadVariableOp":
            yield read.operands[0].index


def return_every_layer(module):
    """With random weights, an error in an early layer would fade before the last."""
    function = module.functions[function_name(module)]
    graph, returned = function.body.ops
    *nodes, fetch = graph.body.ops
    for node in nodes:
        if node.body.ops[0].name in LAYERS:
            fetch.operands.insert(len(graph.results), node.results[0])
            graph.results.append(Value(node.results[0].type, graph, len(graph.results)))
            returned.operands.append(graph.results[-1])
    type = function_type(*([x.type for x in xs] for xs in (function.body.args, returned.operands)))
    attrs = function.attrs.without("tf.entry_function", "res_attrs")
    function.attrs = attrs.updated({"function_type": Attr.of(type)})


def agreement(corpus):
    print_header(["Model", "Tensors compared", "Largest error", "`run`, CPU s"])
    for name in COMPARED_MODELS:
        module = load_runnable(corpus / "models" / f"{name}.mlir")
        return_every_layer(module)
        inputs = random_inputs(module)
        for index in under_square_roots(module):
            inputs[index] = np.abs(inputs[index])
        started = time.process_time()
        ours = run(module, inputs)
        seconds = time.process_time() - started
        (theirs,) = run_in_tensorflow(module, [inputs], function_name(module))
        difference = first_difference(theirs, ours, TOLERANCE)
        expect(not theirs.error and not difference, f"{name}: {theirs.error or difference}")
        written = ours.variables.keys() - ours.unchanged
        compared = [*zip(ours.results, theirs.results)]
        compared += [(ours.variables[key], theirs.variables[key]) for key in written]
        errors = [np.abs(x - y).max() / (np.abs(y).max() or 1) for x, y in compared]
        expect(np.isfinite(errors).all(), f"{name} does not give finite numbers")
        print_row([name, len(compared), f"{max(errors):.1e}", seconds])


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (pairs, control_flow, models, mutants, agreement)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="holds pairs/, control-flow/ and models/")
    parser.add_argument("parts", nargs="*", help=f"default: {', '.join(PARTS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    for name in arguments.parts or PARTS:
        print(f"\n## {name}\n")
        PARTS[name](arguments.corpus)
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
