"""What MLIR's own definitions of ops add to their text: properties and the names of results."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple


class Registered(NamedTuple):
    properties: list[str]
    """The attributes that are printed in `<{...}>`."""
    results: list[str]
    """Stems for the names of results; `*` marks a group of any size. Empty if they are numbered."""


# In the format of registered.txt, which holds TensorFlow's ops.
_OTHERS = """
arith.constant;value;
builtin.module;sym_name sym_visibility;
cf.cond_br;branch_weights operandSegmentSizes;
func.call;arg_attrs callee no_inline res_attrs;
func.call_indirect;arg_attrs res_attrs;
func.constant;value;f
func.func;arg_attrs function_type no_inline res_attrs sym_name sym_visibility;
tensor.cast;;cast
tf_executor.Enter;frame_name is_constant parallel_iterations;output control
tf_executor.Exit;;output control
tf_executor.LoopCond;;output control
tf_executor.Merge;;output value_index control
tf_executor.NextIteration.Source;;output token control
tf_executor.Switch;;falseOutput trueOutput control
tf_executor._SwitchN;num_outs;outputs* control
tf_executor.graph;;
tf_executor.island;;outputs* control
"""


@cache
def registered_ops() -> dict[str, Registered]:
    text = Path(__file__).with_suffix(".txt").read_text(encoding="ascii") + _OTHERS
    rows = (line.split(";") for line in text.splitlines() if line and not line.startswith("#"))
    return {name: Registered(props.split(), results.split()) for name, props, results in rows}
