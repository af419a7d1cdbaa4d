"""The names of values in printed text, chosen as MLIR chooses them."""

from __future__ import annotations

from functools import cache, lru_cache
from itertools import accumulate

from saturate.ir.attributes import Attrs
from saturate.ir.registered import registered_ops
from saturate.ir.structure import Op, Region, Value

Scope = tuple[int, int, int, int]


class _ByValue(dict[Value, str]):
    def __missing__(self, value: Value) -> str:
        return "%<<undefined>>"  # in a program that does not verify, which one may want to see


class Names:
    """A region's values are named before those of the regions in it, and siblings reuse names."""

    def __init__(self, descriptive: bool) -> None:
        self.of = _ByValue()
        self.definitions: dict[Op, str] = {}
        """What stands before each op, such as `%0:2 = `."""
        self._with_stems = _ops_with_stems() if descriptive else frozenset()
        self._taken: dict[str, None] = {}  # in order, so that scopes can be popped
        self._numbers = self._arguments = self._conflicts = 0

    def enter(self, region: Region) -> Scope:
        scope = len(self._taken), self._numbers, self._arguments, self._conflicts
        for block in region:
            for argument in block.args:
                if block is region[0]:
                    self.of[argument] = self._fresh(f"%arg{self._arguments}")
                    self._arguments += 1
                else:
                    self.of[argument] = self._fresh("")
            for op in block.ops:
                if len(op.results) == 1 and op.name not in self._with_stems:
                    name = self.of[op.results[0]] = f"%{self._numbers}"
                    self.definitions[op] = name + " = "
                    self._numbers += 1
                elif op.results:
                    self._name_results(op)
        return scope

    def leave(self, scope: Scope) -> None:
        taken, self._numbers, self._arguments, self._conflicts = scope
        for _ in range(len(self._taken) - taken):
            self._taken.popitem()

    def _fresh(self, stem: str) -> str:
        if not stem:
            self._numbers += 1
            return f"%{self._numbers - 1}"
        name = stem
        while name in self._taken:
            name = f"{stem}_{self._conflicts}"
            self._conflicts += 1
        self._taken[name] = None
        return name

    def _name_results(self, op: Op) -> None:
        results, of = op.results, self.of
        if op.name not in self._with_stems:
            groups = [("", 0, len(results))]
        elif op.name == "arith.constant":
            groups = [(_constant_stem(op), 0, 1)]
        else:
            groups = _groups(op.name, len(results), op.attrs)
        definition = ""
        for stem, first, count in groups:
            name = of[results[first]] = self._fresh(stem)
            if count > 1:
                for index in range(count):
                    of[results[first + index]] = f"{name}#{index}"
                name = f"{name}:{count}"
            definition = f"{definition}, {name}" if definition else name
        self.definitions[op] = definition + " = "


@cache
def _ops_with_stems() -> frozenset[str]:
    """The ops whose results are named, not numbered."""
    named = (name for name, registered in registered_ops().items() if registered.results)
    return frozenset([*named, "arith.constant"])


@lru_cache(4096)
def _groups(op_name: str, results: int, attrs: Attrs) -> list[tuple[str, int, int]]:
    """The stem, first result and size of each group of results. An empty stem means a number."""
    stems = registered_ops()[op_name].results
    variadic = sum(stem.endswith("*") for stem in stems)
    share = (results - len(stems) + variadic) // (variadic or 1)
    sizes = [share if stem.endswith("*") else 1 for stem in stems]
    segments = attrs.get("resultSegmentSizes")
    if segments and segments.text.startswith("array<i32"):
        sizes = segments.value
    if len(sizes) != len(stems) or sum(sizes) != results or min(sizes) < 0:
        return [("", 0, results)]
    firsts = accumulate(sizes, initial=0)
    return [
        ("%" + s.rstrip("*"), first, size) for s, first, size in zip(stems, firsts, sizes) if size
    ]


def _constant_stem(op: Op) -> str:
    value, type = op.attrs.value("value"), op.results[0].type.text
    if isinstance(value, bool):
        return f"%{value}".lower()
    if isinstance(value, int):
        return f"%c{value}" if type == "index" else f"%c{value}_{type}"
    return "%cst"
