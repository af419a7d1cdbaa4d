"""The passes that expand composite ops by the `tfr.func`s of their module."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from saturate.ir.attributes import Attr, Attrs, ShapeAttr, Symbol
from saturate.ir.core import Block, Module, Op, Value
from saturate.ir.types import Type, tensor
from saturate.ops.table import BUILTIN
from saturate.rewrite.attributes import is_derived, travels
from saturate.transforms import tfr

_TENSOR, _LIST, _ATTR = map(Type, ("!tfr.tensor", "!tfr.tensor_list", "!tfr.attr"))
_IDLE = ("tfr.cast", "tfr.build_list", "tfr.constant", "arith.constant")
"""These go once nothing uses them."""


def decompose(module: Module) -> None:
    """Expand the ops that TensorFlow has no kernel for, down to calls of bodiless functions."""
    library = tfr.Library(module)

    def expand(op: Op, new: _Ops) -> Sequence[Value] | None:
        if op.name.startswith("tfr.quant_"):
            raise tfr.Stuck(f"{op.name} is not supported")
        if op.name == "tfr.call" and library.has_body(name := op.attrs.value("callee").name):
            results = library.run(library.functions[name], list(map(_datum, op.operands)), new)
            return list(map(new.value, results))
        if op.name not in library.composites or BUILTIN.lookup(op.name):
            return None
        operands = [new.cast(value, _TENSOR) for value in op.operands]
        results = library.expand(op.name, operands, op.attrs, new)
        if len(results) != len(op.results):
            raise tfr.Stuck(f"the function of {op.name} gives {len(results)} results")
        return [new.cast(value, result.type) for value, result in zip(results, op.results)]

    _rewrite(module, library, expand)


def raise_to_tf(module: Module) -> None:
    """Make a TensorFlow op of each `tfr.call`, by the signature that the module has for it."""
    library = tfr.Library(module)

    def raised(op: Op, new: _Ops) -> Sequence[Value] | None:
        if (
            op.name == "tfr.cast"
            and op.results[0].type.element
            and _tensor(op.operands[0]).type.element
        ):
            return [new.conformed(_tensor(op.operands[0]), op.results[0].type)]
        if (
            op.name != "tfr.call"
            or f"{(name := op.attrs.value('callee').name)}_" not in library.functions
        ):
            return None
        found = library.primitive(
            name, list(map(_datum, op.operands)), lambda x: _tensor(x).type.dtype
        )
        known = BUILTIN.lookup(found.op)
        attrs = {key: x for key, x in found.attrs.items() if not (known and is_derived(known, key))}
        types = [tensor(dtype, None) for group in found.dtypes for dtype in group]
        made = new.add(
            found.op, list(map(_tensor, found.operands)), types, {**new.inherited, **attrs}
        )
        casts = iter([new.cast(value, _TENSOR) for value in made])
        groups = zip(found.dtypes, op.results)
        return [
            new.value([next(casts) for _ in g]) if r.type is _LIST else next(casts)
            for g, r in groups
        ]

    _rewrite(module, library, raised)


def _tensor(value: Value) -> Value:
    """The tensor that was cast to TFR's type, if one was."""
    while not value.type.element and value.op and value.op.name == "tfr.cast":
        value = value.op.operands[0]
    return value


def _datum(value: Value) -> tfr.Datum:
    op = value.op
    if op and op.name in ("arith.constant", "tfr.constant"):
        return op.attrs["value"]
    if op and op.name == "tfr.build_list":
        items = list(map(_datum, op.operands))
        return Attr.of(items) if value.type is _ATTR else items
    return value


class _Ops:
    """Collects the ops that replace one."""

    def __init__(self, library: tfr.Library, source: Op) -> None:
        self.ops: list[Op] = []
        self.inherited = {name: attr for name, attr in source.attrs.items() if travels(name)}
        self._library, self._source = library, source

    def add(
        self, name: str, operands: Sequence[Value], types: Sequence[Type], attrs: dict[str, Attr]
    ) -> list[Value]:
        source = self._source
        self.ops.append(
            Op(name, operands, types, Attrs(attrs), loc=source.loc, offset=source.offset)
        )
        return self.ops[-1].results

    def cast(self, value: Value, type: Type) -> Value:
        return self.add("tfr.cast", [value], [type], {})[0]

    def conformed(self, value: Value, type: Type) -> Value:
        if value.type.dtype != type.dtype:
            cast = tensor(type.element or "", value.type.shape)
            (value,) = self.add("tf.Cast", [value], [cast], {"Truncate": Attr.of(False)})
        if value.type is type:
            return value
        return self.add(
            "tf.EnsureShape", [value], [type], {"shape": Attr.of(ShapeAttr(type.shape))}
        )[0]

    def value(self, datum: tfr.Datum) -> Value:
        if isinstance(datum, list):
            return self.add("tfr.build_list", datum, [_LIST], {})[0]
        if isinstance(datum, Attr):
            name = "arith.constant" if datum.type else "tfr.constant"
            return self.add(name, (), [datum.type or _ATTR], {"value": datum})[0]
        assert isinstance(datum, Value)
        return datum

    def constant(self, value: Attr) -> Value:
        return self.cast(
            self.add("tf.Const", (), [value.type or _TENSOR], {"value": value})[0], _TENSOR
        )

    def call(self, name: str, arguments: Sequence[Any], results: Sequence[Type]) -> Sequence[Any]:
        attrs = {**self.inherited, "callee": Attr.of(Symbol(name))}
        if _LIST in results:
            raise tfr.Stuck(f"@{name} gives a list of tensors, which only `--rules` supports")
        return self.add("tfr.call", list(map(self.value, arguments)), results, attrs)


def _blocks(function: Op) -> Iterator[Block]:
    return (block for op in function.walk() for region in op.regions for block in region)


def _rewrite(
    module: Module, library: tfr.Library, replace: Callable[[Op, _Ops], Sequence[Value] | None]
) -> None:
    for function in module.functions.values():
        replaced: dict[Value, Value] = {}
        inserted: dict[Op, list[Op]] = {}
        for op in list(function.walk()):
            op.operands = [replaced.get(value, value) for value in op.operands]
            try:
                results = replace(op, new := _Ops(library, op))
            except tfr.Stuck as error:
                raise module.error(op, str(error)) from None
            if results is not None:
                inserted[op] = new.ops
                replaced.update(zip(op.results, results))
        for block in list(_blocks(function)):
            block.ops = [each for op in block.ops for each in inserted.get(op, [op])]
        while inserted:
            used = {value for op in function.walk() for value in op.operands}
            inserted = {
                op: [] for op in function.walk() if op.name in _IDLE and used.isdisjoint(op.results)
            }
            for block in _blocks(function):
                block.ops = [op for op in block.ops if op not in inserted]
