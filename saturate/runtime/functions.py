"""Calling concrete functions and SavedModels from Python, and under a gradient tape."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import tensorflow as tf
from tensorflow.python.saved_model.loader_impl import SavedModelLoader

from saturate.errors import SaturateError
from saturate.formats.protobuf.meta_graph import served_index
from saturate.ops.primitives import Array
from saturate.runtime.calls import Call, Seen, Setting
from saturate.runtime.graphs import (
    GraphRunner,
    as_arrays,
    by_source,
    cause_of,
    cotangents,
    seen,
    spare_calls,
)

if TYPE_CHECKING:
    from saturate.runtime.programs import SavedModel


def save_function(function: Any, other: Any, folder: str) -> None:
    """This is how a function gets to another process, with its variables and gradients.

    Those variables are compared that the `other` program has too.
    """
    holder, others = tf.Module(), {id(v) for v in getattr(other, "variables", ())}
    owners = (getattr(x, "_parent_trackable", lambda: None)() for x in function.captured_inputs)
    holder.function = function
    holder.all = [*function.variables, *(x for x in owners if x is not None)]
    holder.shared = sorted((v for v in function.variables if id(v) in others), key=id)
    try:
        tf.saved_model.save(holder, folder, signatures={})
    except (AssertionError, KeyError, ValueError) as error:
        raise SaturateError(f"the function cannot be saved: {cause_of(error)}") from None


def open_function(path: str) -> FunctionRunner:
    holder = tf.saved_model.load(path)
    return FunctionRunner(holder.function, dict(enumerate(holder.shared)), holder)


def _call_flat(function: Any, inputs: Sequence[Any]) -> list[Any]:
    """Call with, and get back, the tensors of the function's graph."""
    captures = function.captured_inputs
    results = function._call_flat(list(inputs[: len(function.inputs) - len(captures)]), captures)
    return [y for y in tf.nest.flatten(results, expand_composites=True) if tf.is_tensor(y)]


class FunctionRunner:
    """`watched` are variables by name. `owner` is kept, since a function holds them weakly."""

    def __init__(
        self,
        function: Any,
        watched: Mapping[Any, Any],
        owner: object,
        call: Callable[[Any, list[Any]], list[Any]] = _call_flat,
    ) -> None:
        self._function, self._owner = partial(call, function), owner
        self._variables = {f"variable {name}": variable for name, variable in watched.items()}
        self._initial = [(variable, variable.numpy()) for variable in function.variables]
        resources = [x for x in function.captured_inputs if x.dtype == tf.resource]
        self.is_reusable = len(resources) <= len(self._initial)  # a table cannot be reset

    def run(self, calls: Sequence[Call], setting: Setting) -> list[Seen]:
        tf.config.optimizer.set_experimental_options(
            {"disable_meta_optimizer": not setting.grappler}
        )
        tf.random.set_seed(None)  # drops the kernels, and with them the state of seeded draws
        for variable, value in self._initial:
            variable.assign(value)
        observe = self._gradients if setting.gradients else self._values
        return [seen(observe, [tf.constant(x) for x in call.inputs]) for call in calls]

    def _values(self, inputs: list[Any]) -> dict[str, Array]:
        results = {f"result {i}": y for i, y in enumerate(self._function(inputs))}
        passed = {f"the caller's input {i}": x for i, x in enumerate(inputs)}
        values = results | passed | self._variables
        return as_arrays({k: x.numpy() for k, x in values.items() if x.dtype.is_numpy_compatible})

    def _gradients(self, inputs: list[Any]) -> dict[str, Array]:
        sources = {f"input {i}": x for i, x in enumerate(inputs)} | self._variables
        sources = {name: x for name, x in sources.items() if x.dtype.is_floating}
        with tf.GradientTape() as tape:
            tape.watch(list(sources.values()))
            results = [y for y in self._function(inputs) if y.dtype.is_floating]
        if not (results and sources):
            return {}
        found = tape.gradient(results, list(sources.values()), cotangents(results))
        return as_arrays(by_source(sources, found))


class SavedModelRunner:
    """A session serves the model. It is differentiated as its own generation of TensorFlow does."""

    is_reusable = True

    def __init__(self, program: SavedModel) -> None:
        self._program = program
        model = SavedModelLoader(program.path).saved_model
        self._meta_graph = model.meta_graphs[served_index(model)]
        self._tags = list(self._meta_graph.meta_info_def.tags)
        self._signature = self._meta_graph.signature_def.get(program.signature)
        self._session = GraphRunner(
            self._load,
            [self._tensor("inputs", name) for name in program.inputs],
            [self._tensor("outputs", name) for name in program.outputs],
            {self._tensor("inputs", name): text for name, text in program.fixed.items()},
        )

    def _tensor(self, side: str, name: str) -> str:
        infos = getattr(self._signature, side, {})
        return str(infos[name].name) if name in infos else name

    def _load(self, grappler: bool) -> Callable[[Any], None]:
        loader = SavedModelLoader(self._program.path)
        if not grappler:
            spare_calls(loader.get_meta_graph_def_from_tags(self._tags).graph_def)
        saver, _ = loader.load_graph(tf.compat.v1.get_default_graph(), self._tags)

        def prepare(session: Any) -> None:
            loader.restore_variables(session, saver)
            loader.run_init_ops(session, self._tags)

        return prepare

    @cached_property
    def _in_python(self) -> FunctionRunner:
        program = self._program
        model = tf.saved_model.load(program.path, self._tags)

        def by_keys(signature: Any, inputs: list[Any]) -> list[Any]:
            results = signature(**dict(zip(program.inputs, inputs)))
            return [results[key] for key in program.outputs if key in results]

        signature = model.signatures[program.signature]
        uses = Counter(variable.name for variable in signature.variables)
        watched = {v.name: v for v in signature.variables if uses[v.name] == 1}
        return FunctionRunner(signature, watched, model, by_keys)

    def run(self, calls: Sequence[Call], setting: Setting) -> list[Seen]:
        if setting.gradients and self._meta_graph.HasField("object_graph_def"):
            runner = self._in_python
            if not runner.is_reusable:
                del self._in_python
            return runner.run(calls, setting)
        return self._session.run(calls, setting)
