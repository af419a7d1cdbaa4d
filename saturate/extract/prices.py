"""What ops cost under the options of a run."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence

from saturate.analysis.dataflow import ISLAND
from saturate.analysis.shapes import infer_facts
from saturate.extract.costs import CostedOp, CostModel, Group, cost_model, illegal_matcher
from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.core import Module, Value
from saturate.ir.count import count_islands, is_counted
from saturate.ops.facts import Fact
from saturate.ops.traits import REGION_FORMS
from saturate.options import Options
from saturate.rewrite.ruleset import RuleSet


class Prices:
    def __init__(self, options: Options, ruleset: RuleSet, model: CostModel | None = None) -> None:
        self._ruleset, self._model = ruleset, model or cost_model(options.cost)
        defined = ruleset.ops.definitions if options.lowers_to_stablehlo else ()
        expanded = (op for op in defined if not op.startswith("stablehlo."))
        is_named = illegal_matcher([*options.illegal, *ruleset.without_kernel, *expanded])
        renamed = REGION_FORMS if options.lowers_to_stablehlo else frozenset()
        self.is_illegal: Callable[[str], bool] = lambda op: is_named(op) and op not in renamed
        self._is_count = options.cost == "ops" and not any(unit.costs for unit in ruleset.units)
        self.on_progress: Callable[[int, int], None] = lambda done, total: None
        """Told how many ops have been timed, by a model that does that."""
        self._known: dict[Hashable, float] = {}
        self._flat: dict[str, float | None] = {}
        self.island = ruleset.declared_cost(ISLAND, NO_ATTRS, (), ()) or 0.0

    def flat(self, name: str) -> float | None:
        """The cost in extraction of every op of this name, if it is the same for all."""
        if name not in self._flat:
            same = 1.0 if self._is_count else None
            if name.startswith("tf_executor."):
                same = None if name in self._ruleset.costed else 0.0
            self._flat[name] = math.inf if self.is_illegal(name) else same
        return self._flat[name]

    def of(
        self, name: str, attrs: Attrs, operands: Sequence[Fact], results: Sequence[Fact]
    ) -> float:
        key = name, attrs, *operands, None, *results
        if key not in self._known:
            attrs = self._ruleset.ops.with_defaults(name, attrs)
            declared = self._ruleset.declared_cost(name, attrs, operands, results)
            op = name, attrs, operands, results
            self._known[key] = self._modelled(*op) if declared is None else declared
        return self._known[key]

    def _modelled(
        self, name: str, attrs: Attrs, operands: Sequence[Fact], results: Sequence[Fact]
    ) -> float:
        return self._model(CostedOp.of(name, attrs, operands, results))

    def as_one(self, group: Group) -> float:
        """What its ops cost if the runtime fuses them."""
        return 1.0 if self._is_count else max(self.of(*op) for op in group.ops())

    def repeats(self, trips: int | None) -> int:
        """How often an op is paid for in a loop, of so many trips if that is known."""
        return 1

    def expect(self, groups: Iterable[Group]) -> None:
        """These will be asked about. A model that measures can do that for all at once."""

    def total(self, module: Module, count: int) -> float:
        """The cost of a module of `count` ops."""
        if self._is_count:
            return float(count)

        facts = infer_facts(module, self._ruleset.ops)

        def known(values: Sequence[Value]) -> list[Fact]:
            return [facts.get(value) or Fact(value.type) for value in values]

        counted = filter(is_counted, module.op.walk())
        ops = [(op.name, op.attrs, known(op.operands), known(op.results)) for op in counted]
        self.expect(Group.of(*op) for op in ops)
        costs = [self.of(*op) for op in ops]
        return math.fsum([*costs, self.island and self.island * count_islands(module)])
