"""Whether an optimization kept what a program does."""

from typing import NamedTuple

import saturate
from saturate.equiv.compare_runs import Case, RunComparer
from saturate.equiv.tolerance import Inconclusive
from saturate.interpreter import CannotRun, first_difference, run
from saturate.ir.verifier import verify
from tests.oracle import difference_from, run_in_tensorflow


class Fault(NamedTuple):
    kind: str
    detail: str


def fault_in(module, cases, optimized=None, *, tensorflow=False, prove=False, **options):
    """What goes wrong when a race-free program is optimized and run on `cases`, if anything."""
    stage = "the optimizer"
    try:
        optimized = optimized or saturate.optimize(module, **options).module
        stage = "reading the output"
        verify(optimized)
        output = saturate.parse(str(optimized))
        stage = "the interpreter"
        expected = [run(module, inputs) for inputs in cases]
        if fault := _in_interpreter(module, output, cases, expected):
            return fault
        stage = "TensorFlow"
        if tensorflow and (fault := _in_tensorflow(module, output, cases, expected)):
            return fault
        stage = "the prover"
        if prove and not (verdict := saturate.equivalent(module, output)):
            return Fault(f"the verdict is {verdict.status}", str(verdict))
    except Exception as error:
        return Fault(f"{type(error).__name__} in {stage}", str(error))
    return None


def _in_interpreter(module, output, cases, expected):
    for inputs, before in zip(cases, expected):
        try:
            after = run(output, inputs)
            if after.races - before.races:
                return Fault("the output has a race", "")
            # The comparer is slow, and needed only where a last bit or a schedule may matter.
            is_settled = not after.races and not first_difference(before, after)
            finding = not is_settled and RunComparer(module, output).judge(Case(tuple(inputs)))
        except CannotRun as error:
            return Fault("the output cannot be run", str(error))
        except Inconclusive:
            continue
        if finding:
            return Fault(_differs(finding.difference, "interpreter"), finding.difference.message)
    return None


def _in_tensorflow(module, output, cases, expected):
    import tensorflow as tf

    tf.mlir.experimental.run_pass_pipeline(str(output), "")
    outcomes = zip(
        cases, expected, run_in_tensorflow(module, cases), run_in_tensorflow(output, cases)
    )
    for inputs, ours, before, after in outcomes:
        if difference := difference_from(ours, before, module, inputs):
            return Fault("the interpreter (A) and TensorFlow (B) disagree", difference.message)
        if difference := difference_from(before, after, module, inputs):
            return Fault(_differs(difference, "TensorFlow"), difference.message)
    return None


def _differs(difference, judge):
    return f"{judge}: another {difference.subject.split()[0]}"
