"""The names of values in printed text, chosen as MLIR chooses them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from saturate.ir.core import Op, Region, Value
from saturate.ir.registered import registered_ops

Scope = tuple[int, int, int, int]


class Names:
    """A region's values are named before those of the regions in it, and siblings reuse names."""

    def __init__(self, descriptive: bool) -> None:
        self.of: dict[Value, str] = {}
        self.definitions: dict[Op, str] = {}
        """What stands before each op, such as `%0:2 = `."""
        self._descriptive = descriptive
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
                if op.results:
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
        results = op.results
        groups: Sequence[tuple[str, int, int]]
        if op.name == "arith.constant" and self._descriptive:
            groups = [(_constant_stem(op), 0, 1)]
        else:
            groups = _groups(op.name if self._descriptive else "", len(results))
        definitions = []
        for stem, first, count in groups:
            name = self._fresh(stem)
            if count == 1:
                self.of[results[first]] = name
                definitions.append(name)
            else:
                for index in range(count):
                    self.of[results[first + index]] = f"{name}#{index}"
                definitions.append(f"{name}:{count}")
        self.definitions[op] = ", ".join(definitions) + " = "


@cache
def _groups(op_name: str, results: int) -> tuple[tuple[str, int, int], ...]:
    """The stem, first result and size of each group of results. An empty stem means a number."""
    registered = registered_ops().get(op_name)
    stems = registered.results if registered else ()
    variadic = sum(stem.endswith("*") for stem in stems)
    spare = results - (len(stems) - variadic)
    if spare < 0 or (spare % variadic if variadic else spare):
        return (("", 0, results),)
    groups, first = [], 0
    for stem in stems:
        count = spare // variadic if stem.endswith("*") else 1
        if count:
            groups.append(("%" + stem.rstrip("*"), first, count))
        first += count
    return tuple(groups)


def _constant_stem(op: Op) -> str:
    value, type = op.attrs.value("value"), op.results[0].type.text
    if isinstance(value, bool):
        return f"%{value}".lower()
    if isinstance(value, int):
        return f"%c{value}" if type == "index" else f"%c{value}_{type}"
    return "%cst"
