"""The built-in ops: TensorFlow's, read from a generated table, and those that only MLIR has."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

from saturate.ir.attributes import Attr
from saturate.ops.definition import Arg, AttrDef, EffectKind, OpDef
from saturate.ops.effects import effect_of
from saturate.ops.traits import TRAITS, traits_of

TABLE = Path(__file__).with_name("tensorflow_ops.tsv")

_PURE, _BODY = EffectKind.PURE, EffectKind.BODY
_MLIR_ONLY: dict[str, tuple[str, str, str, EffectKind]] = {
    # Inputs and outputs (`*` marks a list, `:T` a shared dtype, `=` a fixed one), attrs, effect.
    "arith.constant": ("", "result", "value:any", _PURE),
    "stablehlo.constant": ("", "output", "value:any", _PURE),
    "tensor.cast": ("source:T", "result:T", "", _PURE),
    "builtin.unrealized_conversion_cast": ("*inputs", "*outputs", "", _PURE),
    "func.call": ("*operands", "*results", "callee:func", _BODY),
    "func.return": ("*operands", "", "", _PURE),
    "tf.CaseRegion": ("branch_index", "*output", "is_stateless:bool", _BODY),
    "tf.IfRegion": ("cond", "*output", "is_stateless:bool", _BODY),
    "tf.LegacyCall": ("*args", "*output", "f:func", _BODY),
    "tf.MlirLocalVarOp": ("", "resource", "", EffectKind.UNIQUE),
    "tf.WhileRegion": (
        "*input",
        "*output",
        "is_stateless:bool parallel_iterations:int shape_invariant:unit",
        _BODY,
    ),
    "tf.Yield": ("*operands", "", "", _PURE),
    "tf_device.cluster": ("", "*results", "policy:string", _BODY),
    "tf_device.cluster_func": ("*args", "*results", "func:func", _BODY),
    "tf_device.launch": ("", "*results", "", _BODY),
    "tf_device.launch_func": ("*args", "*results", "func:func", _BODY),
    "tf_device.parallel_execute": ("", "*results", "", _BODY),
    "tf_device.replicate": (
        "*inputs",
        "*results",
        "n:int devices:any operandSegmentSizes:any",
        _BODY,
    ),
    "tf_device.return": ("*results", "", "", _PURE),
    "tf_executor.ControlTrigger": ("", "", "", _PURE),
    "tf_executor.Enter": (
        "data:T",
        "output:T",
        "frame_name:string is_constant:bool parallel_iterations:int",
        _PURE,
    ),
    "tf_executor.Exit": ("data:T", "output:T", "", _PURE),
    "tf_executor.LoopCond": ("input:T", "output:T", "", _PURE),
    "tf_executor.Merge": ("*inputs:T", "output:T value_index=i32", "", _PURE),
    "tf_executor.NextIteration": ("data:T", "output:T", "", _PURE),
    "tf_executor.NextIteration.Sink": ("token input", "", "", _PURE),
    "tf_executor.NextIteration.Source": ("", "output token", "", EffectKind.UNIQUE),
    "tf_executor.Switch": ("data:T predicate=i1", "output_false:T output_true:T", "", _PURE),
    "tf_executor._SwitchN": ("data:T index=i32", "*outputs:T", "num_outs:int", _PURE),
    "tf_executor.fetch": ("*fetches", "", "", _PURE),
    "tf_executor.graph": ("", "*results", "", _BODY),
    "tf_executor.island": ("", "*outputs", "", _BODY),
    "tf_executor.yield": ("*fetches", "", "", _PURE),
}
"""Control operands and results are left out."""
_RETIRED = "*inputs", "*outputs", "", EffectKind.ANY
"""For an op that must execute, and that the dialect has but the registry does not."""


@cache
def _records() -> dict[str, str]:
    lines = TABLE.read_text(encoding="utf-8").splitlines()
    return {name: record for name, _, record in (line.partition("\t") for line in lines)}


def builtin_names() -> list[str]:
    return [*_records(), *_MLIR_ONLY, *sorted(TRAITS["must_execute"] - _records().keys())]


@cache
def builtin_op(name: str) -> OpDef | None:
    if name in _MLIR_ONLY:
        return _mlir_op(name)
    if name not in _records():
        return _mlir_op(name) if name in TRAITS["must_execute"] else None
    record = json.loads(_records()[name])
    op = OpDef(
        name,
        tuple(Arg(**arg) for arg in record.get("inputs", ())),
        tuple(Arg(**arg) for arg in record.get("outputs", ())),
        {attr["name"]: _attr_def(**attr) for attr in record.get("attrs", ())},
        traits_of(name),
    )
    return op._replace(effect=effect_of(op, record.get("stateful", False)))


def _attr_def(default: str = "", allowed: str = "", **fields: Any) -> AttrDef:
    return AttrDef(
        default=Attr(default) if default else None, allowed=tuple(allowed.split()), **fields
    )


def _mlir_op(name: str) -> OpDef:
    inputs, outputs, attrs, effect = _MLIR_ONLY.get(name, _RETIRED)
    kinds = dict(attr.split(":") for attr in attrs.split())
    return OpDef(
        name,
        tuple(map(_arg, inputs.split())),
        tuple(map(_arg, outputs.split())),
        {key: AttrDef(key, kind, is_property=True) for key, kind in kinds.items()},
        traits_of(name),
        effect,
    )


def _arg(spec: str) -> Arg:
    spec, _, dtype = spec.partition("=")
    name, _, type_attr = spec.lstrip("*").partition(":")
    if spec[0] == "*" and type_attr:
        return Arg(name, type_attr=type_attr, count_attr="num_outs" if name == "outputs" else "N")
    return Arg(name, dtype or None, type_attr, list_attr=f"T{name}" if spec[0] == "*" else "")
