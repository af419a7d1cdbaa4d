"""`--freeze`: variables that nothing writes become constants."""

from __future__ import annotations

from collections.abc import Mapping

from saturate.analysis.effects import PARTIAL_RUNS
from saturate.errors import SaturateError
from saturate.formats.paths import MAX_FILE_BYTES
from saturate.ir.core import Module
from saturate.ops.primitives import Array
from saturate.optimize.session import optimize_module
from saturate.options import Options
from saturate.transforms.freeze import freeze, written_variables
from saturate.transforms.specialize import specialize

_DECIDING = ("identity", "functions", "conds", "constants", "casts", "logic")


def frozen(module: Module, contents: Mapping[str, Array], has_fixed_inputs: bool) -> Module:
    """`contents` are by shared name. A write in a branch that an input has killed is none."""
    if (written := written_variables([module])) and has_fixed_inputs:
        partial_runs = PARTIAL_RUNS in module.op.attrs
        how = Options(
            _DECIDING, for_runtime=True, keep_control_flow=True, partial_runs=partial_runs
        )
        module = optimize_module(module, how).module
        written = written_variables([module])
    constants = {name: x for name, x in contents.items() if name not in written}
    if sum(x.nbytes for x in constants.values()) > MAX_FILE_BYTES:
        raise SaturateError("its variables are larger than the 2 GB that a frozen graph can hold")
    module = freeze(module, constants)
    specialize(module)
    return module
