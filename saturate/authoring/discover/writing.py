"""An equation as the text of a rule."""

from __future__ import annotations

import json
import re
from collections.abc import Container, Mapping
from itertools import count
from typing import NamedTuple

import numpy as np

from saturate.authoring.discover.terms import (
    CONSTANT,
    NUMBER,
    ROOT_SHAPE,
    VARIABLE,
    Equation,
    Term,
    value_of,
)
from saturate.interpreter.literals import literal
from saturate.ir.types import tensor
from saturate.ops import dtypes
from saturate.rewrite.attributes import decode

_WORDS = {"0": "zero", "1": "one", "2": "two", "-1": "minus_one", "0.5": "half"}


class Draft(NamedTuple):
    name: str
    equation: Equation
    guards: tuple[str, ...] = ()
    assumes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        left, right, *_ = equation = self.equation
        folded = dict(zip(_folded(right), "kmn")) if equation.saving else {}
        arrow, made = "=>", _new(right, folded)
        guards = [*self.guards, *(f"is_finite({name})" for name in folded.values())]
        lets = [f"let {name} = {_new(term)}" for term, name in folded.items()]
        if is_two_way(equation):
            arrow, made = "<=>", _pattern(right)
        elif right.is_constant and right.op == NUMBER:
            made = f"splat {right.name}"
        elif _may_shrink(equation):
            if right.args:
                lets.append(f"let result = {made}")
                made = "result"
            guards.append(f"same_shape({made}, root)")
        clauses = lets + [f"where {' and '.join(guards)}"] * bool(guards)
        if self.assumes:
            is_typed = any(guard.startswith(("dtype(", "is_float(")) for guard in self.guards)
            condition = "" if is_typed else f" if is_float({subject(left)})"
            clauses.append(f"assumes {', '.join(self.assumes)}{condition}")
        unused = {*left.leaves(VARIABLE, CONSTANT)} - {*right.leaves()}
        once = (leaf.name for leaf in unused if list(left.walk()).count(leaf) == 1)
        idle = {name: "_" for name in once if not re.search(rf"\b{name}\b", " ".join(clauses))}
        sides = f"{_pattern(left.renamed(idle))} {arrow} {made}"
        return "\n".join(
            [f"/// {_doc(equation)}", f"rule {self.name}:", sides, *clauses, _test(equation), ""]
        )


def subject(term: Term) -> str:
    """What a guard on the dtype asks about."""
    variables = sorted(term.leaves(VARIABLE), key=lambda leaf: dtypes.is_bool(leaf.dtype))
    return variables[0].name if variables else "root"


def is_two_way(equation: Equation) -> bool:
    left, right, *_ = equation
    has_same_leaves = {*left.leaves()} == {*right.leaves()} == {*left.leaves(VARIABLE)}
    return left.size == right.size and has_same_leaves


def _may_shrink(equation: Equation) -> bool:
    """Whether a leaf that the right side lacks may have given the left its shape."""
    left, right, *_ = equation
    lacking = {*left.leaves()} - {*right.leaves()}
    return bool(lacking or left.leaves(NUMBER))


def name_for(equation: Equation, taken: Container[str]) -> str:
    """Such as `and_not_is_false`."""
    left, right = (_words(side) for side in equation[:2])
    name = f"{left}_{'as' if equation.right.args else 'is'}_{right or 'operand'}"
    return next(n for n in (name if i == 1 else f"{name}_{i}" for i in count(1)) if n not in taken)


def _words(term: Term) -> str:
    parts = (each for each in term.walk() if each.args or each.op == NUMBER)
    return "_".join(
        _word(each.op) if each.args else _WORDS.get(each.name, each.name) for each in parts
    )


def _word(op: str) -> str:
    plain = re.sub(r"^tf\.(Logical|Real(?=Div))?|V\d$", "", op)
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", plain).lower()


def _doc(equation: Equation) -> str:
    def spoken(term: Term) -> str:
        if not term.args:
            return "shape" if term.op == ROOT_SHAPE else term.name
        return f"{_word(term.op)}({', '.join(map(spoken, term.args))})"

    sentence = f"{spoken(equation.left)} is {spoken(equation.right)}."
    return sentence + f"\n/// It would have saved {equation.saving:,} ops." * bool(equation.saving)


def _call(term: Term, args: list[str]) -> str:
    entries = [f"{name} = {json.dumps(decode(attr.value))}" for name, attr in term.attrs.items()]
    attrs = f" {{{', '.join(entries)}}}" * bool(entries)
    return f"{term.op}({', '.join(args)}){attrs}" + f" -> {term.dtype}" * (term.op == "tf.Cast")


def _pattern(term: Term) -> str:
    if term.args:
        return _call(term, list(map(_pattern, term.args)))
    return {CONSTANT: "const ", NUMBER: "splat "}.get(term.op, "") + term.name


def _folded(term: Term) -> list[Term]:
    """The floats that it computes from constants, which may overflow."""
    if term.is_constant:
        return [term] * bool(term.args and dtypes.is_float(term.dtype))
    return list(dict.fromkeys(each for arg in term.args for each in _folded(arg)))


def _new(term: Term, named: Mapping[Term, str] = {}, is_in_constant: bool = False) -> str:
    if term in named or not term.args:
        return "reshape_target(root)" if term.op == ROOT_SHAPE else named.get(term, term.name)
    text = _call(term, [_new(arg, named, term.is_constant) for arg in term.args])
    return f"const {text}" if term.is_constant and not is_in_constant else text


def _test(equation: Equation) -> str:
    left, right, example, *_ = equation

    def written(term: Term, is_whole: bool = False, folds: bool = True) -> str:
        if term.op == VARIABLE:
            return term.name
        if term.args and not (folds and term.is_constant):
            return _call(term, [written(arg, left.is_constant, folds) for arg in term.args])
        value = value_of(term, example)
        is_lone = not is_whole and all(leaf.op == NUMBER for leaf in term.leaves())
        text = literal(np.asarray(value.flat[0]) if is_lone else value)
        return text if term.dtype in ("f32", "i32", "i1") else f"tensor({text}, {term.dtype})"

    types = (f"{x.name}: {tensor(x.dtype, example[x.name].shape)}" for x in left.leaves(VARIABLE))
    head = f"test ({listed})" if (listed := ", ".join(types)) else "test"
    return f"{head}: {written(left, folds=False)} => {written(right, is_whole=True)}"
