"""The passes, by name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from saturate.passes import (
    attributes,
    executor,
    replicas,
    rewriting,
    saved_model,
    shapes,
    symbols,
    tfr,
)
from saturate.passes.control import update_control_dependencies

RESTORES_ORDER = "tf-executor-update-control-dependencies"


class Pass(NamedTuple):
    run: Callable[..., bool | None]
    """Changes a module in place; its keywords are the options. True if effects lost order."""
    per_function: bool = True
    """Whether it may stand inside `func.func(...)`."""
    ignored_options: tuple[str, ...] = ()
    """They tune TensorFlow's implementation, and mean nothing to this one."""
    options: Mapping[str, object] = {}
    """With their defaults, if `run` does not list them."""

    @property
    def summary(self) -> str:
        return (self.run.__doc__ or "").partition("\n")[0]


_GREEDY_DRIVER = (
    "max-iterations",
    "max-num-rewrites",
    "region-simplify",
    "test-convergence",
    "top-down",
)

PASSES = {
    "canonicalize": Pass(rewriting.canonicalize, ignored_options=_GREEDY_DRIVER),
    "cse": Pass(rewriting.cse),
    "inline": Pass(rewriting.inline, False, ("max-iterations", "inlining-threshold")),
    "saturate": Pass(rewriting.saturate, options=rewriting.SATURATE_OPTIONS),
    "symbol-dce": Pass(symbols.symbol_dce, False),
    "tf-canonicalize-compile-and-replicate-attributes": Pass(attributes.respell_compile_attributes),
    "tf-executor-break-up-islands": Pass(executor.break_up_islands),
    "tf-executor-graph-pruning": Pass(executor.prune_graphs),
    "tf-executor-island-coarsening": Pass(rewriting.coarsen_islands),
    "tf-executor-split-into-island-per-op": Pass(executor.split_into_island_per_op),
    "tf-executor-to-functional-conversion": Pass(executor.to_functional),
    RESTORES_ORDER: Pass(update_control_dependencies),
    "tf-functional-to-executor-conversion": Pass(executor.to_executor),
    "tf-guarantee-all-funcs-one-use": Pass(symbols.guarantee_one_use, False),
    "tf-parallel-execute-to-islands": Pass(replicas.parallel_execute_to_islands),
    "tf-replicate-to-island": Pass(replicas.replicate_to_islands),
    "tf-saved-model-remove-vars-in-session-initializer": Pass(
        saved_model.remove_initializer_variables, False
    ),
    "tf-shape-inference": Pass(shapes.infer_shapes, False, ("max-iterations",)),
    "tf-standard-pipeline": Pass(rewriting.standard_pipeline, False),
    "tfr-decompose": Pass(tfr.decompose),
    "tfr-raise-to-tf": Pass(tfr.raise_to_tf),
}
