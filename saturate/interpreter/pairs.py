"""Two programs, made ready to be compared: which function of one answers to which of the other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from saturate.errors import SaturateError
from saturate.interpreter.entry import Loading
from saturate.interpreter.inputs import entry_names, function_name
from saturate.ir.attributes import Attr
from saturate.ir.core import Module, Op
from saturate.ir.functions import signature_of
from saturate.ops.facts import meet_types
from saturate.ops.primitives import Array

Contents = Mapping[str, Array]
"""What variables hold, by shared name."""


@dataclass(frozen=True)
class Pair:
    """A function that both modules have, with arguments and results in the same order."""

    a: Module
    b: Module
    function: str
    replay: tuple[Sequence[str], Sequence[str]] = ((), ())
    """For each side, the words with which `saturate run` finds the function, if it can."""
    contents: tuple[Contents, Contents] = ({}, {})
    """Of the variables that a run may not fill as it likes."""
    fixed: tuple[Contents, Contents] = ({}, {})
    """Of those that no pair writes. For the others, a proof holds whatever they hold."""
    loading: tuple[Sequence[Loading], Sequence[Loading]] = ((), ())
    """What each side runs before the function, to fill its tables."""
    restores: bool = False
    """It restores a checkpoint, whose contents are those above."""
    obstacle: str | None = None
    """Why runs on made-up inputs would show nothing, if so."""
    signature: str | None = "serving_default"
    """Under which a SavedModel serves it. None if TensorFlow cannot be asked to run it."""


@dataclass
class Pairing:
    """The programs are equivalent if all pairs are, and there is no mismatch and no doubt."""

    pairs: list[Pair] = field(default_factory=list)
    mismatches: list[str] = field(default_factory=list)
    """Differences that any caller would meet, such as a missing output."""
    doubts: list[str] = field(default_factory=list)
    """What may make a difference, and is in no pair."""
    scope: list[str] = field(default_factory=list)
    """What a verdict is about, where the names of the functions do not say it."""

    def extend(self, other: Pairing) -> None:
        self.pairs += other.pairs
        self.mismatches += other.mismatches
        self.doubts += other.doubts
        self.scope += other.scope


def pair_by_name(a: Module, b: Module, function: str | None = None) -> Pairing:
    """`function`, or else each public one of A, with its namesake. Lone ones need no one name."""
    if function is not None:
        return _namesakes(a, b, [function_name(a, function)])
    if not any(op.name == "func.func" and op.regions[0] for op in a.op.walk()):
        raise SaturateError(f"{a.path} defines no function")
    pairing = _namesakes(a, b, entry_names(a), may_rename=True)
    own, theirs = ([op for op in m.op.body.ops if op.name == a.op.name] for m in (a, b))
    if len(own) != len(theirs):
        pairing.doubts.append(f"A has {len(own)} nested modules, and B has {len(theirs)}")
        return pairing
    for first, second in zip(map(a.with_op, own), map(b.with_op, theirs)):
        if any(op.name == "func.func" and op.regions[0] for op in first.op.walk()):
            nested = pair_by_name(first, second)
            nested.pairs = [replace(pair, replay=((), ()), signature=None) for pair in nested.pairs]
            pairing.extend(nested)
    return pairing


def _namesakes(a: Module, b: Module, names: Sequence[str], may_rename: bool = False) -> Pairing:
    pairing, others, renamed = Pairing(), entry_names(b), b
    if may_rename and len(names) == len(others) == 1 and names[0] not in b.functions:
        renamed = with_function_renamed(b, others[0], names[0])
    own, theirs = a.functions, renamed.functions
    for name in names:
        if name in theirs and theirs[name].regions[0]:
            pairing.pairs.append(Pair(a, renamed, name, (_words(a, name), _words(b, name))))
            pairing.doubts += _naming_doubts(name, own[name], theirs[name])
        else:
            pairing.mismatches.append(f"the signatures differ: B does not define @{name}")
    return pairing


def with_function_renamed(module: Module, old: str, new: str) -> Module:
    module = module.copy()
    function = module.functions[old]
    for op in module.op.walk():
        if op.attrs.symbols:
            op.attrs = op.attrs.updated(
                {k: v.with_symbols({old: new}) for k, v in op.attrs.items()}
            )
    function.attrs = function.attrs.updated({"sym_name": Attr.of(new)})
    return module


def _words(module: Module, function: str) -> list[str]:
    named = len(module.functions) > 1 and function in module.functions
    return [module.path, f"--function={function}"] if named else [module.path]


def moved_name(own: Sequence[object], theirs: Sequence[object]) -> object:
    """A name that both have, in other places: calls by position and by name then disagree."""
    moved = (x for x, y in zip(own, theirs) if x and x != y and x in theirs)
    return next(moved, None)


def signature_difference(pair: Pair) -> str | None:
    """A result's type may say more in one program than in the other. An argument's may not."""
    function = pair.function
    types = [signature_of(module.functions[function]) for module in (pair.a, pair.b)]
    for kind, left, right in zip(("argument", "result"), *types):
        if len(left) != len(right):
            return f"the number of {kind}s of @{function} is {len(left)} in A and {len(right)} in B"
        for index, (x, y) in enumerate(zip(left, right)):
            if meet_types(x, y) is None or (
                kind == "argument" and (x.shape, x.dtype) != (y.shape, y.dtype)
            ):
                return f"{kind} {index} of @{function} is {x} in A and {y} in B"
    return None


def _naming_doubts(name: str, a: Op, b: Op) -> list[str]:
    """Functions are called by position. Once they are exported, callers go by these names."""
    doubts = []
    for side in ("inputs", "outputs"):
        names = (f.attrs.value("tf.entry_function", {}).get(side, "").split(",") for f in (a, b))
        if moved := moved_name(*names):
            doubts.append(f"{moved} has another place among the {side} of @{name} in A than in B")
    own, theirs = _signature_keys(a), _signature_keys(b)
    if any(own) and any(theirs) and own != theirs:
        doubts.append(f"@{name} is exported with other names or keys in A than in B")
    return doubts


def _signature_keys(function: Op) -> list[object]:
    """As the dialect `tf_saved_model` records them."""
    ends = [*function.attrs.value("arg_attrs", ()), *function.attrs.value("res_attrs", ())]
    paths = [end.get("tf_saved_model.index_path") for end in ends]
    return [function.attrs.value("tf_saved_model.exported_names"), *paths]
