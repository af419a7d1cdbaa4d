"""The rules of the `tf_device` dialect."""

from __future__ import annotations

from saturate.ir.attributes import Symbol
from saturate.ir.compatibility import compatible
from saturate.ir.core import Op
from saturate.ir.invariants.shared import (
    Context,
    Invalid,
    attribute,
    body,
    callee_signature,
    checks,
)

RETURN = "tf_device.return"


@checks("tf_device.cluster", "tf_device.launch", operands=0, regions=1)
def check_wrapper(op: Op, context: Context) -> None:
    body(op, RETURN)


@checks("tf_device.parallel_execute", operands=0, regions=None)
def check_parallel_execute(op: Op, context: Context) -> None:
    if not op.regions:
        raise Invalid(op, "must have at least one region.")
    ends = [body(op, RETURN, index).ops[-1] for index in range(len(op.regions))]
    if [v.type for end in ends for v in end.operands] != [v.type for v in op.results]:
        raise Invalid(op, "output types must be a concatenated list of its regions' output types")


@checks("tf_device.replicate", regions=1)
def check_replicate(op: Op, context: Context) -> None:
    block, n = body(op, RETURN), attribute(op, "n", int)
    if n < 2:
        raise Invalid(op, f"expects 'n' to be at least 2, got {n}")
    for devices in (attribute(op, "devices", dict, optional=True) or {}).values():
        if not isinstance(devices, list) or not all(isinstance(d, str) for d in devices):
            raise Invalid(op, "expects 'devices' to be a map of string arrays")
        if len(devices) != n:
            raise Invalid(
                op, f"expects number of devices ({len(devices)}) to be equal to 'n' ({n})"
            )
    match attribute(op, "operandSegmentSizes", list):
        case [int(replicated), int(packed)] if 0 <= replicated == len(op.operands) - packed:
            pass
        case _:
            raise Invalid(op, "has 'operandSegmentSizes' that do not add up to its operands")
    if packed < 0 or replicated % n:
        raise Invalid(
            op, f"expects number of replicated inputs to be evenly divisible by 'n' ({n})"
        )
    if len(block.args) != replicated // n + packed:
        raise Invalid(op, f"expects number of block arguments to be {replicated // n + packed}")
    for index, value in enumerate(op.operands):
        argument = index // n if index < replicated else replicated // n + index - replicated
        if not compatible(value.type, block.args[argument].type):
            raise Invalid(
                op,
                f"expects operand {index} and block argument {argument} to have compatible types",
            )
    returned = block.ops[-1].operands
    if len(op.results) != n * len(returned):
        raise Invalid(
            op, f"expects number of results ({len(op.results)}) to be {n} * {len(returned)}"
        )
    for result in op.results:
        if not compatible(result.type, returned[result.index // n].type):
            raise Invalid(
                op,
                f"incompatible types for result {result.index} and its terminator operand",
            )


@checks("tf_device.send", operands=1, results=0)
@checks("tf_device.receive", operands=0, results=1)
def check_transfer(op: Op, context: Context) -> None:
    attribute(op, "key", str)
    attribute(op, "dst_host" if op.operands else "src_host", str)


@checks("tf_device.remote_run")
def check_remote_run(op: Op, context: Context) -> None:
    attribute(op, "host", str)
    attribute(op, "callee", Symbol)


@checks("tf_device.cluster_func")
def check_cluster_call(op: Op, context: Context) -> None:
    callee_signature(op, context, attribute(op, "func", Symbol))
