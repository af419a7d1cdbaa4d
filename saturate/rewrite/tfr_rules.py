"""A TFR library as a rule file, in which each composite is the definition of an op."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from dsl.formatter.expressions import quoted
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Op
from saturate.ir.functions import signature_of
from saturate.ir.types import Type
from saturate.ops.facts import Constant
from saturate.ops.table import BUILTIN, EffectKind
from saturate.rewrite import new_ops
from saturate.rewrite.constants import constant_term
from saturate.rewrite.values import Results, Term, Unknown, known
from saturate.transforms import tfr

if TYPE_CHECKING:
    from saturate.rewrite.evaluator import Evaluator


def rules_of(library: tfr.Library) -> tuple[str, list[str]]:
    """The text, with each op on the line of its function; and warnings of what is left out."""
    lines, warnings = [""] * (library.module.source.count("\n") + 1), []
    declared = {}
    for op, function in library.composites.items():
        if BUILTIN.lookup(op):
            continue  # TensorFlow has a kernel
        if obstacle := _obstacle(library, function):
            error = library.module.error(obstacle[0], f"{op} is not expanded: {obstacle[1]}")
            warnings.append(str(error).replace("error:", "warning:", 1))
            continue
        declared[function] = f"op {op}{_head(function)} = {_body(op, function)}"
        for _, name in _calls(library, function):
            if (signature := library.functions.get(f"{name}_")) and not BUILTIN.lookup(
                tfr.op_name(name)
            ):
                results = ", ".join(
                    "_..." if _is_list(t) else "_" for t in signature_of(signature)[1]
                )
                declared[signature] = (
                    f"op {tfr.op_name(name)}{_head(signature)} -> {results or 'nothing'} is pure"
                )
    for function, text in declared.items():
        lines[(library.module.line_of(function) or 1) - 1] += f"{text} "
    return "\n".join(lines), warnings


def _calls(library: tfr.Library, function: Op) -> Iterator[tuple[Op, str]]:
    """Those of functions without a body."""
    calls = (op for op in library.reached(function) if op.name == "tfr.call")
    return ((op, name) for op in calls for name in op.attrs.symbols if not library.has_body(name))


def _obstacle(library: tfr.Library, function: Op) -> tuple[Op, str] | None:
    if fault := library.fault(function):
        return fault
    for call, name in _calls(library, function):
        known_op = BUILTIN.lookup(tfr.op_name(name))
        if known_op and known_op.effect is not EffectKind.PURE:
            return call, f"{known_op.name} has an effect"
        if f"{name}_" not in library.functions or not tfr.is_plain_name(name):
            return call, f"the library has no signature @{name}_"
    return None if signature_of(function)[1] else (function, "it has no results")


def _is_list(type: Type) -> bool:
    return type.text.startswith("!tfr.tensor_list")


def _operands(function: Op) -> str:
    tensors = (each for each in tfr.parameters(function) if not each.attribute)
    return ", ".join(f"_x{n}" + "..." * each.is_list for n, each in enumerate(tensors))


def _head(function: Op) -> str:
    named = [each for each in tfr.parameters(function) if each.attribute.isidentifier()]
    attributes = [
        each.attribute + (f' = mlir("{{}}", {quoted(each.default.text)})' if each.default else "")
        for each in named
    ]
    attributes += [".."] * bool(function.regions[0])
    return f"({_operands(function)}) {{{', '.join(attributes)}}}"


def _body(op: str, function: Op) -> str:
    results = signature_of(function)[1]
    call = f"tfr({op}, [{_operands(function)}])"
    if any(map(_is_list, results)):
        return f"{call}..."
    return ", ".join(f"_all[{n}]" for n in range(len(results))) + f" let _all = {call}"


def expanded(evaluator: Evaluator, op: str, operands: list[Term]) -> list[Term]:
    """The results of the root, which is a composite op."""
    library = evaluator.unit.library
    if not (library and evaluator.root and op in library.composites):
        raise Unknown("only a TFR library can call `tfr`")
    try:
        return library.expand(op, operands, evaluator.root.attrs, _Terms(evaluator, library))
    except tfr.Stuck as error:
        raise Unknown(str(error)) from None


class _Terms:
    def __init__(self, evaluator: Evaluator, library: tfr.Library) -> None:
        self._ops, self._library = evaluator.ops, library

    def constant(self, value: Attr) -> Term:
        if constant := Constant.from_attr(value):
            return constant_term(constant)
        raise tfr.Stuck(f"{value.text[:40]} is not a dense tensor")

    def call(self, name: str, arguments: Sequence[Any], results: Sequence[Type]) -> Sequence[Any]:
        op, operands, attrs, groups = self._library.primitive(
            name, arguments, lambda x: x.fact.type.dtype
        )
        definition = self._ops.lookup(op)
        assert definition is not None
        dtypes = [dtype for group in groups for dtype in group]
        made = known(new_ops.build(self._ops, definition, operands, Attrs(attrs), dtypes))
        terms = iter(made if isinstance(made, Results) else [made])
        return [
            [next(terms) for _ in g] if _is_list(t) else next(terms)
            for g, t in zip(groups, results)
        ]
